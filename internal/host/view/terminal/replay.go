package terminal

import (
	"encoding/json"
	"io"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Replay shows stored events with their own times. They are its result, so all
// go to one stream, and it waits for the reader of that.
type Replay struct {
	view *View
	json *json.Encoder // in place of the view
}

// NewReplay returns one that writes to out.
func NewReplay(out io.Writer, asJSON bool) *Replay {
	r := &Replay{view: New(out, out)}
	if asJSON {
		r.json = json.NewEncoder(out)
	}
	return r
}

// WithHeader gives a terminal the header that the run's own has. Close must follow.
func (r *Replay) WithHeader() {
	if r.json == nil {
		r.view.goLive()
	}
}

// Close takes the header away.
func (r *Replay) Close() { r.view.Close(nil) }

// Show reports an event.
func (r *Replay) Show(e event.Event) error {
	if r.json != nil {
		return r.json.Encode(e)
	}
	if _, asks := e.Payload.(event.PersonNeeded); asks { // and Enter does nothing here
		e.Payload = event.Noticef(event.Info, "Waiting for you, in the run's own terminal")
	}
	r.view.Show(e)
	return nil
}

// Recall counts an event for the summary, and does not show it.
func (r *Replay) Recall(e event.Event) {
	r.view.summary.add(e)
	r.view.follow(e)
}
