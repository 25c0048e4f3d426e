package repo

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// filtered returns the names that have a filter attribute, by the attribute files of a
// commit or a tree. Those of the user's checkout may say otherwise.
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

// filteredInEither is filtered for a change, which may add or remove the attribute too.
func (r *Repo) filteredInEither(ctx context.Context, before, after string, names []string) ([]string, error) {
	old, oldErr := r.filtered(ctx, before, names)
	now, nowErr := r.filtered(ctx, after, names)
	return slices.Compact(slices.Sorted(slices.Values(append(old, now...)))), cmp.Or(oldErr, nowErr)
}

func isAttributesFile(name string) bool { return strings.EqualFold(path.Base(name), ".gitattributes") }
