// Package run is the trusted side of a run. It checks that a run can start,
// launches the box, and answers its calls: it alone hands out features, writes
// the plan and moves the branch. It never runs a gate.
package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/sandbox"
)

const carryOn = "run again to carry on"

// Options is what the command line makes of a project and its settings.
type Options struct {
	Version   string
	Repo      *repo.Repo
	Config    config.Config
	StateRoot folder.Dir
	State     state.Project
	// Dockerfile is the context of .ralph/Dockerfile, as it was trusted.
	Dockerfile map[string][]byte
	// Task, if set, is the one thing to build, in place of the plan.
	Task string

	// StartProcess starts the loop under --engine none.
	StartProcess func(env []string) (sandbox.Running, error)
	// Kill is closed when the box is to get no more time to stop.
	Kill <-chan struct{}
	// View gets every event, one at a time. It must not wait for a reader.
	View func(event.Event)
	// AwaitPerson returns when the person who is the manual agent is done.
	AwaitPerson func(context.Context) error
	// ExitCode fills in the last event.
	ExitCode func(event.Reason) int
}

// A run answers one box at a time. Under --parallel there is one for each box,
// and they have all but their lane in common.
type run struct {
	*shared
	lane
}

type shared struct {
	Options
	id string
	// stopping ends when the run is to wind down. Writes use lasting, so that
	// no signal cuts one short.
	stopping, lasting context.Context
	stop              context.CancelFunc
	began             awake.Time

	ledger    *ledger.Ledger
	files     *hostfiles.Store
	engine    engine        // nil under --engine none
	noEngine  error         // why there is none, if that has been found out
	proxy     *proxy.Proxy  // nil under --engine none
	network   *link.Network // once the first box has asked
	spec      sandbox.Spec  // what every box has in common
	mailbox   control.Mailbox
	protected guard.Policy
	delivery  delivery
	home      homecoming
	extras    extras

	// These belong to the files that declare them.
	crew
	planning
	recollection
	visitor
	fleet

	survey      repo.Survey
	secrets     secret.Set
	promptRules string
	checkout    repo.Head     // the user's, when the run began
	head        repo.Head     // the run's own branch, at the last accepted commit
	standing    link.Standing // of that commit, once a box has reported it
	// given is the working tree as a box last got it. In a run only the manual agent sends one.
	given             repo.Snapshot
	personIsWorking   bool             // in the checkout, on the current iteration
	failed            *event.WorkSaved // the attempt that ROLLBACK_ON_FAILURE=false brings home
	crashedInParallel bool             // the run before this one
	numbered          int              // the latest iteration
	lastAction        string
	recent            recentCommits
	proposed          int // features that agents have added

	known            map[string][]string // the failures that work may keep, by gate
	repair           *link.Repair        // to be done before any feature
	serial           bool                // the gates have turned out to disturb each other
	cleanRuns, ticks int
	streak           streak
	logging          sync.Mutex // guards the logs
	logDir           folder.Dir
	logs             int
	logBytes         int64

	mu      sync.Mutex    // guards the rest and the end of each lane, which the gateway uses too
	backlog []event.Event // what happened before run.started
	started bool
	stored  event.Allowance
	ending  *event.Ending
	totals  event.RunFinished
	refused []string // hosts
}

// A lane is the place of one box, and of those that replace it.
type lane struct {
	gateway   *gateway.Gateway
	current   *iteration
	base      string // the commit that the box's files are measured from
	workspace *state.Workspace
	boxFiles  []folder.File     // the host's files, as the box last got them
	setAside  []event.WorkSaved // work that the box has moved out of the way
	hadBox    bool              // one has answered, so the image works
	losses    int               // of boxes, since an iteration was settled

	benched bool           // the service cut the last turn off
	waited  time.Duration  // since an agent last worked
	notes   []control.Note // those in this iteration's prompts

	place event.Event
	turn  turnState
	spent event.Spent // since an iteration was settled
}

func newRun(ctx context.Context, o Options) *run {
	r := &run{shared: &shared{Options: o, lasting: context.WithoutCancel(ctx), began: awake.Now(), mailbox: control.MailboxOf(o.State), lastAction: "none yet in this run"}}
	r.id = time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	r.place.Run, r.secrets = r.id, r.secrets.With(o.Config.Notify.URL, o.Config.Sanity.Token, o.Config.Linear.Key).With(forge.Tokens()...)
	r.checkpoints, r.changed = map[string]int{}, make(chan struct{})
	r.stopping, r.stop = context.WithCancel(ctx)
	r.files, r.logDir = &hostfiles.Store{Layout: o.Config.Layout(o.Repo.Dir)}, o.State.Logs()
	return r
}

