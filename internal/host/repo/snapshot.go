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
	// Changed is what Tree changes of HEAD.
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
	before := s.Rules.Filtered
	if err := r.describe(ctx, snapshot.Tree, s); err != nil {
		return snapshot, err
	}
	var pinned []change
	for _, c := range changes {
		snapshot.Changed = append(snapshot.Changed, c.name)
		_, was := before[c.name]
		if _, is := s.Rules.Filtered[c.name]; is || was || c.isGitlink() {
			pinned = append(pinned, c)
		}
	}
	if len(pinned) == 0 {
		return snapshot, nil
	}
	base, err := r.patchTree(ctx, head, pinned)
	if err != nil {
		return snapshot, err
	}
	snapshot.Base, err = r.git.WithEnv(ownIdentity...).Feed(ctx, "Uncommitted submodules and filtered files", "commit-tree", "-p", head, base)
	return snapshot, err
}

func (r *Repo) storeFiles(ctx context.Context, head string, s Survey) (tree string, err error) {
	// A nested repository is listed with a slash, and an ignored file only if the index drops it.
	names := slices.DeleteFunc(slices.Clone(s.Dirty), func(name string) bool {
		return strings.HasSuffix(name, "/") || s.IsIgnored(name)
	})
	err = r.withIndex(ctx, "", func(scratch git.Runner) error {
		if err := r.addFiles(ctx, scratch, names); err != nil {
			return err
		}
		tree, err = scratch.Output(ctx, "write-tree")
		return err
	})
	if err != nil {
		return "", err
	}
	changes, err := r.diff(ctx, head, tree)
	var undo []change
	for _, c := range changes {
		if s.Rules.IsReserved(c.name) { // the user has staged it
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

// IsIgnored reports whether the checkout has an ignored file or folder at or above name.
func (s Survey) IsIgnored(name string) bool {
	return slices.ContainsFunc(s.Ignored, func(entry string) bool {
		return entry == name || strings.HasSuffix(entry, "/") && strings.HasPrefix(name+"/", entry)
	})
}
