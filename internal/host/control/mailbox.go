package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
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

// A Note is a text from the user for an agent's prompt.
type Note struct {
	Text string `json:"text"`
	// For, unless it is nil, is the only feature whose prompts have the note. They have it until the feature is done.
	For *Addressee `json:"for,omitempty"`
	// Wish is set if the note answers work on that feature which was accepted.
	Wish Wish   `json:"wish,omitempty"`
	name string // of its file
}

// An Addressee is a feature of a plan.
type Addressee struct {
	Plan        string `json:"plan"`
	ID          string `json:"id"`
	Unnamed     bool   `json:"unnamed,omitempty"`
	Description string `json:"description"`
}

func addresseeOf(planFile string, f plan.Feature) *Addressee {
	return &Addressee{Plan: planFile, ID: f.ID, Unnamed: f.Unnamed, Description: f.Description}
}

func (a Addressee) is(planFile string, f plan.Feature) bool {
	return a.Plan == planFile && f.IsVersionOf(plan.Feature{ID: a.ID, Unnamed: a.Unnamed, Description: a.Description})
}

// The file of a note for the next prompt has only its text. That of a note for one feature is JSON.
const (
	plainSuffix     = ".txt"
	addressedSuffix = ".json"
)

// addNote leaves a note.
func (m Mailbox) addNote(note Note) (err error) {
	if err := state.Make(m.notes); err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())
	file := folder.File{Name: name + plainSuffix, Data: []byte(note.Text)}
	if note.For != nil {
		file.Name = name + addressedSuffix
		if file.Data, err = json.Marshal(note); err != nil {
			return err
		}
	}
	return m.notes.Write(file)
}

// Notes returns the notes that wait for the next prompt, the oldest first.
func (m Mailbox) Notes() []Note {
	return m.filter(func(note Note) bool { return note.For == nil })
}

// NotesOnlyFor returns the notes that are addressed to a feature of a plan, the oldest first.
func (m Mailbox) NotesOnlyFor(planFile string, f plan.Feature) []Note {
	return m.filter(func(note Note) bool {
		return note.For != nil && note.Wish != WishDrop && note.For.is(planFile, f)
	})
}

func (m Mailbox) filter(keep func(Note) bool) (notes []Note) {
	entries, _ := os.ReadDir(string(m.notes))
	for _, entry := range entries {
		file, err := m.notes.Read(entry.Name())
		note := Note{Text: string(file.Data), name: file.Name}
		suffix := filepath.Ext(file.Name)
		isNote := suffix == plainSuffix || suffix == addressedSuffix && json.Unmarshal(file.Data, &note) == nil
		if err == nil && isNote && keep(note) {
			notes = append(notes, note)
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
