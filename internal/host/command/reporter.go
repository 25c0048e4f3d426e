package command

import (
	"cmp"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Reporter emits events, and marks each with the box, the iteration and the feature that it is about.
// It is safe for concurrent use.
type Reporter struct {
	events *Events

	mu    sync.Mutex
	place Place
}

// A Place is where in a run something happens.
type Place struct {
	Box       int // 0 unless the run is parallel
	Iteration int // 0 between iterations
	Feature   string
}

func (e *Events) newReporter(box int) *Reporter {
	return &Reporter{events: e, place: Place{Box: box}}
}

// Place returns what the next event would be marked with.
func (r *Reporter) Place() Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.place
}

// SetIteration marks the events that follow. The number 0 stands for no iteration.
func (r *Reporter) SetIteration(number int, feature string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.place.Iteration = number
	r.place.Feature = feature
}

// Emit reports something that has just happened.
func (r *Reporter) Emit(payload event.Payload) { r.events.add(r.stamp(payload)) }

// EmitAbout is Emit for an event that is about this feature if no iteration is under way.
func (r *Reporter) EmitAbout(feature string, payload event.Payload) {
	e := r.stamp(payload)
	e.Feature = cmp.Or(e.Feature, feature)
	r.events.add(e)
}

// Debugf emits a notice that only --verbose shows.
func (r *Reporter) Debugf(format string, args ...any) {
	r.Emit(event.Noticef(event.Debug, format, args...))
}

// Infof emits an ordinary notice.
func (r *Reporter) Infof(format string, args ...any) {
	r.Emit(event.Noticef(event.Info, format, args...))
}

// Warnf emits a warning.
func (r *Reporter) Warnf(format string, args ...any) {
	r.Emit(event.Noticef(event.Warning, format, args...))
}

func (r *Reporter) stamp(payload event.Payload) event.Event {
	place := r.Place()
	return event.Event{
		Time:      time.Now(),
		Run:       r.events.run,
		Box:       place.Box,
		Iteration: place.Iteration,
		Feature:   place.Feature,
		Payload:   payload,
	}
}
