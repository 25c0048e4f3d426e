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

// A Mailbox is one project's.
type Mailbox struct{ stops, notes folder.Dir }

// MailboxOf returns a project's mailbox. A request to stop lies where the next run
// clears it away; a note waits for that run.
func MailboxOf(project state.Project) Mailbox {
	return Mailbox{stops: project.Temp(), notes: folder.Dir(project.Path("notes"))}
}

// A Stop is a request to end the run.
type Stop string

// The requests.
const (
	StopNow            Stop = "stop-now"
	StopAfterIteration Stop = "stop-after-iteration"
)

// Ask leaves a request.
func (m Mailbox) Ask(stop Stop) error { return m.stops.Write(folder.File{Name: string(stop)}) }

// IsAsked reports whether there is one.
func (m Mailbox) IsAsked(stop Stop) bool {
	_, err := os.Lstat(m.stops.Path(string(stop)))
	return err == nil
}

// A Note is the user's word to the agent.
type Note struct {
	Text string
	name string
}

const noteSuffix = ".txt"

// Tell leaves a note.
func (m Mailbox) Tell(text string) error {
	if err := state.Make(m.notes); err != nil {
		return err
	}
	return m.notes.Write(folder.File{Name: fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), noteSuffix), Data: []byte(text)})
}

// Notes returns those that wait, the oldest first.
func (m Mailbox) Notes() (notes []Note) {
	entries, _ := os.ReadDir(string(m.notes))
	for _, entry := range entries {
		if file, err := m.notes.Read(entry.Name()); err == nil && filepath.Ext(file.Name) == noteSuffix {
			notes = append(notes, Note{Text: string(file.Data), name: file.Name})
		}
	}
	return notes
}

// Drop removes notes that have served.
func (m Mailbox) Drop(notes []Note) (err error) {
	for _, note := range notes {
		err = errors.Join(err, m.notes.Delete(note.name))
	}
	return err
}
