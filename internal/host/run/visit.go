package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A visitor is the state of a command other than run.
type visitor struct {
	visiting     bool
	checkResults event.Results
	seen         link.Seen // by those gates
	selection    Selection
	brief        link.Brief
	drafted      []folder.File // what the initializer has handed in, the plan first
	afterVisit   func() error  // called if the box's job went well

	handedBack string   // the tree that the box has made of the working tree, if it changes files
	notApplied []string // the paths in which the working tree did not take it
}

var errCheckoutChanged = &event.Ending{
	Reason:  event.Disturbed,
	Message: "another branch or commit was checked out meanwhile",
	Fix:     "look at `git status`, then run this again",
}

// newVisit is newRun for a command other than run.
func newVisit(ctx context.Context, o Options) *run {
	r := newRun(ctx, o)
	r.visiting, r.Config.MaxTime, r.Config.Parallel = true, 0, 1
	r.logDir = o.State.CommandLogs()
	return r
}

// visit runs one job in a box that gets a snapshot of the working tree. It does not hold the
// project, so a run may go on beside it. steps are further checks before the box starts. It
// returns nil or an *event.Ending once there was a box.
func (r *run) visit(job link.Job, handleJob func(*session), steps ...func() error) (err error) {
	r.start(nil)
	if err := cmp.Or(r.policy().Check(), state.Make(r.State.Dir)); err != nil {
		return err
	}
	defer r.Repo.HandBack()
	if r.workspace, err = r.State.TakeWorkspace(); err != nil {
		return err
	}
	defer r.workspace.Release()
	if r.ledger, err = ledger.Open(r.State.Ledger()); err != nil {
		return err
	}
	defer r.ledger.Close()
	if err := inTurn(slices.Concat([]func() error{r.takeWorkingTree, r.openGateway}, steps, []func() error{r.connect, r.prepareBoxes})...); err != nil {
		return r.explain(err)
	}
	l, err := r.lastingBox(r.workspace, r.id)
	if err != nil {
		return err
	}
	r.warnIfUnsealed()
	isSettled, lost := r.runBox(l, job, func(s *session) {
		r.handleGates(s)
		handle(r, s, link.HandBack, r.takeBack)
		handleJob(s)
	})
	if !isSettled && r.hadBox {
		r.rescue(r.workspace)
	}
	if lost == nil && (r.drafted != nil || job == link.JobShell) {
		r.end(&event.Ending{Reason: event.Complete, Message: "the box has done its job"})
	}
	r.end(cmp.Or[error](lost, errBoxLeft))
	r.settleSetAside(isSettled)
	switch {
	case r.ending.Reason != event.GatesPassed && r.ending.Reason != event.Complete:
		return r.ending
	case r.afterVisit != nil:
		return r.afterVisit()
	default:
		return nil
	}
}

// takeWorkingTree stores a snapshot for the box. A branch that has no commit stays without one.
func (r *run) takeWorkingTree() (err error) {
	if r.checkout, err = r.Repo.HeadIfAny(r.stopping); err != nil {
		return err
	}
	r.head = r.checkout
	if r.head.Commit == "" {
		if r.head.Commit, err = r.Repo.EmptyCommit(r.stopping); err != nil {
			return err
		}
	}
	if err := inTurn(r.Repo.CheckAtRest, r.surveyHead); err != nil {
		return err
	}
	r.given, err = r.Repo.Snapshot(r.stopping, r.head.Commit, &r.survey)
	return err
}

// isOffLimits reports whether no change of a box's to a path may reach the working tree. A
// person in a shell may change protected files.
func (r *run) isOffLimits(name string) bool {
	return r.files.IsReserved(name) || !r.interactive && r.protected.Protects(name)
}

// takeBack makes the box's changes in the working tree. The result is saved first, and stays
// saved unless all of it could be applied.
func (r *run) takeBack(tree string, pack *upload) (none link.None, err error) {
	if tree == r.given.Tree {
		return none, nil
	}
	received := r.Repo.ReceiveStrict(r.lasting, tree, pack)
	result, err := r.store(link.Leftovers{Tree: tree, Why: event.WhyNotApplied}, r.base, pack)
	if result.Ref == "" {
		return none, err
	}
	if err = received; err == nil {
		err = r.applyResult(tree)
	}
	if err == nil && len(r.notApplied) == 0 {
		return none, r.Repo.Drop(r.lasting, result.Ref)
	}
	r.emit(result)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return none, &event.Ending{
			Reason: event.Rejected, Message: "your files are unchanged, since " + string(refusal), Fix: "`git show " + result.Ref + "` has the work",
		}
	}
	return none, err
}

func (r *run) applyResult(tree string) error {
	changed, err := r.Repo.Changed(r.lasting, r.given.Tree, tree)
	if err != nil {
		return err
	}
	changed = slices.DeleteFunc(changed, r.files.IsReserved)
	if dir, found := r.plantedRepository(r.given.Tree, tree, changed); found && !r.interactive {
		return repo.Refusal("git would take " + dir + " for a repository, and obey its settings")
	}
	if slices.ContainsFunc(changed, func(name string) bool { return slices.Contains(r.given.Changed, name) }) {
		if err := r.keep(link.Leftovers{Tree: r.given.Tree, Why: event.WhyBeforeFix}, r.head.Commit, noUpload()); err != nil {
			return err
		}
	}
	if err := r.keepIgnored(r.given.Tree, tree); err != nil {
		return err
	}
	conflicts, err := r.Repo.Apply(r.lasting, r.given.Tree, tree, r.isOffLimits)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		r.noticef(event.Warning, "You have changed the same lines meanwhile, so your version stays of: %s", text.Line(text.List(conflicts), 1000))
	}
	protected := slices.DeleteFunc(changed, func(name string) bool { return !r.isOffLimits(name) })
	if len(protected) > 0 {
		r.noticef(event.Warning, "Left as it was, since your own tools would run it: %s; --allow-path PATH lets that path change",
			text.Line(text.List(protected), 1000))
	}
	r.handedBack, r.notApplied = tree, slices.Concat(conflicts, protected)
	return nil
}
