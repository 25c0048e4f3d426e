package run

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A delivery is where a run's branch goes when the run ends.
type delivery struct {
	destination
	tips      map[string]string // of the remote's branches, by name; nil if the run does not push
	from      repo.Head         // where the run began
	series    string            // of the request, if later runs are to continue it
	wasMerged bool              // the forge says so of the branch that the run would continue
	spent     bool              // the branch that was checked out has been merged
	results   event.Results     // of the gates on the last commit
}

// openDelivery tries the remote and the token before any money is spent, and finds
// what the run is to build on.
func (r *run) openDelivery() (err error) {
	c, d := r.Config, &r.delivery
	switch {
	case c.Base != "" && !c.PR:
		return problem.Usage("--base is for --pr").WithFix("add --pr, or leave out --base")
	case !c.Push && !c.PR:
		return nil
	}
	if r.head.Commit == "" {
		return errUnborn
	}
	if c.PR {
		if d.destination, err = r.findDestination(c.Base); err == nil {
			err = forge.CheckMayOpen(r.stopping, d.forge, d.base)
		}
	} else {
		d.remote, err = r.Repo.RemoteFor(r.stopping, cmp.Or(r.branchName(), r.checkout.Branch))
	}
	usual := ""
	if err == nil {
		d.tips, usual, err = r.Repo.Branches(r.stopping, d.remote, r.head.Commit)
	}
	if err == nil {
		r.protect(usual)
		err = r.catchUp()
	}
	d.from = repo.Head{Branch: r.branchName(), Commit: r.head.Commit}
	return r.masked(err)
}

// protect adds the base, and the remote's default branch unless the user protects none.
func (r *run) protect(usual string) {
	if len(r.Config.Protected) == 0 {
		usual = ""
	}
	r.Config.Protected = slices.DeleteFunc(slices.Concat(r.Config.Protected, []string{usual, r.delivery.base}), func(name string) bool { return name == "" })
	if r.isProtected(r.home.target) {
		r.home.target = ""
	}
	if r.isProtected(r.head.Branch) {
		r.head.Branch = ""
	}
}

// catchUp goes to the work that the remote has already, so that none is built twice.
func (r *run) catchUp() (err error) {
	d, branch := &r.delivery, r.Config.BranchName
	if branch == "" && r.mayCommitHere() {
		branch = r.branchName()
	}
	if r.isProtected(branch) {
		return nil // which checkBranch refuses
	}
	merged := false
	if r.Config.PR {
		if merged, err = r.wasMerged(branch); err != nil {
			return err
		}
		d.wasMerged = merged
		if d.spent = merged && branch == r.branchName(); merged || branch == "" {
			if branch, err = r.continued(); err != nil {
				return err
			}
		}
	}
	switch {
	case d.tips[branch] != "":
		return r.takeUp(branch)
	case !r.Config.PR || branch != "" && branch == r.branchName():
		return nil
	case merged && r.Config.BranchName != "":
		r.Config.BranchName = r.Repo.FreeBranch(r.stopping, r.Config.BranchName, d.tips)
	case !merged && r.Repo.Reaches(r.stopping, r.head.Commit, d.tip):
		return nil
	}
	return r.moveTo(repo.Head{Commit: d.tip}, "Starting from "+d.remote.Name+"/"+d.base)
}

// wasMerged reports a branch that has nothing new since its request was merged.
func (r *run) wasMerged(branch string) (bool, error) {
	local, pushed := r.localTip(branch), r.delivery.tips[branch]
	if branch == "" || local == "" && pushed == "" {
		return false, nil
	}
	tips, err := r.delivery.forge.Merged(r.stopping, branch)
	return slices.ContainsFunc(tips, func(tip string) bool {
		return r.Repo.ReachesThere(r.stopping, r.delivery.remote, tip, cmp.Or(local, pushed))
	}), err
}

