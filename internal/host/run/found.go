package run

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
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
	if len(r.notApplied) > 0 {
		return "", &event.Ending{Reason: event.Disturbed, Message: "your folder lacks the agent's changes to " + text.List(r.notApplied)}
	}
	r.protectDefaultBranch()
	files, _ := r.files.ForCommit(own)
	tree, err := r.Repo.Overlay(r.lasting, cmp.Or(r.handedBack, r.given.Tree), files, nil)
	if err != nil {
		return "", err
	}
	return r.commitTree(tree, skeletonSubject, skeletonBranch)
}
