package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// A landing is an iteration's dealings with the other boxes' work.
type landing struct {
	hasTurn   bool
	clashes   int
	conflicts worktree.Conflicts // of the last merge
	carried   []string           // the files that its merges have brought along
}

// land submits work that has passed, in the box's turn. If the tip has moved
// meanwhile, what counts is the gates' word on the two together.
func (it *iteration) land(ctx context.Context, verdict verdict.Verdict) (*setback, error) {
	asked := awake.Now()
	tip, err := link.Land.Do(it.host, link.None{})
	if it.excused += awake.Since(asked); err != nil || tip == nil {
		return nil, cmp.Or(err, context.Canceled)
	}
	if it.hasTurn = true; tip.Commit == it.Base {
		return it.submit(verdict)
	}
	if err := it.merge(verdict.Work, *tip); err != nil {
		return nil, err
	}
	if c := it.conflicts; len(c.Files) > 0 {
		return it.clash(fixable("other features have landed meanwhile, and this work conflicts with them in %s; resolve the conflicts there so that both sides work%s",
			text.Line(text.List(c.Files), 400), text.Line(strings.Join(append([]string{""}, c.Unmarked...), "; "), 1000))), nil
	}
	merged, failed, err := it.examine(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer merged.Work.Close()
	if failed != nil {
		failed.Cause = "with the features that have landed meanwhile, " + failed.Cause
		return it.clash(failed), nil
	}
	return it.submit(merged)
}

func (it *iteration) merge(work *worktree.Snapshot, tip link.Tip) (err error) {
	if err := it.fetch(tip.Commit); err != nil {
		return err
	}
	if work, err = it.withoutInitsFiles(work); err != nil {
		return err
	}
	defer work.Close()
	if it.conflicts, err = it.workspace.Merge(it.linked, work, it.Base, tip.Commit); err != nil {
		return err
	}
	it.carried = append(it.carried, work.Changed...)
	for _, sentence := range it.conflicts.Unmarked {
		it.noticef(event.Warning, "No marker shows this conflict, so review how it is settled: %s", sentence)
	}
	if err := cmp.Or(it.standOn(tip), it.layFiles(it.Files), it.beginWork(it.task.Feature.ID)); err != nil {
		return err
	}
	it.host.Emit(event.IterationMerged{Onto: tip.Commit, Conflicts: it.conflicts.Files[:min(len(it.conflicts.Files), maxListed)]})
	return it.lend(it.base)
}

// withoutInitsFiles leaves out what init.sh alone has written. It does so in every
// box, and no agent could settle a conflict over a process id.
func (it *iteration) withoutInitsFiles(work *worktree.Snapshot) (*worktree.Snapshot, error) {
	graft := worktree.Graft{Onto: work, From: it.base}
	if it.before != nil && it.carried == nil {
		byAgent, err := it.workspace.Diff(it.linked, it.before, work)
		if err != nil {
			return nil, err
		}
		graft.Take = slices.DeleteFunc(slices.Clone(it.before.Changed), func(name string) bool { return slices.Contains(byAgent, name) })
	}
	return it.workspace.Graft(it.linked, it.base, graft)
}

// inspectMerge finds what a merge has left undone.
func (it *iteration) inspectMerge(work *worktree.Snapshot) (*setback, error) {
	if unresolved := it.workspace.Unresolved(it.conflicts.Files); len(unresolved) > 0 {
		return fixable("conflict markers are left in %s; resolve them so that both sides work", text.List(unresolved)), nil
	}
	omitted, err := it.workspace.Omitted(it.linked, work, it.carried)
	if len(omitted) > 0 {
		return fixable("a .gitignore now keeps %s out of the commit; change that rule, or remove what is not needed", text.List(omitted)), err
	}
	return nil, err
}

// clash sees to it that there is an attempt for what was no fault of the agent's.
func (it *iteration) clash(why *setback) *setback {
	it.clashes++
	it.attempts = max(it.attempts, it.attempt+1)
	return why
}

// yield lets the other boxes land while an agent mends this work.
func (it *iteration) yield() error {
	if !it.hasTurn || it.clashes >= link.MaxConflicts {
		return nil
	}
	it.hasTurn = false
	_, err := link.Yield.Do(it.host, link.None{})
	return err
}
