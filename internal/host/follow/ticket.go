package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A ticketState says what is to be done about a labelled issue.
type ticketState uint8

const (
	ready      ticketState = iota
	proposed               // its request is open, or was merged into another branch than the base
	merged                 // its request was merged, which has not closed it
	waiting                // for another issue
	blocked                // until a maintainer does something
	edited                 // by an outsider since it was labelled, and so blocked
	unreadable             // since the forge has failed
	ignored                // no maintainer has labelled it
)

const awaitsReply = "it waits for a maintainer's reply"

// A ticket is an issue that has the run's label.
type ticket struct {
	forge.Issue
	history forge.History
	// branch is that of its request, or the one that its request is to have.
	branch string
	state  ticketState
	// why is for the states that need explaining.
	why string
	// err is set if it is unreadable.
	err error
}

const ticketPrefix = "ralph-box/issue-"

// ticketBranch names the branch of a ticket's first request, or of a later one.
func ticketBranch(issue, round int) string {
	if round == 1 {
		return fmt.Sprint(ticketPrefix, issue)
	}
	return fmt.Sprint(ticketPrefix, issue, "-", round)
}

func (t *ticket) set(state ticketState, format string, args ...any) {
	t.state = state
	t.why = fmt.Sprintf(format, args...)
}

// noteError keeps an error with one ticket from holding up the others.
func (t *ticket) noteError(err error) {
	if err != nil {
		t.state = unreadable
		t.err = err
	}
}

// judgeHistory holds back a ticket for which no maintainer vouches, or that waits for one's reply.
func (t *ticket) judgeHistory() {
	labelled := t.history.Labelled
	isOutsidersEdit := func(edit forge.Change) bool { return !edit.By.MayWrite && !edit.At.Before(labelled.At) }
	switch {
	case !labelled.By.MayWrite:
		t.set(ignored, "its label was not set by someone with write access")
	case slices.ContainsFunc(t.history.Edits, isOutsidersEdit):
		t.set(edited, "someone without write access has edited it since it was labelled; read it, and label it again")
	case t.marks().settle(t.workID()):
		t.set(blocked, awaitsReply)
	}
}

func (t *ticket) marks() marks { return marksIn(t.history.Comments) }

// workID changes when a maintainer comments on the ticket, edits it or labels it again. Its subject changes too, so
// that the tries start afresh.
func (t *ticket) workID() workID {
	state := fmt.Sprint(t.history.Labelled.At.Unix(), lastWish(t.history.Comments), t.Title, t.Body)
	return newWorkID(link.Ticket, t.Number, state, state)
}

func (t *ticket) feature() plan.Feature {
	id := fmt.Sprint("issue-", t.Number)
	title := text.Line(printable(t.Title), maxTitle)
	f := plan.Feature{
		ID:          id,
		Description: cmp.Or(repo.Defuse(title), id),
		Details:     paragraphs(title, text.TrimMiddle(visible(t.Body), maxBody), quoteComments(t.history.Comments)),
	}
	if slices.ContainsFunc(t.Labels, isBugLabel) {
		f.Type = "bug"
	}
	return f
}

// isBugLabel also knows the forms "type: bug", "type::bug" and "kind/bug".
func isBugLabel(label string) bool {
	last := label[strings.LastIndexAny(label, ":/ ")+1:]
	return strings.EqualFold(last, "bug")
}
