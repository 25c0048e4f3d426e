package follow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxLogs is of how many failed checks a prompt has the logs.
const maxLogs = 4

// failedChecks returns one concern for all the checks that the request's own work fails, since the jobs of a matrix
// mostly fail for one cause. Its try counts against the first of them that has any left.
func (r *followedRequest) failedChecks() ([]concern, error) {
	failed, err := r.ownFailures()
	if err != nil || len(failed) == 0 {
		return nil, err
	}
	var names []string
	for _, check := range failed {
		names = append(names, check.Name)
	}
	said := r.exchangeOn(link.Check)
	state := fmt.Sprint(r.tip, names, lastWish(said))
	idOf := func(name string) workID { return newWorkID(link.Check, r.Number, name, state) }
	hasTriesLeft := func(name string) bool { return r.marks.triesOf(idOf(name)) < triesPerSubject }
	c := concern{
		id:      idOf(names[max(slices.IndexFunc(names, hasTriesLeft), 0)]),
		what:    "the failed check " + forge.Quote(text.List(names)),
		feature: plan.Feature{Description: "fix: Make " + repo.Defuse(text.List(names)) + " pass in CI"},
		work:    link.ForgeWork{Origin: link.Check},
	}
	isAnswered := func(m mark) bool {
		return m.id.kind() == link.Check && m.id.state() == c.id.state() && m.outcome == event.CommentWaits
	}
	if slices.ContainsFunc(r.marks, isAnswered) {
		r.noteStuck()
		return nil, nil
	}
	for _, check := range failed[:min(len(failed), maxLogs)] {
		log, err := r.forge.Log(r.ctx, check)
		if err != nil {
			return nil, err
		}
		heading := "The check " + text.Line(check.Name, maxTitle) + " has failed. This is the end of its log:"
		c.feature.Details = paragraphs(c.feature.Details, heading, printable(log))
	}
	c.feature.Details = paragraphs(c.feature.Details, quoteComments(said))
	return []concern{c}, nil
}

// ownFailures returns the request's failed checks, in the order of their names. It leaves out those that have not ended
// on the base, and reports those that fail there too.
func (r *followedRequest) ownFailures() (own []forge.Check, err error) {
	if r.Tip != r.tip { // the forge's checks are of an earlier commit
		return nil, nil
	}
	failed, err := r.forge.RequestChecks(r.ctx, r.Request)
	failed = slices.DeleteFunc(failed, func(c forge.Check) bool { return c.State != forge.Failed })
	if err != nil || len(failed) == 0 {
		return nil, err
	}
	onBase, err := r.forge.BranchChecks(r.ctx, r.Base, r.baseTip)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(failed, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	for _, check := range failed {
		isOnBase := func(state forge.CheckState) bool {
			return slices.ContainsFunc(onBase, func(c forge.Check) bool {
				return c.Name == check.Name && c.State == state
			})
		}
		switch {
		case isOnBase(forge.Failed):
			id := newWorkID("base", r.Number, check.Name, "")
			if err := r.noteOnce(id, redOnBaseWords(check, r.Base, r.baseTip)); err != nil {
				return nil, err
			}
		case isOnBase(forge.Pending):
			r.sayOnce(event.Info, "Request %d: the check %s waits for its result on %s",
				r.Number, text.Line(check.Name, maxTitle), r.Base)
		default:
			own = append(own, check)
		}
	}
	return own, nil
}
