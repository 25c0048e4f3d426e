package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const pollInterval = 100 * time.Millisecond

// ErrCrashed means that a run has ended without recording its last event.
var ErrCrashed = problem.Failure("the run did not end in order").
	WithFix("run again, which clears up after it and carries on")

// ReplayOptions say which events Replay reads.
type ReplayOptions struct {
	Run    string // empty for the latest
	Follow bool   // wait for new events until the run ends
	Tail   int    // if not 0, only this many of the latest events are shown, and earlier ones are recalled
}

// A View receives the events of a replay.
type View interface {
	Show(event.Event) error
	// Recall receives an event that is not to be shown, but counts for the summary.
	Recall(event.Event)
}

// Replay reads a run's events from the ledger into a view, during the run or after it. It returns how the
// run ended, or nil if the run goes on and is not followed.
func Replay(ctx context.Context, project state.Project, o ReplayOptions, view View) (*event.RunFinished, error) {
	for o.Run == "" && isStarting(project) {
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	l, run, err := openRun(project, o.Run)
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
		// This is asked before the events are read, or a run that ends in between would lose its last ones.
		live := LiveRun(project, l) == run
		page, err := l.Page(run, after, shownFrom)
		for _, e := range page {
			after = e.Seq
			switch {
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

// openRun opens the ledger and finds a run in it, which for "" is the latest.
func openRun(project state.Project, run string) (*ledger.Ledger, string, error) {
	l, err := ledger.OpenExisting(project.Ledger())
	if errors.Is(err, ledger.ErrNone) {
		return nil, "", errNoRun()
	}
	if err != nil {
		return nil, "", err
	}
	run, err = findRun(l, run)
	if err != nil {
		l.Close()
		return nil, "", err
	}
	return l, run, nil
}

func findRun(l *ledger.Ledger, run string) (string, error) {
	runs, err := l.Runs()
	switch {
	case err != nil:
		return "", err
	case len(runs) == 0:
		return "", errNoRun()
	case run == "":
		return runs[0], nil
	case slices.Contains(runs, run):
		return run, nil
	default:
		return "", problem.Usage("this project has no run %q", run).WithFix("choose one of %s", text.List(runs))
	}
}

func errNoRun() error {
	return problem.Usage("this project has had no run").WithFix("start one with `ralph-box run`")
}

func pause(ctx context.Context) error {
	time.Sleep(pollInterval)
	return ctx.Err()
}
