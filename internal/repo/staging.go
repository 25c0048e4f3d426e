package repo

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/git"
)

// Within names the files at these paths that git would commit, and those of
// commit that it would not.
func (r *Repo) Within(ctx context.Context, commit string, paths []string) (kept, dropped []string, err error) {
	literal := r.git.WithEnv("GIT_LITERAL_PATHSPECS=1")
	if kept, err = literal.List(ctx, nil, append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, paths...)...); err != nil {
		return nil, nil, err
	}
	dropped, err = literal.List(ctx, nil, append([]string{"ls-tree", "-r", "-z", "--name-only", commit, "--"}, paths...)...)
	return kept, slices.DeleteFunc(dropped, func(name string) bool { return slices.Contains(kept, name) }), err
}

// staged names the files in which the index differs from a tree.
func (r *Repo) staged(ctx context.Context, tree string, options ...string) ([]string, error) {
	return r.git.List(ctx, nil, slices.Concat([]string{"diff-index", "--cached", "-z", "--name-only", "--ita-invisible-in-index"}, options, []string{tree, "--"})...)
}

// StagedIgnored names the ignored files that the index adds or drops, as after
// `git add -f` or `git rm --cached`. No snapshot shows that.
func (r *Repo) StagedIgnored(ctx context.Context, commit string) ([]string, error) {
	names, err := r.staged(ctx, commit, "--diff-filter=AD")
	if err != nil {
		return nil, err
	}
	var present []string
	for _, name := range names {
		if _, err := os.Lstat(r.Dir.Path(name)); err == nil {
			present = append(present, "./"+name) // a leading colon would be pathspec magic
		}
	}
	ignored, err := r.git.List(ctx, present, "check-ignore", "-z", "--no-index", "--stdin")
	if git.IsNo(err) {
		return nil, nil
	}
	for i, name := range ignored {
		ignored[i] = name[len("./"):]
	}
	return ignored, err
}

// StageFixes stages the files that differ between two trees. It leaves those of
// which the user had staged a part, and those that a filter has to store.
func (r *Repo) StageFixes(ctx context.Context, commit, before, after string) (staged, left []string, err error) {
	changes, err := r.diff(ctx, before, after)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, c := range changes {
		names = append(names, c.name)
	}
	chosen, chosenErr := r.staged(ctx, commit)
	heldBack, heldErr := r.staged(ctx, before)
	filtered, filterErr := r.filtered(ctx, names)
	if err := cmp.Or(chosenErr, heldErr, filterErr); err != nil {
		return nil, nil, err
	}
	staged, left = []string{}, []string{}
	var whole []change
	for _, c := range changes {
		if slices.Contains(chosen, c.name) && slices.Contains(heldBack, c.name) || slices.Contains(filtered, c.name) {
			left = append(left, c.name)
		} else {
			staged, whole = append(staged, c.name), append(whole, c)
		}
	}
	defer r.RefreshIndex(ctx)
	return staged, left, r.onIndex(func() error { return stage(ctx, r.git, whole) })
}
