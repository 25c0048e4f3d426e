package verify

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// maxUnresolved is how many ticks an escalation may stay open without a reminder.
const maxUnresolved = 2

// digest returns a short id for some texts, as eight hex digits.
func digest(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func digestOf(c event.CriterionRef) string { return digest(c.Spec, c.Key) }

func isAbout(e ledger.Escalation, c event.CriterionRef) bool {
	return e.Spec == c.Spec && e.Key == c.Key
}

// escalation makes an escalation whose id is the same whenever the same thing is wrong.
func (t *tickRun) escalation(concern event.Concern, c event.CriterionRef) ledger.Escalation {
	e := ledger.Escalation{Time: time.Now().UTC(), Tick: t.number}
	isAboutPlan := concern == event.ConcernVanished || concern == event.ConcernUntaken
	if !isAboutPlan {
		e.Target = t.Target
	}
	e.ID = digest(string(concern), e.Target, c.Spec, c.Key)
	e.Concern = concern
	e.CriterionRef = c
	return e
}

// escalate puts an escalation in the inbox, unless the same one is open already.
func (t *tickRun) escalate(e ledger.Escalation) error {
	all, err := t.Ledger.Escalations()
	if err != nil {
		return err
	}
	for _, other := range all {
		if other.ID == e.ID && other.Closed == nil {
			return nil
		}
		if e.Concern == event.ConcernGaming && other.Concern == event.ConcernGaming && !isAbout(other, e.CriterionRef) {
			e.Systemic = true
		}
	}
	e.Message = text.Line(e.Message, maxReason)
	if e.Systemic {
		e.Message = "this is not the first case, so it may be systemic: " + e.Message
	}
	if err := t.Ledger.Escalate(e); err != nil {
		return err
	}
	t.result.Escalated++
	t.emit(e.VerifyEscalated)
	return nil
}

func openEscalations(l *ledger.Ledger) ([]ledger.Escalation, error) {
	all, err := l.Escalations()
	return slices.DeleteFunc(all, func(e ledger.Escalation) bool { return e.Closed != nil }), err
}

// dismiss closes the open escalations that match, since they no longer need a person.
func dismiss(l *ledger.Ledger, why string, matches func(ledger.Escalation) bool) error {
	open, err := openEscalations(l)
	if err != nil {
		return err
	}
	for _, e := range open {
		if !matches(e) {
			continue
		}
		if err := l.CloseEscalation(e.ID, ledger.Closing{Time: time.Now().UTC(), Note: why}); err != nil {
			return err
		}
	}
	return nil
}

func dismissConfirmed(l *ledger.Ledger, v ledger.Verdict) error {
	return dismiss(l, "the criterion has been confirmed", func(e ledger.Escalation) bool {
		return isAbout(e, v.CriterionRef) && (e.Target == v.Target || e.Concern == event.ConcernVanished)
	})
}

// remind announces, once, each escalation that has stayed open for more than maxUnresolved ticks.
func (t *tickRun) remind() error {
	open, err := openEscalations(t.Ledger)
	t.result.OpenEscalations = len(open)
	for _, e := range open {
		if e.Reminded || t.number-e.Tick <= maxUnresolved {
			continue
		}
		if err := t.Ledger.SetReminded(e.ID); err != nil {
			return err
		}
		t.result.Escalated++
		t.emit(event.VerifyEscalated{
			ID: e.ID, Concern: event.ConcernUnresolved, CriterionRef: e.CriterionRef,
			Message: fmt.Sprintf("open for %d ticks as %s: %s", t.number-e.Tick, e.Concern, e.Message),
		})
	}
	return err
}
