package terminal

import (
	"os"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// goLive gives a run's output a header, if it goes to a terminal.
func (v *View) goLive() {
	tty, _ := v.stderr.to.(*os.File)
	v.header = &header{palette: paletteOf(tty)}
	if v.screen = newScreen(tty, v.header.lines); v.screen == nil {
		return
	}
	if isSameFile(v.stdout.to, tty) {
		v.stdout.to = v.screen
	}
	v.stderr.to = v.screen
}

// follow comes before an event's lines.
func (v *View) follow(e event.Event) {
	if v.screen == nil {
		return
	}
	v.header.add(e)
	switch e.Payload.(type) {
	case event.RunStarted:
		v.log.SetFormatter(formatter{palette: v.header.palette, screen: v.screen})
		v.stderr.inTurn(v.screen.begin)
	case event.RunFinished, event.PersonNeeded: // who types into this terminal
		v.stderr.inTurn(v.screen.end)
		v.stdout.inTurn(v.screen.end) // which may reach the terminal too, as through tee
	}
}

// inTurn does something once all that was written before has been delivered.
func (o *outlet) inTurn(do cue) {
	if o.spool == nil {
		do()
		return
	}
	o.spool.add(parcel{to: do, data: []byte{0}})
}
