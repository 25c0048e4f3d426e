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
	maxReason = 1000
	// person is the judge of what `inbox resolve --accept` has confirmed.
	person = "a person"
)

// concerns has the verdicts that go to a person.
var concerns = map[evidence.Verdict]event.Concern{
	evidence.Taste: event.ConcernTaste, evidence.Unclear: event.ConcernUnclear,
	evidence.Bounced: event.ConcernBounced, evidence.SuspectedGaming: event.ConcernGaming,
}

func (k *tick) examine(ctx context.Context, c criterion.Criterion) (v ledger.Verdict, err error) {
	if err := ctx.Err(); err != nil {
		return v, err
	}
	found, err := k.Examiner.Examine(ctx, c)
	if err == nil && found.Verdict != evidence.Confirmed {
		err = ctx.Err() // a product that is being stopped fails for no fault of its own
	}
	if err == nil {
		v, err = k.conclude(claimOf(c), found)
		v.Basis = k.basis(c)
	}
	if err == nil && !k.DryRun {
		v, err = k.record(v, found.Evidence)
	}
	if err == nil {
		k.emit(v.VerifyVerdict)
	}
	return v, err
}

// conclude reads a finding in the light of what came before.
func (k *tick) conclude(claim event.Claim, found evidence.Finding) (ledger.Verdict, error) {
	before, err := k.Ledger.Standing(k.Target, claim)
	if err != nil {
		return before, err
	}
	v := ledger.Verdict{
		VerifyVerdict: event.VerifyVerdict{
			Claim: claim, Verdict: found.Verdict, Reason: text.Line(found.Reason, maxReason), Judge: found.Judge, Tags: found.Tags,
		},
		Time: time.Now().UTC(), Run: k.Run, Target: k.Target, Version: k.Version,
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
			v = accepted(v, v.Accepted)
		}
	case evidence.Hollow, evidence.Missing:
		if v.Accepted = ""; v.WasConfirmed {
			v.Verdict = evidence.Regression
		}
		var t tries
		if t, err = k.triesOf(claim); t.used >= maxTries && !t.open {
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

// accepted is a TASTE or UNCLEAR verdict with a person's word for it.
func accepted(v ledger.Verdict, word string) ledger.Verdict {
	v.Reason = fmt.Sprintf("%s; %s had found it %s: %s", word, v.Judge, v.Verdict, v.Reason)
	v.Verdict, v.Judge, v.Accepted, v.WasConfirmed = evidence.Confirmed, person, word, true
	return v
}

// settle does what follows from a verdict. One whose corrective is held back
// stays unsettled, for a later tick.
func (k *tick) settle(v ledger.Verdict) (err error) {
	switch v.Verdict {
	case evidence.Confirmed:
		err = cmp.Or(dismissConfirmed(k.Ledger, v), k.withdraw(v.Claim))
	case evidence.Hollow, evidence.Missing, evidence.Regression:
		var held string
		if held, err = k.correct(v); held != "" {
			k.emit(event.VerifyNote{Claim: v.Claim, Verdict: v.Verdict, Text: "no corrective is filed, since " + held})
			return err
		}
	case evidence.NotRun, evidence.DataGap:
		k.emit(event.VerifyNote{Claim: v.Claim, Verdict: v.Verdict, Text: v.Reason})
	default:
		e := k.escalation(concerns[v.Verdict], v.Claim)
		if e.Verdict, e.Message = v.Seq, v.Reason; v.Verdict == evidence.Bounced {
			e.Message = fmt.Sprintf("it still fails after %d correctives: %s", maxTries, v.Reason)
		}
		err = k.escalate(e)
	}
	if err != nil {
		return err
	}
	return k.Ledger.Settle(v)
}
