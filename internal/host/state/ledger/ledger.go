// Package ledger is a project's SQLite database on the host: every event of
// every run, the verifier's verdicts, and what a later run needs in order to
// recover from a crash.
package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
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
				WHERE type = 'iteration.started' AND seq < accepted.seq AND json ->> 'feature' = accepted.json ->> 'feature'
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
	UPDATE open_run SET format3 = 1;`,
}

// Ledger is an open database. Its writes ignore cancellation: they are short,
// and most needed when a run is being stopped.
type Ledger struct {
	mu sync.Mutex // keeps another write from coming between a pragma and its statement
	db *sql.DB
}

// Open opens or creates the ledger, and brings it to the current format.
func Open(path string) (*Ledger, error) { return openAt(path, true) }

func openAt(path string, create bool) (*Ledger, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&_pragma=synchronous(normal)&_pragma=cache_size(-256)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	l := &Ledger{db: db}
	if err := l.migrate(path, create); err != nil {
		db.Close()
		if errors.Is(err, ErrNone) {
			return nil, err
		}
		if known, ok := errors.AsType[*problem.Error](err); ok {
			return nil, known
		}
		return nil, problem.Failure("the ledger %s cannot be opened: %v", path, err).
			WithFix("check the disk's space and permissions; if the file is damaged, move it away, which loses only the record of past runs")
	}
	return l, nil
}

func (l *Ledger) migrate(path string, create bool) error {
	format, err := l.format()
	switch {
	case err != nil || format == len(migrations):
		return err
	case format == 0 && !create:
		return ErrNone
	}
	lock := flock.New(path + ".lock") // commands run side by side, and each may be the first
	if lock.Lock() == nil {
		defer lock.Close()
	}
	if format, err = l.format(); err != nil {
		return err
	}
	if format > len(migrations) {
		return problem.Usage("a newer ralph-box wrote this project's ledger (format %d; this one knows %d)", format, len(migrations)).
			WithFix("upgrade ralph-box")
	}
	err = l.exec("PRAGMA journal_mode = wal")
	if err == nil && format < len(migrations) { // in one step, so that no reader finds it half-way and joins in
		err = l.exec(fmt.Sprintf("BEGIN; %s; PRAGMA user_version = %d; COMMIT", strings.Join(migrations[format:], ";"), len(migrations)))
	}
	return err
}

func (l *Ledger) format() (format int, err error) {
	err = l.db.QueryRowContext(context.Background(), "PRAGMA user_version").Scan(&format)
	return format, err
}

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }

// IfAny gives use the ledger at a path, and does nothing if there is none.
func IfAny(path string, use func(*Ledger) error) error {
	l, err := OpenExisting(path)
	if errors.Is(err, ErrNone) {
		return nil
	}
	if err != nil {
		return err
	}
	defer l.Close()
	return use(l)
}

// exec survives a crash of the process.
func (l *Ledger) exec(statement string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.db.ExecContext(context.Background(), statement, args...)
	return err
}

// execSynced also survives a power cut, as does everything written before it.
func (l *Ledger) execSynced(statement string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx := context.Background()
	_, err := l.db.ExecContext(ctx, "PRAGMA synchronous = full")
	if err == nil {
		_, err = l.db.ExecContext(ctx, statement, args...)
	}
	_, resetErr := l.db.ExecContext(ctx, "PRAGMA synchronous = normal")
	if err = errors.Join(err, resetErr); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	return nil
}

// Record stores an event.
func (l *Ledger) Record(e event.Event) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return l.exec("INSERT INTO events (run, time, type, json) VALUES (?, ?, ?, ?)",
		e.Run, e.Time.UTC().Format(time.RFC3339Nano), e.Payload.Type(), string(data))
}

// LastAccepted returns the latest commit that any run accepted, or "".
func (l *Ledger) LastAccepted() (commit string, err error) {
	err = l.db.QueryRowContext(context.Background(),
		"SELECT json ->> 'commit' FROM events WHERE type = 'iteration.accepted' ORDER BY seq DESC LIMIT 1").Scan(&commit)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return commit, err
}

// Rollbacks counts a feature's rejected iterations, over all runs, since it
// was last accepted or blocked.
func (l *Ledger) Rollbacks(feature string) (count int, err error) {
	err = l.db.QueryRowContext(context.Background(), "SELECT coalesce(max(count), 0) FROM rollbacks WHERE feature = ?", feature).Scan(&count)
	return count, err
}

// SetRollbacks sets that count.
func (l *Ledger) SetRollbacks(feature string, count int) error {
	if count == 0 {
		return l.exec("DELETE FROM rollbacks WHERE feature = ?", feature)
	}
	return l.exec("INSERT OR REPLACE INTO rollbacks (feature, count) VALUES (?, ?)", feature, count)
}
