package verify

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Tally sets what the verifier has confirmed against what is done.
type Tally struct {
	Built    int `json:"built"` // without the correctives
	Verified int `json:"verified"`

	positions []int
}

// Has reports whether a feature is verified.
func (t Tally) Has(f plan.Feature) bool { return slices.Contains(t.positions, f.Position) }

// TallyOf counts a feature as verified if it is done, its criteria are the pinned
// ones, and each was last confirmed since it was built. A deployment does not vouch
// for a checkout that fails. The ledger may be nil.
func TallyOf(l *ledger.Ledger, p *plan.Plan) (Tally, error) {
	features := built(p)
	t := Tally{Built: len(features)}
	if l == nil {
		return t, nil
	}
	pins, err := l.Pins()
	if len(pins) == 0 {
		return t, err
	}
	accepted, acceptedErr := l.All(event.IterationAccepted{})
	open, openErr := openEscalations(l)
	if err := cmp.Or(err, acceptedErr, openErr); err != nil {
		return t, err
	}
	builtAt, owed := map[string]time.Time{}, map[string]int{}
	for _, e := range accepted {
		builtAt[e.Feature] = e.Time
	}
	for _, pin := range pins {
		if pin.InPlan {
			owed[pin.Spec]++
		}
	}
	for _, e := range open {
		if e.Concern == event.ConcernVanished {
			owed[e.Spec]++
		}
	}
	for _, f := range features {
		criteria, err := criterion.Of(f)
		holds := err == nil && len(criteria) > 0 && len(criteria) == owed[f.ID]
		for _, c := range criteria {
			v, err := l.LastVerdict(claimOf(c))
			checkout, checkoutErr := l.Standing("", claimOf(c))
			if err := cmp.Or(err, checkoutErr); err != nil {
				return t, err
			}
			holds = holds && v.Verdict == evidence.Confirmed && !isFault(checkout) && !v.Time.Before(builtAt[f.ID])
		}
		if holds {
			t.Verified, t.positions = t.Verified+1, append(t.positions, f.Position)
		}
	}
	return t, nil
}
