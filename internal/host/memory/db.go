package memory

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// migrations[n] takes a memory from format n to n+1. Released ones never change.
// A row is its record as JSON, beside the columns by which it is found. The column "shelf" is an observation's tier.
var migrations = []string{`
	CREATE TABLE observations (
		id      INTEGER PRIMARY KEY,
		key     BLOB NOT NULL UNIQUE,
		time    INTEGER NOT NULL,
		shelf   INTEGER NOT NULL,
		type    TEXT NOT NULL,
		feature TEXT NOT NULL,
		json    TEXT NOT NULL
	);
	CREATE INDEX observations_by_time ON observations (time);
	CREATE INDEX observations_by_shelf ON observations (shelf, time);
	CREATE INDEX observations_by_feature ON observations (feature, shelf, time);
	CREATE VIRTUAL TABLE words USING fts5 (title, text, tags, content = '', contentless_delete = 1,` +
	` tokenize = 'porter unicode61');
	CREATE TRIGGER forget AFTER DELETE ON observations BEGIN
		DELETE FROM words WHERE rowid = (old.shelf << 40) + old.id;
	END;
	CREATE TABLE sessions    (key BLOB PRIMARY KEY, time INTEGER NOT NULL, json TEXT NOT NULL);
	CREATE TABLE prompts     (key BLOB PRIMARY KEY, time INTEGER NOT NULL, json TEXT NOT NULL);
	CREATE TABLE checkpoints (key BLOB PRIMARY KEY, time INTEGER NOT NULL, json TEXT NOT NULL);
	CREATE TABLE iterations  (key BLOB PRIMARY KEY, time INTEGER NOT NULL, json TEXT NOT NULL);
	CREATE INDEX sessions_by_id ON sessions (json ->> 'id', time);
	CREATE INDEX sessions_by_time ON sessions (time);
	CREATE INDEX prompts_by_time ON prompts (time);
	CREATE INDEX checkpoints_by_time ON checkpoints (time);
	CREATE INDEX iterations_by_time ON iterations (time);`,
}

// DB is an open memory. Any number of goroutines and processes may use one.
type DB struct{ db *sql.DB }

var _ Store = (*DB)(nil)

// Open opens or creates a memory, and brings it to the current format.
func Open(path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := state.Make(folder.Dir(filepath.Dir(path))); err != nil {
		return nil, err
	}
	// A writer takes its lock as it begins: one that has read first would fail instead of waiting.
	const options = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=synchronous(normal)&_pragma=cache_size(-512)"
	address := url.URL{Scheme: "file", Path: path, RawQuery: options}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db, path); err != nil {
		db.Close()
		if known, ok := errors.AsType[*problem.Error](err); ok {
			return nil, known
		}
		return nil, problem.Failure("the memory %s cannot be opened: %v", path, err).
			WithFix("check the disk's space and permissions; if the file is damaged, move it away, " +
				"which starts an empty memory")
	}
	return &DB{db}, nil
}

func migrate(db *sql.DB, path string) error {
	if format, err := formatOf(db); err != nil || format == len(migrations) {
		return err
	}
	// SQLite does not wait its turn when two processes change the journal mode.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	format, err := formatOf(db)
	if err != nil || format == len(migrations) {
		return err
	}
	_, err = db.Exec(fmt.Sprintf("PRAGMA journal_mode = wal; BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT",
		strings.Join(migrations[format:], ";"), len(migrations)))
	return err
}

// formatOf returns the format of a database, and refuses one that is newer than this version knows.
func formatOf(db *sql.DB) (format int, err error) {
	err = db.QueryRow("PRAGMA user_version").Scan(&format)
	if format > len(migrations) {
		const cause = "a newer ralph-box wrote this project's memory (format %d; this one knows %d)"
		return format, problem.Usage(cause, format, len(migrations)).WithFix("upgrade ralph-box")
	}
	return format, err
}

// Close closes the database.
func (d *DB) Close() error { return d.db.Close() }

// write calls change in a transaction, so that all of it is stored or none.
func (d *DB) write(change func(*sql.Tx) error) error {
	tx, err := d.db.Begin()
	if err != nil {
		return fmt.Errorf("write the memory: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// A reader is a database or a transaction.
type reader interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// read decodes a query's one column from JSON. The result is never nil.
func read[T any](from reader, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(context.Background(), query, args...)
	if err != nil {
		return nil, fmt.Errorf("read the memory: %w", err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var data []byte
		var value T
		if err := rows.Scan(&data); err != nil {
			return nil, fmt.Errorf("read the memory: %w", err)
		}
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, fmt.Errorf("read the memory: %w", err)
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// encode returns a value as JSON. It is for this package's own types, which always encode.
func encode[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func digest[T any](value T) []byte {
	sum := sha256.Sum256([]byte(encode(value)))
	return sum[:16]
}
