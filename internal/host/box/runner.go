package box

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// stopGrace is a box's time to end the agent and save its work. After that it is killed, and another
// box saves the work.
const stopGrace = 3500 * time.Millisecond

// ErrLeft is for a box that has finished in order although its job was not done.
var ErrLeft = problem.Failure("the box ended with work left").WithFix(command.CarryOn)

// A Runner runs a command's boxes. Once it is prepared, it can run several at a time.
type Runner struct {
	Engine *Engine
	Source *Source

	cmd     *command.Command
	network *network // nil under --engine none, and until it is opened
	logs    *gateLogs
}

// NewRunner returns a runner that has touched nothing yet. Close must follow.
func NewRunner(cmd *command.Command) *Runner {
	logs := &gateLogs{dir: cmd.State.CommandLogs()}
	if cmd.IsRun {
		logs.dir = cmd.State.Logs()
	}
	return &Runner{Engine: NewEngine(cmd), Source: NewSource(cmd, branch.NewPosition(cmd)), cmd: cmd, logs: logs}
}

// Fork returns a runner for a part of the command that has boxes of its own, on the same commit.
// Close must follow.
func (r *Runner) Fork(cmd *command.Command) *Runner {
	return &Runner{Engine: NewEngine(cmd), Source: r.Source.Fork(cmd), cmd: cmd, logs: r.logs}
}

// Next returns a runner for a part of the command that starts from another commit. Close must follow.
func (r *Runner) Next(cmd *command.Command) *Runner {
	next := NewRunner(cmd)
	next.logs = r.logs
	return next
}

// Close frees what the runner holds. Its boxes must be gone.
func (r *Runner) Close() {
	r.Source.extras.close()
	if r.network != nil {
		r.network.proxy.Close()
	}
	r.Engine.Close()
}

// Prepare does the slow work that all the boxes share. The engine must be connected, and the source surveyed.
func (r *Runner) Prepare(team *turn.Team) error {
	r.Source.announceWorkflow()
	if err := command.InOrder(r.Source.findProtected, r.Source.CopyExtras); err != nil || !r.cmd.IsSealed() {
		return err
	}
	team.WarnOfExposure()
	if err := r.Engine.prepareSpec(); err != nil {
		return err
	}
	return r.PrepareContainers(team.DirectHosts())
}

// PrepareContainers provides the project's image, and opens the proxy with more allowed hosts than the settings'.
func (r *Runner) PrepareContainers(moreHosts []string) (err error) {
	if err := r.Engine.UseProjectImage(r.Source); err != nil {
		return err
	}
	r.network, err = openNetwork(r.cmd, moreHosts)
	return err
}

