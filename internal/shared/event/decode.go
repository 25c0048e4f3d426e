package event

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// boxEvents are the events that a box may send. A box may report what it sees, but only the host says what was
// accepted and how the run ended.
var boxEvents = []Payload{
	AgentFinished{},
	AgentOutput{},
	AttemptStarted{},
	GateFinished{},
	GateFlaky{},
	GateStarted{},
	GatesFinished{},
	HookDecided{},
	InitOutput{},
	IterationMerged{},
	Notice{},
}

// hostEvents are all the other events. A new event goes into one of the two lists.
var hostEvents = []Payload{
	AgentSwitched{},
	BoxLost{},
	BoxStarted{},
	BranchCreated{},
	BranchPushed{},
	BranchSetBack{},
	CheckpointSaved{},
	CommentPosted{},
	CommitFinished{},
	ContextAlert{},
	ContextUsed{},
	EditsDropped{},
	FeatureAdded{},
	FeatureBlocked{},
	HostRefused{},
	IgnoredDeleted{},
	ImageProgress{},
	IterationAccepted{},
	IterationQueued{},
	IterationRejected{},
	IterationStarted{},
	LintFixed{},
	ModelReplied{},
	NoteGiven{},
	PersonNeeded{},
	RequestFinished{},
	ReviewFinished{},
	ReviewStarted{},
	RunFinished{},
	RunStarted{},
	VerifyEscalated{},
	VerifyFiled{},
	VerifyFinished{},
	VerifyNote{},
	VerifyStarted{},
	VerifyVerdict{},
	WaitFinished{},
	WaitProgress{},
	WaitStarted{},
	WatchWaiting{},
	WorkSaved{},
}

var (
	boxTypes = typesByName(boxEvents)
	allTypes = typesByName(slices.Concat(boxEvents, hostEvents))
)

func typesByName(payloads []Payload) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, payload := range payloads {
		types[payload.Type()] = reflect.TypeOf(payload)
	}
	return types
}

// Decode reads any event that MarshalJSON wrote. It is for the host's own records, and not for what a box sends.
func Decode(data []byte) (Event, error) {
	var head header
	if err := json.Unmarshal(data, &head); err != nil {
		return Event{}, err
	}
	payloadType, known := allTypes[head.Type]
	if !known {
		return Event{}, fmt.Errorf("the event %q is not known", head.Type)
	}
	payload, err := decodePayload(payloadType, data)
	if err != nil {
		return Event{}, err
	}
	return Event{
		Time:      head.Time,
		Run:       head.Run,
		Box:       head.Box,
		Iteration: head.Iteration,
		Feature:   head.Feature,
		Payload:   payload,
	}, nil
}

// DecodeFromBox decodes a payload that a box sent. It refuses the events that only the host may record.
func DecodeFromBox(eventType string, data []byte) (Payload, error) {
	payloadType, allowed := boxTypes[eventType]
	if !allowed {
		return nil, fmt.Errorf("a box may not send the event %q", eventType)
	}
	return decodePayload(payloadType, data)
}

func decodePayload(payloadType reflect.Type, data []byte) (Payload, error) {
	payload := reflect.New(payloadType)
	if err := json.Unmarshal(data, payload.Interface()); err != nil {
		return nil, err
	}
	return payload.Elem().Interface().(Payload), nil
}
