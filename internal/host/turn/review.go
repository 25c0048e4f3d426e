package turn

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// reviewState is how the review of the latest builder's work stands.
type reviewState struct {
	// isOpen means that a reviewer has begun and not answered. before is what the iteration had spent until then.
	isOpen bool
	before event.Spent
	passed event.Reviewed // empty unless the latest answer was a pass
	// isByGit means that no agent has had a hand in the work.
	isByGit bool
}

// needsReview reports whether the latest builder's work may be committed only after a review.
func (t *Tracker) needsReview() bool {
	return !t.review.isByGit && len(t.team.Reviewers) > 0 && t.cmd.Config.IsReviewed(t.team.Agents[t.builder])
}

// BeginWithoutAgent starts work that git does alone. It needs no review unless an agent then takes a turn.
func (t *Tracker) BeginWithoutAgent() { t.review = reviewState{isByGit: true} }

// BeginReview starts a reviewer's turn. It returns nil if the command or the box ends first.
func (t *Tracker) BeginReview(ctx context.Context) *link.Turn {
	if !t.needsReview() {
		return nil
	}
	among := slices.Clone(t.team.Reviewers)
	if t.cmd.Config.Review.Model == "" && slices.Index(among, t.builder) > 0 {
		slices.Reverse(among) // the fallback has built the work, so it is the first choice to review it
	}
	next, ok := t.choose(ctx, among)
	if !ok {
		return nil
	}
	next.isReview = true
	t.start(next)
	if !t.review.isOpen { // it is open if the model's service has cut the last turn off
		t.review = reviewState{isOpen: true, before: t.Meter.Iteration()}
		reviewer := t.LastAgent()
		t.cmd.Emit(event.ReviewStarted{Agent: reviewer.Name, Model: reviewer.Model})
	}
	return &link.Turn{Agent: next.chosen.agent}
}

// EndReview records a reviewer's answer, and emits it with its cost. An answer that was not asked for is dropped.
func (t *Tracker) EndReview(answer event.ReviewFinished) {
	if !t.review.isOpen {
		return
	}
	t.review.isOpen = false
	spent := t.Meter.Iteration()
	answer.Tokens = spent.ReviewTokens - t.review.before.ReviewTokens
	answer.CostUSD = spent.ReviewCostUSD - t.review.before.ReviewCostUSD
	if answer.Outcome == event.ReviewPassed {
		t.review.passed = event.Reviewed{Reviewer: t.LastAgent().String(), ReviewerNotes: answer.Notes}
	}
	t.cmd.Emit(answer)
}

// LacksReview reports whether the latest builder's work needs a review that it has not passed.
func (t *Tracker) LacksReview() bool { return t.needsReview() && t.review.passed.Reviewer == "" }

// Reviewed returns the review that the latest builder's work has passed, if any.
func (t *Tracker) Reviewed() event.Reviewed { return t.review.passed }
