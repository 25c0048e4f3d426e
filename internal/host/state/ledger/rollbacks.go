package ledger

import "github.com/ralph-box/ralph-box/internal/shared/plan"

// A counter is a kind of count that is kept for each feature. It starts the keys of its rows, which share a table.
type counter string

const (
	rollbacks counter = ""
	setBacks  counter = "\nset back\n"
)

// isOfFeature selects the rows of a count. The id of a feature that the plan gives none is its position, which shifts,
// so any number stands for it.
const isOfFeature = "(feature = ?1 || ?2 OR ?3 AND substr(feature, 1, length(?1)) = ?1 AND " +
	"ltrim(substr(feature, length(?1) + 1), '0123456789') = char(10) || ?4)"

func (l *Ledger) count(c counter, f plan.Feature) (int, error) {
	const query = "SELECT coalesce(max(count), 0) FROM rollbacks WHERE " + isOfFeature
	return queryOne[int](l, query, string(c), f.Key(), f.Unnamed, f.Description)
}

func (l *Ledger) setCount(c counter, f plan.Feature, count int) error {
	if count == 0 {
		return l.exec("DELETE FROM rollbacks WHERE "+isOfFeature, string(c), f.Key(), f.Unnamed, f.Description)
	}
	return l.exec("INSERT OR REPLACE INTO rollbacks (feature, count) VALUES (?, ?)", string(c)+f.Key(), count)
}

// Rollbacks counts a feature's rejected iterations, over all runs, since it was last accepted or blocked.
func (l *Ledger) Rollbacks(f plan.Feature) (int, error) { return l.count(rollbacks, f) }

// SetRollbacks sets the count of a feature's rejected iterations.
func (l *Ledger) SetRollbacks(f plan.Feature, count int) error {
	return l.setCount(rollbacks, f, count)
}

// SetBacks counts how often the branch was set back because of a feature, since that was last blocked for it.
func (l *Ledger) SetBacks(f plan.Feature) (int, error) { return l.count(setBacks, f) }

// SetSetBacks sets that count.
func (l *Ledger) SetSetBacks(f plan.Feature, count int) error { return l.setCount(setBacks, f, count) }
