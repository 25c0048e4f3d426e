package planstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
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

// A Project is a repository with its state and one of its plans.
type Project struct {
	Repo   *repo.Repo
	State  state.Project
	Ledger *ledger.Ledger // nil if there has been no run
	Layout hostfiles.Layout

	archivedAs string // where a commit may have the plan, if not in its place
}

// Work says where the commits of a plan's done features are.
type Work struct {
	// Checkout is what the user has checked out.
	Checkout repo.Head
	// Head is the commit that has all done features, which is the checkout's if that does. It names a branch only if
	// that is the run's own, and so may be continued.
	Head repo.Head
	// FoundOn is the branch that has the done features, if the checkout does not.
	FoundOn string
	// Tracked means that the checkout's commit has the plan file.
	Tracked bool
	// Lost are the features whose commits neither the checkout nor any branch has.
	Lost []ledger.Built
	// Stale are the records of features that the plan no longer has, or has open again.
	Stale []ledger.Built

	built  []ledger.Built // the records that are not stale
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
	if err := p.splitStale(ctx, &w); err != nil {
		return w, err
	}
	lacking, err := p.missingFrom(ctx, w.Checkout.Commit, w.built)
	if err != nil || len(lacking) == 0 {
		return w, err
	}
	if tip := p.Repo.Tip(ctx, w.record.Branch); tip != "" {
		if missing, err := p.missingFrom(ctx, tip, w.built); len(missing) == 0 {
			w.setBranch(w.record.Branch, tip)
			return w, err
		}
	}
	if !p.findOtherBranch(ctx, &w, w.built[len(w.built)-1].Commit) {
		w.Lost = lacking
	}
	return w, nil
}

// setBranch records that the work is on a branch which a run may continue.
func (w *Work) setBranch(branch, tip string) {
	w.Head = repo.Head{Branch: branch, Commit: tip}
	w.FoundOn = branch
}

// findOtherBranch looks for a branch with the commit of the last feature. A branch that ends where the run's did is
// that one under a new name. Any other is the user's, and none of its own commits is taken.
func (p Project) findOtherBranch(ctx context.Context, w *Work, last string) (found bool) {
	branches := p.Repo.BranchesWith(ctx, last)
	if len(branches) == 0 {
		return false
	}
	w.Head = repo.Head{Commit: last}
	w.FoundOn = branches[0]
	for _, branch := range branches {
		if tip := p.Repo.Tip(ctx, branch); tip == last || tip == w.record.Tip {
			w.setBranch(branch, tip)
		}
	}
	return true
}

// StandsIn reports whether the branch of w.Head is a temporary substitute for the checkout's branch. That branch can
// then move forward to it, and gains only the run's commits.
func (p Project) StandsIn(ctx context.Context, w Work) bool {
	last := w.record
	if last.Branch != w.Head.Branch || last.StandsFor != w.Checkout.Branch {
		return false
	}
	return p.Repo.Reaches(ctx, w.Checkout.Commit, last.From) && p.Repo.Reaches(ctx, w.Head.Commit, w.Checkout.Commit)
}

// findBranchWithoutFeatures is for a checkout that has all done features. It still chooses the last run's branch if
// that is ahead of the checkout by a repair or a block, or has had no commit of its own yet.
func (p Project) findBranchWithoutFeatures(ctx context.Context, w *Work, hasBuilt bool) {
	last := w.record
	isMerged := last.Tip == w.Checkout.Commit && hasBuilt && last.StandsFor == ""
	if last.Branch == "" || last.Branch == w.Checkout.Branch || isMerged {
		return
	}
	if p.Repo.Tip(ctx, last.Branch) == last.Tip && p.Repo.Reaches(ctx, last.Tip, w.Checkout.Commit) {
		w.setBranch(last.Branch, last.Tip)
	}
}

// splitStale reads the ledger's records of built features, and sorts them into w.built and w.Stale.
func (p Project) splitStale(ctx context.Context, w *Work) error {
	all, err := p.Ledger.Built(p.Layout.Plan)
	if err != nil || len(all) == 0 {
		return err
	}
	name := p.Layout.Plan
	w.Tracked = p.committed(ctx, w.Checkout.Commit, name) != nil
	files := &hostfiles.Store{Layout: p.Layout, HeldStore: p.DraftBranchStore(withoutTrackedFiles(w.record))}
	current, err := files.ParsePlan()
	if err != nil { // Without a plan, nothing says that a record is stale.
		w.built = all
		return nil
	}
	// A tracked plan has its done marks only on the branch, so a feature that is open here is not stale.
	onBranch, err := p.Layout.Parse(p.committed(ctx, all[len(all)-1].Commit, name))
	if err == nil && onBranch.SharesFeatureWith(current) {
		w.built = all
		return nil
	}
	matched := map[int]bool{} // by the feature's position in the plan
	otherLines := current.OtherLines()
	for _, b := range slices.Backward(all) {
		// Under another unit, what was built may now be a step of a feature, or head several.
		if isTicked, isLine := otherLines[b.Description]; isLine && (isTicked || b.Fresh || w.Tracked) {
			w.built = append(w.built, b)
			continue
		}
		// A feature has several records if the user has answered its work, and the later commits build on the first.
		isSameFeature := func(later ledger.Built) bool {
			return later.Feature == b.Feature && later.Description == b.Description
		}
		if slices.ContainsFunc(w.built, isSameFeature) {
			w.built = append(w.built, b)
			continue
		}
		candidates := current.WithDescription(b.Description)
		// A done feature also matches by its id, since it may have been reworded.
		if f, found := current.Find(plan.Feature{ID: b.Feature}); found && !f.Unnamed && f.Done {
			candidates = append(candidates, f)
		}
		i := slices.IndexFunc(candidates, func(f plan.Feature) bool {
			isAnswered := isSentBack(p.State, name, f) || f.Skipped && repo.IsDropSubject(b.Subject)
			return !matched[f.Position] && (f.Done || b.Fresh || w.Tracked || isAnswered)
		})
		if i < 0 {
			w.Stale = append(w.Stale, b)
			continue
		}
		matched[candidates[i].Position] = true
		w.built = append(w.built, b)
	}
	slices.Reverse(w.built)
	return nil
}

