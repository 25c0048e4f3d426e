package memory

import (
	"database/sql"
	"slices"
	"strings"
)

// Observe stores an observation and returns its id.
func (d *DB) Observe(o Observation) (id int64, err error) {
	err = d.write(func(tx *sql.Tx) error {
		id, err = observe(tx, o)
		return err
	})
	return id, err
}

// observe stores a new observation, or counts a repeat of one that is stored.
func observe(tx *sql.Tx, o Observation) (int64, error) {
	o.ID = 0
	o.Repeats = 0
	if err := o.normalize(); err != nil {
		return 0, err
	}
	stored, err := findSame(tx, o)
	if err != nil {
		return 0, err
	}
	if stored != nil {
		o.ID = stored.ID
		o.Repeats = stored.Repeats + 1
		return o.ID, update(tx, o)
	}
	id, err := insert(tx, o)
	if err == nil && id%pruneEvery == 0 {
		err = prune(tx, keptToolCalls, keptObservations)
	}
	return id, err
}

// findSame returns the stored observation with the same key as o, or nil.
func findSame(tx *sql.Tx, o Observation) (*Observation, error) {
	found, err := read[Observation](tx, "SELECT json FROM observations WHERE key = ?", o.key())
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// update replaces the stored observation that has o's id and key.
func update(tx *sql.Tx, o Observation) error {
	_, err := tx.Exec("UPDATE observations SET time = ?, json = ? WHERE id = ?", o.Time.UnixNano(), encode(o), o.ID)
	return err
}

// insert stores an observation and indexes its words. It keeps the observation's id if it has one and that is free.
func insert(tx *sql.Tx, o Observation) (int64, error) {
	err := tx.QueryRow(`SELECT iif(?1 > 0 AND NOT EXISTS (SELECT 1 FROM observations WHERE id = ?1), ?1,
		(SELECT coalesce(max(id), 0) + 1 FROM observations))`, o.ID).Scan(&o.ID)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec("INSERT INTO observations (id, key, time, shelf, type, feature, json) "+
		"VALUES (?, ?, ?, ?, ?, ?, ?)", o.ID, o.key(), o.Time.UnixNano(), o.tier(), o.Type, o.Feature, encode(o))
	if err != nil {
		return 0, err
	}
	tags := strings.Join(slices.Concat(o.Concepts, o.Files, []string{o.Feature}), " ")
	_, err = tx.Exec("INSERT INTO words (rowid, title, text, tags) VALUES (?, ?, ?, ?)",
		o.tier().firstRowID()+o.ID, addSpaces(o.Title), addSpaces(o.Text), addSpaces(tags))
	return o.ID, err
}

// prune drops all but the latest tool calls and observations, given how many of each to keep. It spares the user's.
func prune(tx *sql.Tx, toolCalls, all int) error {
	_, err := tx.Exec(`DELETE FROM observations WHERE shelf = ?1 AND time <=
		(SELECT time FROM observations WHERE shelf = ?1 ORDER BY time DESC LIMIT 1 OFFSET ?2)`, toolCallTier, toolCalls)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`DELETE FROM observations WHERE json ->> 'source' != ? AND time <=
			(SELECT time FROM observations ORDER BY time DESC LIMIT 1 OFFSET ?)`, User, all)
	return err
}
