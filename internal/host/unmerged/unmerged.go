// Package unmerged finds the commits of all runs that a person has yet to merge, for the report and the inbox.
//
// Work is merged once main, master or a remote's default branch has it, by a merge, a rebase or a squash, or once
// the user has said so. Work that is on no local branch is gone, and does not wait for anyone either.
package unmerged

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Commit is accepted work that is not merged.
type Commit struct {
	event.Event // that recorded it
	Accepted    event.IterationAccepted
	// ID is the commit's id now. After a rebase it differs from the accepted one.
	ID string
	// IsDropped means that a later commit has taken the feature out again, or that this is that commit.
	IsDropped bool
	// IsOnMain means that the run has committed straight to a main branch, so that there is nothing to merge.
	IsOnMain bool

	isDeclaredMerged bool
}

// Find returns the unmerged commits, the oldest first. The ledger may be nil. If the repository is nil, every accepted
// commit counts.
func Find(ctx context.Context, r *repo.Repo, l *ledger.Ledger) ([]Commit, error) {
	commits, err := readAccepted(l)
	if err != nil || len(commits) == 0 || r == nil {
		return commits, err
	}
	onBranches, err := r.CommitsOnBranches(ctx)
	if err != nil {
		return nil, err
	}
	if err := markDeclaredMerged(l, commits); err != nil {
		return nil, err
	}
	commits = locate(commits, onBranches)
	reverts := slices.DeleteFunc(onBranches, func(c repo.CommitSummary) bool { return c.Dropped == "" })
	for _, revert := range reverts {
		markDropped(ctx, r, commits, revert)
	}
	commits, err = withoutMerged(ctx, r, l, commits, reverts)
	return slices.DeleteFunc(commits, func(c Commit) bool { return c.isDeclaredMerged }), err
}

// markDeclaredMerged marks the commits that `plan merged` has named, and those before them on the same branch.
func markDeclaredMerged(l *ledger.Ledger, commits []Commit) error {
	declared, err := l.Merged()
	isMerged := map[string]bool{} // by branch
	for i, c := range slices.Backward(commits) {
		if slices.Contains(declared, c.Accepted.Commit) {
			isMerged[c.Accepted.Branch] = true
		}
		commits[i].isDeclaredMerged = isMerged[c.Accepted.Branch]
	}
	return err
}

func readAccepted(l *ledger.Ledger) (commits []Commit, err error) {
	if l == nil {
		return nil, nil
	}
	events, err := l.All(event.IterationAccepted{})
	for _, e := range events {
		if accepted, ok := e.Payload.(event.IterationAccepted); ok {
			commits = append(commits, Commit{Event: e.Event, Accepted: accepted, ID: accepted.Commit})
		}
	}
	return commits, err
}

// locate returns the commits that a branch has, with their present ids. A rebased commit is known by its feature, its
// subject and its grade. If those repeat, as for a feature that was redone, the commits pair up from the newest.
func locate(commits []Commit, onBranches []repo.CommitSummary) (found []Commit) {
	type name struct {
		feature, subject string
		grade            event.Grade
	}
	isAccepted := map[string]bool{}
	for _, c := range commits {
		isAccepted[c.ID] = true
	}
	isOnBranch := map[string]bool{}
	rebased := map[name][]string{}
	for _, c := range onBranches {
		isOnBranch[c.Commit] = true
		if !isAccepted[c.Commit] {
			key := name{cmp.Or(c.Feature, c.Dropped), c.Subject, c.Proof.Grade}
			rebased[key] = append(rebased[key], c.Commit)
		}
	}
	for _, c := range slices.Backward(commits) {
		if !isOnBranch[c.ID] {
			key := name{c.Feature, c.Accepted.Subject, c.Accepted.Grade}
			if len(rebased[key]) == 0 {
				continue
			}
			c.ID = rebased[key][0]
			rebased[key] = rebased[key][1:]
		}
		found = append(found, c)
	}
	slices.Reverse(found)
	return found
}

// withoutMerged leaves out the commits whose work a main branch has, unless the run committed to that branch itself.
func withoutMerged(
	ctx context.Context, r *repo.Repo, l *ledger.Ledger, commits []Commit, reverts []repo.CommitSummary,
) ([]Commit, error) {
	mains, err := r.MainBranches(ctx)
	if err != nil {
		return nil, err
	}
	lastPlan, err := l.LastPlan()
	if err != nil {
		return nil, err
	}
	project := planstore.Project{Repo: r, Layout: hostfiles.Layout{Project: r.Dir, Plan: lastPlan}}
	for _, main := range mains {
		if len(commits) == 0 {
			break
		}
		lacking, err := lackingFrom(ctx, project, main, commits, reverts)
		if err != nil {
			return nil, err
		}
		for i, c := range commits {
			commits[i].IsOnMain = c.IsOnMain || c.Accepted.Branch == main.Branch
		}
		commits = slices.DeleteFunc(commits, func(c Commit) bool { return !c.IsOnMain && !lacking[c.ID] })
	}
	return commits, nil
}

// lackingFrom returns the ids of the commits whose work a main branch does not have.
func lackingFrom(
	ctx context.Context, p planstore.Project, main repo.Head, commits []Commit, reverts []repo.CommitSummary,
) (map[string]bool, error) {
	var ids []string
	for _, c := range commits {
		ids = append(ids, c.ID)
	}
	unreached, err := p.Repo.Unreached(ctx, main.Commit, ids)
	if err != nil {
		return nil, err
	}
	byBranch := map[string][]ledger.Built{}
	for _, c := range commits {
		if unreached[c.ID] && c.Accepted.Branch != main.Branch {
			built := ledger.Built{Feature: c.Feature, Subject: c.Accepted.Subject, Commit: c.ID}
			byBranch[c.Accepted.Branch] = append(byBranch[c.Accepted.Branch], built)
		}
	}
	lacking := map[string]bool{}
	for _, built := range byBranch {
		// The search for a squash is slow, and there is none if the main branch has gained nothing.
		if !p.Repo.Reaches(ctx, built[0].Commit, main.Commit) {
			built, err = p.Lacking(ctx, main.Commit, withLaterReverts(ctx, p.Repo, built, reverts))
			if err != nil {
				return nil, err
			}
		}
		for _, b := range built {
			lacking[b.Commit] = true
		}
	}
	return lacking, nil
}

// withLaterReverts adds the reverts, which are given newest first, that follow a branch's last feature. A squash of the
// branch has the files as they are after those.
func withLaterReverts(
	ctx context.Context, r *repo.Repo, built []ledger.Built, reverts []repo.CommitSummary,
) []ledger.Built {
	for _, revert := range slices.Backward(reverts) {
		if r.Reaches(ctx, revert.Commit, built[len(built)-1].Commit) {
			built = append(built, ledger.Built{Subject: revert.Subject, Commit: revert.Commit})
		}
	}
	return built
}

// markDropped marks the commits of the feature that a revert has dropped. That is the last one with its id before the
// revert, since an earlier plan may have used the id too.
func markDropped(ctx context.Context, r *repo.Repo, commits []Commit, revert repo.CommitSummary) {
	subject := ""
	for i, c := range slices.Backward(commits) {
		switch {
		case c.ID == revert.Commit:
			commits[i].IsDropped = true
		case c.Feature != revert.Dropped || subject != "" && subject != c.Accepted.Subject:
		case r.Reaches(ctx, revert.Commit, c.ID):
			commits[i].IsDropped = true
			subject = c.Accepted.Subject
		}
	}
}
