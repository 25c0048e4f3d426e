package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
)

// tamperCheck names the check that the gates and tests have not been weakened.
const tamperCheck = "tamper"

func (c *comparison) tamperFix() string {
	if !c.feature.InPlan() {
		return "undo that, unless you want it; if you do, commit it yourself"
	}
	return `if the feature is meant to do that, list the paths in its "allow_changes"`
}

// findTampering lists the changes that weaken the gates, as far as their text shows. It also lists the
// changes to them that it lets through, because they are harmless or the feature allows them.
func (c *comparison) findTampering() (tampering, letThrough []string) {
	weakens := func(isAllowed bool, format string, args ...any) {
		if what := fmt.Sprintf(format, args...); isAllowed {
			letThrough = append(letThrough, what+" (allowed)")
		} else {
			tampering = append(tampering, what)
		}
	}
	for _, edit := range c.edits {
		what := describeEdit(edit)
		if edit.Weakens != "" {
			weakens(c.allows(edit.Path), "%s was weakened: %s", what, edit.Weakens)
		} else {
			letThrough = append(letThrough, what+" changed")
		}
	}
	for _, g := range c.droppedGates() {
		if c.isWeakenedByEdit(g) { // and so is listed already
			continue
		}
		replacement, found := c.replacementOf(g)
		switch {
		case !found:
			weakens(c.mayDrop(g), "the gate %s (%s) would be gone", g.Name, g.ShellCommand())
		case replacement.OnlyPrints && !g.OnlyPrints:
			weakens(c.mayDrop(g), "`%s` checks nothing, and would take the place of the gate %s (%s)",
				replacement.ShellCommand(), g.Name, g.ShellCommand())
		default:
			letThrough = append(letThrough,
				fmt.Sprintf("the gate %s is now `%s`, and was `%s`",
					replacement.Name, replacement.ShellCommand(), g.ShellCommand()))
		}
	}
	for _, e := range c.exemptions() {
		weakens(c.allows(e.path), "%s", e.description)
	}
	return tampering, letThrough
}

// describeEdit names the part of a file that has changed.
func describeEdit(edit pins.Change) string {
	if edit.What == "" {
		return edit.Path
	}
	return edit.What + " in " + edit.Path
}

func (c *comparison) isWeakenedByEdit(g gate.Gate) bool {
	return slices.ContainsFunc(c.edits, func(edit pins.Change) bool {
		return edit.Weakens != "" && slices.Contains(edit.Gates, g.Name)
	})
}

// droppedGates returns the pinned gates that the work's own files no longer define. A gate that has
// only moved with its folder, or was removed with it, is not among them.
func (c *comparison) droppedGates() []gate.Gate {
	var dropped []gate.Gate
	for _, g := range c.pinned {
		folderIsGone := g.Dir != "" && !c.diff.After.HasFolder(g.Dir)
		if !folderIsGone && !c.isStillDefined(g) {
			dropped = append(dropped, g)
		}
	}
	return dropped
}

// isStillDefined reports whether the work has a pinned gate, in the same folder or in a new one.
func (c *comparison) isStillDefined(g gate.Gate) bool {
	return slices.ContainsFunc(c.gates, func(now gate.Gate) bool {
		hasMoved := now.Command == g.Command && now.Fix == g.Fix && !c.isPinned(now) && !c.hasManifest(g.Dir)
		return now.SameCheck(g) || hasMoved
	})
}

// hasManifest reports whether a folder of the work has a file that would define gates.
func (c *comparison) hasManifest(dir string) bool {
	return slices.ContainsFunc(append(toolchains.Manifests(), "Makefile"), func(name string) bool {
		return c.diff.After.Has(strings.TrimPrefix(dir+"/"+name, "/"))
	})
}

// replacementOf returns the new gate that does a dropped one's job: one of the same kind, in the
// same folder or above it.
func (c *comparison) replacementOf(g gate.Gate) (replacement gate.Gate, found bool) {
	for _, now := range c.gates {
		covers := now.Dir == "" || now.Dir == g.Dir || strings.HasPrefix(g.Dir, now.Dir+"/")
		if covers && now.Kind() == g.Kind() && !c.isPinned(now) {
			return now, true
		}
	}
	return gate.Gate{}, false
}

// mayDrop reports whether the feature may drop a gate. No single path can be blamed for that, so
// any changed file that the feature allows will do, unless it defines only other gates.
func (c *comparison) mayDrop(g gate.Gate) bool {
	for _, name := range c.diff.Changed {
		definesOthers := slices.ContainsFunc(c.edits, func(edit pins.Change) bool {
			return edit.Path == name && !slices.Contains(edit.Gates, g.Name)
		})
		if c.allows(name) && !definesOthers {
			return true
		}
	}
	return false
}
