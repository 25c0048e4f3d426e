package repo

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// A Snapshot is the user's working tree as a box gets it.
type Snapshot struct {
	// Tree has the files as `git add -A` would store them. Reserved paths are in it as they
	// were committed, and nested repositories are left out.
	Tree string
	// Base is the commit that the box starts from: HEAD, or one on top of it with the changed
	// submodules and filtered files, which a box cannot record itself.
	Base string
	// Changed names the files in which Tree differs from HEAD.
	Changed []string
}

// Snapshot stores the working tree, and makes s describe it. The user's index stays as it is.
func (r *Repo) Snapshot(ctx context.Context, head string, s *Survey) (snapshot Snapshot, err error) {
	snapshot = Snapshot{Tree: head, Base: head}
	if now, _ := r.HeadIfAny(ctx); len(s.Dirty) > 0 || now.Commit != head {
		if snapshot.Tree, err = r.storeFiles(ctx, head, *s); err != nil {
			return snapshot, err
		}
	}
	changes, err := r.diff(ctx, head, snapshot.Tree)
	if err != nil || len(changes) == 0 {
		snapshot.Tree, _ = r.git.Output(ctx, "rev-parse", head+"^{tree}")
		return snapshot, err
	}
	filteredBefore := s.Rules.Filtered
	if err := r.surveyTree(ctx, snapshot.Tree, s); err != nil {
		return snapshot, err
	}
	snapshot.Changed = namesOf(changes)
	var hostOnly []change // A box cannot record these itself.
	for _, c := range changes {
		_, wasFiltered := filteredBefore[c.name]
		_, isFiltered := s.Rules.Filtered[c.name]
		if isFiltered || wasFiltered || c.isGitlink() {
			hostOnly = append(hostOnly, c)
		}
	}
	if len(hostOnly) == 0 {
		return snapshot, nil
	}
	base, err := r.patchTree(ctx, head, hostOnly)
	if err != nil {
		return snapshot, err
	}
	const message = "Uncommitted submodules and filtered files"
	snapshot.Base, err = r.git.WithEnv(ownIdentity...).OutputWithInput(ctx, message, "commit-tree", "-p", head, base)
	return snapshot, err
}

// storeFiles returns a tree of the user's index with the dirty files added, and the reserved paths as head has them.
func (r *Repo) storeFiles(ctx context.Context, head string, s Survey) (string, error) {
	// Git lists a nested repository with a slash. An ignored file is dirty only if it was removed from the index.
	names := slices.DeleteFunc(slices.Clone(s.Dirty), func(name string) bool {
		return strings.HasSuffix(name, "/") || s.IsIgnored(name)
	})
	tree, err := r.treeWithFiles(ctx, "", names)
	if err != nil {
		return "", err
	}
	changes, err := r.diff(ctx, head, tree)
	var undo []change
	for _, c := range changes {
		if s.Rules.IsReserved(c.name) { // The user has staged it.
			undo = append(undo, c.reversed())
		}
	}
	if err != nil || len(undo) == 0 {
		return tree, err
	}
	return r.patchTree(ctx, tree, undo)
}

// addFiles brings paths of an index in line with the working tree.
func (r *Repo) addFiles(ctx context.Context, scratch git.Runner, names []string) error {
	present, absent, err := worktree.SplitPresent(r.Dir, names)
	if err != nil {
		return err
	}
	var gone []string
	for _, name := range absent {
		if r.isRepository(name) {
			present = append(present, name)
		} else {
			gone = append(gone, name)
		}
	}
	if _, err := scratch.List(ctx, gone, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
		return err
	}
	_, err = scratch.List(ctx, present, "update-index", "-z", "--add", "--replace", "--stdin")
	return err
}

func (r *Repo) isRepository(dir string) bool {
	_, err := os.Lstat(r.Dir.Path(dir + "/.git"))
	return err == nil
}
