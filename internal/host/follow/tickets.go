package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Tickets are the plan of a run with --issues: the open issues that have its label.
type Tickets struct {
	*Follower
	label, base string
	all         []*ticket
	// isFresh means that all has been read since the last round.
	isFresh bool
	redBase redBase
}

// A redBase is a commit of the base on which the gates have failed. No ticket is tried on it for a while.
type redBase struct {
	ending *event.Ending // nil if there is none
	commit string
	since  time.Time
}

// redBasePause is that while. The cause may have been an outage.
const redBasePause = 30 * time.Minute

func (r redBase) holds(commit string) bool {
	return r.commit == commit && time.Since(r.since) < redBasePause
}

// OpenTickets tries the token and the remote before any money is spent, and reads the tickets.
func (f *Follower) OpenTickets() (*Tickets, error) {
	f.isStarting = true
	defer func() { f.isStarting = false }()
	defaultBranch, err := f.forge.DefaultBranch(f.ctx)
	if err != nil {
		return nil, err
	}
	t := &Tickets{Follower: f, label: f.cmd.Config.Issues, base: cmp.Or(f.cmd.Config.Base, defaultBranch)}
	baseTip, err := f.cmd.Repo.Fetch(f.ctx, f.remote, t.base)
	if err != nil {
		return nil, err
	}
	if _, _, err := f.cmd.Repo.RemoteBranches(f.ctx, f.remote, baseTip); err != nil {
		return nil, err
	}
	if err := forge.CheckMayOpen(f.ctx, f.forge, t.base); err != nil {
		return nil, err
	}
	return t, t.read()
}

// Name says where the plan is, for messages.
func (t *Tickets) Name() string { return fmt.Sprintf("the issues labelled %q", t.label) }

// Counts takes a ticket for done once it has a request.
func (t *Tickets) Counts() (c plan.Counts) {
	for _, one := range t.all {
		switch one.state {
		case ignored:
			continue
		case proposed, merged:
			c.Done++
		case blocked, edited:
			c.Blocked++
		}
		c.Total++
	}
	return c
}

// read finds out how every ticket stands.
func (t *Tickets) read() error {
	issues, err := t.forge.Labelled(t.ctx, t.label)
	if err != nil {
		return err
	}
	open, err := t.forge.ListOpen(t.ctx)
	if err != nil {
		return err
	}
	t.all = nil
	for _, issue := range issues {
		one := &ticket{Issue: issue, branch: ticketBranch(issue.Number, 1), state: proposed}
		if !slices.ContainsFunc(open, func(r forge.Request) bool { return r.Branch == one.branch }) {
			one = &ticket{Issue: issue}
			one.noteError(t.examine(one))
		}
		t.all = append(t.all, one)
	}
	for _, one := range t.all {
		one.noteError(t.findWaits(one))
	}
	t.isFresh = true
	return nil
}

// examine reads a ticket's history after its text, so that no edit of that text can be missing there.
func (t *Tickets) examine(one *ticket) (err error) {
	if t.hasEnded() {
		return errEnded
	}
	if one.history, err = t.forge.History(t.ctx, one.Number, t.label); err != nil {
		return err
	}
	one.judgeHistory()
	if one.state == ignored {
		return nil
	}
	return t.findRequest(one)
}

// findRequest sets a ticket's branch. A request that was closed or merged ends the matter until the ticket is labelled
// again, and the next one then gets a new branch.
func (t *Tickets) findRequest(one *ticket) error {
	for round := 1; ; round++ {
		one.branch = ticketBranch(one.Number, round)
		requests, err := t.forge.RequestsOf(t.ctx, one.branch)
		if err != nil || len(requests) == 0 {
			return err
		}
		switch last := requests[0]; {
		case last.Closed.IsZero():
			one.state = proposed
		case one.history.Labelled.At.After(last.Closed):
			continue
		case last.IsMerged && last.Base == t.base:
			one.state = merged
		case last.IsMerged:
			one.state = proposed
		default:
			one.set(blocked, "its request %s was closed; label it again to have it built anew", last.URL)
		}
		return nil
	}
}

// findWaits holds a ticket back while an issue on which it depends is open.
func (t *Tickets) findWaits(one *ticket) error {
	if one.state != ready {
		return nil
	}
	var awaited []string
	numbers := slices.Concat(one.history.BlockedBy, namedDependencies(one.Issue))
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		isOpen, err := t.isOpen(number)
		if err != nil {
			return err
		}
		if isOpen {
			awaited = append(awaited, fmt.Sprint("#", number))
		}
	}
	if awaited != nil {
		one.set(waiting, "it waits for %s", text.List(awaited))
	}
	return nil
}

// isOpen counts a merged ticket as closed, since a forge closes it only for a merge into the default branch.
func (t *Tickets) isOpen(number int) (bool, error) {
	if i := slices.IndexFunc(t.all, func(other *ticket) bool { return other.Number == number }); i >= 0 {
		return t.all[i].state != merged, nil
	}
	return t.forge.IsOpen(t.ctx, number)
}

// ending is that of a run which has been through every ticket.
func (t *Tickets) ending() *event.Ending {
	if t.redBase.ending != nil {
		return t.redBase.ending
	}
	var left, reasons []string
	for _, one := range t.all {
		if one.state != proposed && one.state != merged && one.state != ignored {
			left = append(left, fmt.Sprint("issue #", one.Number))
			reasons = append(reasons, fmt.Sprintf("issue #%d: %s", one.Number, cmp.Or(one.why, command.CarryOn)))
		}
	}
	for _, number := range t.stuck {
		left = append(left, fmt.Sprint("request ", number))
		reasons = append(reasons, fmt.Sprintf("request %d: read ralph-box's comments there", number))
	}
	switch {
	case left != nil:
		message := "work is left on " + text.List(left)
		return &event.Ending{Reason: event.Blocked, Message: message, Fix: strings.Join(reasons, "\n")}
	case t.Counts().Total == 0:
		return &event.Ending{Reason: event.Complete, Message: fmt.Sprintf("no open issue has the label %q", t.label)}
	default:
		return &event.Ending{Reason: event.Complete, Message: "every ticket has its request"}
	}
}
