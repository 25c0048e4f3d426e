// Package event defines everything that can happen in a run. The ledger stores
// these values; the terminal and --json are views of them, so their JSON names
// are a promise to other programs.
package event

import (
	"encoding/json"
	"fmt"
	"time"
)

// A Payload is the part of an event that depends on its type.
type Payload interface{ Type() string }

// An Event is a payload with its place in a run. Only the host fills that in.
type Event struct {
	Time      time.Time
	Run       string
	Box       int    // from 1 under --parallel, for what one of the boxes does
	Iteration int    // 0 outside an iteration
	Feature   string // the id of the iteration's feature
	Payload   Payload
}

// MarshalJSON writes one flat object.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Type      string    `json:"type"`
		Time      time.Time `json:"time"`
		Run       string    `json:"run"`
		Box       int       `json:"box,omitempty"`
		Iteration int       `json:"iteration,omitempty"`
		Feature   string    `json:"feature,omitempty"`
	}{e.Payload.Type(), e.Time.UTC(), e.Run, e.Box, e.Iteration, e.Feature})
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(e.Payload)
	if err != nil || string(body) == "{}" {
		return head, err
	}
	head[len(head)-1] = ','
	return append(head, body[1:]...), nil
}

// FromBox decodes a payload that a box sent. A box may tell what it sees; what
// was accepted and how the run ended are for the host to say.
func FromBox(eventType string, data []byte) (Payload, error) {
	switch eventType {
	case Notice{}.Type():
		return decode[Notice](data)
	case InitOutput{}.Type():
		return decode[InitOutput](data)
	case AttemptStarted{}.Type():
		return decode[AttemptStarted](data)
	case AgentOutput{}.Type():
		return decode[AgentOutput](data)
	case AgentFinished{}.Type():
		return decode[AgentFinished](data)
	case IterationMerged{}.Type():
		return decode[IterationMerged](data)
	case HookDecided{}.Type():
		return decode[HookDecided](data)
	case GateStarted{}.Type():
		return decode[GateStarted](data)
	case GateFinished{}.Type():
		return decode[GateFinished](data)
	case GateFlaky{}.Type():
		return decode[GateFlaky](data)
	case GatesFinished{}.Type():
		return decode[GatesFinished](data)
	default:
		return nil, fmt.Errorf("a box may not send the event %q", eventType)
	}
}

func decode[P Payload](data []byte) (Payload, error) {
	var payload P
	err := json.Unmarshal(data, &payload)
	return payload, err
}

// Seconds is a duration as JSON shows it.
type Seconds float64

// Since returns the time since start, to the millisecond.
func Since(start time.Time) Seconds {
	return Seconds(time.Since(start).Milliseconds()) / 1000
}

// Duration converts s back.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
