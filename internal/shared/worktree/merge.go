package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// The names of the two sides in a conflict's markers.
const (
	ourSide   = "this-feature"
	theirSide = "landed-meanwhile"
)

// CanMerge reports whether git is new enough for Merge, which takes 2.38.
func (w Workspace) CanMerge(ctx context.Context, commit string) bool {
	return w.withGitDir(index{}, func(g gitDir) error { return g.Run(ctx, "merge-tree", "--write-tree", commit, commit) }) == nil
}

// Conflicts are what a merge could not settle.
type Conflicts struct {
	Files []string
	// Unmarked are git's words for those that no marker shows, as when one side has deleted a file.
	Unmarked []string
}

// Merge takes the files from work, a snapshot on the commit base, to that work on
// the later commit tip.
func (w Workspace) Merge(ctx context.Context, work *Snapshot, base, tip string) (c Conflicts, err error) {
	err = w.withGitDir(work.index, func(g gitDir) error {
		if err := g.load(work); err != nil {
			return err
		}
		ours, err := g.Feed(ctx, "Work", "commit-tree", "-p", base, work.Tree)
		if err == nil {
			err = writeFiles(g.path, map[string]string{"refs/heads/" + ourSide: ours, "refs/heads/" + theirSide: tip})
		}
		if err != nil {
			return err
		}
		result, err := g.List(ctx, nil, "merge-tree", "--write-tree", "-z", "--name-only", ourSide, theirSide)
		if err != nil && !git.IsNo(err) || len(result) == 0 {
			return errors.Join(errors.New("the work cannot be merged"), err)
		}
		if c = readConflicts(result[1:]); err != nil && len(c.Files) == 0 { // as when a folder was split
			c.Files = work.Changed
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", result[0])
	})
	return c, err
}

// readConflicts takes merge-tree's records: the files, an empty one, and then the
// messages, of which only the sentences end in a newline.
func readConflicts(records []string) (c Conflicts) {
	end := slices.Index(append(records, ""), "")
	c.Files = records[:end]
	for _, record := range records[end:] {
		sentence, isSentence := strings.CutSuffix(record, "\n")
		isMarked := strings.HasPrefix(sentence, "Auto-merging") || strings.Contains(sentence, "): Merge conflict in ")
		if isSentence && !isMarked {
			c.Unmarked = append(c.Unmarked, sentence)
		}
	}
	return c
}

// MoveFiles takes the files from a snapshot to a commit, and keeps nothing of the snapshot.
func (w Workspace) MoveFiles(ctx context.Context, from *Snapshot, commit string) error {
	return w.withGitDir(from.index, func(g gitDir) error { return g.Run(ctx, "read-tree", "--reset", "-u", commit) })
}

// Unresolved returns those of the files that still have a marker of Merge's, or the
// name that it gives to a file that is in a folder's way.
func (w Workspace) Unresolved(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if strings.HasSuffix(name, "~"+ourSide) || strings.HasSuffix(name, "~"+theirSide) {
			_, err := os.Lstat(w.Dir.Path(name))
			return err != nil
		}
		file, _ := w.Dir.Read(name)
		return !bytes.Contains(file.Data, []byte("<<<<<<< "+ourSide)) && !bytes.Contains(file.Data, []byte(">>>>>>> "+theirSide))
	})
}

// Omitted returns those of the files that are on disk and yet not in a snapshot.
func (w Workspace) Omitted(ctx context.Context, s *Snapshot, names []string) (omitted []string, err error) {
	present, _, err := SplitPresent(w.Dir, names)
	if err != nil || len(present) == 0 {
		return nil, err
	}
	err = w.withGitDir(s.index, func(g gitDir) error {
		listed, err := g.List(ctx, nil, "ls-files", "-z")
		omitted = slices.DeleteFunc(present, func(name string) bool { _, found := slices.BinarySearch(listed, name); return found })
		return err
	})
	return omitted, err
}
