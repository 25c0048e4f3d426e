package task

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A review looks at what an agent has written for a request. It returns why that will not do, for the
// agent to mend, or "" if it is taken.
type review func(link.Draft) (refusal string, err error)

// draft has an agent write the one file that a request asks for, until the review takes it. prepare makes
// further checks before the box starts, and may still change the request.
func (t *Task) draft(request *link.DraftRequest, prepare func() error, look review) error {
	isTaken := false
	offer := func(d link.Draft) (string, error) {
		refusal, err := look(d)
		isTaken = isTaken || refusal == "" && err == nil
		return refusal, err
	}
	return t.do(job{
		kind:    link.JobInit,
		prepare: func() error { return command.InOrder(t.checkAgents, prepare) },
		configure: func(s *link.Settings) {
			s.DraftRequest = *request
			// An agent's tools may refuse to write over a file that it has not read.
			isAskedFor := func(f folder.File) bool { return f.Name == request.Kind().File }
			s.Files = slices.DeleteFunc(slices.Clone(s.Files), isAskedFor)
		},
		handle: func(s *box.Session) { box.Answer(s, link.SubmitDraft, offer) },
		isDone: func() bool { return isTaken },
	})
}
