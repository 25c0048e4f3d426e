// Package ship takes work that has passed its gates further: into a commit of the user's own files
// (`ralph-box commit`), to the remote, and into a pull request (`ralph-box pr`, and a run's --push and --pr).
package ship

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

var (
	// errNoWork ends a command before there is a box, and is no failure.
	errNoWork = errors.New("there is nothing to do")

	conventionalPrefix = lazy.Regexp(`^\w+(\(.*?\))?!?: `)
)

// Commit runs the gates on the working tree, and commits it if they pass.
func Commit(ctx context.Context, o command.Options, message string) error {
	t := task.New(ctx, o)
	defer t.Close()
	var changes pending
	verdict, err := t.RunGates(func() (err error) {
		if changes, err = findPending(t); err != nil {
			return err
		}
		if len(changes.files) == 0 {
			t.Cmd.Emit(event.CommitFinished{Files: []string{}})
			return errNoWork
		}
		return checkMayCommit(t.Position)
	})
	switch {
	case errors.Is(err, errNoWork):
		return nil
	case err != nil:
		return err
	default:
		return changes.commit(t, verdict.CheckedTree, message)
	}
}

func checkMayCommit(position *branch.Position) error {
	return command.InOrder(position.CheckName, position.CheckCommitting)
}

// pending is the working tree as it would be committed.
type pending struct {
	// tree is what the box gets, with the user's own versions of the plan and of the files in .ralph.
	tree string
	// files are the paths that it changes.
	files []string
}

// findPending also refuses a working tree of which git would commit something other than the gates see,
// and a new file that is likely to be private.
func findPending(t *task.Task) (p pending, err error) {
	r, ctx := t.Cmd.Repo, t.Cmd.LastingCtx
	head, given := t.Position.Head.Commit, t.Source.UserTree
	t.Position.ProtectDefaultBranch()
	reserved, dropped, err := r.CommittableFiles(ctx, head, t.Cmd.Files.Reserved())
	if err != nil {
		return p, err
	}
	reserved = slices.DeleteFunc(reserved, func(name string) bool { return name == t.Cmd.Config.LogFile })
	files, removed := t.Cmd.Files.ForCommit(reserved)
	if p.tree, err = r.Overlay(ctx, given.Tree, files, append(removed, dropped...)); err != nil {
		return p, err
	}
	if p.files, err = r.Changed(ctx, head, p.tree); err != nil {
		return p, err
	}

	isCommitted := func(name string) bool { return r.HasFile(ctx, head, name) }
	private := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		return !secret.IsFile(r.Dir, name) || isCommitted(name)
	})
	if len(private) > 0 {
		return p, problem.Usage("%s is new, and the kind of file that holds secrets", text.List(private)).
			WithFix("ignore it in .gitignore; if it is meant to be public, commit it with git")
	}
	ignored, err := r.IgnoredIn(ctx, given.Tree, given.Changed)
	if err != nil {
		return p, err
	}
	if forced := slices.DeleteFunc(ignored, isCommitted); len(forced) > 0 {
		return p, problem.Usage("the index adds %s, which git ignores", text.List(forced)).
			WithFix("commit that with git, then run this again")
	}
	return p, t.Source.CheckSubmodules()
}

// commit is for after the gates have passed. seen is what they ran on. What the user has changed
// meanwhile stays uncommitted.
func (p pending) commit(t *task.Task, seen link.CheckedTree, message string) error {
	if err := checkGatesSaw(t.Source.UserTree.Tree, seen); err != nil || len(p.files) == 0 {
		return err
	}
	message = strings.TrimSpace(cmp.Or(message, "chore: Update "+text.Line(text.List(p.files), 58)))
	subject, _, _ := strings.Cut(message, "\n")
	newBranch := repo.BranchFor(plan.Feature{Description: conventionalPrefix.ReplaceAllString(subject, "")})
	commit, err := t.Position.CommitCheckout(p.tree, message+"\n", newBranch)
	if err != nil {
		return err
	}
	t.Cmd.Emit(event.CommitFinished{Commit: commit, Branch: t.Position.Head.Branch, Subject: subject, Files: p.files})
	return nil
}

// checkGatesSaw refuses a pass on other files than the given tree. That is "" if the box got a commit.
func checkGatesSaw(given string, seen link.CheckedTree) error {
	if len(seen.Rewritten) > 0 {
		rewritten := text.List(slices.Compact(slices.Sorted(slices.Values(seen.Rewritten))))
		return &event.Ending{
			Reason:  event.Disturbed,
			Message: "nothing is committed, since this changed while the gates ran: " + text.Line(rewritten, 500),
			Fix:     "run the gate's command and keep what it writes, or have git ignore the file",
		}
	}
	if given != "" && seen.Tree != given {
		return &event.Ending{
			Reason:  event.Disturbed,
			Message: "nothing is committed, since the gates ran on other files than the working tree has",
			Fix:     "have git ignore what .ralph/init.sh writes, and run this again",
		}
	}
	return nil
}
