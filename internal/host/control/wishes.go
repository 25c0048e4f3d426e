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

const (
	// WishRedo asks for a change to the feature. Its note is the user's comment.
	WishRedo Wish = "redo"
	// WishDrop asks for the feature to be taken off the branch. Its note has no text, and is in no prompt.
	WishDrop Wish = "drop"
)

// AskDrop leaves the wish to drop a feature, unless that waits already.
func (m Mailbox) AskDrop(planFile string, f plan.Feature) error {
	if m.Wishes(WishDrop, planFile, f) != nil {
		return nil
	}
	return m.addNote(Note{For: addresseeOf(planFile, f), Wish: WishDrop})
}

// Drops returns the features of a plan that wait to be dropped, in the order in which the user has asked.
func (m Mailbox) Drops(planFile string, p *plan.Plan) (features []plan.Feature) {
	for _, note := range m.filter(func(note Note) bool { return note.Wish == WishDrop && note.For != nil }) {
		if i := slices.IndexFunc(p.Features, func(f plan.Feature) bool { return note.For.is(planFile, f) }); i >= 0 {
			features = append(features, p.Features[i])
		}
	}
	return features
}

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

// An Answer is what the user has asked for about a feature, and no commit has carried out yet.
type Answer struct {
	WaitsForDrop bool `json:"waits_for_drop,omitempty"`
	// RedoComments are set if the feature has been sent back, and is not to be dropped.
	RedoComments []string `json:"redo_comments,omitempty"`
}

// Answers has the features that wait to be dropped or redone, by their position in the plan.
type Answers map[int]Answer

// Answers returns those of a plan, which may be nil.
func (m Mailbox) Answers(planFile string, p *plan.Plan) Answers {
	if p == nil {
		return nil
	}
	answers := Answers{}
	for _, note := range m.filter(func(note Note) bool { return note.Wish == WishRedo && note.For != nil }) {
		i := slices.IndexFunc(p.Features, func(f plan.Feature) bool { return note.For.is(planFile, f) })
		if i >= 0 && p.Features[i].IsOpen() {
			position := p.Features[i].Position
			answers[position] = Answer{RedoComments: append(answers[position].RedoComments, note.Text)}
		}
	}
	for _, f := range m.Drops(planFile, p) {
		if !f.Skipped { // a crash may have left the wish after its commit
			answers[f.Position] = Answer{WaitsForDrop: true}
		}
	}
	return answers
}
