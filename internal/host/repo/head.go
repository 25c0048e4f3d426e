package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Head is what is checked out.
type Head struct {
	Branch string // empty if HEAD is detached
	Commit string
}

// Head returns the current branch and its commit. A branch without a commit is an error.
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
	branch, attached := strings.CutPrefix(lines[1], branchPrefix)
	if !attached {
		branch = ""
	}
	return Head{Branch: branch, Commit: lines[0]}, nil
}

// looseHead reads HEAD without starting git. That works in the usual case, a branch that has a file of its own: git
// replaces that file whole, and it outranks a packed ref.
func (r *Repo) looseHead() (Head, bool) {
	named, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(named)), "ref: "+branchPrefix)
	if !attached {
		return Head{}, false
	}
	commit := strings.TrimSpace(r.readCommon(branchPrefix + branch))
	return Head{Branch: branch, Commit: commit}, git.IsID(commit)
}

// CheckNoMergeInProgress refuses a checkout that is in the middle of a merge, a rebase, a cherry-pick or a revert.
func (r *Repo) CheckNoMergeInProgress() error {
	for _, underWay := range []struct{ marker, command string }{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.GitDir, underWay.marker)); err == nil {
			return problem.Usage("a %s is under way", underWay.command).
				WithFix("finish it, or run `git %s --abort`", underWay.command)
		}
	}
	return nil
}

// HeadIfAny returns the current branch and its commit, which is empty if the branch has none yet.
func (r *Repo) HeadIfAny(ctx context.Context) (Head, error) {
	head, err := r.Head(ctx)
	if err == nil || !git.IsNo(r.git.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD")) {
		return head, err
	}
	ref, err := r.git.Output(ctx, "symbolic-ref", "HEAD")
	return Head{Branch: strings.TrimPrefix(ref, branchPrefix)}, err
}
