package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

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
	tree  string   // what the box gets, with the user's own files in .ralph and the plan
	files []string // that it changes
}

// findPending also refuses a working tree of which git would commit something other than
// the gates see, and a file that is likely to be private.
func (r *run) findPending() (p pending, err error) {
	r.protectDefaultBranch()
	own, dropped, err := r.Repo.Within(r.lasting, r.head.Commit, r.files.Reserved())
	if err != nil {
		return p, err
	}
	files, removed := r.files.ForCommit(slices.DeleteFunc(own, func(name string) bool { return name == r.Config.LogFile }))
	if p.tree, err = r.Repo.Overlay(r.lasting, r.given.Tree, files, append(removed, dropped...)); err != nil {
		return p, err
	}
	if p.files, err = r.Repo.Changed(r.lasting, r.head.Commit, p.tree); err != nil {
		return p, err
	}
	private := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		return !secret.IsFile(r.Repo.Dir, name) || r.Repo.Has(r.lasting, r.head.Commit, name)
	})
	if len(private) > 0 {
		return p, problem.Usage("%s is new, and the kind of file that holds secrets", text.List(private)).
			WithFix("ignore it in .gitignore; if it is meant to be public, commit it with git")
	}
	forced, err := r.Repo.IgnoredIn(r.lasting, r.given.Tree, r.given.Changed)
	if err != nil {
		return p, err
	}
	forced = slices.DeleteFunc(forced, func(name string) bool { return r.Repo.Has(r.lasting, r.head.Commit, name) })
	if len(forced) > 0 {
		return p, problem.Usage("the index adds %s, which git ignores", text.List(forced)).WithFix("commit that with git, then run this again")
	}
	return p, r.checkSubmodules()
}

// commitPending is for after the gates have passed on it. What the user has changed
// meanwhile stays uncommitted.
func (r *run) commitPending(p pending, message string) error {
	switch rewritten := slices.Compact(slices.Sorted(slices.Values(r.seen.Rewritten))); {
	case len(rewritten) > 0:
		return &event.Ending{
			Reason: event.Disturbed, Message: "nothing is committed, since this changed while the gates ran: " + text.Line(text.List(rewritten), 500),
			Fix: "run the gate's command and keep what it writes, or have git ignore the file",
		}
	case r.given.Tree != "" && r.seen.Tree != r.given.Tree:
		return &event.Ending{
			Reason: event.Disturbed, Message: "nothing is committed, since the gates ran on other files than the working tree has",
			Fix: "have git ignore what .ralph/init.sh writes, and run this again",
		}
	case len(p.files) == 0:
		return nil
	}
	message = strings.TrimSpace(cmp.Or(message, "chore: Update "+text.Line(text.List(p.files), 58)))
	subject, _, _ := strings.Cut(message, "\n")
	commit, err := r.commitTree(p.tree, message+"\n", repo.BranchFor(plan.Feature{Description: conventional.ReplaceAllString(subject, "")}))
	if err == nil {
		r.emit(event.CommitFinished{Commit: commit, Branch: r.head.Branch, Subject: subject, Files: p.files})
	}
	return err
}

// commitTree commits on the current branch, or on a new one of this name if
// that is protected. A repository's first commit stays where it is.
func (r *run) commitTree(tree, message, branch string) (string, error) {
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err != nil {
		return "", err
	}
	if head != r.checkout {
		return "", errCheckoutChanged
	}
	err = r.refuseSecrets(tree)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return "", &event.Ending{Reason: event.Rejected, Message: string(refusal)}
	}
	if err != nil {
		return "", err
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

// chooseBranch takes the checkout to a new branch, if one is asked for or its own is protected.
func (r *run) chooseBranch(name string) (err error) {
	why := r.whyNotHere()
	if asked := r.Config.BranchName; asked != "" && asked != r.head.Branch {
		name, why = asked, "--branch-name asks for it"
	} else if r.mayCommitHere() {
		return nil
	}
	if name, err = r.Repo.StartBranch(r.lasting, name, r.head); err == nil {
		r.head.Branch = name
		r.emit(event.BranchCreated{Branch: name, Why: why})
	}
	return err
}
