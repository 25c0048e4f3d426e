package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/lazy"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/secret"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

const commitWithGit = "commit that with git, then run this again"

var (
	// errNoWork ends a visit before there is a box, and is no failure.
	errNoWork = errors.New("there is nothing to do")

	conventional = lazy.Regexp(`^\w+(\(.*?\))?!?: `)
)

// Commit runs the gates on the working tree, and commits it if they pass.
func Commit(ctx context.Context, o Options, message string) error {
	r := newVisit(ctx, o)
	var before pending
	r.afterVisit = func() error { return r.commitPending(before, message) }
	return unlessNoWork(r.visitGates(func() (err error) {
		if before, err = r.findPending(); err != nil {
			return err
		}
		if len(before.files) == 0 {
			r.emit(event.CommitFinished{Files: []string{}})
			return errNoWork
		}
		return cmp.Or(r.checkBranch(), r.checkCommits())
	}))
}

func unlessNoWork(err error) error {
	if errors.Is(err, errNoWork) {
		return nil
	}
	return err
}

// A pending is the working tree as it would be committed.
type pending struct {
	work  string   // the tree that a box sees
	tree  string   // that, with the user's own files in .ralph and the plan
	files []string // that it changes
}

func (r *run) takePending() (p pending, err error) {
	if p.work, err = r.storeWork(); err != nil {
		return p, err
	}
	own, dropped, err := r.Repo.Within(r.lasting, r.head.Commit, r.files.Reserved())
	if err != nil {
		return p, err
	}
	files, removed := r.files.ForCommit(slices.DeleteFunc(own, func(name string) bool { return name == r.Config.LogFile }), nil)
	if p.tree, err = r.Repo.Overlay(r.lasting, p.work, files, append(removed, dropped...)); err != nil {
		return p, err
	}
	p.files, err = r.Repo.Changed(r.lasting, r.head.Commit, p.tree)
	return p, err
}

// findPending also refuses a working tree of which git would commit something
// other than the gates see.
func (r *run) findPending() (p pending, err error) {
	if err := r.standInForHistory(); err != nil {
		return p, err
	}
	if p, err = r.takePending(); err != nil {
		return p, err
	}
	rules, dirty := r.survey.Rules, r.survey.Dirty
	ignored, err := r.Repo.StagedIgnored(r.lasting, r.head.Commit)
	ignored = slices.DeleteFunc(ignored, rules.IsReserved)
	pinned := slices.DeleteFunc(slices.AppendSeq(slices.Clone(rules.Submodules), maps.Keys(rules.Filtered)), func(name string) bool { return !slices.Contains(dirty, name) })
	hidden := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool { return rules.IsReserved(name) || slices.Contains(dirty, name) })
	private := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		_, gone := os.Lstat(r.Repo.Dir.Path(name))
		return gone != nil || !secret.IsFile(r.Repo.Dir, name) || r.Repo.Has(r.lasting, r.head.Commit, name)
	})
	switch {
	case err != nil:
		return p, err
	case len(private) > 0:
		return p, problem.Usage("%s is new, and the kind of file that holds secrets", text.List(private)).
			WithFix("ignore it in .gitignore; if it is meant to be public, commit it with git")
	case len(ignored) > 0:
		return p, problem.Usage("the index adds or drops %s, which git ignores", text.List(ignored)).WithFix(commitWithGit)
	case len(pinned) > 0:
		return p, problem.Usage("%s has changed, and a box cannot record a submodule or a file that a git filter stores", text.List(pinned)).WithFix(commitWithGit)
	case len(hidden) > 0:
		return p, problem.Usage("%s has changed, though `git status` does not show it", text.List(hidden)).
			WithFix("undo that change, or take off its skip-worktree or assume-unchanged mark with `git update-index`")
	default:
		return p, nil
	}
}

