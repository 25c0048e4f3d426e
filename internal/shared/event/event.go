// Package event defines everything that can happen in a run. The ledger stores these values, and the terminal, the
// report and --json are views of them. Other programs read the JSON, so its names must not change.
package event

import (
	"encoding/json"
	"time"
)

// A Payload is the part of an event that depends on its type.
type Payload interface{ Type() string }

// An Event is a payload with its time and its place in a run. Only the host fills those in.
type Event struct {
	Time      time.Time
	Run       string
	Box       int    // under --parallel, the number of the box, from 1; otherwise 0
	Iteration int    // 0 outside an iteration
	Feature   string // the id of the iteration's feature
	Payload   Payload
}

// header holds the JSON fields that every event has.
type header struct {
	Type      string    `json:"type"`
	Time      time.Time `json:"time"`
	Run       string    `json:"run"`
	Box       int       `json:"box,omitempty"`
	Iteration int       `json:"iteration,omitempty"`
	Feature   string    `json:"feature,omitempty"`
}

// MarshalJSON writes one flat object, with the fields of the payload after the common ones.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(header{
		Type:      e.Payload.Type(),
		Time:      e.Time.UTC(),
		Run:       e.Run,
		Box:       e.Box,
		Iteration: e.Iteration,
		Feature:   e.Feature,
	})
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(e.Payload)
	if err != nil {
		return nil, err
	}
	if string(body) == "{}" {
		return head, nil
	}
	// Join {"a":1} and {"b":2} into {"a":1,"b":2}.
	head[len(head)-1] = ','
	return append(head, body[1:]...), nil
}

// Seconds is a duration that JSON shows as a number of seconds.
type Seconds float64

// Since returns the time since start, to the millisecond.
func Since(start time.Time) Seconds {
	return Seconds(time.Since(start).Milliseconds()) / 1000
}

// Duration converts s to a time.Duration.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
