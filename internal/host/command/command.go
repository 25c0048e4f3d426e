// Package command has what every part of one invocation of ralph-box shares, be that a run or a
// task such as `gates`: its options, its events, the secrets to mask, and why it ends.
package command

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

// Options are what the command line makes of a project and its settings.
type Options struct {
	Version   string
	Repo      *repo.Repo
	Config    config.Config
	StateRoot folder.Dir
	State     state.Project
	// Dockerfile holds .ralph/Dockerfile and the files beside it, as they were when the user trusted them.
	Dockerfile map[string][]byte
	// Task, if set, is the one thing to build in place of the plan.
	Task string
	// Feature, if set, names the only feature of the plan that a run works on.
	Feature string
	// Drop has the run take that feature off the branch, with no agent, and build nothing.
	Drop bool

	// StartProcess starts the loop under --engine none.
	StartProcess func(env []string) (sandbox.Running, error)
	// Kill is closed when a box is to get no more time to stop.
	Kill <-chan struct{}
	// View gets every event, one at a time. It must not wait for a reader.
	View func(event.Event)
	// AwaitPerson returns the next line that the person who acts as the manual agent types.
	AwaitPerson func(context.Context) (string, error)
	// ExitCode gives the exit code that a run's last event reports.
	ExitCode func(event.Reason) int
}

// DevelopmentVersion is the version of a build that was given none.
const DevelopmentVersion = "(devel)"

// A Command is one invocation of ralph-box on a project.
type Command struct {
	Options
	*Stopper
	*Reporter

	// ID names the command in its events, refs and containers.
	ID string
	// BoxPrefix starts the names of its boxes.
	BoxPrefix string
	Began     awake.Time
	// IsRun tells `ralph-box run` from the commands that may work beside one.
	IsRun   bool
	Events  *Events
	Secrets *Secrets
	// Files are the plan, the progress file and the rest of .ralph, which only the host writes.
	Files *hostfiles.Store
	// Ledger is nil until OpenLedger is called.
	Ledger *ledger.Ledger
	// Job is nil unless the command comes from ForJob.
	Job *Job

	jobs int // how many have been started
}

// NewRun returns the command of a run. Close must follow.
func NewRun(ctx context.Context, o Options) *Command {
	c := &Command{
		Options: o,
		Stopper: newStopper(ctx),
		ID:      time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		Began:   awake.Now(),
		IsRun:   true,
		Secrets: &Secrets{},
		Files:   &hostfiles.Store{Layout: o.Config.Layout(o.Repo.Dir)},
	}
	c.BoxPrefix = c.ID
	c.Events = &Events{run: c.ID, view: o.View, stopper: c.Stopper, stateDir: o.State.Dir}
	c.Reporter = c.Events.newReporter(0)
	c.Secrets.Add(o.Config.Notify.URL, o.Config.Sanity.Token, o.Config.Linear.Key)
	c.Secrets.Add(forge.Tokens()...)
	return c
}

// New returns a command other than a run. It has one box at a time and no time limit. Close must follow.
func New(ctx context.Context, o Options) *Command {
	c := NewRun(ctx, o)
	c.dropRunSettings()
	return c
}

func (c *Command) dropRunSettings() {
	c.IsRun = false
	c.Config.MaxTime = 0
	c.Config.Parallel = 1
}

// ForBox returns the command as one box of a parallel run sees it. Its events bear that box's number.
func (c *Command) ForBox(number int) *Command {
	forBox := *c
	forBox.Reporter = c.Events.newReporter(number)
	return &forBox
}

// Sub returns a part of the command that can end without ending the whole. Close must follow.
func (c *Command) Sub() *Command {
	sub := *c
	sub.dropRunSettings()
	sub.Stopper = newStopper(c.Ctx)
	sub.Files = &hostfiles.Store{Layout: c.Files.Layout, HeldStore: c.Files.HeldStore}
	return &sub
}

// IsSealed reports whether boxes are containers, as they are unless the engine is set to none.
func (c *Command) IsSealed() bool { return c.Config.Engine != config.EngineNone }

// WarnIfUnsealed tells the user what --engine none gives away.
func (c *Command) WarnIfUnsealed() {
	if !c.IsSealed() {
		c.Warnf("This run is unsealed (--engine none): " +
			"the agent and the gates can reach every file, secret and host that you can")
	}
}

// OpenLedger opens the project's ledger, which then records the command's events. CloseLedger must follow.
func (c *Command) OpenLedger() (err error) {
	c.Ledger, err = ledger.Open(c.State.Ledger())
	c.Events.RecordIn(c.Ledger)
	return err
}

// CloseLedger closes the ledger if it is open.
func (c *Command) CloseLedger() {
	if c.Ledger != nil {
		c.Events.RecordIn(nil)
		c.Ledger.Close()
	}
}

// PauseAsked returns an ending once the user has asked for no further iteration, and nil until then.
func (c *Command) PauseAsked() *event.Ending {
	if !control.MailboxOf(c.State).IsStopRequested(control.StopAfterIteration) {
		return nil
	}
	return &event.Ending{Reason: event.Paused, Message: "stopped by `ralph-box stop --after-iteration`", Fix: CarryOn}
}

// BackUp copies a version of one of the host's files to the state folder, before it is overwritten.
func (c *Command) BackUp(file folder.File) error {
	kept, isNew, err := c.State.BackUp(c.ID, file)
	if isNew && err == nil {
		c.Infof("Kept a version of %s that would be lost: %s", file.Name, kept)
	}
	return err
}
