package verify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An Inbox is all that needs a person. It may be used while a run has the project.
type Inbox struct {
	Ledger *ledger.Ledger // nil if there has been no run
	State  state.Project
	Plan   *plan.Plan // nil if there is none
}

// An Item is an escalation, or a blocked feature in the form of one.
type Item struct {
	ledger.Escalation
	Feature *plan.Feature `json:"blocked_feature,omitempty"`
	Proof   *Proof        `json:"verdict,omitempty"` // from Find alone
}

// Items returns the open ones. It is never nil.
func (in Inbox) Items() ([]Item, error) {
	all, err := in.all()
	return slices.DeleteFunc(all, func(item Item) bool { return item.Closed != nil }), err
}

func (in Inbox) all() (items []Item, err error) {
	var escalations []ledger.Escalation
	if items = []Item{}; in.Ledger != nil {
		escalations, err = in.Ledger.Escalations()
	}
	for _, e := range escalations {
		items = append(items, Item{Escalation: e})
	}
	if in.Plan == nil {
		return items, err
	}
	for _, f := range in.Plan.Features {
		if !f.Blocked() {
			continue
		}
		item, name := Item{Feature: &f}, f.Key()
		if f.Unnamed { // its id is its position, which shifts
			name = f.Description
		}
		item.ID, item.Concern, item.Spec, item.Message = digest(name), event.ConcernBlocked, f.ID, f.BlockedReason
		items = append(items, item)
	}
	return items, err
}

// Find returns an item, open or closed, with its evidence.
func (in Inbox) Find(id string) (Item, error) {
	all, err := in.all()
	if err != nil {
		return Item{}, err
	}
	i := slices.IndexFunc(all, func(item Item) bool { return strings.EqualFold(item.ID, id) })
	if i < 0 {
		return Item{}, problem.Usage("there is no item %q in the inbox", id).WithFix("take an id from `ralph-box inbox`")
	}
	item := all[i]
	if item.Verdict != 0 && item.Closed == nil { // a closed one's may have been cleaned away
		item.Proof = &Proof{}
		item.Proof.Verdict, item.Proof.Evidence, err = in.Ledger.Evidence(item.Verdict)
	}
	return item, err
}

// CanAccept reports whether a person's word can confirm the item's criterion.
func (item Item) CanAccept() bool {
	return item.Concern == event.ConcernTaste || item.Concern == event.ConcernUnclear
}

// Resolve closes an open item. Unblocking a feature is left to the caller, who has the plan.
func (in Inbox) Resolve(item Item, note string, accept bool) (_ Item, err error) {
	item.Closed = &ledger.Closing{Time: time.Now().UTC(), ByPerson: true, Accepted: accept, Note: text.Line(note, maxReason)}
	var confirmed ledger.Verdict
	switch {
	case accept && !item.CanAccept():
		err = problem.Usage("--accept is for a criterion that is TASTE or UNCLEAR, and %s is %s", item.ID, item.Concern).WithFix("resolve it without --accept")
	case accept:
		confirmed, err = in.accept(item)
	case item.Concern == event.ConcernBlocked:
		return item, nil
	case item.Concern == event.ConcernBounced:
		err = cmp.Or(in.Ledger.Forgive(digestOf(item.Claim)), in.Ledger.Expire(item.Target, item.Claim))
	case item.Concern == event.ConcernUntaken:
		err = in.Ledger.RestartWaits()
	}
	if err == nil {
		err = in.Ledger.CloseEscalation(item.ID, *item.Closed)
	}
	if err != nil || !accept {
		return item, err
	}
	pins, err := in.Ledger.Pins()
	return item, cmp.Or(err, dismissConfirmed(in.Ledger, confirmed), writeSpec(in.Ledger, in.State, item.Spec, pins))
}

func (in Inbox) accept(item Item) (ledger.Verdict, error) {
	v, err := in.Ledger.Standing(item.Target, item.Claim)
	if err != nil {
		return v, err
	}
	if v.Verdict != evidence.Taste && v.Verdict != evidence.Unclear {
		return v, problem.Usage("the criterion has been found %s since, and cannot be accepted", v.Verdict).
			WithFix("run `ralph-box verify` again, or resolve it without --accept")
	}
	_, items, err := in.Ledger.Evidence(v.Seq)
	if err != nil {
		return v, err
	}
	v.Time = item.Closed.Time
	return in.Ledger.AddVerdict(accepted(v, strings.TrimSuffix("accepted by a person: "+item.Closed.Note, ": ")), items)
}
