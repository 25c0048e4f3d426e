package run

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const knockTimeout = 5 * time.Second

func (b *bench) startProduct(ctx context.Context, serves bool) (err error) {
	if err := inTurn(b.surveyHead, b.connectEngine, b.openProxy); err != nil {
		return err
	}
	if !b.borrowsExtras {
		if err := b.copyExtras(); err != nil {
			return err
		}
	}
	if b.engine != nil {
		if b.spec.Image, err = b.ensureImage(); err != nil {
			return err
		}
	}
	l, err := b.throwawayBox(event.RoleProduct, b.name+"-product", folder.Dir(b.scratch.Path("product")))
	if err != nil {
		return err
	}
	if !serves {
		b.Config.Verifier.Serve = ""
	} else if b.engine == nil && b.isReady(ctx) {
		return problem.Usage("something answers at %s already, and would be taken for the product", b.Config.Verifier.Ready).WithFix("stop it, or name it with --url")
	}
	var state link.ErrandDone
	b.productBox, state, err = b.openPost(l, link.JobServe, b.handleThrowaway)
	if err != nil {
		return err
	}
	return b.awaitProduct(ctx, state, serves)
}

func (b *bench) awaitProduct(ctx context.Context, state link.ErrandDone, serves bool) (err error) {
	for began := awake.Now(); err == nil && state.Down == "" && serves && !b.isReady(ctx); {
		sleep(ctx, awake.Tick)
		if state, err = b.send(b.productBox, link.Errand{}); awake.Since(began) > b.Config.Verifier.ReadyTimeout {
			state.Down = fmt.Sprintf("%s did not answer within %s", b.Config.Verifier.Ready, text.Duration(b.Config.Verifier.ReadyTimeout))
		}
	}
	if err == nil && state.Down != "" {
		err = fmt.Errorf("%w: %s", examine.ErrNotUp, text.Trim(state.Down+"\n"+state.Output, 3000))
	}
	return err
}

// revive starts a server again that one check has brought down, so that the next does not fail for it.
func (b *bench) revive(ctx context.Context) error {
	if b.productBox == nil || b.knock(ctx).Status != 0 {
		return nil
	}
	b.noticef(event.Warning, "The product's server no longer answers, and is started again")
	state, err := b.send(b.productBox, link.Errand{Restart: true})
	if err != nil {
		return err
	}
	return b.awaitProduct(ctx, state, true)
}

// checkReach follows a step that has failed. A box that has gone, or a deployment
// that cannot be reached, says nothing of the product's code.
func (b *bench) checkReach(ctx context.Context, failure string) error {
	if b.productBox != nil && b.productBox.alive.Err() != nil {
		_, err := b.await(b.productBox)
		return err
	}
	if address := b.Config.Verifier.URL; address != "" && failure != "" {
		if answer := b.knock(ctx); answer.Status == 0 {
			return fmt.Errorf("%w: %s does not answer: %s", examine.ErrNotUp, address, answer.Failure)
		}
	}
	return nil
}

func (b *bench) knock(ctx context.Context) evidence.Exchange {
	ctx, cancel := context.WithTimeout(ctx, knockTimeout)
	defer cancel()
	return b.product.Request(ctx, evidence.Request{Method: http.MethodGet, Path: cmp.Or(b.Config.Verifier.URL, b.Config.Verifier.Ready)})
}

func (b *bench) isReady(ctx context.Context) bool {
	status := b.knock(ctx).Status
	return status != 0 && status < http.StatusInternalServerError
}

func (b *bench) dialProduct(ctx context.Context, address string) (net.Conn, error) {
	if b.Config.Verifier.URL != "" || b.engine == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	_, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(digits)
	return b.productBox.Dial(port)
}
