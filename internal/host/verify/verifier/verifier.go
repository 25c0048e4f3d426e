// Package verifier is `ralph-box verify`, and the same check at the end of a run. It gives each tick of
// the package verify its boxes: one each for the product, the browser, the observers and the judges.
// They share nothing, and all that passes between them passes through the host, which records it.
package verifier

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// idleFactor is how many times less often a watch looks once nothing has changed for long.
const idleFactor = 16

// A Scope is the flags of `ralph-box verify`.
type Scope struct {
	Spec, Criterion      string
	SpecFile             *folder.File
	DryRun, Force, Watch bool
}

// Verify checks the running product. It does not hold the project, so a run may go on meanwhile.
// It returns no error if all is confirmed.
func Verify(ctx context.Context, o command.Options, scope Scope) error {
	cmd := command.New(ctx, o)
	defer cmd.Close()
	if err := box.CheckPlaces(cmd); err != nil {
		return err
	}
	if err := cmd.OpenLedger(); err != nil {
		return err
	}
	defer cmd.CloseLedger()
	if scope.DryRun {
		cmd.Events.RecordIn(nil)
	}
	active, err := planstore.Activate(cmd, "")
	if err != nil {
		return err
	}
	cmd.Events.Start(nil)
	cmd.WarnIfUnsealed()

	v := New(box.NewRunner(cmd), turn.NewBudget(cmd.Config))
	interval := cmd.Config.Verifier.Interval
	pause := interval
	for isFirst := true; ; isFirst = false {
		result, err := v.tickOnLatest(cmd, active, scope)
		_, isEnding := errors.AsType[*event.Ending](err)
		switch {
		case err != nil && (isFirst || isEnding || ctx.Err() != nil):
			return err
		case err != nil: // such as a plan in the middle of an edit
			cmd.Warnf("This tick failed: %v", err)
		case !scope.Watch && result.AllConfirmed():
			return nil
		case !scope.Watch:
			return Unverified(result)
		}
		if result.Unchanged {
			pause = min(2*pause, idleFactor*interval)
		} else {
			pause = interval
		}
		cmd.Infof("Looking again in %s", text.Duration(pause))
		if !command.Sleep(ctx, pause) {
			return ctx.Err()
		}
		scope.Force = false
	}
}

// A Verifier does the ticks of one command.
type Verifier struct {
	// builders is the command's own runner. Each tick forks it, and so starts from the same commit.
	builders *box.Runner
	budget   *turn.Budget
	ticks    int
}

// New returns a verifier whose agents spend from budget.
func New(builders *box.Runner, budget *turn.Budget) *Verifier {
	return &Verifier{builders: builders, budget: budget}
}

// tickOnLatest takes the branch and the plan as they are by now.
func (v *Verifier) tickOnLatest(
	cmd *command.Command, active *planstore.Active, scope Scope,
) (result event.VerifyFinished, err error) {
	cmd.Files.HeldStore = nil
	if err := active.Sync(); err != nil {
		return result, err
	}
	project := active.Project()
	files, work, err := project.Files(cmd.Ctx)
	if err != nil {
		return result, err
	}
	if len(work.Lost) > 0 && !work.Tracked && cmd.Config.Verifier.URL == "" {
		return result, project.ExplainLost(cmd.Ctx, work)
	}
	position := v.builders.Source.Position
	if work.Head.Commit != work.Checkout.Commit && work.Head != position.Head {
		cmd.Infof("Going by %s, which has work that your checkout lacks", work.Head.Branch)
	}
	cmd.Files.HeldStore = files.HeldStore
	position.Checkout, position.Head = work.Checkout, work.Head
	defer active.SyncOrWarn()
	return v.Tick(cmd, scope)
}

// Tick is one round of the verifier, on the command's last commit or on a deployed product.
func (v *Verifier) Tick(cmd *command.Command, scope Scope) (result event.VerifyFinished, err error) {
	settings := cmd.Config.Verifier
	version := v.builders.Source.Position.Head.Commit
	if settings.URL == "" && version == "" {
		return result, problem.Usage("the branch has no commit, and the product runs from a clean checkout").
			WithFix("commit your work, or pass --url")
	}
	lock := flock.New(cmd.State.Path("verify.lock"))
	defer lock.Close()
	if isFree, _ := lock.TryLock(); !isFree {
		cmd.Infof("Waiting for another tick of this project to end")
	}
	if _, err := lock.TryLockContext(cmd.Ctx, awake.Tick); err != nil {
		return result, err
	}
	if settings.URL != "" {
		version = deployedVersion(cmd)
	}

	env := v.newEnvironment(cmd)
	defer env.close()
	tick := verify.Tick{
		Ledger:    cmd.Ledger,
		State:     cmd.State,
		Project:   string(cmd.Repo.Dir),
		Run:       cmd.ID,
		Plans:     cmd.Files,
		Emit:      cmd.Emit,
		Examiner:  examine.New(env, settings, cmd.State.Path("login.json")),
		Target:    settings.URL,
		Version:   version,
		Settings:  fmt.Sprintf("%q %q %q", settings.Serve, settings.Ready, settings.Commands),
		Spec:      scope.Spec,
		SpecFile:  scope.SpecFile,
		Criterion: scope.Criterion,
		DryRun:    scope.DryRun,
		Force:     scope.Force,
	}
	needsNoPlan := scope.Spec == "" && (scope.SpecFile != nil || scope.Criterion != "")
	if data, err := cmd.Files.PlanBytes(); err == nil && data == nil && needsNoPlan {
		tick.Plans = nil
	}
	result, err = tick.Do(cmd.Ctx)
	return result, env.explain(err)
}

// Unverified returns the ending for a tick's result, or nil if all is confirmed.
func Unverified(result event.VerifyFinished) *event.Ending {
	ending := &event.Ending{Reason: event.Unverified}
	switch {
	case result.AllConfirmed():
		return nil
	case result.Vanished > 0 && result.Confirmed == result.Checked:
		ending.Message = "a criterion that was not confirmed has left its spec"
		ending.Fix = "put it back, or if that is intended resolve it in `ralph-box inbox`"
	case result.Checked == 0:
		ending.Message = "there was nothing to verify"
		ending.Fix = "give a feature that is done acceptance_criteria or steps, or name a --spec or a --criterion"
	default:
		open := result.Checked - result.Confirmed
		ending.Message = fmt.Sprintf("%d of %d criteria are not confirmed", open, result.Checked)
		ending.Fix = nextStep(result)
	}
	return ending
}

func nextStep(result event.VerifyFinished) string {
	var steps []string
	if result.OpenCorrectives > 0 {
		steps = append(steps, "`ralph-box run --verify` builds the correctives in the plan")
	}
	if result.OpenEscalations > 0 {
		steps = append(steps, "`ralph-box inbox` lists what needs you")
	}
	if steps == nil {
		return "mend the product or the criterion, and verify again; --force does so although nothing is new"
	}
	return strings.Join(steps, ", and ")
}
