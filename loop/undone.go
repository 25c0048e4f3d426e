package loop

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
)

// needsNothing is what an agent says if its feature is complete without what was undone.
const needsNothing = "nothing"

// An undoneChange is a change that a task's agents were not allowed to make.
type undoneChange struct {
	name        string
	isSubmodule bool // and otherwise a protected file
	times       int  // in how many attempts it was made
	// edited is the protected file as the agent left it. It is nil if that was no regular file.
	edited    *folder.File
	isRemoval bool
}

// isPartOf reports whether a text names the change's file, or speaks of what that is for.
func (c undoneChange) isPartOf(words string) bool {
	if c.isSubmodule {
		return guard.Names(words, c.name) || strings.Contains(strings.ToLower(words), "submodule")
	}
	return guard.Names(words, c.name) || guard.IsAbout(words, c.name)
}

// undoneChanges lists them in the order in which they were first made.
type undoneChanges []undoneChange

// String names each change with its reason.
func (u undoneChanges) String() string {
	var all []string
	for _, c := range u {
		if c.isSubmodule {
			all = append(all, c.name+" (a submodule)")
		} else {
			all = append(all, c.name+" (protected)")
		}
	}
	return text.List(all)
}

func (u undoneChanges) filter(keep func(undoneChange) bool) undoneChanges {
	return slices.DeleteFunc(slices.Clone(u), func(c undoneChange) bool { return !keep(c) })
}

// undoAndSnapshot undoes the forbidden changes since before, adds them to the list, and returns the
// work that remains. The caller closes the snapshot, even after an error.
func (u *undoneChanges) undoAndSnapshot(c *checkout.Checkout, before *worktree.Snapshot) (*worktree.Snapshot, error) {
	submodules, err := c.RestoreSubmodules()
	if err != nil {
		return nil, err
	}
	work, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	found := map[string]undoneChange{}
	for _, name := range work.Changed {
		if c.Protects(name) {
			found[name] = readChange(c.Workspace.Dir, name)
		}
	}
	work, protected, err := c.UndoProtected(before, work, "the agent")
	for _, name := range protected {
		change := found[name]
		change.name = name
		u.add(change)
	}
	for _, name := range submodules {
		u.add(undoneChange{name: name, isSubmodule: true})
	}
	return work, err
}

func readChange(dir folder.Dir, name string) undoneChange {
	file, err := dir.Read(name)
	if err != nil {
		return undoneChange{isRemoval: errors.Is(err, fs.ErrNotExist)}
	}
	return undoneChange{edited: &file}
}

func (u *undoneChanges) add(change undoneChange) {
	i := slices.IndexFunc(*u, func(known undoneChange) bool { return known.name == change.name })
	if i < 0 {
		i = len(*u)
		*u = append(*u, undoneChange{})
	}
	change.times = (*u)[i].times + 1
	(*u)[i] = change
}

// redo makes the changes to protected files again, so that they are saved with the rest of the work. One that cannot
// be made is still in the work that was saved when it was undone.
func (u undoneChanges) redo(dir folder.Dir) {
	for _, c := range u {
		switch {
		case c.edited != nil:
			_ = dir.Restore(*c.edited)
		case c.isRemoval:
			_ = dir.Delete(c.name)
		}
	}
}

// checkUndone returns a *failure if the work is not whole without what was undone. known is how many changes had been
// undone before this attempt, and isUnchanged means that no other change is left.
func (it *iteration) checkUndone(known int, isUnchanged bool) error {
	if said := it.offLimits(it.turns.needs); len(said) > 0 {
		return it.waitForUser(said)
	}
	// An agent gets the chance to do without a change, even if it had no attempt left.
	if slices.ContainsFunc(it.undone[known:], it.isAgentsOwn) {
		if it.attempt.isLast() && !it.hasExtraAttempt {
			it.hasExtraAttempt = true
			it.attempt.limit++
		}
		return fixableFailure("these changes were undone: %s", it.undone)
	}
	needed := it.undone.filter(func(c undoneChange) bool {
		return it.isAgentsOwn(c) && (isUnchanged || it.isNeeded(c))
	})
	if len(needed) > 0 {
		return it.waitForUser(needed)
	}
	return nil
}

// isAgentsOwn is false for a file that the project's install steps or gates write by themselves, unless the feature
// names it.
func (it *iteration) isAgentsOwn(c undoneChange) bool {
	return !it.judge.IsAlwaysWritten(c.name) || guard.Names(wordsOf(it.task.Feature), c.name)
}

// isNeeded reports whether the feature cannot be called done without a change, of which the agent has been told.
func (it *iteration) isNeeded(c undoneChange) bool {
	feature := it.task.Feature
	saysComplete := slices.Equal(it.turns.needs, []string{needsNothing})
	switch {
	case len(it.turns.needs) > 0 && !saysComplete: // it needs something, and has not given a path
		return true
	case c.times > 1 && !guard.IsPersonal(c.name):
		return true
	case c.isPartOf(feature.Description):
		return true
	default: // a step or a criterion may speak of it in passing, as "CI passes" does
		return c.isPartOf(wordsOf(feature)) && !saysComplete
	}
}

func wordsOf(f plan.Feature) string {
	return strings.Join(slices.Concat([]string{f.Description, f.Details}, f.Steps, f.Criteria), "\n")
}

// offLimits returns the protected paths and the submodules that an agent's words name.
func (it *iteration) offLimits(said []string) (named undoneChanges) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t,;:()`'\"", r) }
	for _, word := range strings.FieldsFunc(strings.Join(said, " "), isSeparator) {
		word = strings.TrimPrefix(strings.TrimRight(word, "."), string(it.checkout.Workspace.Dir)+"/")
		name := path.Clean(word)
		submodules := it.checkout.Workspace.Rules.Submodules
		i := slices.IndexFunc(submodules, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
		switch {
		case i >= 0:
			named.add(undoneChange{name: submodules[i], isSubmodule: true})
		case it.checkout.Protects(name):
			named.add(undoneChange{name: name})
		}
	}
	return named
}

// waitForUser returns the failure of a feature that needs these changes. The host blocks it at once. The other
// undone changes that may matter are named too, so that the user is asked only once.
func (it *iteration) waitForUser(needed undoneChanges) *failure {
	for _, c := range it.undone {
		mayMatter := !c.isSubmodule && !guard.IsPersonal(c.name)
		if it.isAgentsOwn(c) && (mayMatter || c.isPartOf(wordsOf(it.task.Feature))) {
			needed.add(c)
		}
	}
	failed := finalFailure("the feature needs a change that no agent may make: %s", needed)
	failed.Needs = needed.asNeeds()
	return failed
}

func (u undoneChanges) asNeeds() (needs link.Needs) {
	for _, c := range u {
		if c.isSubmodule {
			needs.Submodules = append(needs.Submodules, c.name)
		} else {
			needs.Paths = append(needs.Paths, c.name)
		}
	}
	return needs
}

// prepareToWait readies a failure for the host. It finds what an agent needs that has given its feature up in the
// plan, and puts the undone changes back into work that waits for them.
func (it *iteration) prepareToWait(failed *failure) {
	if reason := it.turns.gaveUp; reason != "" {
		needed := it.offLimits(append([]string{reason}, it.turns.needs...))
		for _, c := range it.undone {
			if c.isPartOf(reason) || it.isAgentsOwn(c) && it.isNeeded(c) {
				needed.add(c)
			}
		}
		failed.Needs = needed.asNeeds()
	}
	if !failed.Needs.IsEmpty() {
		it.undone.redo(it.checkout.Workspace.Dir)
	}
}
