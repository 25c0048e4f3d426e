package loop

import (
	"cmp"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// judged is the loop as its judge sees it.
type judged struct{ l *loop }

func (j judged) Emit(payload event.Payload)      { j.l.host.Emit(payload) }
func (j judged) Base() *worktree.Snapshot        { return j.l.base }
func (j judged) Lend(s *worktree.Snapshot) error { return j.l.lend(s) }

func (j judged) Keeper(why event.Why) worktree.Keeper { return j.l.keeper(why) }

func (j judged) PutInOrder() error {
	_, err := j.l.propose(true)
	return cmp.Or(err, j.l.putInOrder())
}
