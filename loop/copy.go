package loop

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// A clone is the state of a box that has no mount of the project.
type clone struct {
	historySum [sha256.Size]byte // as the host sent it
	sentTree   string            // of the latest snapshot
}

// checkOut fills the workspace.
func (l *loop) checkOut() error {
	if err := l.download(link.Clone, l.workspace.FillHistory); err != nil {
		return err
	}
	if err := l.workspace.CheckOut(l.linked, l.Base); err != nil {
		return err
	}
	if l.Parallel && !l.workspace.CanMerge(l.linked, l.Base) {
		return problem.Usage("the box's git is too old to merge the work of several boxes").WithFix("use an image with git 2.38 or newer, or leave out --parallel")
	}
	if err := link.Extras.Do(l.host, l.workspace.UnpackExtras); err != nil {
		return err
	}
	if l.Guarded != nil { // the host knows only the policy
		l.Guarded = guard.Record(l.workspace.Dir, l.Guarded.Policy)
	}
	return nil
}

func (l *loop) download(pack link.Download, store func(context.Context, io.Reader) error) error {
	err := pack.Do(l.host, func(content io.Reader) error { return store(l.linked, content) })
	if l.Copy {
		l.historySum = l.workspace.HistorySum()
	}
	return err
}

// checkHistory follows whatever has run code of the project's or the agent's.
func (l *loop) checkHistory() error {
	if !l.Copy || l.workspace.HistorySum() == l.historySum {
		return nil
	}
	l.noticef(event.Warning, "The box's copy of the history was changed, and is fetched again")
	return l.download(link.Clone, l.workspace.FillHistory)
}

// fetch gets the commit that the host has named last. If that was made of this
// box's own work, submitted is that work.
func (l *loop) fetch(submitted *worktree.Snapshot) error {
	if err := l.checkHistory(); err != nil {
		return err
	}
	if submitted != nil {
		if err := l.workspace.ExtendHistory(l.linked, submitted.Pack()); err != nil {
			return err
		}
	}
	return l.download(link.Fetch, l.workspace.ExtendHistory)
}

// catchUp readies a copy for an iteration, and reports whether other boxes have
// landed since its last.
func (l *loop) catchUp(tip link.Tip) (moved bool, err error) {
	l.sentTree = ""
	if len(l.workspace.Rules.ChangedFiltered(l.workspace.Dir)) > 0 { // a rollback has left their bare blobs
		err = link.Extras.Do(l.host, l.workspace.UnpackExtras)
	}
	if err != nil || tip.Commit == l.Base {
		return false, err
	}
	if err := l.fetch(nil); err != nil {
		return false, err
	}
	found, err := l.workspace.Take(l.linked, l.base) // the base, but for what init.sh has written
	if err != nil {
		return false, err
	}
	defer found.Close()
	if err := l.workspace.MoveFiles(l.linked, found, tip.Commit); err != nil {
		return false, err
	}
	return true, l.standOn(tip)
}

// standOn is for when the files have been taken to another box's commit.
func (l *loop) standOn(tip link.Tip) error {
	l.advanced = true
	return errors.Join(l.moveTo(tip.Commit), l.judge.Adopt(tip.Standing))
}

// sendSnapshot bounds what is lost with the box. It renames nothing, since an agent
// may be at work, and one that fails leaves it to the next.
func (l *loop) sendSnapshot() {
	work, err := l.workspace.Take(l.linked, l.base)
	if err != nil {
		return
	}
	defer work.Close()
	if work.Tree != l.sentTree && l.saveChanges(work, event.WhySnapshot) == nil {
		l.sentTree = work.Tree
	}
}
