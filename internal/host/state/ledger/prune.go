package ledger

import (
	"fmt"
)

// outputTypes are the types of event that make up nearly all of a ledger.
const outputTypes = "('agent.output', 'init.output', 'image.progress')"

// oldEvents selects the events that came before the latest ?1 runs.
const oldEvents = `seq < (SELECT iif(count(*) < ?1, 0, coalesce(min(seq), 1 << 62)) FROM (
	SELECT seq FROM events WHERE type = 'run.started' ORDER BY seq DESC LIMIT ?1))`

const (
	// endsIteration selects the events that end an iteration, and so carry its total cost.
	endsIteration = "type IN ('iteration.accepted', 'iteration.rejected')"
	// iterationKey tells an event's iteration from all others.
	iterationKey = "run || '/' || coalesce(json ->> 'iteration', '')"
	// costEvents selects the events that Spent counts.
	costEvents = endsIteration + " OR type = 'model.replied' AND " + iterationKey +
		" NOT IN (SELECT " + iterationKey + " FROM events WHERE " + endsIteration + ")"
)

// prunableEvents selects the old events that nothing reads once their run is gone. The others tell of accepted and
// saved work, costs, images and the last gates.
const prunableEvents = oldEvents + ` AND type NOT IN ('work.saved', 'branch.set_back')
	AND NOT (` + costEvents + `) AND seq NOT IN (
	SELECT max(seq) FROM events WHERE type IN ('box.started', 'gates.finished')` +
	` GROUP BY type, json ->> 'image', json ->> 'image_given')`

// DropOutput deletes what agents, init.sh and image builds printed in all but
// the latest runs. Later events reuse the space.
func (l *Ledger) DropOutput(keepRuns int) error {
	return l.exec("DELETE FROM events WHERE type IN "+outputTypes+" AND "+oldEvents, keepRuns)
}

// Old describes what came before the latest runs.
type Old struct {
	// Runs are the ids of the runs that DropRuns would drop.
	Runs []string
	// Refs are the refs under which those runs, and the ones dropped before, saved work.
	Refs []string
	// Earlier are all ids in the old events, those of commands such as `gates` too.
	Earlier []string
	// Recent are all ids in the other events, sorted. It is empty while there are too few runs for anything to be old.
	Recent []string
}

// Old returns what came before the latest keepRuns runs.
func (l *Ledger) Old(keepRuns int) (old Old, err error) {
	const (
		runs    = "SELECT run FROM events WHERE type = 'run.started' AND " + oldEvents + " ORDER BY seq"
		refs    = "SELECT json ->> 'ref' FROM events WHERE type = 'work.saved' AND " + oldEvents
		earlier = "SELECT DISTINCT run FROM events WHERE " + oldEvents + " ORDER BY run"
		recent  = `SELECT DISTINCT run FROM events WHERE NOT ` + oldEvents + `
		AND (SELECT count(*) FROM events WHERE type = 'run.started') >= ?1 ORDER BY run`
	)
	if old.Runs, err = l.texts(runs, keepRuns); err != nil {
		return old, err
	}
	if old.Refs, err = l.texts(refs, keepRuns); err != nil {
		return old, err
	}
	if old.Recent, err = l.texts(recent, keepRuns); err != nil {
		return old, err
	}
	old.Earlier, err = l.texts(earlier, keepRuns)
	return old, err
}

// DropRuns deletes all but the latest runs, and gives the space back.
func (l *Ledger) DropRuns(keepRuns int) error {
	err := l.exec("DELETE FROM events WHERE "+prunableEvents, keepRuns)
	if err == nil {
		err = l.exec("VACUUM; PRAGMA wal_checkpoint(truncate)")
	}
	if err != nil {
		return fmt.Errorf("drop old runs from the ledger: %w", err)
	}
	return nil
}

// Images returns the images that boxes were started from, the last used first. One that the user ever named is left
// out.
func (l *Ledger) Images() ([]string, error) {
	return l.texts(`SELECT json ->> 'image' FROM events WHERE type = 'box.started'
		GROUP BY 1 HAVING NOT max(coalesce(json ->> 'image_given', 0)) ORDER BY max(seq) DESC`)
}
