package event

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEveryTypeIsDecoded(t *testing.T) {
	declared := regexp.MustCompile(`Type\(\) string +\{ return "(.+)" \}`).FindAllStringSubmatch(Sh(t, ".", "cat *.go"), -1)
	Equal(t, "decoders", len(decoders), len(declared))
	for _, match := range declared {
		e, err := Decode([]byte(`{"type": "` + match[1] + `"}`))
		Must(t, err)
		Equal(t, "type", e.Payload.Type(), match[1])
	}

	want := Event{Time: time.Unix(9, 9).UTC(), Run: "r", Iteration: 2, Feature: "f", Payload: AgentOutput{Kind: OutputText, Text: "hi"}}
	data, err := json.Marshal(want)
	got, decodeErr := Decode(data)
	Must(t, err, decodeErr)
	Equal(t, "event", got, want)
}
