package loop

import (
	"cmp"
	"context"

	"github.com/ralph-box/ralph-box/internal/awake"
	"github.com/ralph-box/ralph-box/internal/dispatch"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/judge"
)

// A landing is an iteration's dealings with the other boxes' work.
type landing struct {
	hasTurn   bool
	clashes   int
	conflicts []string // the files that the last merge left with markers
}

// land submits work that has passed, in the box's turn. If the tip has moved
// meanwhile, what counts is the gates' word on the two together.
func (it *iteration) land(ctx context.Context, verdict judge.Verdict) (*setback, error) {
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
	if len(it.conflicts) > 0 {
		return it.clash(fixable("other features have landed meanwhile, and this work conflicts with them in %s; "+
			"resolve the conflicts there so that both sides work", text.Line(text.List(it.conflicts), 400))), nil
	}
	merged, failed, err := it.examine(ctx, nil)
	defer merged.Work.Close()
	switch {
	case err != nil:
		return nil, err
	case failed != nil:
		failed.Cause = "with the features that have landed meanwhile, " + failed.Cause
		return it.clash(failed), nil
	default:
		return it.submit(merged)
	}
}

func (it *iteration) merge(work *worktree.Snapshot, tip link.Tip) (err error) {
	if err := it.fetch(nil); err != nil {
		return err
	}
	if it.conflicts, err = it.workspace.Merge(it.linked, work, it.Base, tip.Commit); err != nil {
		return err
	}
	if err := cmp.Or(it.standOn(tip), it.layFiles(it.Files)); err != nil {
		return err
	}
	it.host.Emit(event.IterationMerged{Onto: tip.Commit, Conflicts: it.conflicts[:min(len(it.conflicts), maxListed)]})
	return it.lend(it.base)
}

// clash sees to it that there is an attempt for what was no fault of the agent's.
func (it *iteration) clash(why *setback) *setback {
	it.clashes++
	it.attempts = max(it.attempts, it.attempt+1)
	return why
}

// yield lets the other boxes land while an agent mends this work.
func (it *iteration) yield() error {
	if !it.hasTurn || it.clashes >= dispatch.MaxClashes {
		return nil
	}
	it.hasTurn = false
	_, err := link.Yield.Do(it.host, link.None{})
	return err
}
