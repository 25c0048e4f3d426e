package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// NextTick counts a tick of the verifier, and returns its number.
func (l *Ledger) NextTick() (tick int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err = l.db.QueryRowContext(context.Background(), "UPDATE ticks SET count = count + 1 RETURNING count").Scan(&tick)
	return tick, err
}

// An Escalation is something that a person is to decide.
type Escalation struct {
	event.VerifyEscalated
	Target string    `json:"target,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Tick   int       `json:"tick,omitempty"`

	Verdict  int64    `json:"-"` // the place of the one behind it, if there is one
	Reminded bool     `json:"overdue,omitempty"`
	Closed   *Closing `json:"closed,omitempty"`
}

// A Closing is how an escalation ended.
type Closing struct {
	Time     time.Time `json:"time"`
	ByPerson bool      `json:"by_person"`
	Accepted bool      `json:"accepted,omitempty"`
	Note     string    `json:"note,omitempty"`
}

// Escalate opens an escalation, in the place of a closed one with its id.
func (l *Ledger) Escalate(e Escalation) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return l.exec("INSERT OR REPLACE INTO escalations (id, verdict, json) VALUES (?, ?, ?)", e.ID, e.Verdict, string(data))
}

// Escalations returns all of them, open or closed, the oldest first.
func (l *Ledger) Escalations() (all []Escalation, err error) {
	err = l.each(func(rows *sql.Rows) error {
		var e Escalation
		var data []byte
		err := rows.Scan(&e.Verdict, &e.Reminded, &data)
		if err == nil {
			err = json.Unmarshal(data, &e)
		}
		all = append(all, e)
		return err
	}, "SELECT verdict, reminded, json_set(json, '$.closed', json(closed)) FROM escalations ORDER BY rowid")
	return all, err
}

// SetReminded records that a person has been told of an escalation once more.
func (l *Ledger) SetReminded(id string) error {
	return l.exec("UPDATE escalations SET reminded = 1 WHERE id = ?", id)
}

// CloseEscalation ends one, if it is open.
func (l *Ledger) CloseEscalation(id string, c Closing) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return l.exec("UPDATE escalations SET closed = ? WHERE id = ? AND closed IS NULL", string(data), id)
}
