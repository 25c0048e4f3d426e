package repo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Restore brings what a saved commit changes into the working tree, wholly or
// not at all, and names the files. It leaves the index alone, and refuses work that
// changes a file for which isProtected is true.
func (r *Repo) Restore(ctx context.Context, saved Saved, isProtected func(name string) bool) (names []string, err error) {
	head, err := r.Head(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := r.mergeOnto(ctx, head.Commit, saved)
	if err != nil {
		return nil, err
	}
	changes, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--no-renames", "--name-status", head.Commit, tree, "--")
	if err != nil || len(changes) == 0 {
		return []string{}, err
	}
	kinds := map[string]string{}
	for change := range slices.Chunk(changes, 2) {
		names, kinds[change[1]] = append(names, change[1]), change[0]
	}
	if i := slices.IndexFunc(names, isProtected); i >= 0 {
		return nil, problem.Usage("nothing was restored, since the attempt changes %s, which your own tools would run", names[i]).
			WithFix("read it with `git show %s`; if you trust it, take it with `git cherry-pick --no-commit %[1]s`", saved.Ref)
	}
	status, err := r.git.List(ctx, nil, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	dirty := map[string]bool{}
	for _, entry := range status {
		dirty[entry[len("XY "):]] = true
	}
	if clashes := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !dirty[name] && (kinds[name] != "A" || r.hasRoomFor(name, kinds))
	}); len(clashes) > 0 {
		return nil, problem.Usage("nothing was restored, since uncommitted or ignored files are in the way of %s", text.Line(text.List(clashes), 400)).
			WithFix("commit them, stash them or move them away, and restore again")
	}
	// git apply checks every file before it writes one, and overwrites none that it does not expect.
	return names, r.apply(ctx, r.git, head.Commit, tree)
}

// hasRoomFor reports whether all that stands where a new file belongs is to be deleted.
func (r *Repo) hasRoomFor(name string, kinds map[string]string) bool {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(r.Dir.Path(above)); err == nil && !info.IsDir() {
			return kinds[above] == "D"
		}
	}
	free := true
	_ = filepath.WalkDir(r.Dir.Path(name), func(found string, entry os.DirEntry, _ error) error {
		inside, _ := filepath.Rel(string(r.Dir), found)
		free = free && (entry == nil || entry.IsDir() || kinds[inside] == "D")
		return nil
	})
	return free
}

// mergeOnto returns the tree of a cherry-pick, which it makes in an index of its own.
func (r *Repo) mergeOnto(ctx context.Context, head string, saved Saved) (tree string, err error) {
	if parent, err := r.git.Output(ctx, "rev-parse", saved.Commit+"^"); err != nil || parent == head {
		return saved.Commit, err
	}
	err = r.withIndex(ctx, head, func(scratch git.Runner) (err error) {
		tree, err = r.cherryPick(ctx, scratch, saved)
		return err
	})
	return tree, err
}

func (r *Repo) cherryPick(ctx context.Context, scratch git.Runner, saved Saved) (tree string, err error) {
	err = r.apply(ctx, scratch, saved.Commit+"^", saved.Commit, "--cached", "--3way")
	if _, failed := errors.AsType[*git.Error](err); failed {
		conflicts, _ := scratch.List(ctx, nil, "diff-files", "-z", "--name-only", "--diff-filter=U")
		if conflicts == nil {
			conflicts = saved.Files
		}
		return "", problem.Usage("nothing was restored, since the attempt conflicts with later commits in %s", text.Line(text.List(conflicts), 400)).
			WithFix("merge it by hand with `git cherry-pick --no-commit %s`, or see it as it was with `git worktree add ../attempt %[1]s`", saved.Ref)
	}
	if err != nil {
		return "", err
	}
	return scratch.Output(ctx, "write-tree")
}

func (r *Repo) apply(ctx context.Context, g git.Runner, from, to string, options ...string) error {
	var patch bytes.Buffer
	if err := r.patch(ctx, &patch, "--binary", from, to); err != nil || patch.Len() == 0 {
		return err
	}
	return g.Stream(ctx, &patch, nil, append([]string{"apply", "--whitespace=nowarn"}, options...)...)
}
