package host

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
)

const (
	skeletonSubject = "chore: Start the project\n"
	skeletonBranch  = "chore/start"
)

// found tries a new project's skeleton in a box that has its toolchains, and
// commits it with the host's files of these names.
func found(ctx context.Context, o Options, own []string) (commit string, err error) {
	r := newVisit(ctx, o)
	defer r.close()
	r.selection = Selection{Fix: true, skeleton: true}
	r.afterVisit = func() error {
		commit, err = r.commitSkeleton(slices.DeleteFunc(own, filepath.IsAbs))
		return err
	}
	if err = r.checkCommits(); err == nil {
		err = r.visitGates()
	}
	if err == nil {
		return commit, nil
	}
	const next = "the plan and the skeleton are in the folder; once `ralph-box gates` passes, commit them and run"
	if ending, ok := errors.AsType[*event.Ending](err); ok {
		return "", &event.Ending{Reason: ending.Reason, Message: "the skeleton is not committed: " + ending.Message, Fix: next}
	}
	return "", problem.From(err).WithFix(next)
}

func (r *run) commitSkeleton(own []string) (string, error) {
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err = cmp.Or(err, r.keepBranch()); err != nil {
		return "", err
	}
	tree, err := r.skeletonTree()
	if err != nil {
		return "", err
	}
	files, _ := r.files.ForCommit(own, nil)
	if tree, err = r.Repo.Overlay(r.lasting, tree, files, nil); err != nil {
		return "", err
	}
	commit, err := r.Repo.Commit(r.lasting, tree, head.Commit, skeletonSubject)
	if err != nil {
		return "", err
	}
	if head.Commit != "" && (head.Branch == "" || r.isProtected(head.Branch)) {
		if head.Branch, err = r.Repo.StartBranch(r.lasting, skeletonBranch, head, head.Commit); err != nil {
			return "", err
		}
		r.emit(event.BranchCreated{Branch: head.Branch, Why: r.whyNotHere()})
	}
	if err := r.Repo.Advance(r.lasting, head.Branch, head.Commit, commit); err != nil {
		return "", err
	}
	defer r.Repo.RefreshIndex(r.lasting)
	return commit, r.Repo.FollowIndex(r.lasting, r.head.Commit, commit)
}

// skeletonTree stores the files as the gates have passed them.
func (r *run) skeletonTree() (string, error) {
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
	if work.Tree == base.Tree {
		return work.Tree, nil
	}
	if err := r.Repo.ReceiveChecked(r.lasting, r.head.Commit, work.Tree, work.Pack(), r.survey.Rules); err != nil {
		return "", err
	}
	refusal, err := r.refuseSecrets(work.Tree)
	if refusal != "" {
		err = repo.Refusal(refusal)
	}
	return work.Tree, err
}
