package ledger

import (
	"context"
	"database/sql"
)

// A Corrective is a feature that the verifier has put into the plan.
type Corrective struct {
	Claim  string // a digest of the criterion's spec and key
	Number int    // among that criterion's, from 1
	Tick   int    // since which it has waited
	Taken  bool   // by a builder
	// Forgiven means that it no longer counts as one of the criterion's tries.
	Forgiven bool
}

// AddCorrective records one, unless it is known.
func (l *Ledger) AddCorrective(c Corrective) error {
	return l.exec("INSERT OR IGNORE INTO correctives (claim, number, tick) VALUES (?, ?, ?)", c.Claim, c.Number, c.Tick)
}

// Correctives returns those of one criterion, in order.
func (l *Ledger) Correctives(claim string) (all []Corrective, err error) {
	err = l.each(func(rows *sql.Rows) error {
		c := Corrective{Claim: claim}
		err := rows.Scan(&c.Number, &c.Tick, &c.Taken, &c.Forgiven)
		all = append(all, c)
		return err
	}, "SELECT number, tick, taken, forgiven FROM correctives WHERE claim = ? ORDER BY number", claim)
	return all, err
}

// WasStarted reports whether an iteration has begun on a feature with this mark in its description.
func (l *Ledger) WasStarted(mark string) (started bool, err error) {
	err = l.db.QueryRowContext(context.Background(),
		"SELECT count(*) > 0 FROM events WHERE type = 'iteration.started' AND instr(json ->> 'description', ?)", mark).Scan(&started)
	return started, err
}

// SetTaken keeps that knowledge for when the events are gone.
func (l *Ledger) SetTaken(c Corrective) error {
	return l.exec("UPDATE correctives SET taken = 1 WHERE claim = ? AND number = ?", c.Claim, c.Number)
}

// Forgive gives a criterion all its tries again.
func (l *Ledger) Forgive(claim string) error {
	return l.exec("UPDATE correctives SET forgiven = 1 WHERE claim = ?", claim)
}

// RestartWaits has every corrective wait from the latest tick on.
func (l *Ledger) RestartWaits() error {
	return l.exec("UPDATE correctives SET tick = (SELECT count FROM ticks)")
}
