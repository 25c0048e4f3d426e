// Package repo is the host's access to the user's git repository. It is the
// only code that writes there, and it runs none of the project's hooks.
package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Repo is a repository with a working tree.
type Repo struct {
	// Dir is the top of the working tree.
	Dir folder.Dir
	// GitDir is the git directory of this working tree.
	GitDir string
	// CommonDir is the git directory that has the objects. It differs from GitDir in a linked worktree.
	CommonDir string
	// Owner is the user who owns Dir.
	Owner folder.Owner

	git          git.Runner
	objectFormat string
	config       map[string]string
	blobs        map[string]storedBlob // by file name
	lastDiff     atomic.Pointer[cachedDiff]
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{git: git.Runner{Dir: dir}, blobs: map[string]storedBlob{}}
	if os.Geteuid() == 0 {
		// Root was pointed at this project on purpose, so git's check of the owner is turned off. What root writes
		// is given to the owner afterwards.
		r.git.Config = []string{"safe.directory=*"}
	}
	out, err := r.git.Output(ctx, "rev-parse", "--show-object-format", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir")
	if failed, ok := errors.AsType[*git.Error](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(failed.Stderr, "fatal: "), "\n")
		return nil, problem.Usage("%s is not in a usable git repository: %s", dir, text.Line(cause, 200)).
			WithFix("go to your project's folder, or start one there with `git init`")
	}
	fields := strings.Split(out, "\n")
	switch {
	case errors.Is(err, exec.ErrNotFound), err == nil && len(fields) != 4:
		return nil, problem.Failure("git is missing or too old").WithFix("install git 2.31 or newer")
	case err != nil:
		return nil, err
	}
	r.objectFormat = fields[0]
	r.Dir = folder.Dir(fields[1])
	r.GitDir = fields[2]
	r.CommonDir = fields[3]
	// Both directories are named outright, so that nothing an agent leaves in the tree can redirect git.
	r.git.Dir = string(r.Dir)
	r.git.Env = []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + string(r.Dir)}
	if r.Owner, err = r.Dir.Owner(); err != nil {
		return nil, err
	}
	return r, r.readConfig(ctx)
}

// readConfig loads git's config, and adds the settings that every later command of this Repo needs.
func (r *Repo) readConfig(ctx context.Context) error {
	entries, err := r.git.List(ctx, nil, "config", "-z", "--list")
	r.config = map[string]string{}
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		r.config[key] = value
		// Since git 2.54 config can define hooks, which core.hooksPath leaves on.
		if hook, ok := strings.CutSuffix(key, ".command"); ok && strings.HasPrefix(key, "hook.") {
			r.git.Config = append(r.git.Config, hook+".enabled=false")
		}
	}
	// A commit that the ledger calls accepted must survive a power cut.
	r.git.Config = append(r.git.Config, "core.fsync=objects,reference", "core.fsyncMethod=batch")
	return err
}

// isSet reports whether a boolean in git's config is true.
func (r *Repo) isSet(key string) bool {
	switch strings.ToLower(r.config[key]) {
	case "true", "yes", "on", "1":
		return true
	default:
		return false
	}
}

// literalPaths returns a git that takes no character in a path for a pattern.
func (r *Repo) literalPaths() git.Runner { return r.git.WithEnv("GIT_LITERAL_PATHSPECS=1") }

// withConfig returns a copy of g with more key=value settings.
func withConfig(g git.Runner, settings ...string) git.Runner {
	g.Config = slices.Concat(g.Config, settings)
	return g
}

// asLines formats values for a git command that reads one from each line of its input.
func asLines(values []string) string { return strings.Join(values, "\n") + "\n" }

// RestoreOwner gives the files that root has written in the git directory to that directory's owner.
func (r *Repo) RestoreOwner() {
	if owner, err := folder.Dir(r.CommonDir).Owner(); err == nil {
		folder.Dir(r.CommonDir).ChownAll(owner)
	}
}

// readCommon returns a file of the common git directory, or "" if it cannot be read.
func (r *Repo) readCommon(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.CommonDir, name))
	return string(data)
}
