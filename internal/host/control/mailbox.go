package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// A Mailbox holds the requests to stop and the notes that wait for a project's run. They are files in the
// state folder. A signal would not do: a process id may belong to another namespace, or by now to another
// process.
type Mailbox struct{ stops, notes folder.Dir }

// MailboxOf returns a project's mailbox. The next run clears away old requests to stop, but takes the
// notes.
func MailboxOf(project state.Project) Mailbox {
	return Mailbox{stops: project.Temp(), notes: folder.Dir(project.Path("notes"))}
}

// A Stop is a request to end the run.
type Stop string

// These are the ways to stop.
const (
	StopNow            Stop = "stop-now"
	StopAfterIteration Stop = "stop-after-iteration"
)

// requestStop leaves a request to stop.
func (m Mailbox) requestStop(stop Stop) error { return m.stops.Write(folder.File{Name: string(stop)}) }

// IsStopRequested reports whether this request to stop has been made.
func (m Mailbox) IsStopRequested(stop Stop) bool {
	_, err := os.Lstat(m.stops.Path(string(stop)))
	return err == nil
}

// A Note is a text from the user for the agent's next prompt.
type Note struct {
	Text string
	name string // of its file
}

const noteSuffix = ".txt"

// addNote leaves a note.
func (m Mailbox) addNote(text string) error {
	if err := state.Make(m.notes); err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), noteSuffix)
	return m.notes.Write(folder.File{Name: name, Data: []byte(text)})
}

// Notes returns the notes that wait, the oldest first.
func (m Mailbox) Notes() []Note {
	var notes []Note
	entries, _ := os.ReadDir(string(m.notes))
	for _, entry := range entries {
		if file, err := m.notes.Read(entry.Name()); err == nil && filepath.Ext(file.Name) == noteSuffix {
			notes = append(notes, Note{Text: string(file.Data), name: file.Name})
		}
	}
	return notes
}

// RemoveNotes removes notes that have been used.
func (m Mailbox) RemoveNotes(notes []Note) error {
	var errs []error
	for _, note := range notes {
		errs = append(errs, m.notes.Delete(note.name))
	}
	return errors.Join(errs...)
}
