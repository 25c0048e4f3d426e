package repo

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// ValuesNotIn returns those of the values that no file of a commit contains.
func (r *Repo) ValuesNotIn(ctx context.Context, commit string, values []string) ([]string, error) {
	if len(values) == 0 || commit == "" {
		return values, nil
	}
	found, err := r.grep(ctx, values, "-h", "-o", commit, "--")
	isFound := func(value string) bool { return strings.Contains(found, value) }
	return slices.DeleteFunc(slices.Clone(values), isFound), err
}

// FilesContaining names the files that a tree changes and that contain one of the values.
func (r *Repo) FilesContaining(ctx context.Context, parent, tree string, values []string) (names []string, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	changed, err := r.Changed(ctx, parent, tree)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(changed, 500) {
		found, err := r.grep(ctx, values, append([]string{"-l", "-z", tree, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(strings.TrimSuffix(found, "\x00"), "\x00") {
			if name != "" {
				names = append(names, strings.TrimPrefix(name, tree+":"))
			}
		}
	}
	return names, nil
}

// grep searches for values that may be secrets. Git gets them on its input, where no other process can read them.
func (r *Repo) grep(ctx context.Context, values []string, args ...string) (string, error) {
	options := []string{"grep", "-F", "-a", "--no-color", "--no-recurse-submodules", "-f", "-"}
	found, err := r.literalPaths().OutputWithInput(ctx, asLines(values), append(options, args...)...)
	if git.IsNo(err) {
		return "", nil
	}
	return found, err
}
