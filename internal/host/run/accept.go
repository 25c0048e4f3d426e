package run

import (
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/account"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// accept makes the feature's one commit from the tree on which the gates ran. A tree that may not be
// committed is refused in the result, for the agent to mend.
func (w *worker) accept(s link.Submission, pack *branch.Pack) (link.SubmitResult, error) {
	if err := w.checkSubmission(s); err != nil {
		return link.SubmitResult{}, err
	}

	// Judge the tree itself.
	parent, check := w.branch.Head.Commit, w.boxes.Source.TreeCheck(w.cmd)
	check.MayBeEmpty = w.turns.Reviewed().Reviewer != "" || s.PlanMovedTo != "" ||
		w.cmd.Job.MergeOf(w.current.feature) != nil || // a resolution may be all the base's side
		w.current.drop != nil && s.Attempts == 1 // a feature may have changed nothing
	review, err := check.Admit(parent, s.Tree, pack)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return link.SubmitResult{Refusal: text.Line(string(refusal), 1000)}, nil
	}
	if err != nil {
		return link.SubmitResult{}, err
	}
	if err := check.KeepIgnored(parent, s.Tree); err != nil {
		return link.SubmitResult{}, err
	}

	// Write the commit, and put it on the branch.
	checks := describeChecks(s.Verdict, w.current.feature, review)
	checks.Proof = describeProof(s.Proof, w.cmd.Config.RunGates, checks.Unchecked)
	checks.Reviewed = w.turns.Reviewed()
	commit, err := w.branch.Commit(branch.Work{
		Entry:    w.progressEntry(),
		Tree:     s.Tree,
		Attempts: s.Attempts,
		Checks:   checks,
		Account:  account.Read(s.ClosingWords, w.cmd.Secrets.MaskString),
		Spent:    w.turns.Meter.Iteration(),
		Asked:    w.askedChanges(),
		Drop:     w.current.drop,
	})
	if err != nil {
		return link.SubmitResult{}, err
	}
	if err := noteCleanRunIfNeeded(w.cmd, s.Verdict, checks); err != nil {
		return link.SubmitResult{}, err
	}
	if err := w.branch.Land(w.cmd, commit); err != nil {
		return link.SubmitResult{}, err
	}

	// The next iteration starts from there.
	w.remember(memory.Iteration{Accepted: true, Commit: commit.ID}, parent)
	w.lastChecks.knownAt[parent] = w.gates.known
	w.gates.set(s.Verdict)
	w.outcomes.accepted(w.current.feature)
	w.saver.Base = commit.ID
	w.saver.DropSetAside()
	w.branch.NotePlanMove(s.PlanMovedTo, w.boxes.Source.IsOffLimits)
	feature, isRedo := w.current.feature, control.RedoComments(w.notes) != nil
	w.settle(true)
	if isRedo { // the user may have added a comment that came too late for this iteration
		if err := w.plan.ReopenIfSentBack(feature); err != nil {
			return link.SubmitResult{}, err
		}
	}
	return link.SubmitResult{Commit: commit.ID, Tree: commit.Tree}, nil
}

// checkSubmission checks again what the loop has checked already: that every gate has passed, on top
// of the branch's tip, and the review too.
func (w *worker) checkSubmission(s link.Submission) error {
	switch c := w.cmd.Config; {
	case w.current == nil:
		return branch.ErrNoIteration
	case s.Base != w.branch.Head.Commit || c.Parallel > 1 && !w.scheduler.board.IsFirst(w.number()):
		return errors.New("the box submitted work out of turn")
	case !passedEveryGate(s.Results, c):
		return errors.New("the box submitted work that has not passed every gate")
	case w.turns.LacksReview():
		return errors.New("the box submitted work that no reviewer has passed")
	default:
		return nil
	}
}

func passedEveryGate(results event.Results, c config.Config) bool {
	for _, result := range results {
		if result.Blocks() || result.Known && c.Baseline != config.BaselineAllow {
			return false
		}
	}
	ran := results.Names()
	isMissing := func(g gate.Gate) bool { return !slices.Contains(ran, g.Name) }
	return !c.RunGates || !slices.ContainsFunc(gate.Apply(nil, c.Gates, nil), isMissing)
}

// describeChecks says how a feature was checked, for its commit and its event. It bounds what the box says.
func describeChecks(v link.Verdict, feature plan.Feature, review []string) event.Checks {
	ran := v.Results.Filter(func(g event.GateFinished) bool { return !g.Skipped && g.Stage == event.StageAttempt })
	// A gate without a command only finds that a test file exists, which says nothing of the code.
	checksCode := func(g event.GateFinished) bool {
		return g.Command != "" && g.Gate != gate.Install && g.Gate != gate.Setup
	}
	checks := event.Checks{
		Gates:        ran.Filter(func(g event.GateFinished) bool { return g.Passed }).Names(),
		Tolerated:    ran.Filter(func(g event.GateFinished) bool { return !g.Passed }).Names(),
		Unchecked:    !slices.ContainsFunc(ran, checksCode),
		Changes:      bounded(v.Changes),
		Warnings:     bounded(v.Warnings),
		ManualChecks: bounded(feature.ManualChecks),
		Review:       bounded(review),
	}
	if checks.Unchecked {
		checks.Gates = []string{}
	}
	return checks
}

// describeProof bounds the grade that the box gives, and lowers one that nothing can have earned.
func describeProof(claimed event.Proof, runsGates, noGateRan bool) event.Proof {
	proof := event.Proof{Grade: claimed.Grade, Tests: bounded(claimed.Tests), Note: text.Line(claimed.Note, 600)}
	switch {
	case !runsGates:
		return event.Proof{Grade: event.Unproven, Note: "the gates were skipped"}
	case proof.Grade == event.Proven && noGateRan:
		return event.Proof{Grade: event.Unproven, Note: "no gate ran"}
	case proof.Grade == event.Proven || proof.Grade == event.Checked || proof.Grade == event.Unproven:
		return proof
	default:
		return event.Proof{Grade: event.Unproven, Note: "the box gave no grade"}
	}
}

func bounded(items []string) (lines []string) {
	for _, item := range items[:min(len(items), box.MaxListed)] {
		lines = append(lines, text.Line(item, 300))
	}
	return lines
}
