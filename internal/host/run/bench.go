package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
	"github.com/ralph-box/ralph-box/internal/host/verify/probe"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/mounts"
)

// A bench is the boxes of one tick: the product's, the browser's, the observers'
// and the judges'. They share nothing, and all that passes between them passes
// through the host, which records it.
//
// It is a run of its own, so that it can end, and spend, apart from a builder's.
type bench struct {
	*run
	name          string // tells its containers from others'
	scratch       folder.Dir
	posts         sync.WaitGroup
	borrowsExtras bool // from the run that it is part of
	halted        bool // for lack of something that it needs

	productBox *post // nil for a deployed product
	product    *probe.Product
	browser    *probe.Browser
	panel
}

var errTickOver = &event.Ending{Reason: event.Complete, Message: "the tick is over"}

// close returns when every box is gone.
func (b *bench) close() {
	if b.browser != nil {
		b.browser.Close()
	}
	b.end(errTickOver)
	b.posts.Wait()
	if b.borrowsExtras {
		b.extras = extras{}
	}
	b.run.close()
	_ = b.scratch.Remove()
}

// Prepare checks all that it can before it starts any box.
func (b *bench) Prepare(ctx context.Context, needs examine.Needs) (has examine.Needs, err error) {
	defer func() { b.halted = err != nil }()
	v := b.Config.Verifier
	has = examine.Needs{Server: needs.Server && cmp.Or(v.URL, v.Ready) != "", Commands: needs.Commands && v.URL == "", Models: needs.Models}
	has.Browser = needs.Browser && has.Server
	if needs.Server && !has.Server && !has.Commands {
		return has, problem.Usage("the criteria need the product's server, and nothing says where that is").
			WithFix("set verify.serve and verify.ready in .ralph/config.yaml, or pass --url")
	}
	if err := b.openPanel(has.Models); err != nil {
		return has, err
	}
	if has.Server {
		base, _ := url.Parse(cmp.Or(v.URL, v.Ready)) // as the config has
		if v.URL == "" {
			base.Path, base.RawQuery = "", ""
		}
		b.product = probe.NewProduct(base, b.dialProduct)
	}
	if v.URL == "" && (has.Server || has.Commands) {
		if err := b.startProduct(ctx, has.Server); err != nil {
			return has, err
		}
	}
	if has.Browser {
		err = b.startBrowser(ctx)
	}
	return has, err
}

// connectEngine gives the boxes an owner of their own, since a builder may be running.
func (b *bench) connectEngine() error {
	if b.engine != nil || b.Config.Engine == config.EngineNone {
		return nil
	}
	if err := b.dial(); err != nil {
		return err
	}
	if err := b.prepareSpec(); err != nil {
		return err
	}
	b.spec.Project += "-verify"
	b.spec.Owner = b.spec.Project
	return b.engine.Sweep(b.stopping, b.spec.Owner)
}

func (b *bench) startBrowser(ctx context.Context) error {
	l, err := b.blindBox(event.RoleBrowser, images.Recipe{Browser: true})
	if err != nil {
		return err
	}
	p, started, err := b.openPost(l, link.JobBrowse, func(s *session) {
		s.tunnel = func(w http.ResponseWriter, request *http.Request) bool {
			b.product.ServeHTTP(w, request)
			return true
		}
	})
	if err == nil {
		b.browser, err = probe.Connect(ctx, func() (net.Conn, error) { return p.Dial(started.Port) }, b.product)
	}
	return err
}

// blindBox returns a box with an empty folder in the project's place, and an image
// that has only what the recipe asks for.
func (b *bench) blindBox(role event.Role, recipe images.Recipe) (l launch, err error) {
	if err := b.connectEngine(); err != nil {
		return l, err
	}
	if b.engine == nil {
		return b.unsealedBox(folder.Dir(b.scratch.Path(string(role))))
	}
	name := fmt.Sprint(b.name, "-", role)
	b.spec.Image, err = b.buildImage(recipe)
	return b.container(mounts.Blind(name), role, name), err
}

var errNoServer = errors.New("the product has no server here")

func (b *bench) NewVisit(ctx context.Context, state []byte) (err error) {
	if b.product != nil {
		err = cmp.Or(b.revive(ctx), b.product.NewVisit(state))
	}
	if b.browser != nil {
		err = cmp.Or(err, b.browser.NewVisit(ctx, state))
	}
	return b.explain(err)
}

func (b *bench) VisitState(ctx context.Context) ([]byte, error) {
	if b.browser == nil {
		return nil, errNoServer
	}
	return b.browser.VisitState(ctx)
}

func (b *bench) Browse(ctx context.Context, step evidence.Step) (evidence.Page, error) {
	if b.browser == nil {
		return evidence.Page{}, errNoServer
	}
	page, err := b.browser.Browse(ctx, step)
	page.Text, page.Tree = b.masked(page.Text), b.masked(page.Tree)
	return page, b.explain(cmp.Or(err, b.checkReach(ctx, page.Failure)))
}

func (b *bench) Request(ctx context.Context, request evidence.Request) (evidence.Exchange, error) {
	if b.product == nil {
		return evidence.Exchange{}, errNoServer
	}
	exchange := b.product.Request(ctx, request)
	exchange.Body = b.masked(exchange.Body)
	return exchange, b.explain(cmp.Or(ctx.Err(), b.checkReach(ctx, exchange.Failure)))
}

func (b *bench) Run(_ context.Context, command, stdin string) (evidence.Run, error) {
	if b.productBox == nil {
		return evidence.Run{}, errors.New("the product has no checkout here")
	}
	done, err := b.send(b.productBox, link.Errand{Command: command, Stdin: stdin})
	return done.Run, err
}

func (b *bench) masked(s string) string { return string(b.secrets.Mask([]byte(s))) }
