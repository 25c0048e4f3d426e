package ledger

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// An Entry is an event with its sequence number in the ledger.
type Entry struct {
	Seq int64
	event.Event
}

// entries returns the events that meet a condition. One that this version cannot read has no payload.
func (l *Ledger) entries(condition string, args ...any) ([]Entry, error) {
	scan := func(rows *sql.Rows, e *Entry) error {
		var data []byte
		err := rows.Scan(&e.Seq, &data)
		e.Event, _ = event.Decode(data)
		return err
	}
	return queryAll(l, scan, "SELECT seq, json FROM events WHERE "+condition, args...)
}

// Page returns the next few events of a run after a sequence number, without the output of agents and builds before
// outputFrom. Events of an unknown type have no payload. No lock or cursor is held between pages.
func (l *Ledger) Page(run string, after, outputFrom int64) ([]Entry, error) {
	const condition = "run = ? AND seq > ? AND (seq >= ? OR type NOT IN " + outputTypes + ") ORDER BY seq LIMIT 200"
	return l.entries(condition, run, after, outputFrom)
}

// Tail returns the sequence number at which the last n events of a run begin, counting only those that are shown.
func (l *Ledger) Tail(run string, n int) (seq int64, err error) {
	const query = `SELECT coalesce(min(seq), 0) FROM (SELECT seq FROM events
		WHERE run = ? AND type NOT IN ('model.replied', 'wait.progress', 'gate.started') ORDER BY seq DESC LIMIT ?)`
	return queryOne[int64](l, query, run, n)
}

// Runs returns the ids of the runs, the latest first. Other commands, such as `ralph-box gates`, record events too,
// but are no runs.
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
	const latest = "seq = (SELECT max(seq) FROM events INDEXED BY events_by_type WHERE run = ? AND "
	found, err := l.entries(latest+ofTypes(like)+")", run)
	if len(found) == 0 {
		return event.Event{}, err
	}
	return found[0].Event, err
}

// LatestByBox is Latest for each of a run's boxes, in order.
func (l *Ledger) LatestByBox(run string, like ...event.Payload) ([]Entry, error) {
	const latest = "seq IN (SELECT max(seq) FROM events INDEXED BY events_by_type WHERE run = ? AND "
	return l.entries(latest+ofTypes(like)+" GROUP BY json ->> 'box') ORDER BY seq", run)
}

// ofTypes returns the condition that selects the events with the types of these payloads.
func ofTypes(like []event.Payload) string {
	types := make([]string, len(like))
	for i, payload := range like {
		types[i] = payload.Type()
	}
	return "type IN ('" + strings.Join(types, "', '") + "')"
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

// LastAccepted returns the latest commit that any run accepted and did not set back, or "".
func (l *Ledger) LastAccepted() (commit string, err error) {
	const query = `SELECT json ->> 'commit' FROM events accepted WHERE type = 'iteration.accepted' AND NOT EXISTS (
		SELECT 1 FROM events saved WHERE saved.type = 'work.saved' AND saved.seq > accepted.seq
			AND saved.json ->> 'why' = 'set-back' AND saved.json ->> 'commit' = accepted.json ->> 'commit'
		) ORDER BY seq DESC LIMIT 1`
	commit, err = queryOne[string](l, query)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return commit, err
}

// A TypedEvent is a stored event whose payload has a known type.
type TypedEvent[P event.Payload] struct {
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Feature string    `json:"feature"`
	Payload P         `json:"-"`
}

// MarshalJSON writes the event as it was first written.
func (p TypedEvent[P]) MarshalJSON() ([]byte, error) {
	return json.Marshal(event.Event{Time: p.Time, Run: p.Run, Feature: p.Feature, Payload: p.Payload})
}

// Last returns the latest event of a type, or nil.
func Last[P event.Payload](l *Ledger) (*TypedEvent[P], error) {
	var past TypedEvent[P]
	const query = "SELECT json FROM events WHERE type = ? ORDER BY seq DESC LIMIT 1"
	data, err := queryOne[[]byte](l, query, past.Payload.Type())
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	eventErr := json.Unmarshal(data, &past)
	payloadErr := json.Unmarshal(data, &past.Payload)
	return &past, errors.Join(eventErr, payloadErr)
}
