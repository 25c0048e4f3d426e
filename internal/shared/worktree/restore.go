package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxRounds bounds the race with a process that keeps writing, such as a dev
// server with a log in the project.
const maxRounds = 4

// A Keeper takes a snapshot into safe keeping. Only when it has returned nil
// are the snapshot's files removed.
type Keeper func(*Snapshot) error

// RollBack returns the files to base, and gives keep the whole attempt first.
func (w Workspace) RollBack(ctx context.Context, base *Snapshot, keep Keeper) error {
	return w.restore(ctx, base, keep, func() (*Snapshot, error) { return w.takeAnyhow(ctx, base, w.listWhole) })
}

// PutBack returns the files to target, a snapshot taken from base, and gives
// keep what it finds in their place first.
func (w Workspace) PutBack(ctx context.Context, base, target *Snapshot, keep Keeper) error {
	if w.matches(ctx, target) {
		return nil
	}
	return w.restore(ctx, target, keep, func() (*Snapshot, error) { return w.TakeToKeep(ctx, base) })
}

// restore looks again after each round: putting back an ignore file may show
// more files, and git only warns about a file that it cannot remove.
func (w Workspace) restore(ctx context.Context, target *Snapshot, keep Keeper, take func() (*Snapshot, error)) error {
	kept := map[string]bool{}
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
		isRepeat := kept[found.Tree]
		if !isRepeat {
			err = keep(found)
			kept[found.Tree] = true
		}
		if err == nil && round > maxRounds {
			err = w.checkStuck(ctx, found, target, before)
		}
		found.Close()
		if err != nil {
			return err
		}
		before = w.statAll(found.Changed)

		// Unforced, git leaves alone a file that has changed since the snapshot,
		// and the next round saves it.
		mode := "-m"
		if isRepeat || round >= maxRounds {
			w.Dir.Unlock()
			mode = "--reset"
		}
		err = w.withGitDir(found.index, func(g gitDir) error {
			if err := g.load(target); err != nil {
				return err
			}
			err := g.Run(ctx, "read-tree", mode, "-u", target.Tree)
			// Git removes a file and then creates it, and a writer can come between.
			for try := 1; err != nil && mode == "--reset" && try < maxRounds; try++ {
				err = g.Run(ctx, "read-tree", mode, "-u", target.Tree)
			}
			return err
		})
		if round > maxRounds || err != nil && mode == "--reset" {
			return err
		}
	}
}

// checkStuck fails for the files that git has left as they were. Content cannot
// tell them from those that a process has written again with the same bytes.
func (w Workspace) checkStuck(ctx context.Context, found, target *Snapshot, before map[string]fs.FileInfo) error {
	wrong, err := w.Diff(ctx, found, target)
	if err != nil {
		return err
	}
	var stuck []string
	for name, now := range w.statAll(wrong) {
		if was := before[name]; was != nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	slices.Sort(stuck)
	return fmt.Errorf("could not put back %s", text.List(stuck))
}

// statAll leaves out the files that are gone.
func (w Workspace) statAll(names []string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	for _, name := range names {
		if info, err := os.Lstat(w.Dir.Path(name)); err == nil {
			all[name] = info
		}
	}
	return all
}
