// Package verify checks a running product against the criteria of its features. One pass is a Tick. It
// decides which criteria are due, records what an Examiner finds, and acts on each verdict: it adds a
// corrective feature to the plan, puts an escalation in the inbox, or emits a note.
//
// Only this package writes verdicts, and it runs on the host. A verdict is stored before it is acted on,
// and every action is safe to repeat, so a tick can be interrupted anywhere.
package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// An Examiner observes the product and has the evidence judged. An error from either method ends the tick.
// A problem that affects only one criterion is reported as the verdict NOT-RUN instead.
type Examiner interface {
	// Prepare is called once, with the criteria that are due, and only if some are.
	Prepare(context.Context, []criterion.Criterion) error
	Examine(context.Context, criterion.Criterion) (evidence.Finding, error)
}

// Plans reads and edits the project's plan.
type Plans interface {
	ReadPlan() (*plan.Plan, error)
	EditPlan(func(*plan.Plan) (*plan.Plan, error)) error
}

// A Tick is one pass of the verifier. The caller must not run two at once.
type Tick struct {
	Ledger   *ledger.Ledger
	State    state.Project
	Project  string // the project's folder
	Run      string
	Plans    Plans // nil if the project has none
	Examiner Examiner

	Target string // the deployed URL, or "" for the checkout
	// Version is the commit or the deployed version. "" always counts as new.
	Version string
	// Settings is any text that changes when a setting that affects verdicts does.
	Settings string

	Spec     string       // a feature's id
	SpecFile *folder.File // a Markdown spec
	// Criterion limits the tick to the criteria that contain this text. If none does and no spec is named,
	// the text itself is checked as a criterion.
	Criterion string

	DryRun bool // store, file and escalate nothing
	Force  bool // examine even the criteria that have a verdict for this version
	Emit   func(event.Payload)
}

// tickRun holds the state of a Tick while it runs.
type tickRun struct {
	Tick
	scope
	number   int
	result   event.VerifyFinished
	writeErr error // the first error in writing to the run's folder
}

// Do runs the tick. Once it has emitted VerifyStarted it also emits its result, even after an error.
func (t Tick) Do(ctx context.Context) (event.VerifyFinished, error) {
	return (&tickRun{Tick: t}).run(ctx)
}

func (t *tickRun) run(ctx context.Context) (event.VerifyFinished, error) {
	if err := t.load(); err != nil {
		return t.result, err
	}
	due, err := t.due()
	if err == nil && !t.DryRun {
		t.number, err = t.Ledger.NextTick()
	}
	if err != nil {
		return t.result, err
	}
	t.result = event.VerifyFinished{
		Checked:         len(t.criteria),
		WithoutCriteria: t.specsWithoutCriteria,
		Unchanged:       len(due) == 0 && len(t.criteria) > 0,
		DryRun:          t.DryRun,
	}
	t.emit(event.VerifyStarted{
		Tick: t.number, Project: t.Project, Target: t.Target, Version: t.Version,
		Criteria: len(t.criteria), Due: len(due), DryRun: t.DryRun,
	})

	err = t.syncLedger(due)
	if err == nil {
		err = t.check(ctx, due)
	}
	finishErr := t.finish() // even after an error, since that is when a person is most needed
	err = cmp.Or(err, finishErr, t.writeErr)
	if err != nil {
		t.result.Halted = text.Line(err.Error(), maxReason)
	}
	t.emit(t.result)
	return t.result, err
}

// due returns the criteria that have no verdict for this version.
func (t *tickRun) due() ([]criterion.Criterion, error) {
	var due []criterion.Criterion
	for _, c := range t.criteria {
		v, err := t.Ledger.CurrentVerdict(t.Target, claimOf(c))
		if err != nil {
			return nil, err
		}
		isCurrent := t.Version != "" && v.Version == t.Version && v.Basis == t.basisOf(c) && !v.Stale
		if t.Force || !isCurrent || v.Verdict == evidence.NotRun {
			due = append(due, c)
		}
	}
	return due, nil
}

// basisOf is a digest of all that can change the verdict on a criterion while the version stays the same.
func (t *tickRun) basisOf(c criterion.Criterion) string {
	perturbed, _ := json.Marshal(c.Perturbed) // cannot fail: its raw values were read as JSON
	return digest(t.Settings, string(perturbed), fmt.Sprint(c.Unperturbed))
}

// syncLedger brings the ledger up to date with the plan and the specs.
func (t *tickRun) syncLedger(due []criterion.Criterion) error {
	if t.DryRun {
		return nil
	}
	// The old verdicts expire now, so that what an interrupted --force leaves unchecked is still due.
	for _, c := range due {
		if err := t.Ledger.SetStale(t.Target, claimOf(c)); err != nil {
			return err
		}
	}
	pinErr := t.updatePins()
	untakenErr := t.escalateUntaken()
	return cmp.Or(pinErr, untakenErr)
}

// check examines the criteria that are due, counts every verdict, and acts on those that are not yet
// settled.
func (t *tickRun) check(ctx context.Context, due []criterion.Criterion) error {
	if len(due) > 0 {
		if err := t.prepare(ctx, due); err != nil {
			return err
		}
	}
	for _, c := range t.criteria {
		var v ledger.Verdict
		var err error
		if len(due) > 0 && claimOf(due[0]) == claimOf(c) {
			v, err = t.examine(ctx, c)
			due = due[1:]
		} else {
			v, err = t.Ledger.CurrentVerdict(t.Target, claimOf(c))
		}
		if err != nil {
			return err
		}
		if v.Verdict == evidence.Confirmed {
			t.result.Confirmed++
		} else {
			t.result.Unconfirmed = append(t.result.Unconfirmed, v.VerifyVerdict)
		}
		if !v.Settled && !t.DryRun {
			if err := t.settle(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare starts the examiner, and escalates it if that fails.
func (t *tickRun) prepare(ctx context.Context, due []criterion.Criterion) error {
	err := t.Examiner.Prepare(ctx, due)
	if t.DryRun || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	e := t.escalation(event.ConcernSelfCheck, event.CriterionRef{})
	if err == nil {
		isSame := func(open ledger.Escalation) bool { return open.ID == e.ID }
		return dismiss(t.Ledger, "the verifier has started since", isSame)
	}
	cause := problem.From(err)
	e.Message = "the verifier cannot start: " + cause.Cause
	if cause.Fix != "" {
		e.Message += "; " + cause.Fix
	}
	if recordErr := t.escalate(e); recordErr != nil {
		return fmt.Errorf("%w; and the ledger cannot be written: %w", err, recordErr)
	}
	return err
}

// finish completes the result, sends reminders and writes the specs' files.
func (t *tickRun) finish() error {
	open, err := openEscalations(t.Ledger)
	for _, e := range open {
		if e.Concern == event.ConcernVanished && t.Criterion == "" && t.covers(e.Spec) {
			t.result.Vanished++
		}
	}
	if err != nil || t.DryRun {
		return err
	}
	for _, c := range correctivesIn(t.plan) {
		if c.awaitsBuilder() {
			t.result.OpenCorrectives++
		}
	}
	remindErr := t.remind()
	writeErr := t.writeSpecs()
	return cmp.Or(remindErr, writeErr)
}

func claimOf(c criterion.Criterion) event.CriterionRef {
	return event.CriterionRef{Spec: c.Spec, Key: c.Key, Criterion: c.Text}
}
