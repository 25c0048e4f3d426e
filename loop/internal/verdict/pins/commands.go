package pins

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	// token matches a word, a sign or a line's end.
	token = lazy.Regexp(`[\w./*+-]+|[^\s"'\\]|\n`)
	// compiled matches what a build of C gains with a new file: the file, its object's rule, and a library.
	compiled = lazy.Regexp(`(?m)^\S+\.o *:.*\n(\t.*\n)*|[\w./-]+\.(c|cc|cpp|h|o)\b| -l\w+`)
	// helper matches a line that loads a shell file, or a shell function with its name.
	helper    = lazy.Regexp(`(?m)^(?:(?:\.|source) ([^\s;&|]+)|(\w+) *\(\) *\{(?:.*\}|\n(?:[ \t].*\n)*\}))\n`)
	excluding = lazy.Regexp(`(?i)ignore|exclude|skip|deselect`)
)

// compareCommands reports the files in which a gate's commands have changed.
func (c *comparison) compareCommands(old, now *definition) {
	for _, name := range slices.Sorted(maps.Keys(old.text)) {
		was, is := old.text[name], now.text[name]
		sameWords := slices.Equal(strings.Fields(tidy(was)), strings.Fields(tidy(is)))
		isUntouched := !slices.Contains(c.Changed, name) || sameWords && c.Before.Has(name) == c.After.Has(name)
		if isUntouched || c.isInNewOrRemovedPackage(name) {
			continue
		}
		change := Change{Path: name, What: changedScripts(old.scripts[name], now.scripts[name])}
		dirs := []string{".", path.Dir(name), path.Clean(old.gate.Dir)}
		if !c.onlyListsMore(dirs, tidy(was), tidy(is)) {
			change.Pinned = c.asBefore(name)
		}
		for _, word := range wordsOf(was) {
			if isPath(c.Before, dirs, word) && !isPath(c.After, dirs, word) && !slices.Contains(wordsOf(is), word) {
				change.Doubt = "it names " + word + ", which is gone"
			}
		}
		for _, r := range old.runs {
			if r.checker != nil && slices.Contains(r.via, name) {
				change.Doubt = cmp.Or(change.Doubt, c.upgradeOf(r.checker))
			}
		}
		c.report(old, change)
	}
	c.findSkippedTargets(old, now)
}

// changedScripts names the package scripts that differ.
func changedScripts(old, now map[string]string) string {
	var labels []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now))) {
		if old[name] != now[name] {
			labels = append(labels, fmt.Sprintf("the script %q", name))
		}
	}
	slices.Sort(labels)
	return strings.Join(slices.Compact(labels), ", ")
}

// findSkippedTargets reports the targets that make has come to skip because a file or folder has their name.
func (c *comparison) findSkippedTargets(old, now *definition) {
	for _, target := range slices.Sorted(maps.Keys(now.targets)) {
		file, name := now.targets[target], path.Base(target)
		wasSkipped := old.targets[target] != "" && isPath(c.Before, []string{"."}, target)
		if wasSkipped || path.Ext(name) != "" || !c.Before.Has(file) || !isPath(c.After, []string{"."}, target) {
			continue
		}
		change := Change{Path: file, Pinned: &Version{Content: c.Before.Read(file) + "\n.PHONY: " + name + "\n"}}
		if strings.Contains("\n"+now.text[file], "\n"+name+":\n") { // with no prerequisite that could be newer
			change.Weakens = fmt.Sprintf(
				"make skips %q, since a file or folder has that name; list it under .PHONY", name)
		}
		c.report(old, change)
	}
}

// isPath reports whether a word, or the part of it before a wildcard, names a file or folder from one of dirs.
func isPath(tree gate.Tree, dirs []string, word string) bool {
	if start, _, isGlob := strings.Cut(word, "*"); isGlob {
		word = path.Dir(start)
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		name := path.Join(dir, word)
		return name != dir && (tree.Has(name) || tree.HasFolder(name))
	})
}

// onlyListsMore reports whether commands differ only in that lists of paths have gained members or lost those that
// are gone, or in new shell helpers. The old commands would then fail on honest work, and show nothing.
func (c *comparison) onlyListsMore(dirs []string, was, is string) bool {
	is = helper.ReplaceAllStringFunc(is, func(text string) string {
		match := helper.FindStringSubmatch(text)
		if strings.Contains(was, match[1]+match[2]) {
			return text
		}
		return ""
	})
	isListed := func(word string) bool { return isPath(c.Before, dirs, word) || isPath(c.After, dirs, word) }
	outline := func(text string) []string {
		var words []string
		for line := range strings.Lines(compiled.ReplaceAllString(text, "")) {
			for _, word := range token.FindAllString(line, -1) {
				if isListed(word) && !excluding.MatchString(line) {
					word = ""
				}
				words = append(words, word)
			}
		}
		return slices.Compact(words)
	}
	dropped := without(token.FindAllString(was, -1), token.FindAllString(is, -1))
	isStillThere := func(word string) bool { return isPath(c.After, dirs, word) }
	return slices.Equal(outline(was), outline(is)) && !slices.ContainsFunc(dropped, isStillThere)
}

