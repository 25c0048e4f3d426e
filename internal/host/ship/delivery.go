package ship

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// HurriedPush is the time that accepted work has to reach the remote after a signal. A cancelled CI job
// has some seconds, and then its disk is gone.
const HurriedPush = 2500 * time.Millisecond

// A Delivery is a run's --push or --pr. Before the run it goes on from what the remote has already, and
// after it it pushes the branch. Without those flags it does nothing.
type Delivery struct {
	cmd    *command.Command
	branch *branch.Branch
	source *box.Source
	to     destination

	// from is where the run began.
	from repo.Head
	// series marks the request, so that later runs of the plan continue it. It is "" if the request is
	// found by its branch, or is for one task.
	series string
	// wasMerged means that the forge has merged the branch that the run would have continued.
	wasMerged bool
	// headIsMerged means that this is the branch that the run was on, so none of its commits is left behind.
	headIsMerged bool
}

// NewDelivery returns a delivery that has reached nothing yet.
func NewDelivery(cmd *command.Command, b *branch.Branch, source *box.Source) *Delivery {
	return &Delivery{cmd: cmd, branch: b, source: source, to: destination{cmd: cmd, position: b.Position}}
}

// WasMerged reports whether Open has found the plan's earlier work merged.
func (d *Delivery) WasMerged() bool { return d.wasMerged }

// Open tries the remote and the token before any money is spent, and moves the run to what it is to build on.
func (d *Delivery) Open() error {
	switch c := d.cmd.Config; {
	case c.Base != "" && !c.PR:
		return problem.Usage("--base is for --pr").WithFix("add --pr, or leave out --base")
	case !c.Push && !c.PR:
		return nil
	case d.branch.Head.Commit == "":
		return errNoCommit
	}
	err := command.InOrder(d.findDestination, d.listBranches, d.catchUp)
	d.from = repo.Head{Branch: d.branch.Name(), Commit: d.branch.Head.Commit}
	return d.cmd.Secrets.MaskError(err)
}

func (d *Delivery) findDestination() error {
	if !d.cmd.Config.PR {
		return d.to.findRemote()
	}
	if err := d.to.findForge(d.cmd.Config.Base); err != nil {
		return err
	}
	return forge.CheckMayOpen(d.cmd.Ctx, d.to.forge, d.to.base)
}

func (d *Delivery) listBranches() error {
	tips, defaultBranch, err := d.cmd.Repo.RemoteBranches(d.cmd.Ctx, d.to.remote, d.branch.Head.Commit)
	if err != nil {
		return err
	}
	d.branch.RemoteTips = tips
	d.branch.ProtectRemote(defaultBranch, d.to.base)
	return nil
}

// Deliver follows every ending of a run. results are those of the gates on its last commit, if any ran.
// In a CI job, work that stays on the machine is lost, so a failure to push becomes the run's ending.
func (d *Delivery) Deliver(ctx context.Context, results event.Results) {
	if d.branch.RemoteTips == nil {
		return
	}
	isInterrupted := d.cmd.EndedFor(event.Interrupted)
	if isInterrupted {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(d.cmd.LastingCtx, HurriedPush)
		defer cancel()
	}
	err := d.pushWork(ctx, results)
	if err == nil {
		return
	}
	failure := command.AsEnding(d.cmd.Secrets.MaskError(err))
	if isInterrupted {
		d.cmd.Warnf("The remote lacks some of this run: %s", failure.Message)
		return
	}
	d.cmd.Infof("The run had ended: %s", d.cmd.Ending().Message)
	fix := cmp.Or(failure.Fix, "run again, which pushes")
	d.cmd.ReplaceEnding(&event.Ending{Reason: event.NotDelivered, Message: failure.Message, Fix: fix})
}

func (d *Delivery) pushWork(ctx context.Context, results event.Results) error {
	name, commit := d.branch.Name(), d.branch.Head.Commit
	hasRequest := d.to.forge != nil
	isPushed := d.branch.RemoteTips[name] == commit
	isEmpty := !d.branch.MayCommit() || name != d.from.Branch && commit == d.from.Commit
	isGreen := len(results) > 0 && results.Blocking() == nil
	switch {
	case !hasRequest && (isEmpty || isPushed):
		return nil
	case hasRequest && (isEmpty || d.cmd.Repo.Reaches(d.cmd.LastingCtx, d.to.baseTip, commit)):
		d.cmd.Emit(event.RequestFinished{Branch: name, Base: d.to.base})
		return nil
	case !isPushed && !isGreen && !d.isAccepted(commit):
		d.cmd.Warnf("%s is not pushed, since no gates have passed on its commit %s; `ralph-box pr` runs them",
			name, git.Short(commit))
		return nil
	case !hasRequest:
		return d.to.push(ctx)
	case isPushed && results == nil: // so there is nothing new to say in a request that is open
		if isOpen, err := d.reportOpenRequest(ctx); isOpen || err != nil {
			return err
		}
	}
	isFinished := d.cmd.EndedFor(event.Complete) || d.cmd.EndedFor(event.OnceAccepted)
	return d.to.propose(ctx, forge.Proposal{Draft: !isFinished, Series: cmp.Or(d.series, name)}, results)
}

func (d *Delivery) reportOpenRequest(ctx context.Context) (isOpen bool, err error) {
	open, err := d.to.forge.Find(ctx, d.branch.Name())
	if open.Number == 0 {
		return false, err
	}
	d.cmd.Emit(event.RequestFinished{
		URL:    open.URL,
		Number: open.Number,
		Branch: d.branch.Name(),
		Base:   open.Base,
		Draft:  open.Draft,
	})
	return true, err
}

// isAccepted reports whether a commit is the last accepted one, but for changes to the host's files. The plan's last
// counts too, since a job from a forge may have come after it.
func (d *Delivery) isAccepted(commit string) bool {
	last, _ := d.cmd.Ledger.LastAccepted()
	ofPlan, _ := d.cmd.Ledger.LastBuilt(d.cmd.Files.Plan)
	return slices.ContainsFunc([]string{last, ofPlan}, func(accepted string) bool {
		if accepted == "" {
			return false
		}
		changed, err := d.cmd.Repo.Changed(d.cmd.LastingCtx, accepted, commit)
		return err == nil && len(slices.DeleteFunc(changed, d.cmd.Files.IsReserved)) == 0
	})
}
