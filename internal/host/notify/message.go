package notify

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// longWait is the shortest wait that is worth a message.
const longWait = 5 * time.Minute

// A Message is what the plain webhook and the command get, as JSON.
type Message struct {
	Type    string    `json:"type"` // of the event
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Project string    `json:"project"`
	Feature string    `json:"feature,omitempty"`
	Title   string    `json:"title"`
	Message string    `json:"message"` // may quote the agent
	// NeedsPerson means that some work will not go on by itself.
	NeedsPerson bool `json:"needs_person"`

	Reason   event.Reason  `json:"reason,omitempty"`
	Concern  event.Concern `json:"concern,omitempty"`
	ExitCode *int          `json:"exit_code,omitempty"`
	Until    time.Time     `json:"until,omitzero"`
}

// A composer picks the events that are worth a message.
type composer struct {
	project string
	waiting bool // a wait has been announced, and no work has been done since
}

// compose returns the message for an event, and reports whether the event is worth one.
func (c *composer) compose(e event.Event) (Message, bool) {
	m := Message{Type: e.Payload.Type(), Time: e.Time.UTC(), Run: e.Run, Project: c.project, Feature: e.Feature}
	switch p := e.Payload.(type) {
	case event.RunStarted:
		c.project = p.Project
	case event.VerifyStarted: // a tick need not be part of a run
		c.project = cmp.Or(c.project, p.Project)
	case event.VerifyEscalated:
		m.Title = "the verifier needs you (" + string(p.Concern) + ")"
		m.Concern = p.Concern
		m.NeedsPerson = true
		m.Message = text.Line(p.Message, 600) + "\nNext: ralph-box inbox show " + p.ID
		if p.Spec != "" {
			m.Message = text.Line(p.Spec+": "+p.Criterion, 300) + "\n" + m.Message
		}
	case event.ModelReplied, event.IterationAccepted, event.IterationRejected:
		c.waiting = false
	case event.WaitStarted:
		if !c.waiting && p.Left.Duration() >= longWait {
			c.waiting = true
			m.Title = "waiting until " + p.Until.Local().Format("Mon 15:04 MST")
			m.Message = text.Line(p.Message, 600)
			m.Until = p.Until.UTC()
		}
	case event.PersonNeeded:
		m.Title = "your turn"
		m.Message = "The run waits for your work on feature " + e.Feature
		m.NeedsPerson = true
	case event.FeatureBlocked:
		m.Title = "feature " + e.Feature + " is blocked"
		m.Message = text.Line(p.Reason, 600)
		m.NeedsPerson = true
	case event.RequestFinished:
		if p.Issue != 0 { // a run that watches has no end at which to say so
			m.Title = fmt.Sprintf("issue #%d has its request", p.Issue)
			m.Message = text.Line(p.URL, 600)
		}
	case event.RunFinished:
		m.Title = fmt.Sprintf("finished with exit code %d", p.ExitCode)
		m.Reason = p.Reason
		m.ExitCode = &p.ExitCode
		m.NeedsPerson = p.ExitCode != 0 && p.Reason != event.Interrupted && p.Reason != event.Paused
		m.Message = fmt.Sprintf("%s\n%d of %d done, %d blocked", text.Line(p.Message, 600), p.Done, p.Total, p.Blocked)
		if grades := p.Grades.String(); grades != "" {
			m.Message += "; " + grades
		}
		if p.CostUSD > 0 {
			m.Message += "; about " + text.Dollars(p.CostUSD)
		}
		if p.Fix != "" {
			m.Message += "\nNext: " + text.Line(p.Fix, 400)
		}
	}
	if m.Title == "" {
		return m, false
	}
	m.Title = text.Line("ralph-box in "+filepath.Base(c.project)+": "+m.Title, 200)
	m.Message = strings.TrimSpace(text.Clean(m.Message))
	return m, true
}
