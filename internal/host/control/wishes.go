package control

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Wish is what the user wants done about a feature that was accepted. It waits in the mailbox until a commit has
// carried it out.
type Wish string

// WishRedo asks for a change to the feature. Its note is the user's comment.
const WishRedo Wish = "redo"

// AskRedo leaves a comment on a feature that is to be built again, unless the same one waits already.
func (m Mailbox) AskRedo(planFile string, f plan.Feature, comment string) error {
	waiting := m.NotesOnlyFor(planFile, f)
	if slices.Contains(RedoComments(waiting), strings.TrimSpace(text.Clean(comment))) {
		return nil
	}
	return m.addWithin(waiting, Note{Text: comment, For: addresseeOf(planFile, f), Wish: WishRedo})
}

// RedoComments returns the texts of the notes that ask for a redo.
func RedoComments(notes []Note) (comments []string) {
	for _, note := range notes {
		if note.Wish == WishRedo {
			comments = append(comments, note.Text)
		}
	}
	return comments
}

// Wishes returns the notes that have a wish for a feature.
func (m Mailbox) Wishes(wish Wish, planFile string, f plan.Feature) []Note {
	return m.filter(func(note Note) bool { return note.Wish == wish && note.For != nil && note.For.is(planFile, f) })
}

// Withdraw removes a wish for a feature, if there is one.
func (m Mailbox) Withdraw(wish Wish, planFile string, f plan.Feature) error {
	return m.RemoveNotes(m.Wishes(wish, planFile, f))
}
