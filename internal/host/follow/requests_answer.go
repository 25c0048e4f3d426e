package follow

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// answerAll says how the tries of these concerns have ended.
func (r *followedRequest) answerAll(concerns []concern) error {
	if r.isInterrupted() {
		return errEnded
	}
	for _, c := range concerns {
		if failure, isUntold := r.untold.find(c.id, r.marks); isUntold {
			if err := r.answerFailure(c, failure); err != nil {
				return err
			}
		}
	}
	return r.answerCommits()
}

// answerCommits names each commit that has mended a concern, unless a comment does already.
func (r *followedRequest) answerCommits() error {
	commits, err := r.cmd.Repo.CommitsAndMergesSince(r.ctx, r.baseTip, r.tip)
	if err != nil {
		return err
	}
	for _, c := range commits {
		done := mark{id: workID(c.Feature), outcome: event.CommentDone}
		if !done.id.isAbout(r.Number) || slices.Contains(r.marks, done) {
			continue
		}
		accepted, err := r.accepted() // which has no commit of another clone's
		if err != nil {
			return err
		}
		if err := r.post(done, doneWords(c, accepted[c.Commit].Account)); err != nil {
			return err
		}
	}
	return nil
}

func (r *followedRequest) answerFailure(c concern, failure Failure) error {
	try := r.marks.triesOf(c.id) + 1
	isLast := try >= triesPerSubject || r.marks.tries()+1 >= triesPerRequest
	r.noteStuck()
	return r.post(mark{id: c.id, outcome: failure.outcome(isLast)}, failedWords(c.what, failure, try, isLast))
}

// noteOnce posts a comment that is no try, unless the request has it already.
func (r *followedRequest) noteOnce(id workID, words string) error {
	note := mark{id: id, outcome: event.CommentNoted}
	if slices.Contains(r.marks, note) {
		return nil
	}
	return r.post(note, words)
}

// post comments in the thread that a mark is about, or else on the request.
func (r *followedRequest) post(m mark, words string) (err error) {
	words = r.cmd.Secrets.MaskString(words)
	body := commentBody(m, words)
	i := slices.IndexFunc(r.Threads, func(t forge.Thread) bool { return r.subjectOf(t).hasSubjectOf(m.id) })
	if i >= 0 {
		err = r.forge.Reply(r.ctx, r.Request, r.Threads[i], body)
	} else {
		err = r.forge.CommentOnRequest(r.ctx, r.Request, body)
	}
	if err != nil {
		return err
	}
	r.marks = append(r.marks, m)
	r.cmd.Emit(event.CommentPosted{Request: r.Number, URL: r.URL, Outcome: m.outcome, Text: words})
	return nil
}
