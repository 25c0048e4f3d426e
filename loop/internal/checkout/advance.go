package checkout

import (
	"errors"
	"sync"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Fetch gets a commit, which must be the one that the host has named last. It also repairs the
// history if anything has changed it.
func (c *Checkout) Fetch(commit string) error { return c.history.fetch(c.linked, commit) }

// Submit asks the host to commit work, and makes that commit the base. If the host refuses, it
// returns the reason, which the agent may be able to fix.
func (c *Checkout) Submit(work *worktree.Snapshot, attempts int, passed link.Verdict) (refusal string, err error) {
	// The next base is made while the host commits.
	var next *worktree.Snapshot
	var nextErr error
	var making sync.WaitGroup
	making.Go(func() { next, nextErr = c.Workspace.PromoteToBase(c.linked, work) })
	submission := link.Submission{Tree: work.Tree, Base: c.commit, Attempts: attempts, Verdict: passed}
	receipt, err := link.Submit.Upload(c.host, submission, work.Pack())
	making.Wait()
	if err != nil || receipt.Refusal != "" {
		return receipt.Refusal, err
	}

	c.advanced = true
	endErr := c.backup.end()
	fetchErr := c.Fetch(receipt.Commit)
	if err := errors.Join(endErr, fetchErr); err != nil {
		return "", err
	}
	c.commit = receipt.Commit
	c.base = next
	switch {
	case nextErr != nil:
		err = c.setBase(receipt.Commit)
	case receipt.Tree != work.Tree: // the commit has the host's files too
		c.base, err = c.Workspace.AdvanceBase(c.linked, receipt.Commit, next)
	}
	return "", err
}

// FastForward takes the files and the base to a commit that another box has made. It is for when
// the checkout holds no work.
func (c *Checkout) FastForward(commit string) error {
	if err := c.Fetch(commit); err != nil {
		return err
	}
	if err := c.TakeFilesOf(commit); err != nil {
		return err
	}
	return c.setBase(commit)
}

// TakeFilesOf makes the files those of a commit that the history has. It is for when the checkout holds no work.
func (c *Checkout) TakeFilesOf(commit string) error {
	found, err := c.Snapshot() // the base, except for what init.sh has written
	if err != nil {
		return err
	}
	defer found.Close()
	return c.Workspace.SwitchToCommit(c.linked, found, commit)
}

// MergeOnto takes the base to a fetched commit that another box has made, and carries a feature's
// work along.
func (c *Checkout) MergeOnto(commit, feature string, work *worktree.Snapshot) (worktree.Conflicts, error) {
	conflicts, err := c.Workspace.Merge(c.linked, work, c.commit, commit)
	if err != nil {
		return conflicts, err
	}
	// The note for a rescue gets the new base at once, since the files on disk have it already.
	c.commit = commit
	noteErr := c.BeginWork(feature)
	baseErr := c.setBase(commit)
	return conflicts, errors.Join(noteErr, baseErr)
}

// Revert takes the changes of some commits out of the files, and leaves any conflicts in them.
func (c *Checkout) Revert(commits []string) (worktree.Conflicts, error) {
	files, err := c.Snapshot()
	if err != nil {
		return worktree.Conflicts{}, err
	}
	defer files.Close()
	return c.Workspace.Revert(c.linked, files, commits)
}

// ChangeBetween reads those files that differ between two commits, and for which isWanted is true.
func (c *Checkout) ChangeBetween(earlier, later string, isWanted func(string) bool) (worktree.CommitChange, error) {
	return c.Workspace.ChangeBetween(c.linked, c.base, earlier, later, isWanted)
}

// Omitted returns those of the named files that are on disk but not in a snapshot.
func (c *Checkout) Omitted(s *worktree.Snapshot, names []string) ([]string, error) {
	return c.Workspace.MissingFromSnapshot(c.linked, s, names)
}

func (c *Checkout) setBase(commit string) (err error) {
	c.advanced = true
	c.commit = commit
	c.base, err = c.Workspace.BaseOf(c.linked, commit, c.base)
	return err
}
