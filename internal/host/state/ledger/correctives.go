package ledger

import (
	"database/sql"
)

// A Corrective is a feature that the verifier has put into the plan to mend a criterion that fails.
type Corrective struct {
	// Claim is a digest of the criterion's spec and key.
	Claim string
	// Number counts the correctives of that criterion, from 1.
	Number int
	// Tick is the verifier's tick since which it has waited.
	Tick int
	// Taken means that a run has started work on it.
	Taken bool
	// Forgiven means that it no longer counts as one of the criterion's tries.
	Forgiven bool
}

// AddCorrective records a corrective, unless it is known.
func (l *Ledger) AddCorrective(c Corrective) error {
	return l.exec("INSERT OR IGNORE INTO correctives (claim, number, tick) VALUES (?, ?, ?)", c.Claim, c.Number, c.Tick)
}

// Correctives returns the correctives of one criterion, in order.
func (l *Ledger) Correctives(claim string) ([]Corrective, error) {
	const query = "SELECT number, tick, taken, forgiven FROM correctives WHERE claim = ? ORDER BY number"
	scan := func(rows *sql.Rows, c *Corrective) error {
		c.Claim = claim
		return rows.Scan(&c.Number, &c.Tick, &c.Taken, &c.Forgiven)
	}
	return queryAll(l, scan, query, claim)
}

// WasStarted reports whether an iteration has begun on a feature with this mark in its description.
func (l *Ledger) WasStarted(mark string) (bool, error) {
	const query = "SELECT count(*) > 0 FROM events WHERE type = 'iteration.started' " +
		"AND instr(json ->> 'description', ?)"
	return queryOne[bool](l, query, mark)
}

// SetTaken records that a run has started work on a corrective. The events say so too, but old ones are pruned.
func (l *Ledger) SetTaken(c Corrective) error {
	return l.exec("UPDATE correctives SET taken = 1 WHERE claim = ? AND number = ?", c.Claim, c.Number)
}

// ResetTries gives a criterion all its tries again.
func (l *Ledger) ResetTries(claim string) error {
	return l.exec("UPDATE correctives SET forgiven = 1 WHERE claim = ?", claim)
}

// RestartWaits makes every corrective wait from the latest tick on.
func (l *Ledger) RestartWaits() error {
	return l.exec("UPDATE correctives SET tick = (SELECT count FROM ticks)")
}