// Run runs the loop until it ends or ctx does. An error means that the run
// could not start; after that, the last event says how it went.
func Run(ctx context.Context, o Options) (event.RunFinished, error) {
	began := time.Now()
	r := newRun(ctx, o)
	defer r.close()
	unlock, err := r.lock()
	if err != nil {
		return event.RunFinished{}, err
	}
	defer unlock()
	defer r.Repo.HandBack()
	if r.ledger, err = ledger.Open(r.State.Ledger()); err != nil {
		return event.RunFinished{}, err
	}
	defer r.ledger.Close()

	p, err := r.preflight()
	if err != nil {
		r.start(nil)
		return event.RunFinished{}, r.explain(err)
	}
	r.start(r.describe(p))
	_ = r.ledger.DropOutput(keptRuns) // or the next run does
	r.describePlan(p)
	if ending := r.nothingToDo(p); ending != nil {
		r.end(ending)
	} else {
		r.work()
	}
	r.telling.Wait()
	merge, err := r.endRun()
	if err != nil {
		r.noticef(event.Warning, "The run had ended: %s", r.ending.Message)
		r.ending = event.EndingOf(notInOrder(err))
	}
	p = r.lastPlan(p)
	if r.Task != "" && r.ending.Reason == event.Blocked {
		r.ending.Message, r.ending.Fix = "the task is blocked: "+p.Features[0].BlockedReason, "deal with that, and run it again"
	}
	r.deliver(ctx)
	r.mu.Lock()
	r.settleTurnCost(0)
	finished := r.totals
	r.mu.Unlock()
	finished.Ending, finished.ExitCode = *r.ending, r.ExitCode(r.ending.Reason)
	finished.Branch, finished.Merge = cmp.Or(r.head.Branch, r.home.target, r.checkout.Branch), merge
	finished.Counts, finished.Duration = p.Counts(), event.Since(began)
	finished.GatesSkipped = !r.Config.Verify
	r.emit(finished)
	return finished, nil
}

func (r *run) describe(p *plan.Plan) event.RunStarted {
	c, seconds := r.Config, func(d time.Duration) event.Seconds { return event.Seconds(d.Seconds()) }
	return event.RunStarted{
		Version: r.Version, Project: string(r.Repo.Dir), Plan: c.Plan, PlanStore: r.plans.Name(), Counts: p.Counts(),
		Engine: c.Engine, Workspace: r.workspaceName(), Parallel: c.Parallel, Agent: c.Agent, Model: c.Model, Fallback: c.FallbackAgent, GatesSkipped: !c.Verify,
		MaxIterations: r.maxIterations(), MaxCostUSD: c.MaxCost, MaxTokens: c.MaxTokens, MaxTime: seconds(c.MaxTime), MaxWait: seconds(c.MaxWait),
		IterationTimeout: seconds(c.IterationTimeout), IdleTimeout: seconds(c.IdleTimeout), GateTimeout: seconds(c.GateTimeout),
	}
}

// nothingToDo returns the ending of a run that needs no box.
func (r *run) nothingToDo(p *plan.Plan) *event.Ending {
	if owed, err := r.owesCleanRun(); owed || err != nil || r.Config.Verifier.AfterBuilding { // the error comes up again
		return nil
	}
	return outOfWork(p)
}

func (r *run) lock() (unlock func(), err error) {
	if err := r.policy().Check(); err != nil {
		return nil, err
	}
	release, err := r.State.Lock(r.stopping, r.Repo.GitDir)
	if err != nil {
		return nil, err
	}
	unwatch := r.watch()
	return func() {
		unwatch()
		release()
	}, nil
}

func (r *run) close() {
	r.stop()
	r.extras.close()
	if r.memory != nil {
		r.memory.Close()
	}
	if r.proxy != nil {
		r.proxy.Close()
	}
	if r.engine != nil {
		r.engine.Close()
	}
}

// end sets why the run ends, unless that is known already, and stops it.
func (r *run) end(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endLocked(cause)
}

func (r *run) endLocked(cause error) {
	if r.ending != nil {
		return
	}
	switch ending, deliberate := errors.AsType[*event.Ending](cause); {
	case r.stopping.Err() != nil: // only a signal does that before there is an ending
		r.ending = &event.Ending{Reason: event.Interrupted, Message: context.Cause(r.stopping).Error(), Fix: carryOn}
	case deliberate:
		r.ending = ending
	default:
		r.ending = event.EndingOf(problem.From(cause))
	}
	r.stop()
}
