package verify

import (
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Tally counts the features that are done, and those of them that the verifier has confirmed.
type Tally struct {
	Built    int `json:"built"` // without the correctives
	Verified int `json:"verified"`

	positions []int // of the verified features in the plan
	isTried   bool
}

// IsTried reports whether the verifier has ever looked at a feature. Until then, that none is verified means nothing.
func (t Tally) IsTried() bool { return t.isTried }

// Has reports whether a feature is verified.
func (t Tally) Has(f plan.Feature) bool { return slices.Contains(t.positions, f.Position) }

// TallyOf counts a feature as verified if it is done, its criteria are the ones that the verifier last
// saw, and the latest verdict on each is a confirmation from after it was built. A pass at a deployed URL
// does not make up for a failure in the checkout. The ledger may be nil.
func TallyOf(l *ledger.Ledger, p *plan.Plan) (Tally, error) {
	features := builtFeatures(p)
	t := Tally{Built: len(features)}
	if l == nil {
		return t, nil
	}
	pins, err := l.Pins()
	if len(pins) == 0 {
		return t, err
	}
	if err != nil {
		return t, err
	}
	accepted, err := l.All(event.IterationAccepted{})
	if err != nil {
		return t, err
	}
	open, err := openEscalations(l)
	if err != nil {
		return t, err
	}
	builtAt := map[string]time.Time{}
	for _, e := range accepted {
		builtAt[e.Feature] = e.Time
	}
	expected := map[string]int{} // how many criteria each feature must have
	for _, pin := range pins {
		if pin.InPlan {
			expected[pin.Spec]++
			t.isTried = true
		}
	}
	for _, e := range open {
		if e.Concern == event.ConcernVanished {
			expected[e.Spec]++
		}
	}
	for _, f := range features {
		criteria, err := criterion.Of(f)
		holds := err == nil && len(criteria) > 0 && len(criteria) == expected[f.ID]
		for _, c := range criteria {
			confirmed, err := isConfirmedSince(l, claimOf(c), builtAt[f.ID])
			if err != nil {
				return t, err
			}
			holds = holds && confirmed
		}
		if holds {
			t.Verified++
			t.positions = append(t.positions, f.Position)
		}
	}
	return t, nil
}

func isConfirmedSince(l *ledger.Ledger, claim event.CriterionRef, since time.Time) (bool, error) {
	last, err := l.LastVerdict(claim)
	if err != nil {
		return false, err
	}
	checkout, err := l.CurrentVerdict("", claim)
	if err != nil {
		return false, err
	}
	return last.Verdict == evidence.Confirmed && !isFault(checkout) && !last.Time.Before(since), nil
}
