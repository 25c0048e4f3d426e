package ledger

// A Debt is a job that one run leaves pending for a later one. Those that are pending are in the table "debts".
type Debt string

// CleanRun is pending while there is accepted work that has not passed the gates in a clean box.
const CleanRun Debt = "clean run"

// Owes reports whether a job is pending.
func (l *Ledger) Owes(job Debt) (bool, error) {
	return queryOne[bool](l, "SELECT count(*) > 0 FROM debts WHERE name = ?", job)
}

// SetOwes records whether a job is pending.
func (l *Ledger) SetOwes(job Debt, pending bool) error {
	if pending {
		return l.exec("INSERT OR IGNORE INTO debts (name) VALUES (?)", job)
	}
	return l.exec("DELETE FROM debts WHERE name = ?", job)
}
