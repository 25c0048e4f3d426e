// Package repo is the host's access to the user's git repository. It is the
// only code that writes there, and it runs none of the project's hooks.
package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Repo is a repository with a working tree.
type Repo struct {
	Dir       folder.Dir
	GitDir    string // this working tree's
	CommonDir string // the one with the objects; another in a linked worktree
	Owner     folder.Owner

	git          git.Runner
	objectFormat string
	config       map[string]string
	blobs        map[string]storedBlob
	compared     atomic.Pointer[comparison]
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{git: git.Runner{Dir: dir}, blobs: map[string]storedBlob{}}
	if os.Geteuid() == 0 {
		// Root was pointed at this project on purpose. HandBack sees to it that
		// the owner can still use what root writes.
		r.git.Config = []string{"safe.directory=*"}
	}
	out, err := r.git.Output(ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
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
	r.objectFormat, r.Dir, r.GitDir, r.CommonDir = fields[0], folder.Dir(fields[1]), fields[2], fields[3]
	// Named outright, so that nothing an agent leaves in the tree can redirect git.
	r.git.Dir, r.git.Env = fields[1], []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + fields[1]}
	if r.Owner, err = r.Dir.Owner(); err != nil {
		return nil, err
	}
	return r, r.readConfig(ctx)
}

func (r *Repo) readConfig(ctx context.Context) error {
	entries, err := r.git.List(ctx, nil, "config", "-z", "--list")
	r.config = map[string]string{}
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if r.config[key] = value; !hasValue {
			r.config[key] = "true"
		}
		// Since git 2.54 config can define hooks, which core.hooksPath leaves on.
		if hook, ok := strings.CutSuffix(key, ".command"); ok && strings.HasPrefix(key, "hook.") {
			r.git.Config = append(r.git.Config, hook+".enabled=false")
		}
	}
	// A commit that the ledger calls accepted must survive a power cut.
	r.git.Config = append(r.git.Config, "core.fsync=objects,reference", "core.fsyncMethod=batch")
	return err
}

func (r *Repo) isSet(key string) bool {
	switch strings.ToLower(r.config[key]) {
	case "true", "yes", "on", "1":
		return true
	default:
		return false
	}
}

// Head is what is checked out.
type Head struct {
	Branch string // empty if HEAD is detached
	Commit string
}

// Head reads HEAD.
func (r *Repo) Head(ctx context.Context) (Head, error) {
	if head, ok := r.looseHead(); ok {
		return head, nil
	}
	out, err := r.git.Output(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if _, failed := errors.AsType[*git.Error](err); failed {
		return Head{}, problem.Usage("the current branch has no commit, so there is nothing to roll back to").
			WithFix("make one: git add -A && git commit --allow-empty -m 'First commit'")
	}
	if err != nil {
		return Head{}, err
	}
	lines := strings.Split(out, "\n")
	branch, attached := strings.CutPrefix(lines[1], branches)
	if !attached {
		branch = ""
	}
	return Head{Branch: branch, Commit: lines[0]}, nil
}

// looseHead spares a process in the usual case: a branch that has a file of its
// own, which git replaces whole and which outranks a packed ref.
func (r *Repo) looseHead() (Head, bool) {
	named, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(named)), "ref: "+branches)
	if !attached {
		return Head{}, false
	}
	commit := strings.TrimSpace(r.readCommon(branches + branch))
	return Head{Branch: branch, Commit: commit}, git.IsID(commit)
}

// CheckAtRest refuses a checkout that is in the middle of a merge or its like.
func (r *Repo) CheckAtRest() error {
	for _, underWay := range []struct{ marker, command string }{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.GitDir, underWay.marker)); err == nil {
			return problem.Usage("a %s is under way", underWay.command).WithFix("finish it, or run `git %s --abort`", underWay.command)
		}
	}
	return nil
}

// Log returns the latest commits, a line each.
func (r *Repo) Log(ctx context.Context, commit string, n int) ([]string, error) {
	out, err := r.git.Output(ctx, "log", "-"+strconv.Itoa(n), "--abbrev=10", "--no-show-signature", "--format=%h %<(100,trunc)%s", commit, "--")
	lines := strings.Split(out, "\n")
	for i, line := range lines {
		lines[i] = text.Line(line, 200)
	}
	return lines, err
}

// HandBack gives the project's owner what root has written for them.
func (r *Repo) HandBack() {
	if owner, err := folder.Dir(r.CommonDir).Owner(); err == nil {
		folder.Dir(r.CommonDir).GiveTo(owner)
	}
}
