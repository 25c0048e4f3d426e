package planstore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

const (
	// hurriedSync is the time that the last results have to reach the store after a signal.
	hurriedSync = 2 * time.Second
	// fixPatience is how long the user has to finish an edit that leaves the plan unreadable.
	fixPatience = 30 * time.Second
)

// Active is the plan that a run, or the verifier, is working on. It is not safe for concurrent use.
type Active struct {
	// Files gives access to the plan file and the progress file.
	Files *hostfiles.Store
	// Found is where the plan's done features were when the run began. FindWork sets it.
	Found Work
	// IsNewTask means that the plan is a job, or one task in words that no crash has cut short.
	IsNewTask bool

	cmd         *command.Command
	store       Store
	branchStore *BranchStore
	syncFailed  bool // the store did not answer the last time
	begun       bool // Begin has dropped the ledger's outdated records
	marks       marks
}

// Activate chooses the plan's store, and points the command's files at the plan file behind it.
// crashedPlan is the plan file of a run that crashed before this command, or "".
func Activate(cmd *command.Command, crashedPlan string) (_ *Active, err error) {
	a := &Active{Files: cmd.Files, cmd: cmd}
	switch {
	case cmd.Job != nil:
		a.store = jobStore{project: cmd.State, job: cmd.Job}
		a.IsNewTask = true
	case cmd.Task != "":
		a.store = ForTask(cmd.Task, cmd.State)
		a.IsNewTask = a.store.File() != crashedPlan
	default:
		if a.store, err = Open(cmd.Config, cmd.State); err != nil {
			return nil, err
		}
	}
	if a.IsNewTask {
		_ = os.Remove(a.store.File()) // left by an earlier task with the same words
	}
	if name := a.store.File(); name != a.Files.Plan {
		a.Files.Layout = a.Files.WithPlan(name, cmd.Config.PlanUnit)
	}
	a.Files.Lock = cmd.State.PlanLock()
	if own := cmd.Config.Plan; !filepath.IsAbs(own) && !a.Files.IsReserved(own) {
		a.Files.ProjectPlan = own
	}
	return a, checkTokenStaysOut(cmd.Config)
}

// Reactivate opens the plan of a run that crashed, as the ledger describes it.
func Reactivate(cmd *command.Command, layout hostfiles.Layout) *Active {
	a := &Active{Files: &hostfiles.Store{Layout: layout, Lock: cmd.State.PlanLock()}, cmd: cmd}
	a.branchStore = a.Project().BranchStore()
	a.Files.HeldStore = a.branchStore
	return a
}

func checkTokenStaysOut(c config.Config) error {
	holdsToken := func(entry string) bool { return strings.HasSuffix(entry, "="+c.Sanity.Token) }
	if c.Storage != config.StorageSanity || !slices.ContainsFunc(c.Env, holdsToken) {
		return nil
	}
	return problem.Usage("the box would get the token with which the plan is written").
		WithFix("take SANITY_TOKEN out of env; if the project needs a token, give it one that only reads")
}

// ProjectOf returns what is needed to find the work of a command's plan.
func ProjectOf(cmd *command.Command) Project {
	return Project{Repo: cmd.Repo, State: cmd.State, Ledger: cmd.Ledger, Layout: cmd.Files.Layout}
}

// Project returns what is needed to find this plan's work.
func (a *Active) Project() Project {
	project := ProjectOf(a.cmd)
	project.Layout = a.Files.Layout
	return project
}

// Name is how the plan's store is named to people.
func (a *Active) Name() string { return a.store.Name() }

// FindWork sets Found.
func (a *Active) FindWork() (err error) {
	a.Found, err = a.Project().FindWork(a.cmd.Ctx)
	return err
}

// Hold takes charge of the plan and the progress file if git tracks them. From then on, their true
// versions are those in the record of the run's branch.
func (a *Active) Hold(record state.PlanBranch) {
	a.branchStore = a.Project().DraftBranchStore(record)
	a.Files.HeldStore = a.branchStore
}

// Record returns what later commands know of the plan's branch.
func (a *Active) Record() state.PlanBranch { return a.branchStore.Record() }

// UpdateRecord changes what later commands know of the plan's branch.
func (a *Active) UpdateRecord(change func(*state.PlanBranch)) error {
	return a.Files.Exclusively(func() error { return a.branchStore.Update(change) })
}

// Tracked returns the true versions of the plan and the progress file, if the run's commits have them.
func (a *Active) Tracked() (files []folder.File) {
	for _, held := range a.branchStore.Held() {
		if !held.Away {
			files = append(files, held.File)
		}
	}
	return files
}

// Changes returns what a commit on top of parent has to write and to remove, to have these versions of the files that
// Tracked returns.
func (a *Active) Changes(parent string, tracked []folder.File) (files []folder.File, removed []string) {
	for _, file := range tracked {
		var before []byte
		if _, isFolder := folder.Unpack(file.Data); isFolder {
			before = a.Project().committed(a.cmd.LastingCtx, parent, file.Name)
		}
		if file.Name == a.Files.Plan && a.Record().ArchivedAs != "" {
			removed = append(removed, file.Name)
			file.Name = a.Record().ArchivedAs
		}
		changed, gone := file.ChangesSince(before)
		files = append(files, changed...)
		removed = append(removed, gone...)
	}
	return files, removed
}

