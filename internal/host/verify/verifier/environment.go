package verifier

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/host/verify/probe"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

var errNoServer = errors.New("the product has no server here")

// An environment is the examine.Environment of one tick. It starts only the boxes that the tick needs.
type environment struct {
	cmd    *command.Command
	boxes  *boxes
	budget *turn.Budget

	product *product
	browser *probe.Browser // nil unless a criterion needs it
	agents  *agentBoxes
	// cannotWork means that the latest error is for lack of something that the verifier needs.
	cannotWork bool
}

func (v *Verifier) newEnvironment(parent *command.Command) *environment {
	cmd := parent.Sub()
	// The image is new already after a run's boxes, or after the first tick.
	cmd.Config.Rebuild = cmd.Config.Rebuild && !parent.IsRun && v.ticks == 0
	v.ticks++
	b := &boxes{
		cmd:     cmd,
		runner:  v.builders.Fork(cmd),
		name:    fmt.Sprint(cmd.ID, "-", v.ticks),
		scratch: folder.Dir(cmd.State.Path("verifying")),
	}
	_ = b.scratch.Remove() // what a crash has left
	return &environment{cmd: cmd, boxes: b, budget: v.budget, product: &product{cmd: cmd}}
}

func (e *environment) close() {
	if e.browser != nil {
		e.browser.Close()
	}
	e.boxes.close()
}

// explain returns the cause of a tick's error. What keeps the verifier from starting gets an ending of its own.
func (e *environment) explain(err error) error {
	err = e.cmd.Explain(err)
	if err == nil || !e.cannotWork {
		return err
	}
	ending := command.AsEnding(err)
	if ending.Reason != event.WrongUse {
		return ending
	}
	message := "the verifier cannot work: " + ending.Message
	return &event.Ending{Reason: event.Unverified, Message: message, Fix: ending.Fix}
}

// Prepare checks all that it can before it starts any box.
func (e *environment) Prepare(ctx context.Context, needs examine.Needs) (has examine.Needs, err error) {
	defer func() { e.cannotWork = err != nil }()
	settings := e.cmd.Config.Verifier
	isDeployed := settings.URL != ""
	has.Server = needs.Server && (isDeployed || settings.Ready != "")
	has.Browser = needs.Browser && has.Server
	has.Commands = needs.Commands && !isDeployed
	has.Models = needs.Models
	if needs.Server && !has.Server && !has.Commands {
		return has, problem.Usage("the criteria need the product's server, and nothing says where that is").
			WithFix("set verify.serve and verify.ready in .ralph/config.yaml, or pass --url")
	}
	if e.agents, err = openAgentBoxes(e.boxes, e.budget, has.Models); err != nil {
		return has, err
	}
	if has.Server {
		e.product.locateServer()
	}
	if !isDeployed && (has.Server || has.Commands) {
		if err := e.product.start(ctx, e.boxes, e.agents.idle); err != nil {
			return has, err
		}
	}
	if has.Browser {
		return has, e.startBrowser(ctx)
	}
	return has, nil
}

// startBrowser starts Chromium in a box that reaches the product and nothing else.
func (e *environment) startBrowser(ctx context.Context) error {
	job, err := e.boxes.blindJob(event.RoleBrowser, link.JobBrowse, images.Recipe{Browser: true})
	if err != nil {
		return err
	}
	job.Settings.Verifier.Chromium = probe.Flags(link.ProxyPlaceholder, link.ProfilePlaceholder)
	job.Turns = e.agents.idle
	job.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		e.product.server.ServeHTTP(w, request)
		return true
	}
	browserBox, started, err := e.boxes.start(job)
	if err != nil {
		return err
	}
	dial := func() (net.Conn, error) { return browserBox.Dial(started.Port) }
	e.browser, err = probe.Connect(ctx, dial, e.product.server)
	return err
}

func (e *environment) NewVisit(ctx context.Context, state []byte) error {
	if e.product.server == nil {
		return nil
	}
	err := e.product.restartIfDown(ctx)
	if err == nil {
		err = e.product.server.NewVisit(state)
	}
	if err == nil && e.browser != nil {
		err = e.browser.NewVisit(ctx, state)
	}
	return e.cmd.Explain(err)
}

func (e *environment) VisitState(ctx context.Context) ([]byte, error) {
	if e.browser == nil {
		return nil, errNoServer
	}
	return e.browser.VisitState(ctx)
}

func (e *environment) Browse(ctx context.Context, step evidence.Step) (evidence.Page, error) {
	if e.browser == nil {
		return evidence.Page{}, errNoServer
	}
	page, err := e.browser.Browse(ctx, step)
	page.Text = e.cmd.Secrets.MaskString(page.Text)
	page.Tree = e.cmd.Secrets.MaskString(page.Tree)
	if err == nil {
		err = e.product.checkReachable(ctx, page.Failure)
	}
	return page, e.cmd.Explain(err)
}

func (e *environment) Request(ctx context.Context, request evidence.Request) (evidence.Exchange, error) {
	if e.product.server == nil {
		return evidence.Exchange{}, errNoServer
	}
	exchange := e.product.server.Request(ctx, request)
	exchange.Body = e.cmd.Secrets.MaskString(exchange.Body)
	err := ctx.Err()
	if err == nil {
		err = e.product.checkReachable(ctx, exchange.Failure)
	}
	return exchange, e.cmd.Explain(err)
}

func (e *environment) Run(_ context.Context, commandLine, stdin string) (evidence.Run, error) {
	if e.product.box == nil {
		return evidence.Run{}, errors.New("the product has no checkout here")
	}
	done, err := e.product.box.do(link.VerifierTask{Command: commandLine, Stdin: stdin})
	return done.Run, err
}

func (e *environment) Observe(_ context.Context, prompt string, tools http.Handler) error {
	err := e.agents.observe(prompt, tools)
	e.cannotWork = err != nil
	return err
}

func (e *environment) Judge(_ context.Context, prompt string, png []byte) (answer, judge string, err error) {
	answer, judge, err = e.agents.judge(prompt, png)
	e.cannotWork = err != nil
	return answer, judge, err
}
