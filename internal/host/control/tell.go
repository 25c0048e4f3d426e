package control

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

const (
	// MaxNote bounds one note, in bytes.
	MaxNote = 4 << 10
	// maxNotes bounds all the notes that wait, in bytes.
	maxNotes = 16 << 10
)

// TellResult is the output of `ralph-box tell`.
type TellResult struct {
	Waiting int  `json:"waiting"` // how many notes wait, this one included
	Running bool `json:"running"`
}

// Tell leaves a note for the next prompt.
func Tell(project state.Project, note string) (TellResult, error) {
	if len(note) > MaxNote {
		return TellResult{}, problem.Usage("the note is longer than %d KB", MaxNote>>10).
			WithFix("put the text in the plan or in a file, and point to that")
	}
	note = strings.TrimSpace(text.Clean(note))
	if note == "" {
		return TellResult{}, problem.Usage("the note is empty").
			WithFix(`write it like: ralph-box tell "use the existing parser"`)
	}
	mail := MailboxOf(project)
	waiting := mail.Notes()
	size := len(note)
	for _, other := range waiting {
		size += len(other.Text)
	}
	if size > maxNotes {
		return TellResult{}, problem.Usage("with this one, more than %d KB of notes would wait", maxNotes>>10).
			WithFix("let a run take them, or remove some from %s", project.Path("notes"))
	}
	_, running := project.LockHolder()
	return TellResult{Waiting: len(waiting) + 1, Running: running}, mail.addNote(note)
}

func (t TellResult) String() string {
	if t.Running {
		return fmt.Sprintf("Noted for the next prompt (%d waiting).\n", t.Waiting)
	}
	return fmt.Sprintf("Noted for the next run (%d waiting).\n", t.Waiting)
}
