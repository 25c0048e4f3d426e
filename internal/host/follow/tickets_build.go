package follow

import (
	"fmt"
	"path"
	"slices"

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
	}
	t.sayOnce(event.Info, "Issue #%d is not built: %s", one.Number, one.why)
	if one.state != edited {
		return nil
	}
	note := mark{id: newWorkID("edit", one.Number, "", fmt.Sprint(one.history.Labelled.At.Unix()))}
	note.outcome = event.CommentNoted
	if marksIn(one.history.Comments).settle(note.id) {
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
	now, err := t.examine(issues[i])
	if err != nil {
		return err
	}
	*one = *now
	return t.findWaits(one)
}

// buildOne takes a ticket to its request, or to a comment that says why it has none.
func (t *Tickets) buildOne(one *ticket) error {
	baseTip, start, err := t.fetchStart(one)
	if err != nil || baseTip == t.redTip {
		return err
	}
	t.redBase = nil
	tip, err := t.takeBranch(one.branch, start)
	if err != nil {
		return err
	}
	feature := one.feature()
	if feature.Done, err = t.hasFeature(baseTip, tip, feature.ID); err != nil {
		return err
	}

	t.sayOnce(event.Info, "Taking issue #%d, %s", one.Number, text.Line(one.URL, 300))
	built := t.build(command.Job{
		Name:     path.Base(one.branch),
		Branch:   one.branch,
		Features: []plan.Feature{feature},
		Work:     map[string]*link.ForgeWork{feature.ID: {Origin: link.Ticket}},
	})
	defer t.dropBranch(one.branch, start) // which it still is at if nothing was built

	if built.RedBase != nil {
		t.redBase = built.RedBase
		t.redTip = baseTip
		t.sayOnce(event.Warning, "No ticket is built until %s moves, since %s", t.base, built.RedBase.Message)
		return nil
	}
	if failure, isGivenUp := built.Failures[feature.ID]; isGivenUp {
		one.set(blocked, awaitsReply)
		return t.comment(one, mark{id: one.workID(), outcome: event.CommentWaits}, blockedWords(failure))
	}
	if built.Tip == "" {
		return nil
	}
	if isBuilt, err := t.hasFeature(baseTip, built.Tip, feature.ID); err != nil || !isBuilt {
		return err
	}
	return t.propose(one, baseTip, built)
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
	if err := t.push(repo.Head{Branch: one.branch, Commit: built.Tip}); err != nil {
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
	t.dropBranch(one.branch, built.Tip)
	return nil
}

func (t *Tickets) comment(one *ticket, m mark, words string) error {
	if err := t.forge.CommentOnIssue(t.ctx, one.Number, t.commentBody(m, words)); err != nil {
		return err
	}
	t.cmd.Emit(event.CommentPosted{Issue: one.Number, URL: one.URL, Outcome: m.outcome, Text: words})
	return nil
}
