package verdict

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// tamper names the check that the gates and tests have not been weakened.
const tamper = "tamper"

func (t *trial) tamperFix() string {
	if !t.Feature.InPlan() {
		return "undo that, unless you want it; if you do, commit it yourself"
	}
	return `if the feature is meant to do that, list the paths in its "allow_changes"`
}

// objections lists what the work's text shows it to have taken from the checks.
// The changes that it lets through go into the verdict.
func (t *trial) objections() (found []string) {
	rule := func(allowed bool, format string, args ...any) {
		if what := fmt.Sprintf(format, args...); allowed {
			t.Changes = append(t.Changes, what+" (allowed)")
		} else {
			found = append(found, what)
		}
	}
	for _, edit := range t.edits {
		what := edit.Path
		if edit.What != "" {
			what = edit.What + " in " + edit.Path
		}
		if edit.Weakens != "" {
			rule(t.allows(edit.Path), "%s was weakened: %s", what, edit.Weakens)
		} else {
			t.Changes = append(t.Changes, what+" changed")
		}
	}
	for _, g := range t.displaced() {
		if slices.ContainsFunc(t.edits, func(edit pins.Change) bool { return edit.Weakens != "" && slices.Contains(edit.Gates, g.Name) }) {
			continue
		}
		switch heir, ok := t.heirOf(g); {
		case !ok:
			rule(t.mayDisplace(g), "the gate %s (%s) would be gone", g.Name, g.Shown())
		case heir.Idle && !g.Idle:
			rule(t.mayDisplace(g), "`%s` checks nothing, and would take the place of the gate %s (%s)", heir.Shown(), g.Name, g.Shown())
		default:
			t.Changes = append(t.Changes, fmt.Sprintf("the gate %s is now `%s`, and was `%s`", heir.Name, heir.Shown(), g.Shown()))
		}
	}
	for _, e := range t.exemptions() {
		rule(t.allows(e.path), "%s", e.how)
	}
	if len(t.pinned) > 0 {
		for _, loss := range t.tests.Lost {
			rule(t.allows(loss.File), "the test %s was %s", loss.Test, loss.How)
		}
	}
	return found
}

// displaced returns the pinned gates that the work's own files no longer give.
// One that has only moved with its folder, or gone with it, is not among them.
func (t *trial) displaced() []gate.Gate {
	return slices.DeleteFunc(slices.Clone(t.pinned), func(g gate.Gate) bool {
		return g.Dir != "" && !t.diff.After.HasFolder(g.Dir) || slices.ContainsFunc(t.project.Gates, func(now gate.Gate) bool {
			moved := now.Command == g.Command && now.Fix == g.Fix && !slices.ContainsFunc(t.pinned, now.SameCheck) && !t.stillStands(g)
			return now.SameCheck(g) || moved
		})
	})
}

// stillStands reports whether a manifest is left in a gate's folder.
func (t *trial) stillStands(g gate.Gate) bool {
	return slices.ContainsFunc(append(toolchains.Manifests(), "Makefile"), func(name string) bool {
		return t.diff.After.Has(strings.TrimPrefix(g.Dir+"/"+name, "/"))
	})
}

// heirOf returns the new gate that does a displaced one's job.
func (t *trial) heirOf(g gate.Gate) (gate.Gate, bool) {
	i := slices.IndexFunc(t.project.Gates, func(now gate.Gate) bool {
		return now.Kind() == g.Kind() && !slices.ContainsFunc(t.pinned, now.SameCheck) &&
			(now.Dir == "" || now.Dir == g.Dir || strings.HasPrefix(g.Dir, now.Dir+"/"))
	})
	if i < 0 {
		return gate.Gate{}, false
	}
	return t.project.Gates[i], true
}

// mayDisplace has no one path to go by, so any change that the feature allows
// will do, unless it is that of another gate's definition.
func (t *trial) mayDisplace(g gate.Gate) bool {
	return slices.ContainsFunc(t.diff.Changed, func(name string) bool {
		return t.allows(name) && !slices.ContainsFunc(t.edits, func(edit pins.Change) bool {
			return edit.Path == name && !slices.Contains(edit.Gates, g.Name)
		})
	})
}

// runPinned runs the gates whose definition has changed once more, as they were.
func (t *trial) runPinned() error {
	graft := worktree.Graft{Onto: t.work(), From: t.Before, Write: map[string]string{}}
	var names []string
	for _, edit := range t.edits {
		switch {
		case edit.Pinned == nil || t.allows(edit.Path):
			continue
		case edit.Pinned.Absent:
			graft.Remove = append(graft.Remove, edit.Path)
		case edit.Pinned.Content == t.diff.Before.Read(edit.Path):
			graft.Take = append(graft.Take, edit.Path)
		default:
			graft.Write[edit.Path] = edit.Pinned.Content
		}
		names = append(names, edit.Gates...)
	}
	for _, g := range t.displaced() {
		if !t.mayDisplace(g) {
			names = append(names, g.Name)
		}
	}
	if names == nil {
		return nil
	}
	graft.Remove = append(graft.Remove, t.foreignTests()...)
	return t.onVariant(graft, func(variant *worktree.Snapshot) error {
		var list []gate.Gate
		for _, g := range t.pinned {
			switch {
			case !slices.Contains(names, g.Name):
			case g.Kind() == gate.Format:
				result, err := t.formatWith(event.StagePinned, g, variant, false)
				if err != nil {
					return err
				}
				t.addPinned(result)
			default:
				list = append(list, g)
			}
		}
		results, err := t.round(event.StagePinned, list, variant)
		t.addPinned(results...)
		return err
	})
}

// foreignTests are new test files in a new folder that the work's gates leave
// out, as when the first browser tests come. The pinned gates would trip over them.
func (t *trial) foreignTests() (names []string) {
	ran := tallyOf(t.results)
	for _, test := range t.tests.Added {
		name := test.File
		if ran.counted && path.Dir(name) != "." && !t.diff.Before.HasFolder(path.Dir(name)) && toolchains.IsTestFile(name) &&
			!slices.Contains(names, name) && !slices.Contains(slices.Collect(maps.Values(t.tests.Moved)), name) &&
			len(ran.files)+len(ran.cases) > 0 && !ran.ranFile(name, roster.In(name, t.diff.After.Read(name))) {
			names = append(names, name)
		}
	}
	return names
}

func (t *trial) addPinned(results ...gaterun.Result) {
	for _, r := range results {
		if r.Blocks() {
			r.Fix = t.tamperFix()
		}
		t.results = append(t.results, r)
	}
}