// A Job is one box, and how its calls are to be answered.
type Job struct {
	Launch   Launch
	Settings link.Settings
	// Turns has the box's gateway, and hears its events.
	Turns *turn.Tracker
	// Saver knows the commit that the box is to fetch. It is nil for a box that stays at Settings.Base.
	Saver *branch.Saver
	// Lock, if set, is held during each call that is registered with Answer or its like.
	Lock sync.Locker
	// IsTrial means that the box runs the gates on another commit than the branch's. The event with all its
	// results is left out, since every view would take them for the branch's.
	IsTrial bool
	// Handle registers the calls that are particular to the job.
	Handle func(*Session)
	// Intercept is offered each HTTP request of a blind box before the gateway, and reports whether it has
	// answered. Other boxes reach the proxy and the memory there.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

func (j Job) handleEvent(payload event.Payload) {
	if _, isResults := payload.(event.GatesFinished); !isResults || !j.IsTrial {
		j.Turns.HandleEvent(payload)
	}
}

// An Outcome is how a box has ended.
type Outcome struct {
	// Answered means that the loop in it has started, so the image works.
	Answered bool
	// AllSaved means that its checkout holds no work that the host lacks.
	AllSaved bool
	// Lost is why it ended before its last call, or nil.
	Lost error
}

// Run starts a box, serves its link, and returns when the box is gone. cmd is the command as this box sees it.
func (r *Runner) Run(cmd *command.Command, job Job) Outcome {
	if cmd.EndOn(cmd.Ctx.Err()) != nil {
		return Outcome{AllSaved: true}
	}
	container, err := r.Engine.start(cmd.Ctx, job.Launch)
	if err != nil {
		return Outcome{AllSaved: true, Lost: err}
	}
	if cmd.IsSealed() {
		reportStart(cmd, job.Launch, container)
	}
	s, err := openSession(cmd, container.Running, job.Lock)
	if err != nil {
		return Outcome{AllSaved: true, Lost: err}
	}

	// Register the calls.
	intercept := job.Intercept
	if !job.Settings.Job.IsBlind() {
		intercept = r.connectProject(s, &job)
	}
	s.handleHello(job.Settings)
	s.handleFinish(job.Launch.workspace, job.Settings.Rules)
	job.Handle(s)

	// Serve them until the box or the command ends.
	s.Go(func() { job.Turns.Gateway.Serve(s.Tunnels(), intercept) })
	s.Go(func() {
		_ = cmd.EndOn(s.Serve(job.handleEvent))
		s.end()
	})
	s.awaitEnd()
	return s.remove()
}

// connectProject gives a box what any that works on the project needs: its files, a place for its gate
// logs, its ports and its network. It returns the handler for the HTTP requests that are not for a model.
func (r *Runner) connectProject(s *Session, job *Job) func(http.ResponseWriter, *http.Request) bool {
	r.handleDownloads(s, *job)
	link.SaveLog.HandleUpload(s.Server, func(gateName string, log io.Reader) (string, error) {
		return r.logs.keep(s.cmd, gateName, log), nil
	})
	if r.network == nil {
		return job.Turns.ServeMemory
	}
	job.Settings.DetectRegistries = r.network.handle(s.Server, job.Launch.spec.Image)
	if isFirstBox := s.cmd.Place().Box <= 1; isFirstBox && !job.Settings.Job.IsThrowaway() {
		_ = s.cmd.EndOn(s.publishPorts())
	}
	return func(w http.ResponseWriter, request *http.Request) bool {
		if !proxy.IsProxyRequest(request) {
			return job.Turns.ServeMemory(w, request)
		}
		r.network.proxy.ServeHTTP(w, request)
		return true
	}
}

// handleDownloads answers the calls by which a box fills its checkout. They do not take the job's lock,
// since a history may take minutes.
func (r *Runner) handleDownloads(s *Session, job Job) {
	base := func() string {
		if job.Saver == nil {
			return job.Settings.Base
		}
		return job.Saver.Base
	}
	sent := job.Settings.History.Tip // the latest commit whose history the box has
	sendHistory := func(out io.Writer, has string) error {
		sent = base()
		return r.cmd.Repo.Pack(s.cmd.LastingCtx, out, sent, has)
	}
	link.Clone.Handle(s.Server, func(out io.Writer) error { return sendHistory(out, "") })
	link.Fetch.Handle(s.Server, func(out io.Writer) error { return sendHistory(out, sent) })
	link.FetchUserTree.Handle(s.Server, func(out io.Writer) error {
		return r.cmd.Repo.Pack(s.Alive, out, r.Source.UserTree.Tree, base()+"^{tree}")
	})
	link.FetchExternalFiles.Handle(s.Server, r.Source.extras.external.send)
	link.FetchIgnoredFiles.Handle(s.Server, r.Source.extras.shown.send)
	if job.Settings.Job.IsThrowaway() { // whose changes to the host's files are of no interest
		link.ReportEdits.Handle(s.Server, func(link.Edits) (link.EditsResult, error) {
			return link.EditsResult{Files: job.Settings.Files}, nil
		})
	}
}
