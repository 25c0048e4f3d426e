package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Past is a stored event.
type Past[P event.Payload] struct {
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Feature string    `json:"feature"`
	Payload P         `json:"-"`
}

// MarshalJSON writes the event as it was first written.
func (p Past[P]) MarshalJSON() ([]byte, error) {
	return json.Marshal(event.Event{Time: p.Time, Run: p.Run, Feature: p.Feature, Payload: p.Payload})
}

// Last returns the latest event of a type, or nil.
func Last[P event.Payload](l *Ledger) (*Past[P], error) {
	var past Past[P]
	var data []byte
	err := l.db.QueryRowContext(context.Background(),
		"SELECT json FROM events WHERE type = ? ORDER BY seq DESC LIMIT 1", past.Payload.Type()).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &past, errors.Join(json.Unmarshal(data, &past), json.Unmarshal(data, &past.Payload))
}

// A Debt is something that one run leaves for a later one.
type Debt string

// CleanRun is owed for accepted work that no clean box has passed since.
const CleanRun Debt = "clean run"

// Owes reports whether there is a debt.
func (l *Ledger) Owes(debt Debt) (owed bool, err error) {
	err = l.db.QueryRowContext(context.Background(), "SELECT count(*) > 0 FROM debts WHERE name = ?", debt).Scan(&owed)
	return owed, err
}

// SetOwes records a debt, or its end.
func (l *Ledger) SetOwes(debt Debt, owed bool) error {
	if owed {
		return l.exec("INSERT OR IGNORE INTO debts (name) VALUES (?)", debt)
	}
	return l.exec("DELETE FROM debts WHERE name = ?", debt)
}
