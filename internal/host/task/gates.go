package task

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Selection is the flags of `ralph-box gates`.
type Selection struct{ TestOnly, Quick, Fix bool }

// Gates runs the gates on the working tree as it is. It commits nothing and rolls nothing back.
// It returns no error if they pass, and an *event.Ending if not.
func Gates(ctx context.Context, o command.Options, selection Selection) error {
	t := New(ctx, o)
	defer t.Close()
	_, err := t.runGates(gateRun{Selection: selection})
	return err
}

// RunGates is Gates for a command that goes on to use the verdict. prepare makes that command's own
// checks, after the working tree is read and before a box starts.
func (t *Task) RunGates(prepare func() error) (link.Verdict, error) {
	return t.runGates(gateRun{prepare: prepare})
}

// An Install is how the set-up of a box has gone.
type Install struct {
	Results event.Results
	// Hidden are the ignored files that the box did not get.
	Hidden       []string
	RefusedHosts []string
}

// TryInstall starts a box, and runs the project's install steps and setup commands in it.
func TryInstall(ctx context.Context, o command.Options) (Install, error) {
	t := New(ctx, o)
	defer t.Close()
	verdict, err := t.runGates(gateRun{installOnly: true})
	return Install{Results: verdict.Results, Hidden: t.Source.Hidden(), RefusedHosts: t.Cmd.Events.RefusedHosts()}, err
}

// A gateRun says which gates a task runs, and to what end.
type gateRun struct {
	Selection
	installOnly bool
	// isClean asks for a box that has nothing from earlier ones.
	isClean bool
	// mayHaveNone is for a new project's skeleton, which need have no gate.
	mayHaveNone bool
	// fixers, unless it is "", runs the formatters and linters with their fixes on these files.
	fixers link.LintFixScope
	// prepare makes further checks before the box starts. It may be nil.
	prepare func() error
}

func (t *Task) runGates(g gateRun) (verdict link.Verdict, err error) {
	// Gates that are asked for by name run, and no failure is tolerated.
	t.Cmd.Config.RunGates = true
	t.Cmd.Config.Baseline = ""
	var steps []func() error
	if g.prepare != nil {
		steps = append(steps, g.prepare)
	}
	if g.Fix {
		steps = append(steps, t.Source.ReadPromptRules, t.checkAgents)
	}
	report := func(v link.Verdict) {
		verdict = v
		if !g.installOnly {
			t.Cmd.Emit(event.NewGatesFinished(event.StageCheck, v.Results))
		}
		t.Cmd.End(g.ending(t.Source, v.Results))
	}
	err = t.do(job{
		kind:      link.JobCheck,
		isClean:   g.isClean,
		prepare:   func() error { return command.InOrder(steps...) },
		configure: g.configure,
		handle:    func(s *box.Session) { box.Note(s, link.ReportVerdict, report) },
	})
	return verdict, err
}

func (g gateRun) configure(s *link.Settings) {
	s.PlanName, s.ProgressName = "", ""
	s.FixFailures = g.Fix
	if !g.Fix {
		s.Agents = nil
	}
	s.Checks.HostReportsVerdict = true
	s.Checks.TestOnly = g.TestOnly
	s.Checks.SkipTypes = g.Quick
	s.Checks.InstallOnly = g.installOnly
	s.Checks.LintFix = g.fixers
}

func (g gateRun) ending(source *box.Source, results event.Results) *event.Ending {
	hasRun := func(result event.GateFinished) bool { return !result.Skipped }
	switch failed := results.Blocking(); {
	case g.fixers != "": // what was fixed is staged, whatever remains
		return &event.Ending{Reason: event.Complete, Message: "the fixers have run"}
	case failed != nil && g.installOnly:
		return source.GatesFailed("the project cannot be set up in a box", failed, gate.HowToSetUp)
	case g.installOnly:
		return &event.Ending{Reason: event.GatesPassed, Message: "the project can be set up"}
	case failed != nil && g.Fix:
		return source.GatesFailed("still failing", failed,
			"what the agent did is in the working tree; mend the rest, or run this again")
	case failed != nil:
		return source.GatesFailed("the working tree is red", failed,
			"mend that, or let the agent try with `ralph-box gates --fix`\n"+gate.HowToSetUp)
	case !g.mayHaveNone && !slices.ContainsFunc(results, hasRun):
		return &event.Ending{
			Reason:  event.GatesFailed,
			Message: "no gate ran, so nothing has been checked",
			Fix:     gate.HowToName,
		}
	default:
		return &event.Ending{Reason: event.GatesPassed, Message: "the gates pass"}
	}
}
