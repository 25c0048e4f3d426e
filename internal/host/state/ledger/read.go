package ledger

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// ErrNone means that nothing has been recorded for a project yet.
var ErrNone = errors.New("there is no ledger")

// OpenExisting is Open for a command that does not hold the project. It leaves
// the making of a ledger to the run that may be doing so at this moment.
func OpenExisting(path string) (*Ledger, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	}
	return openAt(path, false)
}

// each calls scan for every row.
func (l *Ledger) each(scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := l.db.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (l *Ledger) texts(query string, args ...any) (all []string, err error) {
	err = l.each(func(rows *sql.Rows) error {
		all = append(all, "")
		return rows.Scan(&all[len(all)-1])
	}, query, args...)
	return all, err
}

// An Entry is an event with its place in the ledger.
type Entry struct {
	Seq int64
	event.Event
}

// entries gives an event that this version cannot read no payload.
func (l *Ledger) entries(condition string, args ...any) (all []Entry, err error) {
	err = l.each(func(rows *sql.Rows) error {
		var e Entry
		var data []byte
		err := rows.Scan(&e.Seq, &data)
		e.Event, _ = event.Decode(data)
		all = append(all, e)
		return err
	}, "SELECT seq, json FROM events WHERE "+condition, args...)
	return all, err
}

// Page returns a run's next few events, without its output before outputFrom.
// Those of an unknown type have no payload. Nothing is held between pages.
func (l *Ledger) Page(run string, after, outputFrom int64) ([]Entry, error) {
	return l.entries("run = ? AND seq > ? AND (seq >= ? OR type NOT IN "+output+") ORDER BY seq LIMIT 200", run, after, outputFrom)
}

// Tail returns where the last n events begin that a person would see of a run.
func (l *Ledger) Tail(run string, n int) (seq int64, err error) {
	err = l.db.QueryRowContext(context.Background(), `SELECT coalesce(min(seq), 0) FROM (SELECT seq FROM events
		WHERE run = ? AND type NOT IN ('model.replied', 'wait.progress', 'gate.started') ORDER BY seq DESC LIMIT ?)`, run, n).Scan(&seq)
	return seq, err
}

// Runs returns the ids of the runs, the latest first. A visit, such as that of
// `ralph-box gates`, has events and is no run.
func (l *Ledger) Runs() ([]string, error) {
	return l.texts("SELECT run FROM events WHERE type = 'run.started' ORDER BY seq DESC")
}

// All returns the events that have the types of these payloads, in order.
func (l *Ledger) All(like ...event.Payload) ([]Entry, error) {
	return l.entries(ofTypes(like) + " ORDER BY seq")
}

// Latest returns a run's last event that has the type of one of these payloads,
// or else an event with no payload.
func (l *Ledger) Latest(run string, like ...event.Payload) (event.Event, error) {
	found, err := l.entries("seq = (SELECT max(seq) FROM events INDEXED BY events_by_type WHERE run = ? AND "+ofTypes(like)+")", run)
	if len(found) == 0 {
		return event.Event{}, err
	}
	return found[0].Event, err
}

// LatestByBox is Latest for each of a run's boxes, in order.
func (l *Ledger) LatestByBox(run string, like ...event.Payload) ([]Entry, error) {
	return l.entries("seq IN (SELECT max(seq) FROM events INDEXED BY events_by_type WHERE run = ? AND "+ofTypes(like)+" GROUP BY json ->> 'box') ORDER BY seq", run)
}

func ofTypes(like []event.Payload) string {
	types := make([]string, len(like))
	for i, payload := range like {
		types[i] = payload.Type()
	}
	return "type IN ('" + strings.Join(types, "', '") + "')"
}
