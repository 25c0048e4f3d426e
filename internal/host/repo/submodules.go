package repo

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// addSubmodules archives each submodule of a tree that is checked out, at any depth: its
// files that git does not ignore, and a git directory with only the commit that the tree records.
func (r *Repo) addSubmodules(ctx context.Context, archive *tar.Writer, parent git.Runner, prefix, tree, temp string) error {
	entries, err := parent.List(ctx, nil, "ls-tree", "-r", "-d", "-z", tree)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		link, name, _ := strings.Cut(entry, "\t")
		name = path.Join(prefix, name)
		commit, isSubmodule := strings.CutPrefix(link, gitlinkMode+" commit ")
		if !isSubmodule || !r.isRepository(name) {
			continue
		}
		own := git.Runner{Dir: r.Dir.Path(name), Config: r.git.Config}
		if err := r.addSubmodule(ctx, archive, own, name, commit, temp); err != nil {
			return problem.Usage("the submodule %s cannot be copied: %v", name, err).WithFix("run `git submodule update --init --recursive`")
		}
		if err := r.addSubmodules(ctx, archive, own, name, commit, temp); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) addSubmodule(ctx context.Context, archive *tar.Writer, own git.Runner, name, commit, temp string) error {
	files, err := own.List(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "/") }) // a nested repository
	gitDir, err := os.MkdirTemp(temp, "git-")
	if err != nil {
		return err
	}
	if err := r.copyGitDir(ctx, own, commit, gitDir); err != nil {
		return err
	}
	return cmp.Or(
		addAll(archive, folder.Dir(own.Dir), files, name),
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/.git/refs"}),
		addAll(archive, folder.Dir(gitDir), folder.Dir(gitDir).Names("."), name+"/.git"),
	)
}

// copyGitDir leaves out the history, the branches, the stash and the config, which may hold a token.
func (r *Repo) copyGitDir(ctx context.Context, own git.Runner, commit, dir string) error {
	objects, err := own.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	const borrowed = "objects/info/alternates"
	err = os.MkdirAll(filepath.Join(dir, "refs"), 0o755)
	for file, line := range map[string]string{"HEAD": commit, "shallow": commit, "config": r.submoduleConfig(), borrowed: objects} {
		err = errors.Join(err, folder.Dir(dir).Write(folder.File{Name: file, Data: []byte(line + "\n")}))
	}
	if err != nil {
		return err
	}
	g := git.Runner{Dir: dir, Env: []string{"GIT_DIR=" + dir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}}
	if _, err := g.Feed(ctx, commit+"\n", "pack-objects", "--revs", "-q", "objects/pack/pack"); err != nil {
		return err
	}
	// Or `git submodule update --init --recursive` would try to fetch them.
	nested, _ := g.List(ctx, nil, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.url$`)
	for _, entry := range nested {
		key, url, _ := strings.Cut(entry, "\n")
		if err := g.Run(ctx, "config", "--", key, url); err != nil {
			return err
		}
	}
	return cmp.Or(g.Run(ctx, "read-tree", commit), folder.Dir(dir).Delete(borrowed))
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

// DirtySubmodules names those with uncommitted changes of their own.
func (r *Repo) DirtySubmodules(ctx context.Context, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if !r.isRepository(name) {
			return true
		}
		status, _ := git.Runner{Dir: r.Dir.Path(name), Config: r.git.Config}.Output(ctx, "status", "--porcelain")
		return status == ""
	})
}
