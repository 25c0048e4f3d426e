package ledger

import (
	"database/sql"
	"encoding/json"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// NextTick counts a tick of the verifier, and returns its number.
func (l *Ledger) NextTick() (tick int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return queryOne[int](l, "UPDATE ticks SET count = count + 1 RETURNING count")
}

// An Escalation is a question from the verifier that a person is to decide.
type Escalation struct {
	event.VerifyEscalated
	Target string    `json:"target,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Tick   int       `json:"tick,omitempty"`

	Verdict  int64    `json:"-"` // the Seq of the verdict that led to it, if one did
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

// Escalate records an escalation, which is open unless it says otherwise. It replaces one with the same id.
func (l *Ledger) Escalate(e Escalation) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	const insert = "INSERT OR REPLACE INTO escalations (id, verdict, json, closed) VALUES (?1, ?2, ?3, ?3 -> 'closed')"
	return l.exec(insert, e.ID, e.Verdict, string(data))
}

// Escalations returns all escalations, open or closed, the oldest first.
func (l *Ledger) Escalations() ([]Escalation, error) {
	const query = "SELECT verdict, reminded, json_set(json, '$.closed', json(closed)) FROM escalations ORDER BY rowid"
	scan := func(rows *sql.Rows, e *Escalation) error {
		var data []byte
		if err := rows.Scan(&e.Verdict, &e.Reminded, &data); err != nil {
			return err
		}
		return json.Unmarshal(data, e)
	}
	return queryAll(l, scan, query)
}

// SetReminded records that a person has been told of an escalation once more.
func (l *Ledger) SetReminded(id string) error {
	return l.exec("UPDATE escalations SET reminded = 1 WHERE id = ?", id)
}

// CloseEscalation closes an escalation, if it is open.
func (l *Ledger) CloseEscalation(id string, c Closing) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return l.exec("UPDATE escalations SET closed = ? WHERE id = ? AND closed IS NULL", string(data), id)
}
