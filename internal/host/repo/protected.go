package repo

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
)

// commonHooks are the names to protect if the hooks folder is the project's top folder, which cannot be protected as
// a whole.
var commonHooks = strings.Fields(`pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit post-merge
	post-checkout pre-rebase post-rewrite pre-push pre-auto-gc reference-transaction post-index-change
	applypatch-msg pre-applypatch post-applypatch`)

// HookPaths returns the paths in the working tree from which the user's git
// takes hooks, directly or through a link.
func (r *Repo) HookPaths(ctx context.Context) ([]string, error) {
	// All values are read, since the last one is ralph-box's own, which turns hooks off.
	folders, err := r.git.List(ctx, nil, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
	if err != nil && !git.IsNo(err) {
		return nil, err
	}
	var names []string
	add := func(full string) {
		resolved, _ := filepath.EvalSymlinks(full)
		for _, each := range []string{full, resolved} {
			switch name, err := filepath.Rel(string(r.Dir), each); {
			case name == ".":
				names = append(names, commonHooks...)
			case err == nil && filepath.IsLocal(name) && !strings.HasPrefix(name, ".git/"):
				names = append(names, name)
			}
		}
	}
	for _, dir := range append(folders, filepath.Join(r.CommonDir, "hooks")) {
		if dir == "" {
			continue
		}
		if !filepath.IsAbs(dir) {
			dir = r.Dir.Path(dir)
		}
		add(dir)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				add(filepath.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Edits returns the files in which a tree differs from its parent commit. Their content is read only on demand.
func (r *Repo) Edits(ctx context.Context, parent, tree string) ([]guard.Edit, error) {
	content := func(object string) func() string {
		return func() string {
			blob, _ := r.git.Output(ctx, "cat-file", "blob", object) // A missing file is empty.
			return blob
		}
	}
	changes, err := r.diff(ctx, parent, tree)
	edits := make([]guard.Edit, len(changes))
	for i, c := range changes {
		edits[i] = guard.Edit{
			Name: c.name,
			Link: c.mode == linkMode,
			Gone: isAbsent(c.mode),
			Old:  content(parent + ":" + c.name),
			New:  content(c.id),
		}
	}
	return edits, err
}

// LinkTargets returns the targets of those names that are symbolic links to somewhere in the checkout.
func (r *Repo) LinkTargets(names []string) (targets []string) {
	for _, name := range names {
		target, err := os.Readlink(r.Dir.Path(name))
		if err != nil {
			continue
		}
		target = path.Join(path.Dir(name), target)
		if target != "." && filepath.IsLocal(target) {
			targets = append(targets, target)
		}
	}
	return targets
}
