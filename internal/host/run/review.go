package run

import (
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// serveReviews answers a box's calls around a review. None takes the scheduler's lock, since they may wait for long.
func (w *worker) serveReviews(s *box.Session) {
	link.BeginReview.Handle(s.Server, func(link.None) (*link.Turn, error) {
		next := w.turns.BeginReview(s.Alive)
		if next != nil {
			for _, note := range w.notes { // a newer note stays in the mailbox for the next builder
				next.Notes = append(next.Notes, text.Clean(note.Text))
			}
		}
		return next, nil
	})
	link.AskManualReviewer.Handle(s.Server, func(prompt string) (*string, error) {
		line, err := box.AskPerson(s.Alive, w.cmd, event.PersonNeeded{Prompt: prompt, ToReview: true})
		return line, w.cmd.EndOn(err)
	})
	link.EndReview.Handle(s.Server, func(answer event.ReviewFinished) (link.None, error) {
		answer.Cause = text.Line(answer.Cause, maxCause)
		answer.Objections = bounded(answer.Objections)
		answer.Notes = bounded(answer.Notes)
		w.turns.EndReview(answer)
		return link.None{}, nil
	})
}
