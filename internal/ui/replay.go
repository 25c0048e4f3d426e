package ui

import (
	"encoding/json"
	"io"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/event"
)

// A Replay shows stored events with their own times. They are its result, so all
// go to one stream, and it waits for the reader of that.
type Replay struct {
	view *View
	json *json.Encoder // in place of the view
	at   eventTime
}

// NewReplay returns one that writes to out.
func NewReplay(out io.Writer, asJSON bool) *Replay {
	r := &Replay{view: New(out, out)}
	r.view.log[0].AddHook(&r.at)
	if asJSON {
		r.json = json.NewEncoder(out)
	}
	return r
}

// Show reports an event.
func (r *Replay) Show(e event.Event) error {
	if r.json != nil {
		return r.json.Encode(e)
	}
	r.at.Time = e.Time.Local()
	r.view.Show(e)
	return nil
}

// Recall counts an event for the summary, and does not show it.
func (r *Replay) Recall(e event.Event) { r.view.summary.add(e) }

// eventTime is a hook that dates each entry.
type eventTime struct{ time.Time }

func (*eventTime) Levels() []logrus.Level { return logrus.AllLevels }

func (t *eventTime) Fire(entry *logrus.Entry) error {
	entry.Time = t.Time
	return nil
}