// continued returns the branch of the request that an earlier run of this plan has
// left open, or "". One task is never continued.
func (r *run) continued() (string, error) {
	c, d := r.Config, &r.delivery
	if r.Task != "" {
		return "", nil
	}
	name := c.Plan
	if filepath.IsAbs(name) { // which differs between machines
		name = filepath.Base(name)
	}
	d.series = fmt.Sprintf("%q %q %q", name, c.BranchName, c.Base)
	open, err := forge.InSeries(r.stopping, d.forge, d.series)
	if err != nil || d.tips[open.Branch] == "" {
		return "", err
	}
	if open.Base != d.base {
		d.base = open.Base
		d.tip, err = r.Repo.Fetch(r.stopping, d.remote, d.base)
	}
	return open.Branch, err
}

// takeUp goes on with a branch of the remote's, with all that either side has of it.
func (r *run) takeUp(branch string) error {
	d := &r.delivery
	tip, err := r.Repo.Fetch(r.stopping, d.remote, branch)
	if err == nil && d.forge != nil && !r.Repo.Reaches(r.stopping, tip, d.tip) { // or the base's commits would pass for the branch's
		err = r.Repo.Deepen(r.stopping, d.remote, d.base)
	}
	if err != nil {
		return err
	}
	switch local := r.localTip(branch); {
	case local == "" || r.Repo.Reaches(r.stopping, tip, local):
	case r.Repo.Reaches(r.stopping, local, tip):
		tip = local
	default:
		return problem.Usage("the branch %s has other commits here than in %s, so it could not be pushed", branch, d.remote.Name).
			WithFix("switch to it, and take them in with `git pull --rebase %s %s`", d.remote.Name, branch)
	}
	if d.forge != nil && r.Repo.BaseChanged(r.stopping, tip, d.tip, r.Config.Plan) {
		r.noticef(event.Warning, "%s has changed on %s, and this run goes by that of %s; merge one branch into the other", r.Config.Plan, d.base, branch)
	}
	r.Config.BranchName = branch
	return r.moveTo(repo.Head{Branch: branch, Commit: tip}, "Continuing "+d.remote.Name+"/"+branch)
}

// localTip counts the commits that wait for the checkout's branch as that branch's.
func (r *run) localTip(branch string) string {
	if branch != "" && branch == r.branchName() {
		return r.head.Commit
	}
	return r.Repo.Tip(r.stopping, branch)
}

// moveTo has the run build on another commit. A branch that is named only gains by it.
func (r *run) moveTo(head repo.Head, why string) error {
	if head == (repo.Head{Branch: r.branchName(), Commit: r.head.Commit}) {
		return nil
	}
	if now, d := r.head.Commit, r.delivery; !d.spent && !r.Repo.Reaches(r.stopping, head.Commit, now) &&
		!slices.Contains(slices.Collect(maps.Values(d.tips)), now) && !r.Repo.IsPublished(r.stopping, now) {
		return problem.Usage("the run would go on from %s, and leave out the commit %s, which is not pushed", cmp.Or(head.Branch, d.base), git.Short(now)).
			WithFix("push it, or put it on a branch with `git switch -c NAME`; then run again")
	}
	if err := inTurn(r.surveyHead, r.checkClean); err != nil { // before any branch is made
		return err
	}
	r.home.target, r.home.mayJump = "", true
	switch was := r.Repo.Tip(r.lasting, head.Branch); {
	case head.Branch == "":
	case r.home.follows && head.Branch == r.checkout.Branch:
		r.home.target, head.Branch = head.Branch, ""
	case r.Repo.IsCheckedOut(r.lasting, head.Branch):
		return errCheckedOut(head.Branch)
	case was != head.Commit:
		if err := r.Repo.Advance(r.lasting, head.Branch, was, head.Commit); err != nil {
			return err
		}
	}
	r.head = head
	r.noticef(event.Info, "%s, at %s", why, git.Short(head.Commit))
	return nil
}