// commitPending is for after the gates have passed. It commits nothing unless
// the files were the same before them, for them and after them.
func (r *run) commitPending(before pending, message string) error {
	now, err := r.takePending()
	if err = cmp.Or(r.keepBranch(), err); err != nil {
		return err
	}
	changed, err := r.Repo.Changed(r.lasting, before.tree, now.tree)
	switch changed = slices.Compact(slices.Sorted(slices.Values(append(changed, r.seen.Rewritten...)))); {
	case err != nil:
		return err
	case len(changed) > 0:
		return &event.Ending{
			Reason: event.Disturbed, Message: "nothing is committed, since this changed while the gates ran: " + text.Line(text.List(changed), 500),
			Fix: "if that was you, run this again; if it was a gate, keep what it writes, or have git ignore the file",
		}
	case r.seen.Tree != now.work:
		return &event.Ending{
			Reason: event.Disturbed, Message: "nothing is committed, since the gates ran on other files than the working tree has",
			Fix: "have git ignore what .ralph/init.sh writes, and run this again",
		}
	case len(now.files) == 0:
		return nil
	}

	message = strings.TrimSpace(cmp.Or(message, "chore: Update "+text.Line(text.List(now.files), 58)))
	subject, _, _ := strings.Cut(message, "\n")
	commit, err := r.commitTree(now.tree, message+"\n", repo.BranchFor(plan.Feature{Description: conventional.ReplaceAllString(subject, "")}))
	if err == nil {
		r.emit(event.CommitFinished{Commit: commit, Branch: r.head.Branch, Subject: subject, Files: now.files})
	}
	return err
}

// withWork gives use the files as they are now. Reserved paths are as they were committed.
func (r *run) withWork(use func(work *worktree.Snapshot, isChanged bool) error) (tree string, err error) {
	w := r.workspace(r.survey.Rules)
	base, err := w.Base(r.lasting, r.head.Commit, nil)
	if err != nil {
		return "", err
	}
	work, err := w.Take(r.lasting, base)
	if err != nil {
		return "", err
	}
	defer work.Close()
	return work.Tree, use(work, work.Tree != base.Tree)
}

// storeWork stores the files, if they are fit to be committed.
func (r *run) storeWork() (tree string, err error) {
	tree, err = r.withWork(func(work *worktree.Snapshot, isChanged bool) error {
		if !isChanged {
			return nil
		}
		return r.Repo.ReceiveChecked(r.lasting, r.head.Commit, work.Tree, work.Pack(), r.survey.Rules)
	})
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return "", problem.Usage("%s", refusal).WithFix(commitWithGit)
	}
	return tree, err
}

// commitTree commits on the current branch, or on a new one of this name if
// that is protected. A repository's first commit stays where it is.
func (r *run) commitTree(tree, message, branch string) (string, error) {
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err = cmp.Or(err, r.keepBranch()); err != nil {
		return "", err
	}
	if refusal, err := r.refuseSecrets(tree); refusal != "" || err != nil {
		return "", cmp.Or[error](err, &event.Ending{Reason: event.Rejected, Message: refusal})
	}
	commit, err := r.Repo.Commit(r.lasting, tree, head.Commit, message)
	if err == nil && head.Commit != "" {
		err = r.chooseBranch(branch)
	}
	if err == nil {
		err = r.Repo.Advance(r.lasting, r.head.Branch, head.Commit, commit)
	}
	if err != nil {
		return "", err
	}
	defer r.Repo.RefreshIndex(r.lasting)
	from := r.head.Commit
	r.head.Commit = commit
	return commit, r.Repo.FollowIndex(r.lasting, from, commit)
}

// chooseBranch is leaveProtected for a visit, which has no lease to note it in.
func (r *run) chooseBranch(name string) (err error) {
	why := r.whyNotHere()
	if asked := r.Config.BranchName; asked != "" && asked != r.head.Branch {
		name, why = asked, "--branch-name asks for it"
	} else if r.mayCommitHere() {
		return nil
	}
	if name, err = r.Repo.StartBranch(r.lasting, name, r.head, r.head.Commit); err == nil {
		r.head.Branch = name
		r.emit(event.BranchCreated{Branch: name, Why: why})
	}
	return err
}

func (r *run) mayCommitHere() bool { return r.head.Branch != "" && !r.isProtected(r.head.Branch) }
