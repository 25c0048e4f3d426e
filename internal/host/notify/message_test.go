package notify

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestWhichEventsGetAMessage(t *testing.T) {
	short, long := event.WaitStarted{Left: 299}, event.WaitStarted{Left: 300}
	var c composer
	var told []int
	for i, payload := range []event.Payload{
		event.RunStarted{}, short, long, event.WaitFinished{}, long, event.ModelReplied{}, long,
		event.IterationRejected{}, event.FeatureBlocked{}, event.PersonNeeded{}, event.RunFinished{},
	} {
		if _, due := c.compose(event.Event{Payload: payload}); due {
			told = append(told, i)
		}
	}
	Equal(t, "told", fmt.Sprint(told), "[2 6 8 9 10]")
}

func TestEscalationOutsideARun(t *testing.T) {
	var c composer
	_, due := c.compose(event.Event{Payload: event.VerifyStarted{Project: "/home/shop"}})
	m, _ := c.compose(event.Event{Payload: event.VerifyEscalated{
		ID: "abc", Concern: event.ConcernUnresolved,
		CriterionRef: event.CriterionRef{Spec: "001", Criterion: "adds"}, Message: "why",
	}})
	Equal(t, "the start gets a message", due, false)
	Equal(t, "needs a person", m.NeedsPerson, true)
	Equal(t, "title", m.Title, "ralph-box in shop: the verifier needs you (unresolved_escalation)")
	Equal(t, "message", m.Message, "001: adds\nwhy\nNext: ralph-box inbox show abc")
}

func TestFormatGoesByTheHost(t *testing.T) {
	for host, want := range map[string]string{
		"hooks.slack.com": "slack", "Discord.com": "discord", "ptb.discordapp.com": "discord",
		"ntfy.sh": "ntfy", "ntfy.example.org": "ntfy", "notslack.com": "json",
	} {
		Equal(t, host, formatOf(host), want)
	}
}
