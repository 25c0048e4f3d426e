package ledger

import (
	"cmp"
	"fmt"
)

// output is the types of event that make up nearly all of a ledger.
const output = "('agent.output', 'init.output', 'image.progress')"

// oldEvents selects all that came before the latest ?1 runs.
const oldEvents = `seq < (SELECT iif(count(*) < ?1, 0, coalesce(min(seq), 1 << 62)) FROM (
	SELECT seq FROM events WHERE type = 'run.started' ORDER BY seq DESC LIMIT ?1))`

const (
	closing   = "type IN ('iteration.accepted', 'iteration.rejected')"
	iteration = "run || '/' || coalesce(json ->> 'iteration', '')"
	// spending selects the events that Spent counts.
	spending = closing + " OR type = 'model.replied' AND " + iteration + " NOT IN (SELECT " + iteration + " FROM events WHERE " + closing + ")"
)

// needless selects the old events that nothing reads once their run is gone.
// The others tell of accepted and saved work, costs, images and the last gates.
const needless = oldEvents + ` AND type != 'work.saved' AND NOT (` + spending + `) AND seq NOT IN (
	SELECT max(seq) FROM events WHERE type IN ('box.started', 'gates.finished') GROUP BY type, json ->> 'image', json ->> 'image_given')`

// DropOutput deletes what agents, init.sh and image builds printed in all but
// the latest runs. Later events reuse the space.
func (l *Ledger) DropOutput(keepRuns int) error {
	return l.exec("DELETE FROM events WHERE type IN "+output+" AND "+oldEvents, keepRuns)
}

// Old is what came before the latest runs.
type Old struct {
	Runs []string // that DropRuns would drop
	Refs []string // under which they, and those dropped before, saved work
	// Earlier and Recent are all ids, those of visits too, on either side. Recent
	// is in order, and empty while there are too few runs for anything to be old.
	Earlier, Recent []string
}

// Old sorts the ledger's runs by age.
func (l *Ledger) Old(keepRuns int) (old Old, err error) {
	var errs [4]error
	old.Runs, errs[0] = l.texts("SELECT run FROM events WHERE type = 'run.started' AND "+oldEvents+" ORDER BY seq", keepRuns)
	old.Refs, errs[1] = l.texts("SELECT json ->> 'ref' FROM events WHERE type = 'work.saved' AND "+oldEvents, keepRuns)
	old.Recent, errs[2] = l.texts(`SELECT DISTINCT run FROM events WHERE NOT `+oldEvents+`
		AND (SELECT count(*) FROM events WHERE type = 'run.started') >= ?1 ORDER BY run`, keepRuns)
	old.Earlier, errs[3] = l.texts("SELECT DISTINCT run FROM events WHERE "+oldEvents+" ORDER BY run", keepRuns)
	return old, cmp.Or(errs[:]...)
}

// DropRuns deletes all but the latest runs, and gives the space back.
func (l *Ledger) DropRuns(keepRuns int) error {
	err := l.exec("DELETE FROM events WHERE "+needless, keepRuns)
	if err == nil {
		err = l.exec("VACUUM; PRAGMA wal_checkpoint(truncate)")
	}
	if err != nil {
		return fmt.Errorf("drop old runs from the ledger: %w", err)
	}
	return nil
}

// Images returns those that boxes were started from, the last used first. One
// that the user ever named is left out.
func (l *Ledger) Images() ([]string, error) {
	return l.texts(`SELECT json ->> 'image' FROM events WHERE type = 'box.started'
		GROUP BY 1 HAVING NOT max(coalesce(json ->> 'image_given', 0)) ORDER BY max(seq) DESC`)
}
