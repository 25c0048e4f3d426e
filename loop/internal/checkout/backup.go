package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// backUpTimeout bounds a snapshot that is taken while an agent changes the files.
const backUpTimeout = time.Minute

// backup tracks which of the checkout's work the host has saved.
type backup struct {
	host    *link.Client
	notes   notes
	discard bool // the job's work is not worth saving

	hasUnsaved bool            // false between two iterations
	lastTree   string          // the latest that BackUp has sent of this work
	shelved    map[string]bool // the trees that SaveStashes has sent
}

// unsavedWork is the content of unsavedNote. It tells the next box what it finds in the checkout
// if this one is killed.
type unsavedWork struct{ Base, Feature string }

// saver returns a function that uploads a snapshot under a label.
func (b *backup) saver(label link.SaveRequest) worktree.SaveFunc {
	return func(s *worktree.Snapshot) error {
		label.Tree = s.Tree
		_, err := link.Save.Upload(b.host, label, s.Pack())
		return err
	}
}

// end notes that the host has all the work.
func (b *backup) end() error {
	b.hasUnsaved = false
	b.lastTree = ""
	return b.notes.remove(unsavedNote)
}

// Saver returns a function that has the host save a snapshot which will not be committed.
func (c *Checkout) Saver(why event.SaveReason) worktree.SaveFunc {
	if c.backup.discard {
		return func(*worktree.Snapshot) error { return nil }
	}
	return c.backup.saver(link.SaveRequest{Why: why})
}

// BeginWork notes that the checkout is about to get work that only this box has. The feature may
// be empty. Submit, RollBack and HandBack end the work.
func (c *Checkout) BeginWork(feature string) error {
	c.backup.hasUnsaved = true
	data, err := json.Marshal(unsavedWork{Base: c.commit, Feature: feature})
	if err != nil {
		return err
	}
	return c.backup.notes.write(unsavedNote, data)
}

// HasUnsavedWork reports whether work has begun and not ended.
func (c *Checkout) HasUnsavedWork() bool { return c.backup.hasUnsaved }

// ReturnTree sends the files as they are, to become the user's working tree.
func (c *Checkout) ReturnTree() error {
	c.EndSetUp()
	if err := c.CleanUp(); err != nil {
		return err
	}
	files, err := c.SnapshotToSave()
	if err != nil {
		return err
	}
	defer files.Close()
	if _, err := link.ReturnTree.Upload(c.host, files.Tree, files.Pack()); err != nil {
		return err
	}
	return c.backup.end()
}

// BackUp sends the work so far to the host, so that little is lost if the checkout is. It changes
// no file, since an agent may be at work. If it fails, the next call makes up for it.
func (c *Checkout) BackUp(ctx context.Context) {
	if c.Workspace.HasBlockingPipe() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, backUpTimeout)
	defer cancel()
	work, err := c.Workspace.TakeSnapshot(ctx, c.base)
	if err != nil {
		return
	}
	defer work.Close()
	if work.Tree == c.backup.lastTree || work.Tree == c.base.Tree {
		return
	}
	if err := c.Saver(event.SaveSnapshot)(work); err == nil {
		c.backup.lastTree = work.Tree
	}
}

// SaveStashes saves the agent's stashes and side branches, which ResetGitDir would throw away.
func (c *Checkout) SaveStashes() error {
	gitDir := folder.Dir(c.gitDir())
	return c.Workspace.SaveStashesAndBranches(c.linked, gitDir, c.base, func(s *worktree.Snapshot) error {
		if c.backup.shelved[s.Tree] {
			return nil
		}
		c.backup.shelved[s.Tree] = true
		return c.Saver(event.SaveShelved)(s)
	})
}

// RecoverWork saves the work that a killed box has left in the checkout, if there is any. It
// needs no FetchHistory: the host checks saved work, so the history on disk will do.
func (c *Checkout) RecoverWork() error {
	note, err := c.backup.notes.read(unsavedNote)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var left unsavedWork
	// The history lacks the note's commit if that box worked on another branch.
	if json.Unmarshal(note, &left) != nil || !c.Workspace.HasCommit(c.linked, left.Base) {
		left.Base = c.commit
	}
	saveWork := c.backup.saver(link.SaveRequest{Why: event.SaveRecovered, Parent: left.Base, Feature: left.Feature})
	saveShelved := c.backup.saver(link.SaveRequest{Why: event.SaveShelved, Parent: left.Base, Feature: left.Feature})
	if err := c.Workspace.RecoverWork(c.linked, left.Base, saveWork, saveShelved); err != nil {
		return fmt.Errorf("save the work that an earlier box has left: %w", err)
	}
	return c.backup.end()
}
