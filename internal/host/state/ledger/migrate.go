package ledger

import (
	"fmt"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// migrations[n] takes a ledger from format n to n+1. Released ones never change.
var migrations = []string{`
	CREATE TABLE events (
		seq  INTEGER PRIMARY KEY,
		run  TEXT NOT NULL,
		time TEXT NOT NULL,
		type TEXT NOT NULL,
		json TEXT NOT NULL
	);
	CREATE INDEX events_by_run ON events (run, seq);
	CREATE INDEX events_accepted ON events (seq) WHERE type = 'iteration.accepted';
	CREATE TABLE rollbacks (
		feature TEXT PRIMARY KEY,
		count   INTEGER NOT NULL
	);
	CREATE TABLE lease (
		id     INTEGER PRIMARY KEY CHECK (id = 1),
		terms  TEXT NOT NULL,
		branch TEXT NOT NULL,
		tip    TEXT NOT NULL,
		held   TEXT NOT NULL,
		intent TEXT
	);`, `
	CREATE TABLE debts (name TEXT PRIMARY KEY);
	DROP INDEX events_accepted;
	CREATE INDEX events_by_type ON events (type, seq);`, `
	CREATE TABLE ticks (count INTEGER NOT NULL);
	INSERT INTO ticks VALUES (0);
	CREATE TABLE verdicts (
		seq      INTEGER PRIMARY KEY,
		run      TEXT NOT NULL,
		target   TEXT NOT NULL,
		spec     TEXT NOT NULL,
		key      TEXT NOT NULL,
		settled  INTEGER NOT NULL DEFAULT 0,
		stale    INTEGER NOT NULL DEFAULT 0,
		json     TEXT NOT NULL,
		evidence TEXT NOT NULL
	);
	CREATE INDEX verdicts_by_claim ON verdicts (spec, key, target, seq);
	CREATE TABLE pins (
		spec      TEXT NOT NULL,
		key       TEXT NOT NULL,
		criterion TEXT NOT NULL,
		in_plan   INTEGER NOT NULL,
		PRIMARY KEY (spec, key)
	);
	CREATE TABLE correctives (
		claim    TEXT NOT NULL,
		number   INTEGER NOT NULL,
		tick     INTEGER NOT NULL,
		taken    INTEGER NOT NULL DEFAULT 0,
		forgiven INTEGER NOT NULL DEFAULT 0,
		PRIMARY KEY (claim, number)
	);
	CREATE TABLE escalations (
		id       TEXT PRIMARY KEY,
		verdict  INTEGER NOT NULL,
		json     TEXT NOT NULL,
		reminded INTEGER NOT NULL DEFAULT 0,
		closed   TEXT
	);`, `
	CREATE TABLE built (
		seq         INTEGER PRIMARY KEY,
		plan        TEXT NOT NULL,
		feature     TEXT NOT NULL,
		description TEXT NOT NULL,
		subject     TEXT NOT NULL,
		id          TEXT NOT NULL,
		fresh       INTEGER NOT NULL DEFAULT 0,
		UNIQUE (plan, id)
	);
	INSERT OR IGNORE INTO built (plan, feature, description, subject, id)
		SELECT started.json ->> 'plan', accepted.json ->> 'feature',
			coalesce((SELECT json ->> 'description' FROM events
				WHERE type = 'iteration.started' AND seq < accepted.seq` +
	` AND json ->> 'feature' = accepted.json ->> 'feature'
				ORDER BY seq DESC LIMIT 1), ''),
			accepted.json ->> 'subject', accepted.json ->> 'commit'
		FROM events accepted JOIN events started ON started.type = 'run.started' AND started.run = accepted.run
		WHERE accepted.type = 'iteration.accepted' ORDER BY accepted.seq;
	CREATE TABLE last_plan (name TEXT NOT NULL);
	INSERT INTO last_plan VALUES (coalesce((SELECT json ->> 'plan' FROM events
		WHERE type = 'run.started' AND json ->> 'plan' = json ->> 'plan_store' ORDER BY seq DESC LIMIT 1), ''));
	DELETE FROM debts WHERE name = 'suspicion';
	ALTER TABLE lease RENAME TO open_run;
	ALTER TABLE open_run ADD COLUMN format3 INTEGER NOT NULL DEFAULT 0;
	UPDATE open_run SET format3 = 1;`, `
	CREATE TABLE merged (id TEXT PRIMARY KEY);`,
}

// migrate brings the ledger to the current format. It returns ErrNone for an empty one, unless create is set.
func (l *Ledger) migrate(path string, create bool) error {
	format, err := l.format()
	switch {
	case err != nil || format == len(migrations):
		return err
	case format == 0 && !create:
		return ErrNone
	}
	lock := flock.New(path + ".lock") // Commands run side by side, and each may be the first.
	if err := lock.Lock(); err == nil {
		defer lock.Close()
	}
	if format, err = l.format(); err != nil {
		return err
	}
	if format > len(migrations) {
		const cause = "a newer ralph-box wrote this project's ledger (format %d; this one knows %d)"
		return problem.Usage(cause, format, len(migrations)).WithFix("upgrade ralph-box")
	}
	if err := l.exec("PRAGMA journal_mode = wal"); err != nil {
		return err
	}
	if format == len(migrations) { // Another command has migrated it meanwhile.
		return nil
	}
	// All steps are one transaction, so that no reader finds the ledger half-way and joins in.
	steps := strings.Join(migrations[format:], ";")
	return l.exec(fmt.Sprintf("BEGIN; %s; PRAGMA user_version = %d; COMMIT", steps, len(migrations)))
}

func (l *Ledger) format() (int, error) {
	return queryOne[int](l, "PRAGMA user_version")
}
