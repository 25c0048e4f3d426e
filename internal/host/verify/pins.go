package verify

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// updatePins records ("pins") the specs' criteria in the ledger, so that a later tick notices if one is removed
// before it is confirmed. It unpins those that have left their spec.
func (t *tickRun) updatePins() error {
	pins, err := t.Ledger.Pins()
	if err != nil {
		return err
	}
	inPlan := t.SpecFile == nil
	now := t.currentCriteria()
	for _, pin := range pins {
		isPresent := now.digests[digestOf(pin.CriterionRef)]
		if pin.InPlan != inPlan || !t.covers(pin.Spec) || isPresent || now.unreadable[pin.Spec] {
			continue
		}
		// In a plan without ids, a feature that moves takes its criteria to another spec.
		moved := now.texts[pin.Criterion] > now.countPins(pins, pin.Criterion)
		if err := t.unpin(pin, moved); err != nil {
			return err
		}
	}
	for _, c := range t.all {
		if err := t.Ledger.Pin(ledger.Pin{CriterionRef: claimOf(c), InPlan: inPlan}); err != nil {
			return err
		}
	}
	return nil
}

// currentCriteria indexes the criteria that the specs have now. It includes the features that are not done, since
// reopening a feature removes no criterion.
func (t *tickRun) currentCriteria() criteriaIndex {
	index := criteriaIndex{digests: map[string]bool{}, texts: map[string]int{}, unreadable: map[string]bool{}}
	all := t.all
	if t.SpecFile == nil && t.plan != nil {
		all = nil
		for _, f := range t.plan.Features {
			criteria, err := criterion.Of(f)
			if err != nil {
				index.unreadable[f.ID] = true
			}
			all = append(all, criteria...)
		}
	}
	for _, c := range all {
		index.digests[digestOf(claimOf(c))] = true
		index.texts[c.Text]++
	}
	return index
}

type criteriaIndex struct {
	digests    map[string]bool
	texts      map[string]int  // how many criteria have each text
	unreadable map[string]bool // the specs whose criteria have a mistake
}

// countPins counts the pins with this text whose criterion is still in its spec.
func (index criteriaIndex) countPins(pins []ledger.Pin, text string) int {
	n := 0
	for _, pin := range pins {
		if pin.Criterion == text && index.digests[digestOf(pin.CriterionRef)] {
			n++
		}
	}
	return n
}

// covers reports whether the tick has read a spec, or would have if it were there.
func (t *tickRun) covers(spec string) bool {
	switch {
	case t.SpecFile != nil:
		return len(t.all) > 0 && t.all[0].Spec == spec
	case t.named != nil:
		return t.named.ID == spec
	default:
		return t.plan != nil
	}
}

// unpin forgets a criterion that has left its spec, and escalates that unless it was confirmed or has only moved.
func (t *tickRun) unpin(pin ledger.Pin, moved bool) error {
	last, err := t.Ledger.LastVerdict(pin.CriterionRef)
	if err != nil {
		return err
	}
	err = dismiss(t.Ledger, "the criterion has left its spec", func(e ledger.Escalation) bool {
		return isAbout(e, pin.CriterionRef) && e.Concern != event.ConcernVanished
	})
	if err != nil {
		return err
	}
	if !moved && last.Verdict != evidence.Confirmed {
		e := t.escalation(event.ConcernVanished, pin.CriterionRef)
		e.Message = "it has left its spec, and was never examined"
		if last.Seq != 0 {
			e.Verdict = last.Seq
			e.Message = fmt.Sprintf("it has left its spec while it was %s", last.Verdict)
		}
		if err := t.escalate(e); err != nil {
			return err
		}
	}
	return t.Ledger.Unpin(pin)
}
