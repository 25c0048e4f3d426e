package event

import (
	"encoding/json"
	"fmt"
	"time"
)

// decoders has every type of event.
var decoders = byType(
	kindOf[RunStarted], kindOf[ImageProgress], kindOf[BoxStarted], kindOf[BoxLost], kindOf[HostRefused], kindOf[IgnoredDeleted],
	kindOf[BranchCreated], kindOf[BranchPushed], kindOf[Notice], kindOf[InitOutput], kindOf[WorkSaved], kindOf[RunFinished],
	kindOf[IterationStarted], kindOf[AttemptStarted], kindOf[AgentOutput], kindOf[AgentFinished], kindOf[IterationAccepted],
	kindOf[IterationQueued], kindOf[IterationMerged], kindOf[IterationRejected], kindOf[FeatureBlocked], kindOf[FeatureAdded], kindOf[EditsDropped],
	kindOf[CommitFinished], kindOf[LintFixed], kindOf[RequestFinished],
	kindOf[GateStarted], kindOf[GateFinished], kindOf[GateFlaky], kindOf[GatesFinished],
	kindOf[ModelReplied], kindOf[WaitStarted], kindOf[WaitProgress], kindOf[WaitFinished], kindOf[AgentSwitched],
	kindOf[PersonNeeded], kindOf[NoteGiven], kindOf[ContextUsed], kindOf[ContextAlert], kindOf[CheckpointSaved], kindOf[HookDecided],
	kindOf[VerifyStarted], kindOf[VerifyVerdict], kindOf[VerifyFiled], kindOf[VerifyEscalated], kindOf[VerifyNote], kindOf[VerifyFinished],
)

type decoder func([]byte) (Payload, error)

func kindOf[P Payload]() (string, decoder) {
	var payload P
	return payload.Type(), decode[P]
}

func byType(kinds ...func() (string, decoder)) map[string]decoder {
	all := map[string]decoder{}
	for _, kind := range kinds {
		name, decode := kind()
		all[name] = decode
	}
	return all
}

// Decode reads what MarshalJSON wrote. It is for the host's own records; FromBox
// is for what a box sends.
func Decode(data []byte) (Event, error) {
	var head struct {
		Type      string
		Time      time.Time
		Run       string
		Box       int
		Iteration int
		Feature   string
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return Event{}, err
	}
	decode, known := decoders[head.Type]
	if !known {
		return Event{}, fmt.Errorf("the event %q is not known", head.Type)
	}
	payload, err := decode(data)
	if err != nil {
		return Event{}, err
	}
	return Event{Time: head.Time, Run: head.Run, Box: head.Box, Iteration: head.Iteration, Feature: head.Feature, Payload: payload}, nil
}
