package follow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// buildAll gives each ticket that is ready a request, the oldest first.
func (t *Tickets) buildAll() {
	if !t.isFresh && !t.hasEnded() {
		if err := t.read(); err != nil {
			t.isCutOff = true
			t.noteProblem("The tickets cannot be read", err)
			return
		}
	}
	t.isFresh = false
	for _, one := range t.all {
		if t.hasEnded() {
			return
		}
		t.noteProblem(fmt.Sprint("Issue #", one.Number), t.workOn(one))
	}
}

func (t *Tickets) workOn(one *ticket) error {
	if one.state == ready { // as it was before all the jobs since
		if err := t.refresh(one); err != nil {
			return err
		}
	}
	switch one.state {
	case ready:
		return t.buildOne(one)
	case proposed, merged:
		return nil
	case unreadable:
		return one.err
	}
	t.sayOnce(event.Info, "Issue #%d is not built: %s", one.Number, one.why)
	if one.state != edited {
		return nil
	}
	note := mark{id: newWorkID("edit", one.Number, "", fmt.Sprint(one.history.Labelled.At.Unix()))}
	note.outcome = event.CommentNoted
	if one.marks().settle(note.id) {
		return nil
	}
	return t.comment(one, note, editedWords(t.label))
}

// refresh reads a ticket again.
func (t *Tickets) refresh(one *ticket) error {
	issues, err := t.forge.Labelled(t.ctx, t.label)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(issues, func(issue forge.Issue) bool { return issue.Number == one.Number })
	if i < 0 {
		one.set(ignored, "it has been closed, or has lost its label")
		return nil
	}
	*one = ticket{Issue: issues[i]}
	if err := t.examine(one); err != nil {
		return err
	}
	return t.findWaits(one)
}

// buildOne takes a ticket to its request, or to a comment that says why it has none.
func (t *Tickets) buildOne(one *ticket) error {
	if failure, isUntold := t.untold.find(one.workID(), one.marks()); isUntold {
		return t.answerFailure(one, failure)
	}
	baseTip, start, err := t.fetchStart(one)
	if err != nil || t.redBase.holds(baseTip) {
		return err
	}
	t.redBase = redBase{}
	feature := one.feature()
	job := command.Job{
		Name:     feature.ID,
		For:      one.branch,
		Features: []plan.Feature{feature},
		Work:     map[string]*link.ForgeWork{feature.ID: {Origin: link.Ticket}},
	}
	if err := t.takeBranch(&job, one.workID().state(), start, baseTip); err != nil {
		return err
	}
	defer t.dropBranch(job.Branch, start) // which it still is at if nothing was built

	t.sayOnce(event.Info, "Taking issue #%d, %s", one.Number, text.Line(one.URL, 300))
	built := t.build(job)
	failure, isGivenUp := built.Failures[feature.ID]
	switch red := built.RedStart; {
	case red != nil && start == baseTip:
		t.redBase = redBase{ending: red, commit: baseTip, since: time.Now()}
		t.sayOnce(event.Warning, "No ticket is built on %s for now, since %s", t.base, red.Message)
		return nil
	case red != nil:
		return t.answerFailure(one, Failure{Reason: "on " + one.branch + ", " + red.Message, NeedsPerson: true})
	case isGivenUp:
		return t.answerFailure(one, failure)
	}
	if isBuilt, err := t.hasFeature(baseTip, built.Tip, feature.ID); err != nil || !isBuilt {
		return err
	}
	if err := t.push(repo.Head{Branch: one.branch, Commit: built.Tip}); err != nil {
		return cmp.Or(t.answerFailure(one, Failure{Reason: err.Error()}), err)
	}
	t.dropBranch(job.Branch, built.Tip)
	return t.propose(one, baseTip, built)
}

// answerFailure says on a ticket why it has no request, and blocks it unless it is to have another try.
func (t *Tickets) answerFailure(one *ticket, failure Failure) error {
	if t.isInterrupted() {
		return errEnded
	}
	id := one.workID()
	t.untold.add(id, failure, one.marks())
	try := one.marks().triesOf(id) + 1
	m := mark{id: id, outcome: failure.outcome(try >= triesPerSubject)}
	if m.outcome == event.CommentFailed {
		return t.comment(one, m, failedWords("this", failure, try, false))
	}
	one.set(blocked, awaitsReply)
	return t.comment(one, m, blockedWords(failure))
}

// fetchStart returns the base's tip, and the commit from which a ticket goes on. That is its own branch if a run was
// killed between the push and the request.
func (t *Tickets) fetchStart(one *ticket) (baseTip, start string, err error) {
	r := t.cmd.Repo
	if baseTip, err = r.Fetch(t.ctx, t.remote, t.base); err != nil {
		return "", "", err
	}
	tips, _, err := r.RemoteBranches(t.ctx, t.remote, baseTip)
	if err != nil || tips[one.branch] == "" {
		return baseTip, baseTip, err
	}
	start, err = t.fetchBranch(one.branch, t.base, baseTip)
	return baseTip, start, err
}

func (t *Tickets) propose(one *ticket, baseTip string, built Built) error {
	summary, err := ship.Summarize(t.cmd, baseTip, built.Tip, built.Gates)
	if err != nil {
		return err
	}
	proposal := forge.Proposal{
		Branch:  one.branch,
		Base:    t.base,
		Summary: summary,
		Series:  one.branch,
		Closes:  one.Number,
	}
	if err := ship.Publish(t.ctx, t.cmd, t.forge, proposal, one.feature().ID); err != nil {
		return err
	}
	one.state = proposed
	return nil
}

func (t *Tickets) comment(one *ticket, m mark, words string) error {
	words = t.cmd.Secrets.MaskString(words)
	if err := t.forge.CommentOnIssue(t.ctx, one.Number, commentBody(m, words)); err != nil {
		return err
	}
	t.cmd.Emit(event.CommentPosted{Issue: one.Number, URL: one.URL, Outcome: m.outcome, Text: words})
	return nil
}
