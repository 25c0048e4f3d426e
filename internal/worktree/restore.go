package worktree

import (
	"context"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/text"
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
	for round := 1; ; round++ {
		found, err := take()
		if err != nil {
			return err
		}
		if found.Tree == target.Tree {
			found.Close()
			return nil
		}
		stuck := kept[found.Tree]
		if round > maxRounds && stuck {
			found.Close()
			return fmt.Errorf("could not put back %s", text.List(found.Changed))
		}
		if !stuck {
			err = keep(found)
			kept[found.Tree] = true
		}
		found.Close()
		if err != nil {
			return err
		}

		// Unforced, git leaves alone a file that has changed since the snapshot,
		// and the next round saves it.
		mode := "-m"
		if stuck || round >= maxRounds {
			w.Dir.Unlock()
			mode = "--reset"
		}
		err = w.withGitDir(found.index, func(g gitDir) error {
			if err := g.load(ctx, target); err != nil {
				return err
			}
			err := g.Run(ctx, "read-tree", mode, "-u", target.Tree)
			// Git removes a file and then creates it, and a writer can come between.
			for try := 1; err != nil && mode == "--reset" && try < maxRounds; try++ {
				err = g.Run(ctx, "read-tree", mode, "-u", target.Tree)
			}
			return err
		})
		w.Dir.Adopt(found.Changed)
		if round > maxRounds || err != nil && mode == "--reset" {
			return err
		}
	}
}
