package ledger

// Rollbacks counts a feature's rejected iterations, over all runs, since it
// was last accepted or blocked.
func (l *Ledger) Rollbacks(feature string) (count int, err error) {
	return queryOne[int](l, "SELECT coalesce(max(count), 0) FROM rollbacks WHERE feature = ?", feature)
}

// SetRollbacks sets the count of a feature's rejected iterations.
func (l *Ledger) SetRollbacks(feature string, count int) error {
	if count == 0 {
		return l.exec("DELETE FROM rollbacks WHERE feature = ?", feature)
	}
	return l.exec("INSERT OR REPLACE INTO rollbacks (feature, count) VALUES (?, ?)", feature, count)
}

// setBackPrefix tells a feature's count of set-backs from its count of rollbacks, which share a table.
const setBackPrefix = "\nset back\n"

// SetBacks counts how often the branch was set back because of a feature, since that was last blocked for it.
func (l *Ledger) SetBacks(feature string) (int, error) { return l.Rollbacks(setBackPrefix + feature) }

// SetSetBacks sets that count.
func (l *Ledger) SetSetBacks(feature string, count int) error {
	return l.SetRollbacks(setBackPrefix+feature, count)
}
