package toolchains

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	makefileNames = []string{"GNUmakefile", "makefile", "Makefile"} // in make's order
	makeRule      = lazy.Regexp(`(?m)^([\w][\w./ -]*?)[ \t]*::?([^:=]|$)`)

	targetNames = map[gate.Kind][]string{
		gate.Format: {"format-check", "fmt-check", "check-format", "check-fmt"},
		gate.Lint:   {"lint", "vet"},
		gate.Types:  {"typecheck", "type-check", "types", "mypy"},
		gate.Test:   {"test", "tests", "check"},
	}
)

func makefile(p place) *offer {
	name := p.first(makefileNames...)
	if name == "" {
		return nil
	}
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(p.read(name), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	command := func(names ...string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(targets, name) }); i >= 0 {
			return "make " + names[i]
		}
		return ""
	}

	o := &offer{ecosystem: "make", fixer: command("lint-fix", "fix-lint", "lint_fix")}
	for _, kind := range kinds {
		g := named(kind, command(targetNames[kind]...))
		g.Idle = g.Command != "" && isIdleTarget(p.read(name), strings.TrimPrefix(g.Command, "make "))
		if kind == gate.Format {
			g.Fix = command("format", "fmt")
		}
		if g.Command+g.Fix != "" {
			o.scripts = append(o.scripts, g)
		}
	}
	// "install" is not among them: by custom it installs the product.
	if install := command("deps", "install-deps", "dependencies"); install != "" {
		o.install = &Install{Command: install, Inputs: append(p.below(manifestNames...), p.path(name))}
	}
	return o
}

// isIdleTarget reports a target with no prerequisite whose recipe only prints.
func isIdleTarget(makefile, target string) bool {
	rules := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(target)+`[ \t]*::?([^;#\n]*)(.*(?:\n\t.*)*)`).FindAllStringSubmatch(makefile, -1)
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule []string) bool { return strings.TrimSpace(rule[1]) != "" || !isIdle(rule[2]) })
}