// MissingFeatures returns the done features that a commit does not have.
func (p Project) MissingFeatures(ctx context.Context, commit string) ([]ledger.Built, error) {
	last, err := p.Ledger.LastBuilt(p.Layout.Plan)
	if err != nil || last == "" || p.Repo.Reaches(ctx, commit, last) {
		return nil, err
	}
	w := Work{Checkout: repo.Head{Commit: commit}, record: p.State.PlanBranch(p.Layout.Plan)}
	if err := p.splitStale(ctx, &w); err != nil {
		return nil, err
	}
	return p.missingFrom(ctx, commit, w.built)
}

// missingFrom returns the built features that a commit's history lacks. It finds a feature by its commit id, by its
// message after a rebase, or by its content after a squash. Each was built on all before it, so the search ends at the
// latest one that is there with its history.
func (p Project) missingFrom(ctx context.Context, commit string, built []ledger.Built) ([]ledger.Built, error) {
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
	lines, err := p.Repo.MessageLinesSince(ctx, commit, commits[len(commits)-1])
	if err != nil {
		return nil, err
	}
	foundByMessage := map[string]bool{}
	for _, b := range built {
		if line := repo.IdentifyingLine(b.Subject, b.Description); unreached[b.Commit] && lines[line] > 0 {
			foundByMessage[b.Commit] = true
			lines[line]--
		}
	}
	var missing []ledger.Built
	for _, b := range slices.Backward(built) {
		if !unreached[b.Commit] {
			break
		}
		if foundByMessage[b.Commit] {
			continue
		}
		if len(missing) < maxCompared && p.Repo.HasWorkOf(ctx, commit, b.Commit, p.Layout.IsReserved) {
			break
		}
		missing = append(missing, b)
	}
	slices.Reverse(missing)
	return missing, nil
}

// committed returns the content of a file in a commit, or nil if the commit does not have it.
func (p Project) committed(ctx context.Context, commit, name string) []byte {
	if commit == "" || filepath.IsAbs(name) {
		return nil
	}
	file, _ := p.readAt(ctx, commit, name)
	return file.Data
}

// readAt returns the plan or the progress file as a commit has it. Its Data is nil if the commit does not.
func (p Project) readAt(ctx context.Context, commit, name string) (folder.File, error) {
	isPlan := name == p.Layout.Plan
	if isPlan && p.Layout.Project.Entries(name) != nil {
		return p.Repo.PackAt(ctx, commit, name, plan.IsPartOfFolder)
	}
	file, err := p.Repo.ReadAt(ctx, commit, name)
	if err == nil && file.Data == nil && isPlan && p.archivedAs != "" {
		file, err = p.Repo.ReadAt(ctx, commit, p.archivedAs)
		file.Name = name
	}
	return file, err
}

// PlanAt returns the plan as a commit has it, or nil if it has none.
func (p Project) PlanAt(ctx context.Context, commit string) (*plan.Plan, error) {
	data := p.committed(ctx, commit, p.Layout.Plan)
	if data == nil {
		return nil, nil
	}
	return p.Layout.Parse(data)
}

// IsEdited reports whether the checkout's version of the plan or the progress file differs from a commit's.
func (p Project) IsEdited(ctx context.Context, commit, name string) bool {
	users, _ := hostfiles.Read(p.Layout.Project, name)
	return !bytes.Equal(users.Data, p.committed(ctx, commit, name))
}

// ExplainLost says which done features are on no branch, and what the user can do about it.
func (p Project) ExplainLost(ctx context.Context, w Work) *problem.Error {
	var ids []string
	for _, b := range w.Lost {
		ids = append(ids, b.Feature)
	}
	last := w.Lost[len(w.Lost)-1].Commit
	branch := cmp.Or(w.record.Branch, "restored")
	if p.Repo.Tip(ctx, branch) != "" { // The branch was reset, so its name is taken.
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

// Notice returns what a command should say if the checkout does not have the plan's work, or "".
func (p Project) Notice(ctx context.Context, w Work) string {
	switch {
	case len(w.Lost) > 0:
		lost := p.ExplainLost(ctx, w)
		return "In " + p.Layout.Plan + ", " + lost.Cause + "; " + lost.Fix
	case w.Head.Commit != w.Checkout.Commit:
		return "This goes by the plan of the branch " + w.FoundOn + ", which has work that your checkout lacks"
	default:
		return ""
	}
}
