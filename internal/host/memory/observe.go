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

func observe(tx *sql.Tx, o Observation) (int64, error) {
	o.ID, o.Repeats = 0, 0
	if err := o.tidy(); err != nil {
		return 0, err
	}
	twins, err := twinsOf(tx, o)
	if err != nil {
		return 0, err
	}
	if len(twins) > 0 {
		o.ID, o.Repeats = twins[0].ID, twins[0].Repeats+1
		return o.ID, refresh(tx, o)
	}
	id, err := insert(tx, o)
	if err == nil && id%pruneEvery == 0 {
		err = prune(tx, keptToolCalls, keptObservations)
	}
	return id, err
}

// twinsOf returns the stored observation that is the same as o, if there is one.
func twinsOf(tx *sql.Tx, o Observation) ([]Observation, error) {
	return read[Observation](tx, "SELECT json FROM observations WHERE key = ?", o.key())
}

func refresh(tx *sql.Tx, o Observation) error {
	_, err := tx.Exec("UPDATE observations SET time = ?, json = ? WHERE id = ?", o.Time.UnixNano(), encode(o), o.ID)
	return err
}

// insert keeps the observation's id if it has one and that is free.
func insert(tx *sql.Tx, o Observation) (int64, error) {
	err := tx.QueryRow(`SELECT iif(?1 > 0 AND NOT EXISTS (SELECT 1 FROM observations WHERE id = ?1), ?1,
		(SELECT coalesce(max(id), 0) + 1 FROM observations))`, o.ID).Scan(&o.ID)
	if err == nil {
		_, err = tx.Exec("INSERT INTO observations (id, key, time, shelf, type, feature, json) VALUES (?, ?, ?, ?, ?, ?, ?)",
			o.ID, o.key(), o.Time.UnixNano(), o.shelf(), o.Type, o.Feature, encode(o))
	}
	if err == nil {
		tags := strings.Join(slices.Concat(o.Concepts, o.Files, []string{o.Feature}), " ")
		_, err = tx.Exec("INSERT INTO words (rowid, title, text, tags) VALUES (?, ?, ?, ?)",
			o.shelf().start()+o.ID, spaced(o.Title), spaced(o.Text), spaced(tags))
	}
	return o.ID, err
}

// prune drops all but the latest tool calls and observations.
func prune(tx *sql.Tx, toolCalls, all int) error {
	_, err := tx.Exec(`DELETE FROM observations WHERE shelf = ?1 AND time <=
		(SELECT time FROM observations WHERE shelf = ?1 ORDER BY time DESC LIMIT 1 OFFSET ?2)`, routine, toolCalls)
	if err == nil {
		_, err = tx.Exec(`DELETE FROM observations WHERE json ->> 'source' != ? AND time <=
			(SELECT time FROM observations ORDER BY time DESC LIMIT 1 OFFSET ?)`, User, all)
	}
	return err
}
