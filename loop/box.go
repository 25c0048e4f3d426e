package loop

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// A box makes the loop's parts from the host's settings, and runs one job with them. Each part owns
// its state, and none refers back to the box.
type box struct {
	settings   link.Settings
	host       *link.Client
	supervisor *proc.Supervisor
	// linked lasts as long as the link does, and so outlives a request to stop.
	linked context.Context

	env       *environment
	checkout  *checkout.Checkout
	hostFiles *checkout.HostFiles

	// These are made by setUp.
	judge        *verdict.Judge
	dependencies *dependencies
	agents       *agentPool
	initScript   *initScript
}

func newBox(host *link.Client, supervisor *proc.Supervisor, settings link.Settings, env []string) *box {
	linked := contextUntil(host.Closed())
	return &box{
		settings:   settings,
		host:       host,
		supervisor: supervisor,
		linked:     linked,
		env:        &environment{sealed: settings.Sealed, cache: settings.CacheDir, inherited: env},
		checkout:   checkout.New(linked, host, settings, proc.Getenv(env, "TMPDIR")),
		hostFiles:  checkout.NewHostFiles(host, settings),
	}
}

// run does the box's job, and returns nil when the host has no more work. ctx ends when the host
// says stop.
func (b *box) run(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go b.host.Forward(listener)
	gateway := listener.Addr().String() // leads to the host's gateway

	job := b.settings.Job
	if job.IsBlind() {
		return b.runBlind(ctx, "http://"+gateway)
	}
	if err := checkImage(b.supervisor, b.settings.Dir); err != nil {
		return err
	}
	if err := b.checkout.Lock(ctx); err != nil {
		return err
	}
	if job == link.JobRescue {
		return b.checkout.RecoverWork()
	}
	if err := b.setUp(ctx, gateway); err != nil {
		return err
	}
	if job == link.JobShell {
		return b.serveShell(ctx)
	}
	if err := b.agents.check(); err != nil {
		return err
	}
	switch job {
	case link.JobCheck:
		return b.check(ctx)
	case link.JobInit:
		return b.draft(ctx)
	case link.JobServe:
		return b.serveProduct(ctx)
	case link.JobClean:
		return b.reportGates(ctx, event.StageClean)
	default:
		return b.build(ctx)
	}
}

// setUp fills the checkout and makes the parts that work on it. It runs none of the project's code.
func (b *box) setUp(ctx context.Context, gateway string) error {
	s := b.settings
	earlier, err := b.checkout.FetchHistory(s.History.Checksum)
	if err != nil {
		return err
	}
	if err := b.checkout.RecoverWork(); err != nil {
		return err
	}

	if err := b.env.setBasics(s); err != nil {
		return err
	}
	b.env.setCaches(b.supervisor)
	if s.Sealed {
		if err := b.env.connect(b.linked, b.host, gateway, s.DetectRegistries); err != nil {
			return err
		}
	}
	b.env.add(s.Env...)

	b.judge = b.newJudge()
	b.dependencies = &dependencies{env: b.env, checkout: b.checkout, judge: b.judge}
	b.initScript = &initScript{
		host:         b.host,
		supervisor:   b.supervisor,
		checkout:     b.checkout,
		hostFiles:    b.hostFiles,
		wait:         s.InitWait,
		isCommitting: s.Job == link.JobLoop,
	}
	if b.agents, err = b.newAgentPool(ctx, "http://"+gateway); err != nil {
		return err
	}

	if s.Parallel && !b.checkout.Workspace.CanMerge(b.linked, s.Base) {
		return problem.Usage("the box's git is too old to merge the work of several boxes").
			WithFix("use an image with git 2.38 or newer, or leave out --parallel")
	}
	b.dependencies.wereKept, err = b.checkout.Fill(checkout.FillOptions{
		Earlier:          earlier,
		Image:            s.Image,
		KeepDependencies: s.Checks.Install != gate.Off,
		GivenTree:        s.UserTree,
	})
	if err != nil {
		return err
	}
	if s.Sealed && !s.Job.IsThrowaway() && s.GateBaseline == nil {
		reportImage(b.host)
	}
	if err := b.hostFiles.Restore(); err != nil {
		return err
	}
	return b.checkout.ResetGitDir(b.checkout.Base())
}

func (b *box) newJudge() *verdict.Judge {
	runner := gaterun.Runner{
		Supervisor:  b.supervisor,
		Dir:         b.checkout.Workspace.Dir,
		Temp:        b.checkout.Workspace.Temp,
		Env:         b.env.variables,
		Sealed:      b.settings.Sealed,
		PrepareHome: b.env.prepareHome,
		Timeout:     b.settings.Checks.Timeout,
		Output:      b.settings.Checks.Output,
		KeepLog:     func(name string, log io.Reader) (string, error) { return link.SaveLog.Upload(b.host, name, log) },
	}
	return &verdict.Judge{
		Checks:    b.settings.Checks,
		Checkout:  b.checkout,
		HostFiles: b.hostFiles,
		Emit:      b.host.Emit,
		Runner:    runner,
	}
}

// serveShell readies the box for a person's shell. When the host says stop, it hands back what the
// person has changed.
func (b *box) serveShell(ctx context.Context) error {
	if err := b.env.prepareHome(b.env.home()); err != nil {
		return err
	}
	if err := b.checkout.BeginWork(""); err != nil {
		return err
	}
	environment := link.ShellEnvironment{Variables: b.agents.runners[0].Variables()}
	if _, err := link.ShellReady.Do(b.host, environment); err != nil {
		return err
	}
	b.supervisor.Idle(ctx)
	return b.handBackFiles()
}

// handBackFiles ends every process, and hands the host the files as they are.
func (b *box) handBackFiles() error {
	if err := b.supervisor.EndAll(); err != nil {
		return err
	}
	return b.checkout.ReturnTree()
}

// finish ends every process and saves unfinished work, given the error that run returned. What it
// cannot save stays in the checkout for the next box.
func (b *box) finish(cause error) link.FinishRequest {
	err := b.supervisor.EndAll()
	if err == nil && b.checkout.HasUnsavedWork() {
		err = b.checkout.RollBack(event.SaveUnfinished)
	}
	if cause != nil && !errors.Is(cause, context.Canceled) {
		err = cause
	}
	ending, isDeliberate := errors.AsType[*event.Ending](cause)
	if err != nil && !isDeliberate {
		ending = event.EndingOf(problem.From(err))
	}
	return link.FinishRequest{
		AllSaved: !b.checkout.HasUnsavedWork(),
		History:  b.checkout.LeaveHistory(),
		Ending:   ending,
	}
}

// close releases the lock and the port, which matters when the process lives on after Serve.
func (b *box) close() {
	if b.agents != nil {
		b.agents.close()
	}
	b.checkout.Close()
}