// Archive has the run's further commits keep the plan under another name, if they have it at all.
func (a *Active) Archive(name string) error {
	if !a.Files.Holds(a.Files.Plan) {
		return nil
	}
	return a.UpdateRecord(func(record *state.PlanBranch) { record.ArchivedAs = name })
}

// Release writes a held file to the checkout, which has come to the run's last commit.
func (a *Active) Release(name string) error {
	if name != a.Files.Plan || a.Record().ArchivedAs == "" {
		return a.Files.Release(name, "")
	}
	return cmp.Or(a.Files.Release(name, a.Record().ArchivedAs), a.cmd.Ledger.ClearFresh(name))
}

// CheckUnderstood refuses a plan that looks complete only because its open work could not be read.
func (a *Active) CheckUnderstood(p *plan.Plan) error {
	return checkUnderstood(p, a.Files.Plan, a.cmd.Ledger)
}

// checkUnderstood lets a plan pass whose features runs have built, since what else it says is then more likely out of
// date. The ledger may be nil.
func checkUnderstood(p *plan.Plan, name string, l *ledger.Ledger) error {
	err := p.CheckUnderstood()
	if err == nil {
		return nil
	}
	if l != nil {
		if last, _ := l.LastBuilt(name); last != "" {
			return nil
		}
	}
	return fmt.Errorf("the plan %s: %w", name, err)
}

// Begin drops the ledger's records of features that are to be built again, and makes this the plan
// that later commands mean.
func (a *Active) Begin() error {
	name := a.Files.Plan
	outdated := slices.Concat(a.Found.Stale, a.Found.Lost)
	if a.IsNewTask {
		outdated, _ = a.cmd.Ledger.Built(name)
	}
	if err := a.cmd.Ledger.DropBuilt(name, outdated); err != nil {
		return err
	}
	a.begun = true
	if a.Name() != name { // one task, or a remote store
		return nil
	}
	foundIn := a.cmd.Config.PlanFoundIn
	if err := a.UpdateRecord(func(record *state.PlanBranch) { record.FoundIn = foundIn }); err != nil {
		return err
	}
	return a.cmd.Ledger.SetLastPlan(name)
}

// Announce tells the user which plan was chosen, if that may surprise them, and what is odd in it.
func (a *Active) Announce(p *plan.Plan) {
	name := a.Files.Plan
	var found []string
	if name == a.cmd.Config.Plan {
		found = a.cmd.Config.FoundPlans
	}
	if a.cmd.Config.PlanIsDefault && found == nil && a.Name() == name {
		a.cmd.Infof("Going on with %s, the last run's plan; --plan chooses another", name)
	}
	if len(found) > 1 {
		a.cmd.Warnf("Taking %s as the plan, and not %s; --plan chooses another", found[0], text.List(found[1:]))
	}
	if open := a.cmd.Config.OpenPlans; len(open) > 0 && a.Name() == name {
		a.cmd.Infof("There is open work in %s; --plan chooses that", text.List(open))
	}
	for _, choice := range p.Choices() {
		a.cmd.Infof("In the plan, %s", choice)
	}
	for _, warning := range p.Warnings() {
		a.cmd.Warnf("In the plan, %s", warning)
	}
}

// Sync brings the plan file and its store into agreement.
func (a *Active) Sync() error { return a.store.Sync(a.cmd.Ctx, a.Files) }

// SyncOrWarn lets the command go on from the plan file while the store does not answer.
func (a *Active) SyncOrWarn() {
	err := a.Sync()
	if err != nil && !a.syncFailed && !a.cmd.IsStopping() {
		a.cmd.Warnf("Going on without %s, which gets the results later: %v", a.Name(), err)
	}
	a.syncFailed = err != nil
}

// SyncLast sends the last results of a run that has ended to the store.
func (a *Active) SyncLast() {
	ctx := a.cmd.LastingCtx
	if a.cmd.EndedFor(event.Interrupted) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hurriedSync)
		defer cancel()
	}
	if err := a.store.Sync(ctx, a.Files); err != nil {
		a.cmd.Warnf("%s may lack results of this run, which the next `ralph-box run` or `ralph-box plan` sends: %v",
			a.Name(), err)
	}
}

// WaitForFix gives the user a moment to finish an edit that has left the plan unreadable.
// It is meant for the WaitForFix field of Files.
func (a *Active) WaitForFix(broken error, isMended func() bool) {
	if a.cmd.IsStopping() {
		return
	}
	a.cmd.Warnf("Waiting %s for this to be mended: %s", text.Duration(fixPatience), text.Line(broken.Error(), 400))
	began := awake.Now()
	for awake.Since(began) < fixPatience {
		if !command.Sleep(a.cmd.Ctx, awake.Tick) || isMended() {
			return
		}
	}
}
