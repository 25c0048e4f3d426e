package verify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An Inbox lists what needs a person: escalations, blocked features, drops that wait, unproven work and what
// agents have left open. It may be used during a run.
type Inbox struct {
	Ledger *ledger.Ledger // nil if there has been no run
	State  state.Project
	Plan   *plan.Plan // nil if there is none
	// Unmerged are the commits of all runs that are not merged yet.
	Unmerged []unmerged.Commit
	// Answers are those to the features of Plan.
	Answers control.Answers
}

// An Item is an escalation, or else a feature or accepted work in the form of one.
type Item struct {
	ledger.Escalation
	Feature  *plan.Feature  `json:"blocked_feature,omitempty"`
	ToDrop   *plan.Feature  `json:"feature_to_drop,omitempty"`
	Unproven *grades.Work   `json:"unproven_work,omitempty"`
	LeftOpen *grades.Work   `json:"work_left_open,omitempty"`
	Record   *VerdictRecord `json:"verdict,omitempty"` // set only by Find
}

// Work returns the accepted work that the item is about, or nil.
func (item Item) Work() *grades.Work { return cmp.Or(item.Unproven, item.LeftOpen) }

// Items returns the open items. The list is never nil.
func (in Inbox) Items() ([]Item, error) {
	all, err := in.all()
	return slices.DeleteFunc(all, func(item Item) bool { return item.Closed != nil }), err
}

func (in Inbox) all() ([]Item, error) {
	var escalations []ledger.Escalation
	var err error
	if in.Ledger != nil {
		escalations, err = in.Ledger.Escalations()
	}
	items := []Item{}
	resolved := map[string]*ledger.Closing{} // of accepted work, by the item's id
	for _, e := range escalations {
		if e.Concern == event.ConcernUnproven || e.Concern == event.ConcernLeftOpen {
			resolved[e.ID] = e.Closed
		} else {
			items = append(items, Item{Escalation: e})
		}
	}
	for _, work := range grades.Waiting(in.Unmerged) {
		if in.isAnswered(work) {
			continue
		}
		for _, item := range itemsAbout(work) {
			item.Closed = resolved[item.ID]
			items = append(items, item)
		}
	}
	if in.Plan == nil {
		return items, err
	}
	for _, f := range in.Plan.Features {
		name := f.Key()
		if f.Unnamed { // its id is its position, which shifts
			name = f.Description
		}
		var item Item
		item.Spec = f.ID
		switch {
		case in.Answers[f.Position].WaitsForDrop:
			item.ToDrop = &f
			item.ID = digest(name, "drop")
			item.Concern = event.ConcernDrop
			item.Message = "it is still on the branch, until a run has taken it off"
		case f.Blocked():
			item.Feature = &f
			item.ID = digest(name)
			item.Concern = event.ConcernBlocked
			item.Message = f.BlockedReason
		default:
			continue
		}
		items = append(items, item)
	}
	return items, err
}

// isAnswered reports whether the work's feature waits to be dropped or redone, so that nobody need look at it.
func (in Inbox) isAnswered(work grades.Work) bool {
	for position := range in.Answers {
		f := in.Plan.Features[position-1]
		if repo.Subject(f) == work.Subject && (f.Unnamed || f.ID == work.Feature) {
			return true
		}
	}
	return false
}

// HowToEndDrop says what a person can do about a drop that waits.
func (item Item) HowToEndDrop() string {
	return "`ralph-box run` drops it, with an agent's help if need be; " +
		"`ralph-box plan done " + gate.Quote(item.Spec) + "` keeps it"
}

// itemsAbout returns an item if the work is unproven, and one for each point that its agent has left open.
func itemsAbout(work grades.Work) (items []Item) {
	var common Item
	common.Spec = work.Feature
	common.Time = work.Time
	// An id does not follow from the commit, which a rebase changes.
	accepted := work.Time.UTC().Format(time.RFC3339Nano)
	if work.Grade == event.Unproven {
		item := common
		item.Unproven = &work
		item.ID = digest(work.Feature, work.Subject, accepted)
		item.Concern = event.ConcernUnproven
		item.Message = cmp.Or(work.Note, "no test shows that it was built")
		items = append(items, item)
	}
	for _, point := range work.LeftOpen {
		item := common
		item.LeftOpen = &work
		item.ID = digest(work.Feature, work.Subject, accepted, point)
		item.Concern = event.ConcernLeftOpen
		item.Message = point
		items = append(items, item)
	}
	return items
}

