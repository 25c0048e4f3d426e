package repo

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// filtered returns the names that have a filter attribute according to the .gitattributes files of a commit or a
// tree. Those in the user's checkout may say otherwise, and do not count.
func (r *Repo) filtered(ctx context.Context, tree string, names []string) (found []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	err = r.withIndex(ctx, tree, func(scratch git.Runner) error {
		answers, err := scratch.List(ctx, names, "check-attr", "--cached", "-z", "--stdin", "filter")
		for answer := range slices.Chunk(answers, 3) { // name, attribute, value
			if value := answer[len(answer)-1]; value != "unspecified" && value != "unset" {
				found = append(found, answer[0])
			}
		}
		return err
	})
	return found, err
}

// filteredInEither returns the names that are filtered before or after a change, which may alter the attribute.
func (r *Repo) filteredInEither(ctx context.Context, before, after string, names []string) ([]string, error) {
	old, err := r.filtered(ctx, before, names)
	if err != nil {
		return nil, err
	}
	now, err := r.filtered(ctx, after, names)
	return sortedUnion(old, now), err
}

func sortedUnion(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func isAttributesFile(name string) bool { return strings.EqualFold(path.Base(name), ".gitattributes") }

// IsFiltered reports whether a file's blob is not its content, as with LFS or git-crypt.
func (r *Repo) IsFiltered(ctx context.Context, commit, name string) (bool, error) {
	found, err := r.filtered(ctx, commit, []string{name})
	return found != nil, err
}
