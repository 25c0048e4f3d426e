package ledger

// A PendingJob is a job that one run leaves pending for a later one. Those that are pending are in the table "debts".
type PendingJob string

// CleanRun is pending while there is accepted work that has not passed the gates in a clean box.
const CleanRun PendingJob = "clean run"

// IsPending reports whether a job is pending.
func (l *Ledger) IsPending(job PendingJob) (bool, error) {
	return queryOne[bool](l, "SELECT count(*) > 0 FROM debts WHERE name = ?", job)
}

// SetPending records whether a job is pending.
func (l *Ledger) SetPending(job PendingJob, pending bool) error {
	if pending {
		return l.exec("INSERT OR IGNORE INTO debts (name) VALUES (?)", job)
	}
	return l.exec("DELETE FROM debts WHERE name = ?", job)
}
