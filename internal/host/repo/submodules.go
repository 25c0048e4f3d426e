package repo

import (
	"archive/tar"
	"context"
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

// archiveSubmodules archives each submodule of a tree that is checked out, at any depth: its files that git does not
// ignore, and a git directory with only the commit that the tree records. The tree belongs to the repository that
// parent runs in, which lies at prefix in the checkout.
func (r *Repo) archiveSubmodules(
	ctx context.Context, archive *tar.Writer, parent git.Runner, prefix, tree, temp string,
) error {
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
		if err := r.archiveSubmodule(ctx, archive, name, commit, temp); err != nil {
			return problem.Usage("the submodule %s cannot be copied: %v", name, err).
				WithFix("run `git submodule update --init --recursive`")
		}
		if err := r.archiveSubmodules(ctx, archive, r.submoduleGit(name), name, commit, temp); err != nil {
			return err
		}
	}
	return nil
}

// submoduleGit returns a git that runs in a submodule's checkout.
func (r *Repo) submoduleGit(name string) git.Runner {
	return git.Runner{Dir: r.Dir.Path(name), Config: r.git.Config}
}

func (r *Repo) archiveSubmodule(ctx context.Context, archive *tar.Writer, name, commit, temp string) error {
	own := r.submoduleGit(name)
	files, err := own.List(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	// Git lists a nested repository with a slash.
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "/") })
	gitDir, err := os.MkdirTemp(temp, "git-")
	if err != nil {
		return err
	}
	if err := r.copyGitDir(ctx, own, commit, gitDir); err != nil {
		return err
	}
	if err := archiveAll(archive, folder.Dir(own.Dir), files, name); err != nil {
		return err
	}
	// Git needs this folder even though it is empty.
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/.git/refs"}); err != nil {
		return err
	}
	return archiveAll(archive, folder.Dir(gitDir), folder.Dir(gitDir).Names("."), name+"/.git")
}

// copyGitDir makes dir a git directory that has one commit of a submodule. It leaves out the history, the branches,
// the stash and the config, which may hold a token.
func (r *Repo) copyGitDir(ctx context.Context, own git.Runner, commit, dir string) error {
	objects, err := own.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "refs"), 0o755); err != nil {
		return err
	}
	// The copy reads the submodule's objects through this file until it has its own pack.
	const alternates = "objects/info/alternates"
	files := map[string]string{"HEAD": commit, "shallow": commit, "config": r.submoduleConfig(), alternates: objects}
	for name, content := range files {
		if err := folder.Dir(dir).Write(folder.File{Name: name, Data: []byte(content + "\n")}); err != nil {
			return err
		}
	}
	g := git.Runner{Dir: dir}.WithEnv("GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if _, err := g.OutputWithInput(ctx, commit+"\n", "pack-objects", "--revs", "-q", "objects/pack/pack"); err != nil {
		return err
	}
	// Nested submodules are registered, or `git submodule update --init --recursive` would try to fetch them.
	const urlKeys = `^submodule\..*\.url$`
	nested, _ := g.List(ctx, nil, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", urlKeys)
	for _, entry := range nested {
		key, url, _ := strings.Cut(entry, "\n")
		if err := g.Run(ctx, "config", "--", key, url); err != nil {
			return err
		}
	}
	if err := g.Run(ctx, "read-tree", commit); err != nil {
		return err
	}
	return folder.Dir(dir).Delete(alternates)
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

// DirtySubmodules returns those of the names that are submodules with uncommitted changes of their own.
func (r *Repo) DirtySubmodules(ctx context.Context, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if !r.isRepository(name) {
			return true
		}
		status, _ := r.submoduleGit(name).Output(ctx, "status", "--porcelain")
		return status == ""
	})
}
