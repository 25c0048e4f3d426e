package terminal

import (
	"encoding/json"
	"io"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Replay shows stored events, each with its own time. The events are the command's result, so they all
// go to one stream, and none is dropped for a slow reader.
type Replay struct {
	view *View
	json *json.Encoder // if set, it is used in place of the view
}

// NewReplay returns a Replay that writes to out.
func NewReplay(out io.Writer, asJSON bool) *Replay {
	r := &Replay{view: New(out, out)}
	if asJSON {
		r.json = json.NewEncoder(out)
	}
	return r
}

// WithHeader shows the header that the run itself shows, if the output is a terminal. Close must follow.
func (r *Replay) WithHeader() {
	if r.json == nil {
		r.view.startHeader()
	}
}

// Close takes the header away.
func (r *Replay) Close() { r.view.Close(nil) }

// Show reports an event.
func (r *Replay) Show(e event.Event) error {
	if r.json != nil {
		return r.json.Encode(e)
	}
	if _, asks := e.Payload.(event.PersonNeeded); asks { // pressing Enter would do nothing here
		e.Payload = event.Noticef(event.Info, "Waiting for you, in the run's own terminal")
	}
	r.view.Show(e)
	return nil
}

// Recall counts an event for the summary, and does not show it.
func (r *Replay) Recall(e event.Event) {
	r.view.summary.add(e)
	r.view.updateHeader(e)
}
