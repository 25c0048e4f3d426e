package repo

import (
	"cmp"
	"context"
	"slices"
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
func (r *Repo) staged(ctx context.Context, tree string) ([]string, error) {
	return r.git.List(ctx, nil, "diff-index", "--cached", "-z", "--name-only", "--ita-invisible-in-index", tree, "--")
}

// StageFixes stages the files that differ between two trees. It leaves those of
// which the user had staged a part, and those that a filter has to store. It passes over
// the files in except.
func (r *Repo) StageFixes(ctx context.Context, commit, before, after string, except []string) (staged, left []string, err error) {
	changes, err := r.diff(ctx, before, after)
	if err != nil {
		return nil, nil, err
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return slices.Contains(except, c.name) })
	var names []string
	for _, c := range changes {
		names = append(names, c.name)
	}
	chosen, chosenErr := r.staged(ctx, commit)
	heldBack, heldErr := r.staged(ctx, before)
	filtered, filterErr := r.filtered(ctx, after, names)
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
