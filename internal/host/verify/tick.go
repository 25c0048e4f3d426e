// Package verify keeps the verifier's books. It decides which criteria are due,
// records what an Examiner finds, and does what follows: a corrective feature in
// the plan, an escalation in the inbox, or a note.
//
// Verdicts are written here alone, on the host. Each is stored before anything
// follows from it, and all that follows is safe to do twice, so a tick can be cut
// off anywhere.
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

// An Examiner observes the product and has it judged. An error of either method
// ends the tick; what only keeps one criterion from being examined is a NOT-RUN.
type Examiner interface {
	// Prepare is called once, with the criteria that are due, and only if some are.
	Prepare(context.Context, []criterion.Criterion) error
	Examine(context.Context, criterion.Criterion) (evidence.Finding, error)
}

// Plans is the project's plan.
type Plans interface {
	ReadPlan() (*plan.Plan, error)
	EditPlan(func(*plan.Plan) (*plan.Plan, error)) error
}

// A Tick is one pass of the verifier. Its caller sees to it that there is one at a time.
type Tick struct {
	Ledger   *ledger.Ledger
	State    state.Project
	Project  string // its folder
	Run      string
	Plans    Plans // nil if the project has none
	Examiner Examiner

	Target string // the deployed URL, or "" for the checkout
	// Version is the commit or the deployed version. "" always counts as new.
	Version string
	// Settings are those that a verdict rests on, in any form.
	Settings string

	Spec     string       // a feature's id
	SpecFile *folder.File // a Markdown spec
	// Criterion narrows to those with this in their text. With no match and no
	// spec, it is a criterion itself.
	Criterion string

	DryRun, Force bool
	Emit          func(event.Payload)
}

// tick is a Tick under way.
type tick struct {
	Tick
	scope
	number   int
	result   event.VerifyFinished
	writeErr error // the first, of the run's folder
}

// Do makes the pass. Once it has emitted a VerifyStarted, it emits its result too,
// error or not.
func (t Tick) Do(ctx context.Context) (event.VerifyFinished, error) {
	k := &tick{Tick: t}
	if err := k.load(); err != nil {
		return k.result, err
	}
	due, err := k.due()
	if err == nil && !k.DryRun {
		k.number, err = k.Ledger.NextTick()
	}
	if err != nil {
		return k.result, err
	}
	k.result = event.VerifyFinished{Checked: len(k.criteria), Bare: k.bare, Unchanged: len(due) == 0 && len(k.criteria) > 0, DryRun: k.DryRun}
	k.emit(event.VerifyStarted{
		Tick: k.number, Project: k.Project, Target: k.Target, Version: k.Version,
		Criteria: len(k.criteria), Due: len(due), DryRun: k.DryRun,
	})

	if err = k.open(due); err == nil {
		err = k.check(ctx, due)
	}
	if err = cmp.Or(err, k.close(), k.writeErr); err != nil {
		k.result.Halted = text.Line(err.Error(), maxReason)
	}
	k.emit(k.result)
	return k.result, err
}

// due returns the criteria that have no verdict for this version.
func (k *tick) due() (due []criterion.Criterion, _ error) {
	for _, c := range k.criteria {
		v, err := k.Ledger.Standing(k.Target, claimOf(c))
		if err != nil {
			return nil, err
		}
		if k.Force || k.Version == "" || v.Version != k.Version || v.Basis != k.basis(c) || v.Stale || v.Verdict == evidence.NotRun {
			due = append(due, c)
		}
	}
	return due, nil
}

// basis changes with all that can change a verdict on the same criterion and version.
func (k *tick) basis(c criterion.Criterion) string {
	perturbed, _ := json.Marshal(c.Perturbed) // its raw values were read as JSON
	return digest(k.Settings, string(perturbed), fmt.Sprint(c.Unperturbed))
}

// open brings the books up to date with the plan and the specs.
func (k *tick) open(due []criterion.Criterion) error {
	if k.DryRun {
		return nil
	}
	for _, c := range due { // so that what a forced tick leaves is still due
		if err := k.Ledger.Expire(k.Target, claimOf(c)); err != nil {
			return err
		}
	}
	return cmp.Or(k.pin(), k.ageCorrectives())
}

func (k *tick) check(ctx context.Context, due []criterion.Criterion) error {
	if len(due) > 0 {
		if err := k.prepare(ctx, due); err != nil {
			return err
		}
	}
	for _, c := range k.criteria {
		var v ledger.Verdict
		var err error
		if len(due) > 0 && claimOf(due[0]) == claimOf(c) {
			v, err = k.examine(ctx, c)
			due = due[1:]
		} else {
			v, err = k.Ledger.Standing(k.Target, claimOf(c))
		}
		if err != nil {
			return err
		}
		if v.Verdict == evidence.Confirmed {
			k.result.Confirmed++
		} else {
			k.result.Unconfirmed = append(k.result.Unconfirmed, v.VerifyVerdict)
		}
		if !v.Settled && !k.DryRun {
			if err := k.settle(v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *tick) prepare(ctx context.Context, due []criterion.Criterion) error {
	err := k.Examiner.Prepare(ctx, due)
	switch e := k.escalation(event.ConcernSelfCheck, event.Claim{}); {
	case k.DryRun || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case err == nil:
		return dismiss(k.Ledger, "the verifier has started since", func(open ledger.Escalation) bool { return open.ID == e.ID })
	default:
		cause := problem.From(err)
		if e.Message = "the verifier cannot start: " + cause.Cause; cause.Fix != "" {
			e.Message += "; " + cause.Fix
		}
		if recordErr := k.escalate(e); recordErr != nil {
			return fmt.Errorf("%w; and the ledger cannot be written: %w", err, recordErr)
		}
		return err
	}
}

// close follows a tick that has halted too, since that is when a person is most needed.
func (k *tick) close() error {
	open, err := openEscalations(k.Ledger)
	for _, e := range open {
		if e.Concern == event.ConcernVanished && k.Criterion == "" && k.covers(e.Spec) {
			k.result.Vanished++
		}
	}
	if err != nil || k.DryRun {
		return err
	}
	for _, c := range correctivesIn(k.plan) {
		if c.awaitsBuilder() {
			k.result.ToBuild++
		}
	}
	return cmp.Or(k.remind(), k.writeSpecs())
}

func claimOf(c criterion.Criterion) event.Claim {
	return event.Claim{Spec: c.Spec, Key: c.Key, Criterion: c.Text}
}
