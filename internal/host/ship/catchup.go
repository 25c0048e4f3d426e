package ship

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
)

// catchUp moves the run to the work that the remote has already, so that none is built twice.
func (d *Delivery) catchUp() (err error) {
	b, r, ctx := d.branch, d.cmd.Repo, d.cmd.Ctx
	name := b.Wanted
	if name == "" && b.MayCommit() {
		name = b.Name()
	}
	if b.IsProtected(name) {
		return nil // which CheckName refuses
	}
	if d.cmd.Config.PR {
		if d.wasMerged, err = d.isMerged(name); err != nil {
			return err
		}
		d.headIsMerged = d.wasMerged && name == b.Name()
		if d.wasMerged || name == "" {
			if name, err = d.findOpenRequest(); err != nil {
				return err
			}
		}
	}
	switch {
	case b.RemoteTips[name] != "":
		return d.continueBranch(name)
	case !d.cmd.Config.PR || name != "" && name == b.Name():
		return nil
	case d.wasMerged && b.Wanted != "":
		b.Wanted = r.UnusedBranchName(ctx, b.Wanted, b.RemoteTips)
	case !d.wasMerged && r.Reaches(ctx, b.Head.Commit, d.to.baseTip):
		return nil
	}
	return d.moveTo(repo.Head{Commit: d.to.baseTip}, "Starting from "+d.to.remote.Name+"/"+d.to.base)
}

// isMerged reports whether a branch has nothing new since its request was merged.
func (d *Delivery) isMerged(name string) (bool, error) {
	tip := cmp.Or(d.localTip(name), d.branch.RemoteTips[name])
	if name == "" || tip == "" {
		return false, nil
	}
	requests, err := d.to.forge.RequestsOf(d.cmd.Ctx, name)
	hasMergedTip := func(request forge.Request) bool {
		return request.IsMerged && d.cmd.Repo.ReachesOnRemote(d.cmd.Ctx, d.to.remote, request.Tip, tip)
	}
	return slices.ContainsFunc(requests, hasMergedTip), err
}

// findOpenRequest returns the branch of the request that an earlier run of this plan has left open, or "".
// One task in words is never continued.
func (d *Delivery) findOpenRequest() (string, error) {
	if d.cmd.Task != "" {
		return "", nil
	}
	planName := d.cmd.Files.Plan
	if filepath.IsAbs(planName) { // and so differs between machines
		planName = filepath.Base(planName)
	}
	d.series = fmt.Sprintf("%q %q %q", planName, d.cmd.Config.BranchName, d.cmd.Config.Base)
	open, err := forge.FindInSeries(d.cmd.Ctx, d.to.forge, d.series)
	if err != nil || d.branch.RemoteTips[open.Branch] == "" {
		return "", err
	}
	if open.Base != d.to.base {
		err = d.to.setBase(open.Base)
	}
	return open.Branch, err
}

// continueBranch goes on with a branch of the remote's, with all that either side has of it.
func (d *Delivery) continueBranch(name string) error {
	r, ctx, to := d.cmd.Repo, d.cmd.Ctx, d.to
	tip, err := r.Fetch(ctx, to.remote, name)
	if err != nil {
		return err
	}
	if to.forge != nil && !r.Reaches(ctx, tip, to.baseTip) {
		// In a shallow clone, the base's commits would otherwise pass for the branch's.
		if err := r.Deepen(ctx, to.remote, to.base); err != nil {
			return err
		}
	}
	switch local := d.localTip(name); {
	case local == "" || r.Reaches(ctx, tip, local):
	case r.Reaches(ctx, local, tip):
		tip = local
	default:
		return problem.Usage("the branch %s has other commits here than in %s, so it could not be pushed",
			name, to.remote.Name).
			WithFix("switch to it, and take them in with `git pull --rebase %s %s`", to.remote.Name, name)
	}
	if planName := d.cmd.Files.Plan; to.forge != nil && r.BaseChanged(ctx, tip, to.baseTip, planName) {
		d.cmd.Warnf("%s has changed on %s, and this run goes by that of %s; merge one branch into the other",
			planName, to.base, name)
	}
	d.branch.Wanted = name
	return d.moveTo(repo.Head{Branch: name, Commit: tip}, "Continuing "+to.remote.Name+"/"+name)
}

// localTip counts the commits that wait for the checkout's branch as that branch's.
func (d *Delivery) localTip(name string) string {
	if name != "" && name == d.branch.Name() {
		return d.branch.Head.Commit
	}
	return d.cmd.Repo.Tip(d.cmd.Ctx, name)
}

// moveTo has the run build on another commit, unless that would leave work out that is only here.
func (d *Delivery) moveTo(head repo.Head, why string) error {
	now := d.branch.Head.Commit
	if head == (repo.Head{Branch: d.branch.Name(), Commit: now}) {
		return nil
	}
	if !d.headIsMerged && !d.cmd.Repo.Reaches(d.cmd.Ctx, head.Commit, now) && !d.isOnRemote(now) {
		return problem.Usage("the run would go on from %s, and leave out the commit %s, which is not pushed",
			cmp.Or(head.Branch, d.to.base), git.Short(now)).
			WithFix("push it, or put it on a branch with `git switch -c NAME`; then run again")
	}
	if err := command.InOrder(d.source.SurveyHead, d.source.CheckClean); err != nil { // before any branch moves
		return err
	}
	if err := d.branch.MoveTo(head); err != nil {
		return err
	}
	d.cmd.Infof("%s, at %s", why, git.Short(head.Commit))
	return nil
}

func (d *Delivery) isOnRemote(commit string) bool {
	isTip := slices.Contains(slices.Collect(maps.Values(d.branch.RemoteTips)), commit)
	return isTip || d.cmd.Repo.IsPublished(d.cmd.Ctx, commit)
}
