package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A Graft describes a snapshot as another one with some files changed.
type Graft struct {
	Onto *Snapshot
	// Take names the files that are to be as From has them, or gone if it does not.
	From *Snapshot
	Take []string

	Write  map[string]string // contents; a file keeps the mode that From gives it
	Remove []string
}

// Graft makes the snapshot, measured from base. It touches no file.
func (w Workspace) Graft(ctx context.Context, base *Snapshot, graft Graft) (*Snapshot, error) {
	s := &Snapshot{}
	return s, w.withGitDir(graft.Onto.index, func(g gitDir) error {
		if err := errors.Join(g.load(graft.Onto), g.load(graft.From)); err != nil {
			return err
		}
		lines := map[string]string{}
		for _, name := range slices.Concat(graft.Take, graft.Remove, slices.Collect(maps.Keys(graft.Write))) {
			lines[name] = "0 " + strings.Repeat("0", len(base.Tree))
		}
		entries, err := g.entries(ctx, graft.From, slices.DeleteFunc(slices.Collect(maps.Keys(lines)), func(name string) bool {
			return slices.Contains(graft.Remove, name)
		}))
		if err != nil {
			return err
		}
		for _, e := range entries {
			lines[e.name] = e.mode + " " + e.id
		}
		for name, content := range graft.Write {
			id, err := g.Feed(ctx, content, "hash-object", "-w", "--stdin")
			if err != nil {
				return err
			}
			mode := "100644 "
			if strings.HasPrefix(lines[name], "100755") {
				mode = "100755 "
			}
			lines[name] = mode + id
		}

		var records []string
		for name, line := range lines {
			records = append(records, line+"\t"+name)
		}
		slices.Sort(records) // removals first, in case a file takes a folder's place
		if _, err := g.List(ctx, records, "update-index", "-z", "--replace", "--index-info"); err != nil {
			return err
		}
		if err := g.seal(ctx, base, s); err != nil {
			return err
		}
		s.Changed, err = g.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", base.Tree, s.Tree)
		return err
	})
}