// findLostChecks blames the changes through which a gate drops a check, or has it check less. Running shows none of
// that while the gate's other commands can still fail.
func (c *comparison) findLostChecks(old, now *definition) {
	for _, was := range old.runs {
		isCheck := was.checker != nil ||
			c.After.Has(was.program) && (checkName.MatchString(was.program) || toolchains.IsTestFile(was.program))
		if !isCheck || was.masked || was.unsure || was.dir != "." && !c.After.HasFolder(was.dir) {
			continue
		}
		heirs := heirsOf(was, c.after)
		switch counted := slices.DeleteFunc(slices.Clone(heirs), func(r run) bool { return r.masked }); {
		case len(counted) > 0:
			c.blame(old, slices.Concat(was.via, counted[0].via), c.laxerFlags(was, counted))
		case was.checker != nil && !hasKind(was.checker):
		case len(heirs) > 0:
			c.blame(old, slices.Concat(was.via, heirs[0].via), "it ignores a failure of "+was.program)
		case !c.isReplaced(was, old, now):
			c.blame(old, append(slices.Collect(maps.Keys(old.text)), was.via...), "it no longer runs "+was.program)
		}
	}
	for _, name := range c.Changed {
		canFail := func(r run) bool {
			return !r.masked && slices.Contains(r.via, name) && (r.checker == nil || hasKind(r.checker))
		}
		isStillRead := now.text[name] != "" ||
			slices.ContainsFunc(now.runs, func(r run) bool { return r.program == name })
		mayBeProduct := old.seen[name] && !checkName.MatchString(name)
		isDisarmed := slices.ContainsFunc(old.runs, canFail) && !slices.ContainsFunc(now.runs, canFail)
		if isDisarmed && isStillRead && !mayBeProduct {
			c.blame(old, []string{name}, "it can no longer fail")
		}
	}
}

// heirsOf returns the runs of the same program, in the same folder or above it.
func heirsOf(was run, definitions []*definition) []run {
	var heirs []run
	for _, d := range definitions {
		for _, r := range d.runs {
			if r.program == was.program && (r.dir == was.dir || within(r.dir, was.dir) && !d.hasScriptsIn(was.dir)) {
				heirs = append(heirs, r)
			}
		}
	}
	return heirs
}

func (d *definition) hasScriptsIn(dir string) bool {
	return len(d.scripts[path.Join(dir, packageJSON)]) > 0
}

// isReplaced reports whether something new may do the job of a check that is gone. Running then decides.
func (c *comparison) isReplaced(was run, old, now *definition) bool {
	for _, d := range append([]*definition{now}, c.after...) {
		isSameGate := func(other *definition) bool { return other.gate.SameCheck(d.gate) }
		if d != now && slices.ContainsFunc(c.before, isSameGate) {
			continue
		}
		for _, r := range d.runs {
			isOld := func(other run) bool { return other.program == r.program && other.dir == r.dir }
			isUnknown := r.checker == nil || was.checker == nil
			// A missing script leaves its runner as the only thing that the gate starts.
			isOwnCommand := d == now && len(r.via) == 0
			if !r.masked && !isOwnCommand && !slices.ContainsFunc(old.runs, isOld) &&
				(isUnknown || sameJob(r.checker.Kind, was.checker.Kind)) {
				return true
			}
		}
	}
	// The lines of a script may have been written out where it was called.
	return slices.ContainsFunc(old.runs, func(r run) bool {
		return r.checker != nil && slices.Contains(r.via, was.program)
	})
}

// sameJob takes formatters for linters, since one tool is often both.
func sameJob(a, b gate.Kind) bool {
	isStyle := func(kind gate.Kind) bool { return kind == gate.Format || kind == gate.Lint }
	return a == b || isStyle(a) && isStyle(b)
}

// blame marks the last of the files that has changed the gate's commands.
func (c *comparison) blame(old *definition, files []string, how string) {
	for _, name := range slices.Backward(files) {
		if change := c.changes[name]; change != nil && slices.Contains(change.Gates, old.gate.Name) {
			change.Weakens = cmp.Or(change.Weakens, how)
			return
		}
	}
}

// laxerFlags says how the arguments of all the heirs of a run make them check less, or returns "".
func (c *comparison) laxerFlags(was run, heirs []run) string {
	isSame := func(heir run) bool { return slices.Equal(heir.args, was.args) }
	if was.checker == nil || slices.ContainsFunc(heirs, isSame) {
		return ""
	}
	edit := c.settingsEdit(was.checker, was.dir)
	edit.isFirst = false
	settings := edit.after
	edit.lost = argumentFacts(c.Before, was)
	edit.before = slices.Concat(edit.before, edit.lost)
	var how string
	var all []fact
	for _, heir := range heirs {
		facts := argumentFacts(c.After, heir)
		edit.after = slices.Concat(settings, facts)
		edit.own = facts
		if how = edit.weakens(); how == "" {
			return ""
		}
		all = append(all, facts...)
	}
	// One run may have been split in several, each with some of the paths.
	edit.own = all
	edit.after = slices.Concat(settings, all)
	if strings.Contains(how, noLongerChecks) {
		return edit.weakens()
	}
	return how
}

// argumentFacts reads a run's flags as settings, and the paths that it is given as the files to include.
func argumentFacts(tree gate.Tree, r run) []fact {
	facts := flagFacts(r.args)
	for i, arg := range r.args {
		isValue := i > 0 && takesPath.MatchString(r.args[i-1])
		isAll := inList(". ./... {", arg) || strings.HasPrefix(arg, "$") || strings.HasPrefix(arg, "*")
		switch {
		case isValue || !hasKind(r.checker):
		case isAll:
			facts = append(facts, fact{"include", "."})
		case isPath(tree, []string{r.dir}, strings.TrimSuffix(arg, "...")) && !strings.Contains(arg, "bin/"):
			facts = append(facts, fact{"include", strings.TrimSuffix(arg, "...")})
		}
	}
	return facts
}

var takesPath = lazy.Regexp(`(?i)^-([cpbo]|-.*(config|project|ignore|exclude|dir|file|path)[\w-]*)$`)
