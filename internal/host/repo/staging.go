package repo

import (
	"context"
	"slices"
)

// CommittableFiles returns the files at or below paths that git would commit now. It also returns the files that
// commit has there and git would now drop.
func (r *Repo) CommittableFiles(
	ctx context.Context, commit string, paths []string,
) (kept, dropped []string, err error) {
	listCheckout := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	kept, err = r.literalPaths().List(ctx, nil, append(listCheckout, paths...)...)
	if err != nil {
		return nil, nil, err
	}
	listCommit := []string{"ls-tree", "-r", "-z", "--name-only", commit, "--"}
	committed, err := r.literalPaths().List(ctx, nil, append(listCommit, paths...)...)
	dropped = slices.DeleteFunc(committed, func(name string) bool { return slices.Contains(kept, name) })
	return kept, dropped, err
}

// indexDiffers names the files in which the user's index differs from a tree.
func (r *Repo) indexDiffers(ctx context.Context, tree string) ([]string, error) {
	return r.git.List(ctx, nil, "diff-index", "--cached", "-z", "--name-only", "--ita-invisible-in-index", tree, "--")
}

// StageFixes stages the files that differ between the trees before and after, given that HEAD is at commit. It
// returns as left the files of which the user had staged a part, and those that a filter has to store. It ignores the
// files in except.
func (r *Repo) StageFixes(
	ctx context.Context, commit, before, after string, except []string,
) (staged, left []string, err error) {
	changes, err := r.diff(ctx, before, after)
	if err != nil {
		return nil, nil, err
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return slices.Contains(except, c.name) })
	hasStaged, err := r.indexDiffers(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	hasUnstaged, err := r.indexDiffers(ctx, before)
	if err != nil {
		return nil, nil, err
	}
	filtered, err := r.filtered(ctx, after, namesOf(changes))
	if err != nil {
		return nil, nil, err
	}
	staged, left = []string{}, []string{}
	var toStage []change
	for _, c := range changes {
		isPartlyStaged := slices.Contains(hasStaged, c.name) && slices.Contains(hasUnstaged, c.name)
		if isPartlyStaged || slices.Contains(filtered, c.name) {
			left = append(left, c.name)
		} else {
			staged = append(staged, c.name)
			toStage = append(toStage, c)
		}
	}
	defer r.RefreshIndex(ctx)
	return staged, left, r.stageForUser(ctx, toStage)
}
