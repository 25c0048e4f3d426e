package ledger

import "database/sql"

// Built is a feature of a plan, and the commit that a run made of it.
type Built struct {
	Feature, Description string
	Subject, Commit      string
	// Fresh means that no run has ended in order since the commit. A plan that calls such a feature open is an old
	// version of the file, as a stash or an editor may bring back.
	Fresh bool
}

// AddBuilt records that a feature of a plan was built, unless the commit is known. The record starts as fresh.
func (l *Ledger) AddBuilt(plan string, b Built) error {
	const insert = "INSERT OR IGNORE INTO built (plan, feature, description, subject, id, fresh) " +
		"VALUES (?, ?, ?, ?, ?, 1)"
	return l.exec(insert, plan, b.Feature, b.Description, b.Subject, b.Commit)
}

// Built returns the built features of a plan, the oldest first.
func (l *Ledger) Built(plan string) ([]Built, error) {
	const query = "SELECT feature, description, subject, id, fresh FROM built WHERE plan = ? ORDER BY seq"
	scan := func(rows *sql.Rows, b *Built) error {
		return rows.Scan(&b.Feature, &b.Description, &b.Subject, &b.Commit, &b.Fresh)
	}
	return queryAll(l, scan, query, plan)
}

// LastBuilt returns the commit of the feature of a plan that was built last, or "".
func (l *Ledger) LastBuilt(plan string) (commit string, err error) {
	const query = "SELECT coalesce((SELECT id FROM built WHERE plan = ? ORDER BY seq DESC LIMIT 1), '')"
	return queryOne[string](l, query, plan)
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

// AddMerged records the user's word that a commit is merged, with those before it on its branch.
func (l *Ledger) AddMerged(commit string) error {
	return l.exec("INSERT OR IGNORE INTO merged VALUES (?)", commit)
}

// Merged returns the commits that AddMerged has recorded.
func (l *Ledger) Merged() ([]string, error) { return l.texts("SELECT id FROM merged") }

// ClearFresh clears Fresh for all features of a plan.
func (l *Ledger) ClearFresh(plan string) error {
	return l.exec("UPDATE built SET fresh = 0 WHERE plan = ? AND fresh", plan)
}

// ClearFreshFeature clears Fresh for one feature, which the user has reopened on purpose.
func (l *Ledger) ClearFreshFeature(plan, description string) error {
	return l.exec("UPDATE built SET fresh = 0 WHERE plan = ? AND description = ?", plan, description)
}

// LastPlan returns the plan file of the last run that had one, or "".
func (l *Ledger) LastPlan() (name string, err error) {
	return queryOne[string](l, "SELECT name FROM last_plan")
}

// SetLastPlan records the plan file of a run.
func (l *Ledger) SetLastPlan(name string) error { return l.exec("UPDATE last_plan SET name = ?", name) }
