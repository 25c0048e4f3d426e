package report

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

// addDiffs gives each iteration its diff for as long as there is room, the accepted iterations first. Dropped
// work has none to read. The marks in the plan and the progress file are left out, since they would hide the work.
func (s *Source) addDiffs(ctx context.Context, r *Document, planName string) {
	bookkeeping := []string{hostfiles.Folder + "/progress.txt"}
	if filepath.IsLocal(planName) {
		bookkeeping = append(bookkeeping, planName)
	}
	known := map[string]string{}
	room := maxDiffs
	for _, onBranch := range []bool{true, false} {
		for _, f := range r.Features {
			for _, it := range f.Iterations {
				if !git.IsID(it.Commit) || (it.Outcome == accepted) != onBranch || it.IsDropped {
					continue
				}
				diff, cached := s.diffs[it.Commit]
				if !cached && room > 0 {
					head := &firstBytes{limit: maxDiff + 1}
					_ = s.Repo.Diff(ctx, it.Commit, head, bookkeeping...) // `clean` may have removed the commit
					diff = string(head.data)
				}
				it.DiffIsCut = diff == "" || len(diff) > maxDiff
				if it.DiffIsCut {
					it.Diff = text.Clean(diff[:strings.LastIndexByte(diff, '\n')+1])
				} else {
					it.Diff = text.Clean(diff)
				}
				known[it.Commit] = diff
				room -= len(diff)
			}
		}
	}
	if ctx.Err() == nil {
		s.diffs = known
	}
}

// firstBytes keeps the start of what is written to it. It fails once it is full, which stops git.
type firstBytes struct {
	data  []byte
	limit int
}

func (b *firstBytes) Write(p []byte) (int, error) {
	room := b.limit - len(b.data)
	b.data = append(b.data, p[:min(len(p), room)]...)
	if len(b.data) == b.limit {
		return 0, bytes.ErrTooLarge
	}
	return len(p), nil
}
