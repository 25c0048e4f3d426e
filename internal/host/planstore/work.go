package planstore

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxCompared bounds how many commits are compared by their content, which is slow.
const maxCompared = 20

// A Project is what is needed to find a plan's work.
type Project struct {
	Repo   *repo.Repo
	State  state.Project
	Ledger *ledger.Ledger // nil if there has been no run
	Layout hostfiles.Layout
}

// Work says where the commits of a plan's done features are.
type Work struct {
	Checkout repo.Head
	// Head is the commit that has them, which is the checkout's if that does. It names a
	// branch only if that is the run's own, and so may be continued.
	Head repo.Head
	// Holder is the branch that has them, if the checkout does not.
	Holder string
	// Tracked means that the checkout's commit has the plan file.
	Tracked bool
	// Lost are the features whose commits neither the checkout nor any branch has.
	Lost []ledger.Built
	// Stale are the records of features that the plan no longer has, or has open again.
	Stale []ledger.Built

	built  []ledger.Built // the others
	record state.PlanBranch
}

// FindWork is the one place that decides which branch holds a plan's work. Every command
// goes by it, so that none builds on, or speaks of, a commit that lacks a done feature.
func (p Project) FindWork(ctx context.Context) (w Work, err error) {
	if w.Checkout, err = p.Repo.HeadIfAny(ctx); err != nil {
		return w, err
	}
	w.Head.Commit = w.Checkout.Commit
	w.record = p.State.PlanBranch(p.Layout.Plan)
	if p.Ledger == nil || w.Checkout.Commit == "" {
		return w, nil
	}
	last, err := p.Ledger.LastBuilt(p.Layout.Plan)
	if err != nil {
		return w, err
	}
	if last == "" || p.Repo.Reaches(ctx, w.Checkout.Commit, last) {
		p.findBranchWithoutFeatures(ctx, &w, last != "")
		return w, nil
	}
	if err := p.sortBuilt(ctx, &w); err != nil {
		return w, err
	}
	lacking, err := p.lacking(ctx, w.Checkout.Commit, w.built)
	if err != nil || len(lacking) == 0 {
		return w, err
	}
	if tip := p.Repo.Tip(ctx, w.record.Branch); tip != "" {
		if left, err := p.lacking(ctx, tip, w.built); len(left) == 0 {
			w.Head, w.Holder = repo.Head{Branch: w.record.Branch, Commit: tip}, w.record.Branch
			return w, err
		}
	}
	if !p.findOtherBranch(ctx, &w, w.built[len(w.built)-1].Commit) {
		w.Lost = lacking
	}
	return w, nil
}

// findOtherBranch looks for the last feature's commit. A branch that ends where the run's
// did is that one under a new name. Any other is the user's, and none of its own commits is taken.
func (p Project) findOtherBranch(ctx context.Context, w *Work, last string) (found bool) {
	holders := p.Repo.BranchesWith(ctx, last)
	if len(holders) == 0 {
		return false
	}
	w.Head, w.Holder = repo.Head{Commit: last}, holders[0]
	for _, branch := range holders {
		if tip := p.Repo.Tip(ctx, branch); tip == last || tip == w.record.Tip {
			w.Head, w.Holder = repo.Head{Branch: branch, Commit: tip}, branch
		}
	}
	return true
}

// StandsIn reports whether Head's branch is one that stands in for the checkout's, which
// can therefore move forward to it without gaining a commit but the run's.
func (p Project) StandsIn(ctx context.Context, w Work) bool {
	last := w.record
	return last.Branch == w.Head.Branch && last.StandsFor == w.Checkout.Branch &&
		p.Repo.Reaches(ctx, w.Checkout.Commit, last.From) && p.Repo.Reaches(ctx, w.Head.Commit, w.Checkout.Commit)
}

// findBranchWithoutFeatures goes on with the last run's branch if that is ahead of the
// checkout by nothing but a repair or a block, or has had no commit of its own yet.
func (p Project) findBranchWithoutFeatures(ctx context.Context, w *Work, hasBuilt bool) {
	last := w.record
	isMerged := last.Tip == w.Checkout.Commit && hasBuilt && last.StandsFor == ""
	if last.Branch == "" || last.Branch == w.Checkout.Branch || isMerged {
		return
	}
	if p.Repo.Tip(ctx, last.Branch) == last.Tip && p.Repo.Reaches(ctx, last.Tip, w.Checkout.Commit) {
		w.Head, w.Holder = repo.Head{Branch: last.Branch, Commit: last.Tip}, last.Branch
	}
}