// Topic returns what the item is about: a criterion, a feature or a commit.
func (item Item) Topic() string {
	switch {
	case item.Feature != nil:
		return item.Feature.Description
	case item.ToDrop != nil:
		return item.ToDrop.Description
	case item.Work() != nil:
		return git.Short(item.Work().Commit) + " " + item.Work().Subject
	default:
		return item.Criterion
	}
}

// Find returns an item, open or closed, with its evidence.
func (in Inbox) Find(id string) (Item, error) {
	all, err := in.all()
	if err != nil {
		return Item{}, err
	}
	i := slices.IndexFunc(all, func(item Item) bool { return strings.EqualFold(item.ID, id) })
	if i < 0 {
		return Item{}, problem.Usage("there is no item %q in the inbox", id).
			WithFix("take an id from `ralph-box inbox`")
	}
	item := all[i]
	if item.Verdict != 0 && item.Closed == nil { // `clean` may have removed a closed item's evidence
		item.Record = &VerdictRecord{}
		item.Record.Verdict, item.Record.Evidence, err = in.Ledger.Evidence(item.Verdict)
	}
	return item, err
}

// CanAccept reports whether a person may confirm the item's criterion with `inbox resolve --accept`.
func (item Item) CanAccept() bool {
	return item.Concern == event.ConcernTaste || item.Concern == event.ConcernUnclear
}

// Resolve closes an open item, and with accept also confirms its criterion. Unblocking a feature is left
// to the caller, which can edit the plan.
func (in Inbox) Resolve(item Item, note string, accept bool) (Item, error) {
	item.Closed = &ledger.Closing{
		Time:     time.Now().UTC(),
		ByPerson: true,
		Accepted: accept,
		Note:     text.Line(note, maxReason),
	}
	if accept {
		return item, in.accept(item)
	}
	var err error
	switch item.Concern {
	case event.ConcernBlocked:
		return item, nil
	case event.ConcernDrop:
		return item, problem.Usage("%s stays for as long as feature %s waits to be dropped", item.ID, item.Spec).
			WithFix("%s", item.HowToEndDrop())
	case event.ConcernUnproven, event.ConcernLeftOpen: // the ledger has no such item until it is closed
		return item, in.Ledger.Escalate(item.Escalation)
	case event.ConcernBounced:
		forgiveErr := in.Ledger.ResetTries(digestOf(item.CriterionRef))
		expireErr := in.Ledger.SetStale(item.Target, item.CriterionRef)
		err = cmp.Or(forgiveErr, expireErr)
	case event.ConcernUntaken:
		err = in.Ledger.RestartWaits()
	}
	if err != nil {
		return item, err
	}
	return item, in.Ledger.CloseEscalation(item.ID, *item.Closed)
}

// accept confirms an item's criterion on a person's word, and closes the escalations about it.
func (in Inbox) accept(item Item) error {
	if !item.CanAccept() {
		return problem.Usage("--accept is for a criterion that is TASTE or UNCLEAR, and %s is %s",
			item.ID, item.Concern).WithFix("resolve it without --accept")
	}
	confirmed, err := in.addAcceptedVerdict(item)
	if err != nil {
		return err
	}
	if err := in.Ledger.CloseEscalation(item.ID, *item.Closed); err != nil {
		return err
	}
	pins, pinsErr := in.Ledger.Pins()
	dismissErr := dismissConfirmed(in.Ledger, confirmed)
	writeErr := writeSpec(in.Ledger, in.State, item.Spec, pins)
	return cmp.Or(pinsErr, dismissErr, writeErr)
}

func (in Inbox) addAcceptedVerdict(item Item) (ledger.Verdict, error) {
	v, err := in.Ledger.CurrentVerdict(item.Target, item.CriterionRef)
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
	note := strings.TrimSuffix("accepted by a person: "+item.Closed.Note, ": ")
	return in.Ledger.AddVerdict(acceptedByPerson(v, note), items)
}
