package terminal

import (
	"os"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// startHeader puts a header above a run's output, if that goes to a terminal.
func (v *View) startHeader() {
	tty, _ := v.stderr.to.(*os.File)
	v.header = &header{palette: paletteOf(tty)}
	v.screen = newScreen(tty, v.header.lines)
	if v.screen == nil {
		return
	}
	if isSameFile(v.stdout.to, tty) {
		v.stdout.to = v.screen
	}
	v.stderr.to = v.screen
}

// updateHeader updates the header, and shows or removes it. It must be called before the event's lines are
// written.
func (v *View) updateHeader(e event.Event) {
	if v.screen == nil {
		return
	}
	v.header.add(e)
	switch e.Payload.(type) {
	case event.RunStarted:
		v.log.SetFormatter(formatter{palette: v.header.palette, screen: v.screen})
		v.stderr.afterWrites(v.screen.begin)
	case event.RunFinished, event.PersonNeeded: // the person will type into this terminal
		v.stderr.afterWrites(v.screen.end)
		v.stdout.afterWrites(v.screen.end) // stdout may reach the terminal too, as through tee
	}
}

// afterWrites calls a function once all that was written before has been delivered.
func (s *stream) afterWrites(do queuedFunc) {
	if s.queue == nil {
		do()
		return
	}
	s.queue.add(queuedWrite{to: do, data: []byte{0}}) // the queue ignores an empty write
}

// A queuedFunc is a function that waits in a writeQueue as if it were a writer, and is called in its turn.
type queuedFunc func()

func (f queuedFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