// sortBuilt tells the records that still matter from the stale ones.
func (p Project) sortBuilt(ctx context.Context, w *Work) error {
	all, err := p.Ledger.Built(p.Layout.Plan)
	if err != nil || len(all) == 0 {
		return err
	}
	name := p.Layout.Plan
	w.Tracked = p.committed(ctx, w.Checkout.Commit, name) != nil
	current, err := (&hostfiles.Store{Layout: p.Layout, Custody: p.Custody(awayOnly(w.record))}).ParsePlan()
	if err != nil { // then nothing says that any is stale
		w.built = all
		return nil
	}
	// A tracked plan has its marks only on the branch.
	if onBranch, err := plan.Parse(name, p.committed(ctx, all[len(all)-1].Commit, name)); err == nil && onBranch.Overlaps(current) {
		w.built = all
		return nil
	}
	taken := map[int]bool{}
	for _, b := range slices.Backward(all) {
		candidates := current.Described(b.Description)
		if f, found := current.Find(plan.Feature{ID: b.Feature}); found && !f.Unnamed && f.Done { // it may have been reworded
			candidates = append(candidates, f)
		}
		i := slices.IndexFunc(candidates, func(f plan.Feature) bool { return !taken[f.Position] && (f.Done || b.Fresh || w.Tracked) })
		if i < 0 {
			w.Stale = append(w.Stale, b)
			continue
		}
		taken[candidates[i].Position] = true
		w.built = append(w.built, b)
	}
	slices.Reverse(w.built)
	return nil
}

// Lacking returns the done features that a commit does not have.
func (p Project) Lacking(ctx context.Context, commit string) ([]ledger.Built, error) {
	last, err := p.Ledger.LastBuilt(p.Layout.Plan)
	if err != nil || last == "" || p.Repo.Reaches(ctx, commit, last) {
		return nil, err
	}
	w := Work{Checkout: repo.Head{Commit: commit}, record: p.State.PlanBranch(p.Layout.Plan)}
	if err := p.sortBuilt(ctx, &w); err != nil {
		return nil, err
	}
	return p.lacking(ctx, commit, w.built)
}

// lacking finds a feature in a commit's history by its id, by its message after a rebase,
// or by its content after a squash. Each was built on all before it, so the search ends at
// the latest that is there with its history.
func (p Project) lacking(ctx context.Context, commit string, built []ledger.Built) (lacking []ledger.Built, err error) {
	if len(built) == 0 {
		return nil, nil
	}
	var commits []string
	for _, b := range built {
		commits = append(commits, b.Commit)
	}
	unreached, err := p.Repo.Unreached(ctx, commit, commits)
	if err != nil {
		return nil, err
	}
	lines, err := p.Repo.LinesSince(ctx, commit, commits[len(commits)-1])
	if err != nil {
		return nil, err
	}
	isListed := map[string]bool{}
	for _, b := range built {
		if line := repo.TellingLine(b.Subject, b.Description); unreached[b.Commit] && lines[line] > 0 {
			isListed[b.Commit] = true
			lines[line]--
		}
	}
	for _, b := range slices.Backward(built) {
		if !unreached[b.Commit] {
			break
		}
		if isListed[b.Commit] {
			continue
		}
		if len(lacking) < maxCompared && p.Repo.Absorbs(ctx, commit, b.Commit, p.Layout.IsReserved) {
			break
		}
		lacking = append(lacking, b)
	}
	slices.Reverse(lacking)
	return lacking, nil
}

// committed returns nil for a file that a commit does not have.
func (p Project) committed(ctx context.Context, commit, name string) []byte {
	if commit == "" || filepath.IsAbs(name) {
		return nil
	}
	file, _ := p.Repo.ReadAt(ctx, commit, name)
	return file.Data
}

// ExplainLost says which done features are on no branch, and gives the ways on.
func (p Project) ExplainLost(ctx context.Context, w Work) *problem.Error {
	var ids []string
	for _, b := range w.Lost {
		ids = append(ids, b.Feature)
	}
	last := w.Lost[len(w.Lost)-1].Commit
	branch := cmp.Or(w.record.Branch, "restored")
	if p.Repo.Tip(ctx, branch) != "" { // it was reset
		branch += "-restored"
	}
	restore := fmt.Sprintf("bring it back with `git branch %s %s`", branch, git.Short(last))
	if !p.Repo.HasCommit(ctx, last) {
		restore = fmt.Sprintf("fetch a branch that has the commit %s, which this repository lacks", git.Short(last))
	}
	rebuild := fmt.Sprintf("have it built again with `ralph-box plan reopen %s`", strings.Join(ids, " "))
	if w.Tracked {
		rebuild = "let a run build it again, since your plan has it open"
	}
	return problem.Usage("the work on %s (%s) is on no branch: %s was deleted or reset before it was merged",
		text.Count(len(ids), "feature"), text.List(ids), cmp.Or(w.record.Branch, "its branch")).
		WithFix("%s, or %s; if HEAD does have it, say so with `ralph-box plan merged`", restore, rebuild)
}

// Remark is what a command should say if the checkout does not have the plan's work.
func (p Project) Remark(ctx context.Context, w Work) string {
	switch {
	case len(w.Lost) > 0:
		lost := p.ExplainLost(ctx, w)
		return "In " + p.Layout.Plan + ", " + lost.Cause + "; " + lost.Fix
	case w.Head.Commit != w.Checkout.Commit:
		return "This goes by the plan of the branch " + w.Holder + ", which has work that your checkout lacks"
	default:
		return ""
	}
}
