package verifier

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/host/verify/probe"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const pingTimeout = 5 * time.Second

// A product is what a tick looks at: a clean checkout in a box, a deployment, or a checkout with its server.
type product struct {
	cmd    *command.Command
	box    *taskBox       // nil for a deployed product
	server *probe.Product // nil if no criterion needs it
}

// address is where the product's server answers.
func (p *product) address() string {
	return cmp.Or(p.cmd.Config.Verifier.URL, p.cmd.Config.Verifier.Ready)
}

func (p *product) isDeployed() bool { return p.cmd.Config.Verifier.URL != "" }

// locateServer sets server, and starts nothing.
func (p *product) locateServer() {
	base, _ := url.Parse(p.address()) // which the config has checked
	if !p.isDeployed() {              // verify.ready may name any page
		base.Path, base.RawQuery = "", ""
	}
	p.server = probe.NewProduct(base, p.dial)
}

func (p *product) dial(ctx context.Context, address string) (net.Conn, error) {
	if p.isDeployed() || !p.cmd.IsSealed() {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	_, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(digits)
	return p.box.Dial(port)
}

// start checks the product out in a box and installs it. If it has a server, start waits until that answers.
func (p *product) start(ctx context.Context, b *boxes, turns *turn.Tracker) error {
	job, err := b.productJob()
	if err != nil {
		return err
	}
	job.Turns = turns
	if p.server != nil {
		job.Settings.Verifier.Serve = p.cmd.Config.Verifier.Serve
		if !p.cmd.IsSealed() && p.isReady(ctx) {
			return problem.Usage("something answers at %s already, and would be taken for the product", p.address()).
				WithFix("stop it, or name it with --url")
		}
	}
	var state link.VerifierResult
	if p.box, state, err = b.start(job); err != nil {
		return err
	}
	return p.awaitReady(ctx, state)
}

// awaitReady goes on from what the box has last said of the product.
func (p *product) awaitReady(ctx context.Context, state link.VerifierResult) (err error) {
	timeout := p.cmd.Config.Verifier.ReadyTimeout
	began := awake.Now()
	for state.DownReason == "" && p.server != nil && !p.isReady(ctx) {
		command.Sleep(ctx, awake.Tick)
		if state, err = p.box.do(link.VerifierTask{}); err != nil {
			return err
		}
		if awake.Since(began) > timeout {
			state.DownReason = fmt.Sprintf("%s did not answer within %s", p.address(), text.Duration(timeout))
		}
	}
	if state.DownReason != "" {
		return fmt.Errorf("%w: %s", examine.ErrNotUp, text.TrimMiddle(state.DownReason+"\n"+state.Output, 3000))
	}
	return nil
}

// restartIfDown starts a server again that one check has brought down, so that the next does not fail for it.
func (p *product) restartIfDown(ctx context.Context) error {
	if p.box == nil || p.ping(ctx).Status != 0 {
		return nil
	}
	p.cmd.Warnf("The product's server no longer answers, and is started again")
	state, err := p.box.do(link.VerifierTask{Restart: true})
	if err != nil {
		return err
	}
	return p.awaitReady(ctx, state)
}

// checkReachable follows each step. If that has failed because the box has gone or the deployment cannot
// be reached, it says nothing of the product's code.
func (p *product) checkReachable(ctx context.Context, failure string) error {
	if p.box != nil && p.box.Alive.Err() != nil {
		_, err := p.box.awaitResult()
		return err
	}
	if p.isDeployed() && failure != "" {
		if answer := p.ping(ctx); answer.Status == 0 {
			return fmt.Errorf("%w: %s does not answer: %s", examine.ErrNotUp, p.address(), answer.Failure)
		}
	}
	return nil
}

func (p *product) ping(ctx context.Context) evidence.Exchange {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return p.server.Request(ctx, evidence.Request{Method: http.MethodGet, Path: p.address()})
}

func (p *product) isReady(ctx context.Context) bool {
	status := p.ping(ctx).Status
	return status != 0 && status < http.StatusInternalServerError
}
