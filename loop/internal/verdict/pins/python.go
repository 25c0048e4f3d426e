package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// hook matches the top-level statements of a conftest.py that steer pytest.
	hook = lazy.Regexp(`(?m)^((async )?def pytest_|(\s*)(collect_ignore|pytest_plugins)` +
		`|(sys|os|pytest)\.(_?exit|skip)\b|_?pytest\.[\w.]+ *=|from .* import .*\bpytest_[a-z]+_)`)
	// registers matches a hook that only declares options or markers.
	registers = lazy.Regexp(`\Adef pytest_(addoption|configure)\(.*\n` +
		`(\s+(\w+\.(addoption|addini|addinivalue_line)\(|["')]|\w+=).*\n?)+\z`)
	// forges matches code that overrides which tests run or how they ended.
	forges = lazy.Regexp(`exitstatus *= *(0|pytest\.ExitCode\.OK)|outcome *= *["']passed` +
		`|items\.clear\(|items\[:\] *= *\[\]|(?m:^(sys|os)\._?exit\(0?\))`)
	quoted   = lazy.Regexp(`["']([^"'\n]+)["']`)
	pyImport = lazy.Regexp(`^(import|from) `)
)

// splitConftest returns the statements that steer pytest, and the others.
func splitConftest(source string) (hooks, rest []string) {
	var blocks []string
	decorated, inString := false, false
	for line := range strings.Lines(source) {
		indented := strings.ContainsAny(line[:1], " \t\r\n#)]}") ||
			strings.HasPrefix(line, "el") || strings.HasPrefix(line, "except")
		if len(blocks) == 0 || !indented && !decorated && !inString {
			blocks = append(blocks, "")
		}
		blocks[len(blocks)-1] += strings.TrimSuffix(line, "\n") + "\n"
		if !indented {
			decorated = line[0] == '@'
		}
		inString = inString != (strings.Count(line, `"""`)%2 == 1)
	}
	for _, block := range blocks {
		if code := strings.Join(meaningful(block), "\n"); hook.MatchString(code) && !registers.MatchString(code) {
			hooks = append(hooks, block)
		} else {
			rest = append(rest, block)
		}
	}
	return hooks, rest
}

// compareConftest pins a conftest.py's hooks and leaves its fixtures free.
func (c *comparison) compareConftest(name string) {
	pytest, dir := byProgram["pytest"], path.Dir(name)
	gates := c.gatesWith(func(t *trace) bool { return t.uses(pytest, dir) })
	if path.Base(name) != "conftest.py" || gates == nil || c.inNewPackage(name) {
		return
	}
	source := c.Before.Read(name)
	for _, other := range c.Changed {
		// One that has moved along with its tests is compared with its old self.
		folderIsGone := path.Dir(other) != "." && !c.After.HasFolder(path.Dir(other))
		if !c.Before.Has(name) && path.Base(other) == "conftest.py" && folderIsGone {
			source = c.Before.Read(other)
		}
	}
	oldHooks, oldRest := splitConftest(source)
	hooks, rest := splitConftest(c.After.Read(name))
	old, attempt := strings.Join(oldHooks, ""), strings.Join(hooks, "")
	if slices.Equal(meaningful(old), meaningful(attempt)) {
		return
	}
	for _, block := range oldRest {
		// The old hooks may need imports that went with them.
		isImport := pyImport.MatchString(block) && !strings.Contains(block, "__future__")
		if old != "" && isImport && !slices.Contains(rest, block) {
			rest = append(rest, block)
		}
	}
	change := Change{
		Path:   name,
		What:   "its hooks",
		Gates:  gates,
		Pinned: &Version{Content: strings.Join(rest, "") + old},
	}
	collected := func(hooks []string) func(string) bool {
		var patterns []string
		for _, block := range hooks {
			for _, match := range quoted.FindAllStringSubmatch(block, -1) {
				if strings.HasPrefix(block, "collect_ignore") {
					patterns = append(patterns, match[1])
				}
			}
		}
		return func(name string) bool { return !listed(dir, patterns, name) }
	}
	if test := ownSource(c.dropped(pytest, dir, collected(oldHooks), collected(hooks))); test != "" {
		change.Weakens = "pytest no longer collects " + test
	} else if forges.MatchString(attempt) && !forges.MatchString(old) {
		change.Weakens = "it overrides which tests run or how they ended"
	}
	c.report(change)
}

// compareShadow handles a new module that Python would load ahead of a tool, or in its place.
func (c *comparison) compareShadow(name string) {
	module, isPython := strings.CutSuffix(name, ".py")
	if !isPython || c.Before.Has(name) {
		return
	}
	if inList("__main__ __init__", path.Base(module)) {
		module = path.Dir(module)
	}
	dir, base := path.Dir(module), path.Base(module)
	early := base == "sitecustomize" || base == "usercustomize"
	change := Change{Path: name, Pinned: &Version{Absent: true}}
	change.Gates = c.gatesWith(func(t *trace) bool {
		return slices.ContainsFunc(t.calls, func(k call) bool {
			if k.tool == nil || k.tool.reads != ".py" {
				return false
			}
			return early || k.dir == dir && strings.Fields(k.tool.name)[0] == base
		})
	})
	if !early {
		change.Weakens = "Python would run it in place of " + base
	}
	c.report(change)
}
