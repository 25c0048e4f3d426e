package loop

import (
	"io"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
)

// undoGuarded takes back what was done to the files that the user's tools run.
// during names what has been running.
func (l *loop) undoGuarded(during string) ([]guard.Change, error) {
	undone, err := l.Guarded.Undo(l.workspace.Dir, func(archive io.Reader) error {
		_, err := link.SaveUndone.Upload(l.host, link.None{}, archive)
		return err
	})
	if len(undone) == 0 {
		return nil, err
	}
	level, hint := event.Info, ""
	meant := slices.DeleteFunc(slices.Clone(undone), guard.Change.IsRoutine)
	if len(meant) > 0 {
		level = event.Warning
	}
	if slices.ContainsFunc(undone, func(c guard.Change) bool { return c.Kind != guard.Setuid }) {
		hint = "; --allow-path PATH lets that path change"
	}
	l.noticef(level, "Changed while %s ran, and undone: %s%s", during, text.Line(guard.List(undone), 1000), hint)
	return meant, err
}

// guardAgent undoes an agent's changes, and reports whether any is new to this
// iteration. Only those are worth a fix attempt: one that comes again may be
// the doing of the user's editor, which no agent can stop.
func (it *iteration) guardAgent() (news bool, err error) {
	undone, err := it.undoGuarded("the agent")
	for _, c := range undone {
		if !slices.Contains(it.undone, c) {
			it.undone, news = append(it.undone, c), true
		}
	}
	return news, err
}
