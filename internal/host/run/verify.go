package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// idleFactor is how many times less often a watch looks once nothing has changed for long.
const idleFactor = 16

// A Scope is the flags of `ralph-box verify`.
type Scope struct {
	Spec, Criterion      string
	SpecFile             *folder.File
	DryRun, Force, Watch bool
}

// Verify checks the running product. It does not hold the project, so a builder
// may run meanwhile. It returns no error if all is confirmed.
func Verify(ctx context.Context, o Options, scope Scope) (err error) {
	r := newVisit(ctx, o)
	defer r.close()
	if err := cmp.Or(r.policy().Check(), state.Make(r.State.Dir)); err != nil {
		return err
	}
	records, err := ledger.Open(r.State.Ledger())
	if err != nil {
		return err
	}
	defer records.Close()
	r.ledger = records
	if err := r.openPlans(); err != nil {
		return err
	}
	if scope.DryRun {
		r.ledger = nil
	}
	r.start(nil)
	r.warnIfUnsealed()

	for pause, first := r.Config.Verifier.Interval, true; ; scope.Force, first = false, false {
		result, err := r.tickNow(records, scope)
		switch _, isEnding := errors.AsType[*event.Ending](err); {
		case err != nil && (first || isEnding || ctx.Err() != nil):
			return err
		case err != nil: // such as a plan in the middle of an edit
			r.noticef(event.Warning, "This tick failed: %v", err)
		case !scope.Watch && result.AllConfirmed():
			return nil
		case !scope.Watch:
			return unverified(result)
		}
		if pause = min(2*pause, idleFactor*r.Config.Verifier.Interval); !result.Unchanged {
			pause = r.Config.Verifier.Interval
		}
		r.noticef(event.Info, "Looking again in %s", text.Duration(pause))
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// tickNow takes the branch and the plan as they are by now.
func (r *run) tickNow(records *ledger.Ledger, scope Scope) (result event.VerifyFinished, err error) {
	r.files.Custody = nil
	if err := r.plans.Sync(r.stopping, r.files); err != nil {
		return result, err
	}
	project := r.planProject()
	project.Ledger = records
	files, work, err := project.Files(r.stopping)
	if err != nil {
		return result, err
	}
	if len(work.Lost) > 0 && !work.Tracked && r.Config.Verifier.URL == "" {
		return result, project.ExplainLost(r.stopping, work)
	}
	if work.Head.Commit != work.Checkout.Commit && work.Head != r.head {
		r.noticef(event.Info, "Going by %s, which has work that your checkout lacks", work.Head.Branch)
	}
	r.files.Custody, r.checkout, r.head = files.Custody, work.Checkout, work.Head
	defer r.syncPlan()
	return r.tick(records, scope)
}

// unverified returns an ending unless all is confirmed.
func unverified(result event.VerifyFinished) *event.Ending {
	switch {
	case result.AllConfirmed():
		return nil
	case result.Vanished > 0 && result.Confirmed == result.Checked:
		return &event.Ending{
			Reason: event.Unverified, Message: "a criterion that was not confirmed has left its spec",
			Fix: "put it back, or if that is intended resolve it in `ralph-box inbox`",
		}
	case result.Checked == 0:
		return &event.Ending{
			Reason: event.Unverified, Message: "there was nothing to verify",
			Fix: "give a feature that is done acceptance_criteria or steps, or name a --spec or a --criterion",
		}
	default:
		return &event.Ending{
			Reason: event.Unverified, Message: fmt.Sprintf("%d of %d criteria are not confirmed", result.Checked-result.Confirmed, result.Checked),
			Fix: nextStep(result),
		}
	}
}

func nextStep(result event.VerifyFinished) string {
	var steps []string
	if result.ToBuild > 0 {
		steps = append(steps, "`ralph-box run --verify` builds the correctives in the plan")
	}
	if result.Inbox > 0 {
		steps = append(steps, "`ralph-box inbox` lists what needs you")
	}
	return cmp.Or(strings.Join(steps, ", and "), "mend the product or the criterion, and verify again; --force does so although nothing is new")
}

// verifyBeforeEnding returns the ending that a run gets once its product has been
// looked at, or nil if there are correctives to build.
func (r *run) verifyBeforeEnding(ending *event.Ending) (*event.Ending, error) {
	if !r.Config.Verifier.AfterBuilding || !slices.Contains([]event.Reason{event.Complete, event.Blocked, event.OnceAccepted}, ending.Reason) {
		return ending, nil
	}
	result, err := r.tick(r.ledger, Scope{})
	var p *plan.Plan
	if err == nil {
		p, err = r.readPlan()
	}
	if err != nil {
		return nil, err
	}
	switch rest := outOfWork(p); {
	case rest == nil && !r.Config.Once:
		return cmp.Or(r.outOfBudget(), r.isPaused(), r.outOfIterations(p)), nil
	case ending.Reason == event.Blocked:
		return rest, nil
	case ending.Reason == event.Complete && result.AllConfirmed():
		return &event.Ending{Reason: event.Complete, Message: "every feature is done, and every criterion confirmed"}, nil
	default:
		return cmp.Or(unverified(result), ending), nil
	}
}

// tick is one round of the verifier, on the run's last commit or a deployed product.
func (r *run) tick(records *ledger.Ledger, scope Scope) (result event.VerifyFinished, err error) {
	v := r.Config.Verifier
	if v.URL == "" && r.head.Commit == "" {
		return result, problem.Usage("the branch has no commit, and the product runs from a clean checkout").WithFix("commit your work, or pass --url")
	}
	turn := flock.New(r.State.Path("verify.lock"))
	defer turn.Close()
	if free, _ := turn.TryLock(); !free {
		r.noticef(event.Info, "Waiting for another tick of this project to end")
	}
	if _, err := turn.TryLockContext(r.stopping, awake.Tick); err != nil {
		return result, err
	}
	b := r.newBench()
	defer r.closeBench(b)
	t := verify.Tick{
		Ledger: records, State: r.State, Project: string(r.Repo.Dir), Run: r.id, Plans: r.files, Emit: r.emit,
		Examiner: examine.New(b, v, r.State.Path("login.json")),
		Target:   v.URL, Version: r.head.Commit, Settings: fmt.Sprintf("%q %q %q", v.Serve, v.Ready, v.Commands),
		Spec: scope.Spec, SpecFile: scope.SpecFile, Criterion: scope.Criterion, DryRun: scope.DryRun, Force: scope.Force,
	}
	if v.URL != "" {
		t.Version = r.deployedVersion()
	}
	if data, err := r.files.PlanBytes(); err == nil && data == nil && scope.Spec == "" && (scope.SpecFile != nil || scope.Criterion != "") {
		t.Plans = nil
	}
	result, err = t.Do(r.stopping)
	return result, needsPerson(b.explain(err), b.halted)
}

// needsPerson turns what keeps the verifier from starting into an ending of its own.
func needsPerson(err error, halted bool) error {
	if err == nil || !halted {
		return err
	}
	ending, deliberate := errors.AsType[*event.Ending](err)
	if !deliberate {
		ending = event.EndingOf(problem.From(err))
	}
	if ending.Reason != event.WrongUse {
		return ending
	}
	return &event.Ending{Reason: event.Unverified, Message: "the verifier cannot work: " + ending.Message, Fix: ending.Fix}
}

// newBench gives it what is left of the run's budget, and the run's events.
func (r *run) newBench() *bench {
	o := r.Options
	o.View = func(e event.Event) { r.emit(e.Payload) }
	o.Config.Rebuild = o.Config.Rebuild && r.visiting && r.ticks == 0
	r.ticks++
	b := &bench{run: newVisit(r.stopping, o), name: fmt.Sprint(r.id, "-", r.ticks), scratch: folder.Dir(r.State.Path("verifying"))}
	_ = b.scratch.Remove() // what a crash has left
	b.id, b.head, b.secrets, b.logs, b.logBytes = r.id, r.head, r.secrets, r.logs, r.logBytes
	b.files = &hostfiles.Store{Layout: r.files.Layout, Custody: r.files.Custody}
	b.checkout, b.logDir, b.ralphFiles = r.checkout, r.logDir, slices.Clone(r.ralphFiles)
	if b.borrowsExtras = !r.visiting; b.borrowsExtras {
		b.extras = r.extras
	}
	r.mu.Lock()
	b.totals.Spent = r.totals.Spent
	r.mu.Unlock()
	b.start(nil)
	return b
}

func (r *run) closeBench(b *bench) {
	b.close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.totals.Spent, r.logs, r.logBytes = b.totals.Spent, b.logs, b.logBytes
}
