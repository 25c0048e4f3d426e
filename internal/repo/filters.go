package repo

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/worktree"
)

// filtered returns the names that have a filter attribute.
func (r *Repo) filtered(ctx context.Context, names []string) ([]string, error) {
	answers, err := r.git.List(ctx, names, "check-attr", "-z", "--stdin", "filter")
	var found []string
	for answer := range slices.Chunk(answers, 3) { // name, attribute, value
		if value := answer[len(answer)-1]; value != "unspecified" && value != "unset" {
			found = append(found, answer[0])
		}
	}
	return found, err
}

// Resmudge has the user's filters write the files that the box could put back
// only as their committed blob. Those that the box has not put back yet stay.
func (r *Repo) Resmudge(ctx context.Context, commit string, rules worktree.Rules) error {
	for _, name := range rules.ChangedFiltered(r.Dir) {
		file, err := r.Dir.Read(name)
		if err != nil {
			continue
		}
		committed, err := r.git.Output(ctx, "rev-parse", commit+":"+name)
		if err != nil {
			return err
		}
		if raw, err := r.git.Feed(ctx, string(file.Data), "hash-object", "--stdin"); err != nil || raw != committed {
			continue
		}
		if err := r.replaceFromIndex(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) replaceFromIndex(ctx context.Context, name string) error {
	defer r.Dir.Adopt([]string{name})
	return r.onIndex(func() error { return r.git.Run(ctx, "checkout-index", "--force", "--index", "--", name) })
}
