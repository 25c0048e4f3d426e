// Package ledger is a project's SQLite database on the host: every event of
// every run, the verifier's verdicts, and what a later run needs in order to
// recover from a crash.
package ledger

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"sync"

	_ "modernc.org/sqlite" // the driver

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Ledger is an open database. Its writes ignore cancellation: they are short,
// and most needed when a run is being stopped.
type Ledger struct {
	mu sync.Mutex // It keeps another write from coming between a pragma and its statement.
	db *sql.DB
}

// Open opens or creates the ledger, and brings it to the current format.
func Open(path string) (*Ledger, error) { return openAt(path, true) }

func openAt(path string, create bool) (*Ledger, error) {
	const options = "_pragma=busy_timeout(10000)&_pragma=synchronous(normal)&_pragma=cache_size(-256)"
	address := url.URL{Scheme: "file", Path: path, RawQuery: options}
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
			WithFix("check the disk's space and permissions; if the file is damaged, move it away, " +
				"which loses only the record of past runs")
	}
	return l, nil
}

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }

// WithExisting opens the ledger at a path, calls use, and closes it. It does nothing if there is no ledger.
func WithExisting(path string, use func(*Ledger) error) error {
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

// ErrNone means that nothing has been recorded for a project yet.
var ErrNone = errors.New("there is no ledger")

// OpenExisting opens a ledger, and returns ErrNone if there is none yet. It is for a command that does not hold the
// project's lock, and leaves the making of a ledger to the run that may be doing so at this moment.
func OpenExisting(path string) (*Ledger, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	}
	return openAt(path, false)
}
