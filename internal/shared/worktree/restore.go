package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxRounds limits the tries to restore the files while a process keeps writing them, as a dev server does with a log
// in the project.
const maxRounds = 4

// SaveFunc saves a snapshot, usually by sending it to the host. The snapshot's files are removed only after it has
// returned nil.
type SaveFunc func(*Snapshot) error

// RollBack returns the files to base. It first calls save with the whole attempt.
func (w Workspace) RollBack(ctx context.Context, base *Snapshot, save SaveFunc) error {
	return w.restore(ctx, base, save, func() (*Snapshot, error) { return w.takeForSaving(ctx, base, w.listWithHidden) })
}

// Restore returns the files to target, which is a snapshot taken from base. It first calls save with the files as it
// finds them, if they differ.
func (w Workspace) Restore(ctx context.Context, base, target *Snapshot, save SaveFunc) error {
	if w.isUnchanged(ctx, target) {
		return nil
	}
	return w.restore(ctx, target, save, func() (*Snapshot, error) { return w.TakeSnapshotToSave(ctx, base) })
}

// RecoverWork saves the work that a killed box has left on top of commit. It calls saveFiles with the checkout's
// files, if they differ from the commit, and saveShelved with each stash and branch in the agent's git directory.
func (w Workspace) RecoverWork(ctx context.Context, commit string, saveFiles, saveShelved SaveFunc) error {
	// The fingerprints of filtered files were lost with the box, so those files count as unchanged, like submodules.
	w.Rules.Submodules = w.Rules.ExternalPaths()
	w.Rules.Filtered = nil
	if _, err := w.RemoveStrays(ctx, nil); err != nil {
		return err
	}
	base, err := w.BaseOf(ctx, commit, nil)
	if err != nil {
		return err
	}
	if err := w.SaveStashesAndBranches(ctx, folder.Dir(w.Dir.Path(".git")), base, saveShelved); err != nil {
		return err
	}
	work, err := w.takeForSaving(ctx, base, w.listWithHidden)
	if err != nil {
		return err
	}
	defer work.Close()
	if work.Tree == base.Tree {
		return nil
	}
	return saveFiles(work)
}

// restore takes a snapshot, saves it and checks target out, until the files match target. One round may not be enough:
// restoring an ignore file may reveal more files, and git only warns about a file that it cannot remove.
func (w Workspace) restore(ctx context.Context, target *Snapshot, save SaveFunc, take func() (*Snapshot, error)) error {
	saved := map[string]bool{}
	var before map[string]fs.FileInfo // the changed files as the last round found them
	for round := 1; ; round++ {
		found, err := take()
		if err != nil {
			return err
		}
		if found.Tree == target.Tree {
			found.Close()
			return nil
		}
		isRepeat := saved[found.Tree]
		if !isRepeat {
			err = save(found)
			saved[found.Tree] = true
		}
		if err == nil && round > maxRounds {
			err = w.checkStuck(ctx, found, target, before)
		}
		found.Close()
		if err != nil {
			return err
		}
		before = w.statAll(found.Changed)

		if !isRepeat && round < maxRounds {
			// This fails if a file has changed since the snapshot. The next round then saves that change.
			_ = w.switchFiles(ctx, found, target, false)
			continue
		}
		w.Dir.RestorePermissions()
		err = w.switchFiles(ctx, found, target, true)
		if err != nil || round > maxRounds {
			return err
		}
	}
}

// switchFiles changes the files from one snapshot to another. Only with force does it overwrite a file that has
// changed since the first snapshot.
func (w Workspace) switchFiles(ctx context.Context, from, to *Snapshot, force bool) error {
	return w.withGitDir(from.index, func(g gitDir) error {
		if err := g.load(to); err != nil {
			return err
		}
		if !force {
			return g.Run(ctx, "read-tree", "-m", "-u", to.Tree)
		}
		// Git removes a file and then creates it, and fails if another process writes it in between.
		var err error
		for range maxRounds {
			err = g.Run(ctx, "read-tree", "--reset", "-u", to.Tree)
			if err == nil {
				break
			}
		}
		return err
	})
}

// checkStuck returns an error if git has left some files as they were in the last round. It compares inodes and times,
// since a process may have written a restored file again with the same bytes.
func (w Workspace) checkStuck(ctx context.Context, found, target *Snapshot, before map[string]fs.FileInfo) error {
	wrong, err := w.Diff(ctx, found, target)
	if err != nil {
		return err
	}
	var stuck []string
	for name, now := range w.statAll(wrong) {
		was := before[name]
		if was != nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	slices.Sort(stuck)
	return fmt.Errorf("could not put back %s", text.List(stuck))
}

// statAll returns the file information of those names that exist.
func (w Workspace) statAll(names []string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	for _, name := range names {
		if info, err := os.Lstat(w.Dir.Path(name)); err == nil {
			all[name] = info
		}
	}
	return all
}
