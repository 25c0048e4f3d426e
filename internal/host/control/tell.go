package control

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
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
	// Feature is the id of the only feature that gets the note, or "".
	Feature string `json:"feature,omitempty"`
}

// Tell leaves a note for the next prompt.
func Tell(project state.Project, words string) (TellResult, error) {
	mail := MailboxOf(project)
	waiting := mail.Notes()
	_, running := project.LockHolder()
	return TellResult{Waiting: len(waiting) + 1, Running: running}, mail.addWithin(waiting, Note{Text: words})
}

// TellFeature leaves a note for every prompt of one feature, until that is done.
func TellFeature(project state.Project, planFile string, f plan.Feature, words string) error {
	mail := MailboxOf(project)
	return mail.addWithin(mail.NotesOnlyFor(planFile, f), Note{Text: words, For: addresseeOf(planFile, f)})
}

// addWithin leaves a note if it is within the limits, with the others that wait for the same prompt.
func (m Mailbox) addWithin(waiting []Note, note Note) error {
	if len(note.Text) > MaxNote {
		return problem.Usage("the note is longer than %d KB", MaxNote>>10).
			WithFix("put the text in the plan or in a file, and point to that")
	}
	note.Text = strings.TrimSpace(text.Clean(note.Text))
	if note.Text == "" {
		return problem.Usage("the note is empty").WithFix(`write it like: ralph-box tell "use the existing parser"`)
	}
	size := len(note.Text)
	for _, other := range waiting {
		size += len(other.Text)
	}
	if size > maxNotes {
		return problem.Usage("with this one, more than %d KB of notes would wait", maxNotes>>10).
			WithFix("let a run take them, or remove some from %s", m.notes)
	}
	return m.addNote(note)
}

func (t TellResult) String() string {
	if t.Feature != "" {
		return fmt.Sprintf("Noted for feature %s (%d waiting).\n", text.Line(t.Feature, 100), t.Waiting)
	}
	if t.Running {
		return fmt.Sprintf("Noted for the next prompt (%d waiting).\n", t.Waiting)
	}
	return fmt.Sprintf("Noted for the next run (%d waiting).\n", t.Waiting)
}
