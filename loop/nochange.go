package loop

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
)

// onlyMovesPlan is why the last task of a plan needs no change, if all that it asks for is the plan's own move.
const onlyMovesPlan = "it only moves the finished plan"

var asksToMovePlan = lazy.Regexp(`(?i)^\W*(move|archive) (\S+ ){0,3}(plan|change)\b( (to|into) \S+( \w+)?)?\W*$`)

// explainNoChange is for an attempt that has changed nothing. It returns nil if the agent claims that the feature
// needs no change, which the gates and a reviewer then have to bear out. Otherwise it returns a *failure.
func (it *iteration) explainNoChange() error {
	last := it.turns.last
	switch {
	case it.isRevert(): // the dropped feature had changed nothing
		return nil
	case it.isSettledMerge():
		return nil
	case len(it.undone) > 0:
		return finalFailure("the agent changed nothing but what was undone: %s", it.undone)
	case last.outcome.ExitCode != 0:
		return finalFailure("the agent changed nothing, and exited %d", last.outcome.ExitCode)
	case !it.task.Feature.InPlan():
		return finalFailure("the agent changed nothing")
	case mergeOf(it.task) != nil: // it has chosen the base's side of every conflict
		return nil
	}
	reason, question := agent.WhyUnchanged(last.outcome.Message, last.prompt)
	feature := it.task.Feature
	hasOnlyThatStep := !slices.ContainsFunc(feature.Steps, func(step string) bool {
		return !asksToMovePlan.MatchString(step)
	})
	switch {
	case it.planMovedTo != "" && asksToMovePlan.MatchString(feature.Description) && hasOnlyThatStep:
		it.noChange = onlyMovesPlan
	case reason != "" && it.task.Forge != nil: // an empty commit would tell the forge nothing
		return noChangeFailure("the agent says that no change is needed", reason)
	case reason != "":
		it.noChange = reason
	case question != "":
		return questionFailure(question)
	default:
		return finalFailure("the agent changed nothing")
	}
	return nil
}

// keepNoChange is for work that changes nothing once it is merged. It returns a *failure unless the work never did.
func (it *iteration) keepNoChange() error {
	if it.noChange == "" {
		return finalFailure("the work changes nothing")
	}
	return nil
}

// noChangeFailure has the host block the feature at once, so that a person rules on the agent's reason.
func noChangeFailure(cause, reason string) *failure {
	failed := finalFailure("%s", cause)
	failed.NoChange = reason
	return failed
}

// questionFailure has the host block the feature at once, with the agent's question as the reason.
func questionFailure(question string) *failure {
	failed := finalFailure("the agent stopped to ask a question")
	failed.Question = question
	return failed
}

// withoutMovedPlan takes out of the work the copy of a plan that an agent has moved. The plan itself is back in its
// place already, since it is the host's. The caller closes the snapshot, even after an error.
func (it *iteration) withoutMovedPlan(work *worktree.Snapshot) (*worktree.Snapshot, error) {
	planName := it.hostFiles.RemovedPlan()
	i := slices.IndexFunc(work.Changed, func(name string) bool {
		return planName != "" && strings.HasSuffix(name, path.Base(planName)) && it.hostFiles.IsCopyOfPlan(name)
	})
	if i < 0 {
		return work, nil
	}
	if before, err := it.checkout.Tree(it.checkout.Base()); err != nil || before.Has(work.Changed[i]) {
		return work, err
	}
	it.planMovedTo = work.Changed[i]
	if err := it.checkout.Workspace.Dir.Delete(it.planMovedTo); err != nil {
		return work, err
	}
	work.Close()
	return it.checkout.Snapshot()
}
