package run

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Selection is the flags of `ralph-box gates`.
type Selection struct {
	TestOnly, Quick, Fix bool
	installOnly          bool
	skeleton             bool // a new project's files, which need have no gate
	tidy                 link.Tidy
}

// Check runs the gates on the working tree as it is. It commits nothing and
// rolls nothing back. It returns no error if they pass, and an *event.Ending if not.
func Check(ctx context.Context, o Options, selection Selection) error {
	r := newVisit(ctx, o)
	r.selection = selection
	return r.visitGates()
}

// visitGates takes steps, as visit does.
func (r *run) visitGates(steps ...func() error) error {
	defer r.close()
	r.Config.Verify, r.Config.Baseline = true, "" // asked for by name, they run and are judged as they are
	if r.selection.Fix {
		steps = append(steps, r.readPromptRules, r.checkAgents)
	}
	return r.visit(link.JobCheck, func(s *session) {
		handle(r, s, link.Report, func(v link.Verdict, _ *upload) (link.None, error) {
			if r.checkResults, r.seen = v.Results, v.Seen; !r.selection.installOnly {
				r.emit(event.Conclude(event.StageCheck, v.Results))
			}
			r.end(r.checked(v.Results))
			return link.None{}, nil
		})
	}, steps...)
}

func (r *run) checked(results event.Results) *event.Ending {
	switch failed := results.Blocking(); {
	case r.selection.tidy != "": // what was fixed is staged, whatever remains
		return &event.Ending{Reason: event.Complete, Message: "the fixers have run"}
	case failed != nil && r.selection.installOnly:
		return r.gatesFailed("the project cannot be set up in a box", failed, "then run this again")
	case r.selection.installOnly:
		return &event.Ending{Reason: event.GatesPassed, Message: "the project can be set up"}
	case failed != nil && r.selection.Fix:
		return r.gatesFailed("still failing", failed, "what the agent did is in the working tree; mend the rest, or run this again")
	case failed != nil:
		return r.gatesFailed("the working tree is red", failed, "mend that, or let the agent try with `ralph-box gates --fix`")
	case !r.selection.skeleton && !slices.ContainsFunc(results, func(g event.GateFinished) bool { return !g.Skipped }):
		return &event.Ending{
			Reason: event.GatesFailed, Message: "no gate ran, so nothing has been checked",
			Fix: "name one with --gate test=CMD, or under gates: in .ralph/config.yaml",
		}
	default:
		return &event.Ending{Reason: event.GatesPassed, Message: "the gates pass"}
	}
}
