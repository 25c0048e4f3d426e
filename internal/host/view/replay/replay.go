// Package replay reads a run's events back from the ledger, during the run or
// after it.
package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const poll = 100 * time.Millisecond

// ErrCrashed means that a run has gone without its last event.
var ErrCrashed = problem.Failure("the run did not end in order").WithFix("run again, which clears up after it and carries on")

// Options say what to read.
type Options struct {
	Run    string // empty for the latest
	Follow bool
	Tail   int // if not 0, the events before the last so many are only recalled
}

// A View gets the events.
type View interface {
	Show(event.Event) error
	// Recall gets an event that is not to be shown, and counts for the summary.
	Recall(event.Event)
}

// Play returns how the run ended, or nil if it goes on and is not followed.
func Play(ctx context.Context, project state.Project, o Options, view View) (*event.RunFinished, error) {
	for o.Run == "" && status.IsStarting(project) {
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	l, run, err := open(project, o.Run)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	var after, shownFrom int64
	if o.Tail > 0 {
		if shownFrom, err = l.Tail(run, o.Tail); err != nil {
			return nil, err
		}
	}
	for ctx.Err() == nil {
		live := status.LiveRun(project, l) == run // first, or its last events could be missed
		page, err := l.Page(run, after, shownFrom)
		for _, e := range page {
			switch after = e.Seq; {
			case e.Payload == nil:
			case e.Seq < shownFrom:
				view.Recall(e.Event)
			default:
				if err := view.Show(e.Event); err != nil {
					return nil, err
				}
			}
			if finished, ok := e.Payload.(event.RunFinished); ok {
				return &finished, nil
			}
		}
		switch {
		case err != nil:
			return nil, err
		case len(page) > 0:
		case !live:
			return nil, ErrCrashed
		case !o.Follow:
			return nil, nil
		default:
			_ = pause(ctx)
		}
	}
	return nil, ctx.Err()
}

func open(project state.Project, run string) (*ledger.Ledger, string, error) {
	none := problem.Usage("this project has had no run").WithFix("start one with `ralph-box run`")
	l, err := ledger.OpenExisting(project.Ledger())
	if errors.Is(err, ledger.ErrNone) {
		return nil, "", none
	}
	if err != nil {
		return nil, "", err
	}
	switch runs, runsErr := l.Runs(); {
	case runsErr != nil:
		err = runsErr
	case len(runs) == 0:
		err = none
	case run == "":
		return l, runs[0], nil
	case slices.Contains(runs, run):
		return l, run, nil
	default:
		err = problem.Usage("this project has no run %q", run).WithFix("choose one of %s", text.List(runs))
	}
	l.Close()
	return nil, "", err
}

func pause(ctx context.Context) error {
	time.Sleep(poll)
	return ctx.Err()
}
