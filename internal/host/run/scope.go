package run

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/run/board"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A scope is the part of the plan that a run works on: all of it, or the one feature that the user has named.
type scope struct {
	cmd *command.Command
	// only is the named feature, or nil.
	only *plan.Feature
	// failedDrops are the keys of the features that the run has failed to drop, and notDropped says why of the last.
	failedDrops []string
	notDropped  *event.Ending
}

// newScope refuses a named feature that cannot be built now.
func newScope(cmd *command.Command, p *plan.Plan) (*scope, error) {
	if cmd.Feature == "" {
		return &scope{cmd: cmd}, nil
	}
	f, err := p.Lookup(cmd.Feature)
	if err != nil {
		return nil, err
	}
	if control.MailboxOf(cmd.State).Wishes(control.WishDrop, cmd.Files.Plan, f) != nil && !cmd.Drop {
		return nil, problem.Usage("feature %s waits to be dropped", f.ID).
			WithFix("leave out --feature to have that done, or keep it with `ralph-box plan done %s`", f.ID)
	}
	if obstacle := whyNotReady(p, f); obstacle != nil && !cmd.Drop {
		return nil, obstacle
	}
	return &scope{cmd: cmd, only: &f}, nil
}

// NamedFeature returns the feature that --feature names, or the error with which a run refuses it.
func NamedFeature(cmd *command.Command, p *plan.Plan) (*plan.Feature, error) {
	p, _, err := UnblockAllowed(p, cmd.Config.AllowPaths)
	if err != nil {
		return nil, err
	}
	s, err := newScope(cmd, p)
	if err != nil {
		return nil, err
	}
	return s.only, nil
}

// whyNotReady returns nil for a feature that can be built now.
func whyNotReady(p *plan.Plan, f plan.Feature) *problem.Error {
	switch unmet := p.UnmetDependencies(f); {
	case f.Done:
		return problem.Usage("feature %s is done", f.ID).
			WithFix(`to have it changed, first run: ralph-box redo %s "what to change"`, f.ID)
	case f.Skipped:
		return problem.Usage("feature %s is skipped", f.ID).WithFix("first run `ralph-box plan reopen %s`", f.ID)
	case f.Blocked():
		return problem.Usage("feature %s is blocked: %s", f.ID, text.Line(f.BlockedReason, maxCause)).
			WithFix("deal with that, and run `ralph-box plan unblock %s`", f.ID)
	case unmet != nil:
		return problem.Usage("feature %s waits for %s", f.ID, text.List(unmet)).
			WithFix("build that first with `ralph-box run --feature %s`, or leave out --feature", unmet[0])
	case p.WaitsForPhase(f):
		return problem.Usage("feature %s waits for the features of an earlier phase", f.ID).
			WithFix("build or skip those first, or leave out --feature")
	default:
		return nil
	}
}

// free returns the features that a box may take, in the order in which they should be taken. There are none while
// a feature waits to be dropped, since that is done first and alone.
func (s *scope) free(b *board.Board, p *plan.Plan) []plan.Feature {
	if _, found := s.nextDrop(p); found || s.cmd.Drop {
		return nil
	}
	if s.only == nil {
		return b.Free(p)
	}
	if f, found := p.Find(*s.only); found && b.Working() == 0 && whyNotReady(p, f) == nil {
		return []plan.Feature{f}
	}
	return nil
}

// outOfWork returns an ending if nothing in the scope can be taken.
func (s *scope) outOfWork(p *plan.Plan) *event.Ending {
	if _, found := s.nextDrop(p); found {
		return nil
	}
	if s.cmd.Drop {
		return cmp.Or(s.notDropped, s.afterDrop(p))
	}
	ending := s.outOfFeatures(p)
	if ending == nil || s.notDropped == nil {
		return ending
	}
	both := *s.notDropped
	if ending.Reason == event.Blocked {
		both.Message += "; also, " + ending.Message
		both.Fix += "\n" + ending.Fix
	}
	return &both
}

// afterDrop is the ending of a run that was only to drop a feature, and has nothing left to try.
func (s *scope) afterDrop(p *plan.Plan) *event.Ending {
	if f, found := p.Find(*s.only); found && !f.Skipped {
		return &event.Ending{Reason: event.Rejected, Message: "the wish to drop feature " + f.ID + " was withdrawn"}
	}
	return &event.Ending{Reason: event.OnceAccepted, Message: "feature " + s.only.ID + " is dropped"}
}

func (s *scope) outOfFeatures(p *plan.Plan) *event.Ending {
	if s.only == nil || p.Counts().IsComplete() {
		return outOfWork(p)
	}
	f, found := p.Find(*s.only)
	if !found {
		return &event.Ending{Reason: event.Blocked, Message: fmt.Sprintf("feature %s has left the plan", s.only.ID)}
	}
	switch obstacle := whyNotReady(p, f); {
	case obstacle == nil:
		return nil
	case f.Done:
		return &event.Ending{Reason: event.OnceAccepted, Message: obstacle.Cause}
	default:
		return &event.Ending{Reason: event.Blocked, Message: obstacle.Cause, Fix: obstacle.Fix}
	}
}
