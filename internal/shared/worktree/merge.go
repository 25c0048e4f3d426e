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

// CanMerge reports whether git is new enough for Merge, which needs version 2.38.
func (w Workspace) CanMerge(ctx context.Context, commit string) bool {
	return w.runGit(ctx, index{}, "merge-tree", "--write-tree", commit, commit) == nil
}

// Conflicts describes what a merge could not resolve.
type Conflicts struct {
	Files []string
	// Unmarked holds git's messages about the conflicts that leave no marker in a file, as when one side has deleted
	// it.
	Unmarked []string
	// Sides are the names in the markers.
	Sides []string
}

// Merge merges work, a snapshot on top of the commit base, with the later commit tip. It writes the result into the
// checkout, with markers where the two conflict.
func (w Workspace) Merge(ctx context.Context, work *Snapshot, base, tip string) (c Conflicts, err error) {
	err = w.withGitDir(work.index, func(g gitDir) error {
		if err := g.load(work); err != nil {
			return err
		}
		ours, err := g.OutputWithInput(ctx, "Work", "commit-tree", "-p", base, work.Tree)
		if err != nil {
			return err
		}
		branches := map[string]string{"refs/heads/" + ourSide: ours, "refs/heads/" + theirSide: tip}
		if err := writeFiles(g.path, branches); err != nil {
			return err
		}
		tree, conflicts, hasConflicts, err := g.mergeBranches(ctx, ourSide, theirSide)
		if err != nil {
			return err
		}
		c = conflicts
		if hasConflicts && len(c.Files) == 0 { // git names no file when, for example, a folder was split in two
			c.Files = work.Changed
		}
		return g.Run(ctx, "read-tree", "--reset", "-u", tree)
	})
	return c, err
}

// mergeBranches returns the merge of two branches as a tree, which has markers where they conflict.
func (g gitDir) mergeBranches(
	ctx context.Context, ours, theirs string,
) (tree string, c Conflicts, hasConflicts bool, err error) {
	result, err := g.List(ctx, nil, "merge-tree", "--write-tree", "-z", "--name-only", ours, theirs)
	hasConflicts = git.IsNo(err)
	if err != nil && !hasConflicts || len(result) == 0 {
		return "", c, false, errors.Join(errors.New("the work cannot be merged"), err)
	}
	c = ReadConflicts(result[1:])
	c.Sides = []string{ours, theirs}
	return result[0], c, hasConflicts, nil
}

// ReadConflicts parses the records that merge-tree prints after the tree: the conflicting files, an empty record, and
// then the messages. Of the records of a message, only the sentence for people ends in a newline.
func ReadConflicts(records []string) (c Conflicts) {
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

// SwitchToCommit changes the files from those of a snapshot to those of a commit. It does not save the snapshot's
// changes.
func (w Workspace) SwitchToCommit(ctx context.Context, from *Snapshot, commit string) error {
	return w.runGit(ctx, from.index, "read-tree", "--reset", "-u", commit)
}

// UnresolvedConflicts returns those of the conflicting files that still have a marker, or still have the name that git
// gives to a file that is in a folder's way.
func (w Workspace) UnresolvedConflicts(c Conflicts) []string {
	return slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool {
		isMovedAside := func(side string) bool { return strings.HasSuffix(name, "~"+side) }
		if slices.ContainsFunc(c.Sides, isMovedAside) {
			_, err := os.Lstat(w.Dir.Path(name))
			return err != nil
		}
		file, _ := w.Dir.Read(name)
		return !slices.ContainsFunc(c.Sides, func(side string) bool {
			return bytes.Contains(file.Data, []byte("<<<<<<< "+side)) ||
				bytes.Contains(file.Data, []byte(">>>>>>> "+side))
		})
	})
}

// MissingFromSnapshot returns those of the files that are on disk but not in a snapshot.
func (w Workspace) MissingFromSnapshot(ctx context.Context, s *Snapshot, names []string) (omitted []string, err error) {
	present, _, err := SplitPresent(w.Dir, names)
	if err != nil || len(present) == 0 {
		return nil, err
	}
	err = w.withGitDir(s.index, func(g gitDir) error {
		listed, err := g.List(ctx, nil, "ls-files", "-z")
		omitted = slices.DeleteFunc(present, func(name string) bool {
			_, found := slices.BinarySearch(listed, name)
			return found
		})
		return err
	})
	return omitted, err
}
