package control

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestNotesWaitInOrderUntilTheyAreUsed(t *testing.T) {
	project, _ := newProject(t)
	_, err := Tell(project, " first\n")
	Must(t, err)
	result, err := Tell(project, "second")
	Must(t, err)
	Equal(t, "the result", result.String(), "Noted for the next run (2 waiting).\n")

	mailbox := MailboxOf(project)
	notes := mailbox.Notes()
	Equal(t, "the oldest", notes[0].Text, "first")
	Must(t, mailbox.RemoveNotes(notes[:1]))
	Equal(t, "the one that is left", mailbox.Notes()[0].Text, "second")
}

func TestNotesAreBounded(t *testing.T) {
	project, _ := newProject(t)
	longest := strings.Repeat("x", MaxNote)
	for range maxNotes / MaxNote {
		_, err := Tell(project, longest)
		Must(t, err)
	}
	for want, note := range map[string]string{
		"is empty":                 " \n",
		"is longer than 4 KB":      longest + "x",
		"more than 16 KB of notes": "x",
	} {
		_, err := Tell(project, note)
		Contains(t, fmt.Sprint(err), want)
	}
	Equal(t, "the notes that wait", len(MailboxOf(project).Notes()), maxNotes/MaxNote)
}
