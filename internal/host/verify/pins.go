package verify

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// pin remembers the specs' criteria, and lets go of those that have left them.
func (k *tick) pin() error {
	pins, err := k.Ledger.Pins()
	if err != nil {
		return err
	}
	inPlan := k.SpecFile == nil
	present, texts, unreadable := k.present()
	for _, pin := range pins {
		if pin.InPlan != inPlan || !k.covers(pin.Spec) || present[digestOf(pin.Claim)] || unreadable[pin.Spec] {
			continue
		}
		// In a plan without ids, a feature that moves takes its criteria to another spec.
		if err := k.unpin(pin, texts[pin.Criterion] > countText(pins, pin.Criterion, present)); err != nil {
			return err
		}
	}
	for _, c := range k.whole {
		if err := k.Ledger.Pin(ledger.Pin{Claim: claimOf(c), InPlan: inPlan}); err != nil {
			return err
		}
	}
	return nil
}

// countText counts the pins with this text that are still in their place.
func countText(pins []ledger.Pin, text string, present map[string]bool) (n int) {
	for _, pin := range pins {
		if pin.Criterion == text && present[digestOf(pin.Claim)] {
			n++
		}
	}
	return n
}

// present includes the features that are not done: reopening one drops no criterion.
func (k *tick) present() (digests map[string]bool, texts map[string]int, unreadable map[string]bool) {
	digests, texts, unreadable = map[string]bool{}, map[string]int{}, map[string]bool{}
	all := k.whole
	if k.SpecFile == nil && k.plan != nil {
		all = nil
		for _, f := range k.plan.Features {
			criteria, err := criterion.Of(f)
			all, unreadable[f.ID] = append(all, criteria...), unreadable[f.ID] || err != nil
		}
	}
	for _, c := range all {
		digests[digestOf(claimOf(c))] = true
		texts[c.Text]++
	}
	return digests, texts, unreadable
}

// covers reports whether the tick has read a spec, or would have if it were there.
func (k *tick) covers(spec string) bool {
	switch {
	case k.SpecFile != nil:
		return len(k.whole) > 0 && k.whole[0].Spec == spec
	case k.named != nil:
		return k.named.ID == spec
	default:
		return k.plan != nil
	}
}

func (k *tick) unpin(pin ledger.Pin, moved bool) error {
	last, err := k.Ledger.LastVerdict(pin.Claim)
	if err == nil {
		err = dismiss(k.Ledger, "the criterion has left its spec", func(e ledger.Escalation) bool {
			return isAbout(e, pin.Claim) && e.Concern != event.ConcernVanished
		})
	}
	if err == nil && !moved && last.Verdict != evidence.Confirmed {
		e := k.escalation(event.ConcernVanished, pin.Claim)
		if e.Message = "it has left its spec, and was never examined"; last.Seq != 0 {
			e.Verdict, e.Message = last.Seq, fmt.Sprintf("it has left its spec while it was %s", last.Verdict)
		}
		err = k.escalate(e)
	}
	if err != nil {
		return err
	}
	return k.Ledger.Unpin(pin)
}
