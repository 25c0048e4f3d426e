package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const (
	// maxReason bounds a reason, a message or a note.
	maxReason = 1000
	// person is the judge of what `inbox resolve --accept` has confirmed.
	person = "a person"
)

// concerns maps each verdict that is escalated to its concern.
var concerns = map[evidence.Verdict]event.Concern{
	evidence.Taste:           event.ConcernTaste,
	evidence.Unclear:         event.ConcernUnclear,
	evidence.Bounced:         event.ConcernBounced,
	evidence.SuspectedGaming: event.ConcernGaming,
}

// examine has one criterion examined, and stores and emits the verdict.
func (t *tickRun) examine(ctx context.Context, c criterion.Criterion) (ledger.Verdict, error) {
	if err := ctx.Err(); err != nil {
		return ledger.Verdict{}, err
	}
	found, err := t.Examiner.Examine(ctx, c)
	if err != nil {
		return ledger.Verdict{}, err
	}
	if found.Verdict != evidence.Confirmed && ctx.Err() != nil {
		return ledger.Verdict{}, ctx.Err() // a product that is being stopped fails for no fault of its own
	}
	v, err := t.conclude(claimOf(c), found)
	if err != nil {
		return v, err
	}
	v.Basis = t.basisOf(c)
	if !t.DryRun {
		if v, err = t.record(v, found.Evidence); err != nil {
			return v, err
		}
	}
	t.emit(v.VerifyVerdict)
	return v, nil
}

// conclude turns a finding into a verdict. The criterion's history can make it REGRESSION or BOUNCED, or
// CONFIRMED if a person has accepted it.
func (t *tickRun) conclude(claim event.CriterionRef, found evidence.Finding) (ledger.Verdict, error) {
	before, err := t.Ledger.CurrentVerdict(t.Target, claim)
	if err != nil {
		return before, err
	}
	v := ledger.Verdict{
		VerifyVerdict: event.VerifyVerdict{
			CriterionRef: claim,
			Verdict:      found.Verdict,
			Reason:       text.Line(found.Reason, maxReason),
			Judge:        found.Judge,
			Tags:         found.Tags,
		},
		Time: time.Now().UTC(), Run: t.Run, Target: t.Target, Version: t.Version,
		WasConfirmed: before.WasConfirmed, Accepted: before.Accepted,
	}
	for _, item := range found.Evidence {
		if !slices.Contains(v.Kinds, item.Kind) {
			v.Kinds = append(v.Kinds, item.Kind)
		}
	}
	switch found.Verdict {
	case evidence.Confirmed:
		v.WasConfirmed = true
	case evidence.Taste, evidence.Unclear:
		if v.Accepted != "" {
			v = acceptedByPerson(v, v.Accepted)
		}
	case evidence.Hollow, evidence.Missing:
		v.Accepted = ""
		if v.WasConfirmed {
			v.Verdict = evidence.Regression
		}
		var tried tries
		tried, err = t.triesOf(claim)
		if tried.used >= maxTries && !tried.open {
			v.Verdict = evidence.Bounced
		}
	case evidence.SuspectedGaming:
		v.Accepted = ""
	case evidence.NotRun, evidence.DataGap:
	default:
		err = fmt.Errorf("an examination cannot end in the verdict %q", found.Verdict)
	}
	return v, err
}

// acceptedByPerson turns a TASTE or UNCLEAR verdict into a confirmation by the person who wrote the note.
func acceptedByPerson(v ledger.Verdict, note string) ledger.Verdict {
	v.Reason = fmt.Sprintf("%s; %s had found it %s: %s", note, v.Judge, v.Verdict, v.Reason)
	v.Verdict = evidence.Confirmed
	v.Judge = person
	v.Accepted = note
	v.WasConfirmed = true
	return v
}

// settle acts on a verdict and marks it as settled. If its corrective cannot be filed yet, the verdict
// stays unsettled for a later tick.
func (t *tickRun) settle(v ledger.Verdict) error {
	var err error
	switch v.Verdict {
	case evidence.Confirmed:
		dismissErr := dismissConfirmed(t.Ledger, v)
		withdrawErr := t.withdrawCorrective(v.CriterionRef)
		err = cmp.Or(dismissErr, withdrawErr)
	case evidence.Hollow, evidence.Missing, evidence.Regression:
		var held string
		held, err = t.fileCorrective(v)
		if held != "" {
			note := "no corrective is filed, since " + held
			t.emit(event.VerifyNote{CriterionRef: v.CriterionRef, Verdict: v.Verdict, Text: note})
			return err
		}
	case evidence.NotRun, evidence.DataGap:
		t.emit(event.VerifyNote{CriterionRef: v.CriterionRef, Verdict: v.Verdict, Text: v.Reason})
	default:
		e := t.escalation(concerns[v.Verdict], v.CriterionRef)
		e.Verdict = v.Seq
		e.Message = v.Reason
		if v.Verdict == evidence.Bounced {
			e.Message = fmt.Sprintf("it still fails after %d correctives: %s", maxTries, v.Reason)
		}
		err = t.escalate(e)
	}
	if err != nil {
		return err
	}
	return t.Ledger.SetSettled(v)
}
