package event

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEveryTypeIsDecoded(t *testing.T) {
	typeMethod := regexp.MustCompile(`Type\(\) string +\{ return "(.+)" \}`)
	declared := typeMethod.FindAllStringSubmatch(Sh(t, ".", "cat *.go"), -1)
	Equal(t, "listed types", len(allTypes), len(declared))
	for _, match := range declared {
		e, err := Decode([]byte(`{"type": "` + match[1] + `"}`))
		Must(t, err)
		Equal(t, "type", e.Payload.Type(), match[1])
	}
}

func TestAnEventSurvivesJSON(t *testing.T) {
	payload := AgentOutput{Kind: OutputText, Text: "hi"}
	want := Event{Time: time.Unix(9, 9).UTC(), Run: "r", Box: 3, Iteration: 2, Feature: "f", Payload: payload}
	data, err := json.Marshal(want)
	Must(t, err)
	got, err := Decode(data)
	Must(t, err)
	Equal(t, "event", got, want)
}
