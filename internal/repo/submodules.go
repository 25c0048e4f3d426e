package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
)

// AddSubmodules makes a git directory for each submodule that is checked out,
// at any depth. It holds the commit that the project records and nothing else.
// A submodule for which that fails gets none, and the others still do.
func (h *History) AddSubmodules(ctx context.Context) error {
	all := folder.Dir(h.dir.Path("submodules"))
	if err := all.Empty(); err != nil {
		return err
	}
	defer all.GiveTo(h.repo.Owner)
	h.Submodules = map[string]string{}

	made := 0
	var addBelow func(parent git.Runner, prefix, commit string) error
	addBelow = func(parent git.Runner, prefix, commit string) error {
		entries, failed := parent.List(ctx, nil, "ls-tree", "-r", "-d", "-z", commit)
		for _, entry := range entries {
			link, name, _ := strings.Cut(entry, "\t")
			commit, isSubmodule := strings.CutPrefix(link, gitlinkMode+" commit ")
			if name = path.Join(prefix, name); !isSubmodule {
				continue
			}
			if _, err := os.Lstat(h.repo.Dir.Path(name + "/.git")); err != nil {
				continue
			}
			made++
			dir := all.Path(strconv.Itoa(made))
			private, err := h.repo.copySubmodule(ctx, name, commit, dir)
			if err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
				continue
			}
			h.Submodules[name] = dir
			failed = errors.Join(failed, addBelow(private, name, commit))
		}
		return failed
	}
	return addBelow(h.repo.git, "", h.tip)
}

// copySubmodule only borrows objects from the submodule's own git directory.
// An agent may have planted that, so git never reads its config.
func (r *Repo) copySubmodule(ctx context.Context, name, commit, dir string) (git.Runner, error) {
	g := git.Runner{Dir: dir, Env: []string{"GIT_DIR=" + dir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}}
	source, err := r.git.Output(ctx, "rev-parse", "--resolve-git-dir", r.Dir.Path(name+"/.git"))
	if err != nil {
		return g, err
	}
	const borrowed = "objects/info/alternates"
	err = os.MkdirAll(filepath.Join(dir, "refs"), 0o755)
	for file, line := range map[string]string{
		"HEAD": commit, "shallow": commit, "config": r.submoduleConfig(), borrowed: filepath.Join(source, "objects"),
	} {
		err = errors.Join(err, folder.Dir(dir).Write(folder.File{Name: file, Data: []byte(line + "\n")}))
	}
	if err != nil {
		return g, err
	}
	if _, err := g.Feed(ctx, commit+"\n", "pack-objects", "--revs", "-q", "objects/pack/pack"); err != nil {
		return g, err
	}
	if err := folder.Dir(dir).Delete(borrowed); err != nil {
		return g, err
	}
	// Or `git submodule update --init --recursive` would try to write the config.
	nested, _ := g.List(ctx, nil, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.url$`)
	for _, entry := range nested {
		key, url, _ := strings.Cut(entry, "\n")
		if err := g.Run(ctx, "config", "--", key, url); err != nil {
			return g, err
		}
	}
	// With the files' times in the index, `git status` need not read them all.
	files := g.WithEnv("GIT_WORK_TREE=" + r.Dir.Path(name))
	if err := files.Run(ctx, "read-tree", commit); err != nil {
		return g, err
	}
	return g, files.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
}

func (r *Repo) submoduleConfig() string {
	lines := []string{"[core]", "bare = false"}
	for key, value := range r.coreSettings() {
		lines = append(lines, fmt.Sprintf("%s = %q", key, value))
	}
	if r.objectFormat != "sha1" {
		lines = append(lines, "repositoryformatversion = 1", "[extensions]", "objectformat = "+r.objectFormat)
	}
	return strings.Join(lines, "\n")
}
