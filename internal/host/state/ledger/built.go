package ledger

import (
	"context"
	"database/sql"
)

// Built is a feature of a plan, and the commit that a run made of it.
type Built struct {
	Feature, Description string
	Subject, Commit      string
	// Fresh means that no run has ended in order since. A plan that calls such a feature
	// open is an old version of the file, as a stash or an editor may bring back.
	Fresh bool
}

// AddBuilt records one, unless it is known.
func (l *Ledger) AddBuilt(plan string, b Built) error {
	return l.exec("INSERT OR IGNORE INTO built (plan, feature, description, subject, id, fresh) VALUES (?, ?, ?, ?, ?, 1)",
		plan, b.Feature, b.Description, b.Subject, b.Commit)
}

// Built returns a plan's, the oldest first.
func (l *Ledger) Built(plan string) (all []Built, err error) {
	err = l.each(func(rows *sql.Rows) error {
		var b Built
		err := rows.Scan(&b.Feature, &b.Description, &b.Subject, &b.Commit, &b.Fresh)
		all = append(all, b)
		return err
	}, "SELECT feature, description, subject, id, fresh FROM built WHERE plan = ? ORDER BY seq", plan)
	return all, err
}

// LastBuilt returns the commit of a plan's latest, or "".
func (l *Ledger) LastBuilt(plan string) (commit string, err error) {
	err = l.db.QueryRowContext(context.Background(),
		"SELECT coalesce((SELECT id FROM built WHERE plan = ? ORDER BY seq DESC LIMIT 1), '')", plan).Scan(&commit)
	return commit, err
}

// DropBuilt forgets features that are to be built again, or are in no plan any more.
func (l *Ledger) DropBuilt(plan string, dropped []Built) error {
	for _, b := range dropped {
		if err := l.exec("DELETE FROM built WHERE plan = ? AND id = ?", plan, b.Commit); err != nil {
			return err
		}
	}
	return nil
}

// SettleBuilt ends the freshness of all that a plan has.
func (l *Ledger) SettleBuilt(plan string) error {
	return l.exec("UPDATE built SET fresh = 0 WHERE plan = ? AND fresh", plan)
}

// SettleFeature ends that of one feature, which the user has reopened on purpose.
func (l *Ledger) SettleFeature(plan, description string) error {
	return l.exec("UPDATE built SET fresh = 0 WHERE plan = ? AND description = ?", plan, description)
}

// LastPlan returns the plan file of the last run that had one, or "".
func (l *Ledger) LastPlan() (name string, err error) {
	err = l.db.QueryRowContext(context.Background(), "SELECT name FROM last_plan").Scan(&name)
	return name, err
}

// SetLastPlan records it.
func (l *Ledger) SetLastPlan(name string) error { return l.exec("UPDATE last_plan SET name = ?", name) }
