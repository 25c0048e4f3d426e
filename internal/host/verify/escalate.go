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

func digest(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func digestOf(c event.Claim) string { return digest(c.Spec, c.Key) }

func isAbout(e ledger.Escalation, c event.Claim) bool { return e.Spec == c.Spec && e.Key == c.Key }

// escalation has the same id whenever the same thing is wrong.
func (k *tick) escalation(concern event.Concern, c event.Claim) ledger.Escalation {
	e := ledger.Escalation{Time: time.Now().UTC(), Tick: k.number}
	if concern != event.ConcernVanished && concern != event.ConcernUntaken { // which are about the plan
		e.Target = k.Target
	}
	e.ID, e.Concern, e.Claim = digest(string(concern), e.Target, c.Spec, c.Key), concern, c
	return e
}

// escalate does nothing while the same escalation is open.
func (k *tick) escalate(e ledger.Escalation) error {
	all, err := k.Ledger.Escalations()
	if err != nil || slices.ContainsFunc(all, func(other ledger.Escalation) bool { return other.ID == e.ID && other.Closed == nil }) {
		return err
	}
	e.Systemic = e.Concern == event.ConcernGaming && slices.ContainsFunc(all, func(other ledger.Escalation) bool {
		return other.Concern == event.ConcernGaming && !isAbout(other, e.Claim)
	})
	if e.Message = text.Line(e.Message, maxReason); e.Systemic {
		e.Message = "this is not the first case, so it may be systemic: " + e.Message
	}
	if err := k.Ledger.Escalate(e); err != nil {
		return err
	}
	k.result.Escalated++
	k.emit(e.VerifyEscalated)
	return nil
}

func openEscalations(l *ledger.Ledger) ([]ledger.Escalation, error) {
	all, err := l.Escalations()
	return slices.DeleteFunc(all, func(e ledger.Escalation) bool { return e.Closed != nil }), err
}

// dismiss closes the escalations that no longer need a person.
func dismiss(l *ledger.Ledger, why string, which func(ledger.Escalation) bool) error {
	open, err := openEscalations(l)
	for _, e := range open {
		if err == nil && which(e) {
			err = l.CloseEscalation(e.ID, ledger.Closing{Time: time.Now().UTC(), Note: why})
		}
	}
	return err
}

func dismissConfirmed(l *ledger.Ledger, v ledger.Verdict) error {
	return dismiss(l, "the criterion has been confirmed", func(e ledger.Escalation) bool {
		return isAbout(e, v.Claim) && (e.Target == v.Target || e.Concern == event.ConcernVanished)
	})
}

// remind tells once more of each escalation that has been left open.
func (k *tick) remind() error {
	open, err := openEscalations(k.Ledger)
	k.result.Inbox = len(open)
	for _, e := range open {
		if e.Reminded || k.number-e.Tick <= maxUnresolved {
			continue
		}
		if err := k.Ledger.SetReminded(e.ID); err != nil {
			return err
		}
		k.result.Escalated++
		k.emit(event.VerifyEscalated{
			ID: e.ID, Concern: event.ConcernUnresolved, Claim: e.Claim,
			Message: fmt.Sprintf("open for %d ticks as %s: %s", k.number-e.Tick, e.Concern, e.Message),
		})
	}
	return err
}
