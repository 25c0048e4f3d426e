package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Overlay describes a snapshot as another snapshot with some files replaced.
type Overlay struct {
	Onto *Snapshot // the snapshot to start from
	From *Snapshot // the snapshot to copy files from

	Copy   []string          // the files to copy; those that From lacks are removed
	Write  map[string]string // new contents by name; a file keeps the mode that it has in From
	Remove []string
}

// ApplyOverlay makes the snapshot that an overlay describes, relative to base. It touches no file in the checkout.
func (w Workspace) ApplyOverlay(ctx context.Context, base *Snapshot, overlay Overlay) (*Snapshot, error) {
	s := &Snapshot{}
	err := w.withGitDir(overlay.Onto.index, func(g gitDir) error {
		if err := g.load(overlay.Onto, overlay.From); err != nil {
			return err
		}
		entries, err := g.overlayEntries(ctx, overlay)
		if err != nil {
			return err
		}
		if err := g.setEntries(ctx, entries, "--replace"); err != nil {
			return err
		}
		if err := g.writeSnapshot(ctx, base, s); err != nil {
			return err
		}
		s.Changed, err = g.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", base.Tree, s.Tree)
		return err
	})
	return s, err
}

// overlayEntries returns the index entries that an overlay sets or removes.
func (g gitDir) overlayEntries(ctx context.Context, overlay Overlay) ([]string, error) {
	names := slices.Concat(overlay.Copy, overlay.Remove, slices.Collect(maps.Keys(overlay.Write)))
	removal := entry{mode: "0", id: strings.Repeat("0", len(overlay.Onto.Tree))}
	byName := map[string]entry{}
	for _, name := range names {
		byName[name] = removal
	}
	isRemoved := func(name string) bool { return slices.Contains(overlay.Remove, name) }
	copied, err := g.entries(ctx, overlay.From, slices.DeleteFunc(names, isRemoved))
	if err != nil {
		return nil, err
	}
	for _, e := range copied {
		byName[e.name] = e
	}
	for name, content := range overlay.Write {
		id, err := g.OutputWithInput(ctx, content, "hash-object", "-w", "--stdin")
		if err != nil {
			return nil, err
		}
		mode := "100644"
		if byName[name].mode == "100755" {
			mode = "100755"
		}
		byName[name] = entry{mode: mode, id: id}
	}

	var entries []string
	for name, e := range byName {
		entries = append(entries, indexInfo(e.mode, e.id, name))
	}
	slices.Sort(entries) // removals come first, in case a file takes a folder's place
	return entries, nil
}
