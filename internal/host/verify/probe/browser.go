package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const viewWidth, viewHeight = 1280, 900

// A Browser is a Chromium that was started with Flags. It takes one call at a time.
type Browser struct {
	root     session
	product  *Product
	patience patience

	visit    cdp.BrowserContextID
	tab      *tab
	restored [][2]string // the localStorage that the visit began with
}

type patience struct {
	step    time.Duration // for an action, and again for reading the page
	element time.Duration // to appear
	settle  time.Duration // for a page that never rests
	quiet   time.Duration // that counts as rest; longer than a usual debounce
}

// Connect takes over the Chromium whose debugging port dial reaches, and begins a visit.
func Connect(ctx context.Context, dial func() (net.Conn, error), product *Product) (*Browser, error) {
	b := &Browser{product: product, patience: patience{
		step: 30 * time.Second, element: 2 * time.Second, settle: 5 * time.Second, quiet: 350 * time.Millisecond,
	}}
	ctx, cancel := context.WithTimeout(ctx, b.patience.step)
	defer cancel()
	wire, err := openWire(ctx, dial)
	if err != nil {
		return nil, fmt.Errorf("connect to the browser: %w", err)
	}
	b.root = session{wire: wire}
	if err := b.NewVisit(ctx, nil); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the visit and the connection. Chromium is left to whoever started it.
func (b *Browser) Close() {
	hangUp(b.root.wire.conn)
	<-b.root.wire.gone
}

// NewVisit gives the browser a blank page, and nothing from earlier visits but state,
// which is from VisitState or empty.
func (b *Browser) NewVisit(ctx context.Context, state []byte) error {
	saved, err := parseState(state)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, b.patience.step)
	defer cancel()
	if err = b.openTab(ctx); err == nil {
		err = b.restore(ctx, saved)
	}
	if err != nil {
		return fmt.Errorf("begin a visit in the browser: %w", err)
	}
	return nil
}

func (b *Browser) openTab(ctx context.Context) error {
	if b.visit != "" {
		_ = do(ctx, b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: b.visit})
	}
	visit, err := call(ctx, b.root, target.CreateBrowserContext, target.CreateBrowserContextParams{DisposeOnDetach: new(true)})
	if err != nil {
		return err
	}
	b.visit = visit.BrowserContextID
	created, err := call(ctx, b.root, target.CreateTarget, target.CreateTargetParams{URL: blankPage, BrowserContextID: b.visit})
	if err != nil {
		return err
	}
	attached, err := call(ctx, b.root, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return err
	}
	s := session{b.root.wire, attached.SessionID}
	b.tab = &tab{session: s, frame: cdp.FrameID(created.TargetID), now: tabStatus{document: document{url: blankPage}}}
	b.tab.beginStep()
	s.wire.tab.Store(b.tab)
	return cmp.Or(
		do(ctx, b.root, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: b.visit}),
		do(ctx, s, page.Enable, page.EnableParams{}),
		do(ctx, s, network.Enable, network.EnableParams{}),
		do(ctx, s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1}),
		do(ctx, s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
	)
}

// Browse takes a step, and reads the page once it has settled. What goes wrong
// there is the page's Failure: an error means that ctx has ended or the browser has gone.
func (b *Browser) Browse(ctx context.Context, step evidence.Step) (evidence.Page, error) {
	seen := evidence.Page{Step: step}
	b.tab.beginStep()
	acting := b.bounded(ctx, func(ctx context.Context) error { return b.act(ctx, &seen) })
	reading := b.bounded(ctx, func(ctx context.Context) error { return b.read(ctx, &seen) })
	if err := errors.Join(acting, reading); errors.Is(err, errGone) || ctx.Err() != nil {
		return evidence.Page{}, cmp.Or(ctx.Err(), errGone)
	}
	if failure := cmp.Or(acting, reading); failure != nil {
		seen.Failure = text.Line(failure.Error(), maxLine)
	}
	return seen, nil
}

// bounded stops a page that holds up work, so that the next command gets through.
func (b *Browser) bounded(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, b.patience.step)
	defer cancel()
	err := work(ctx)
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s := b.tab.session
	_ = post(s, page.StopLoading, cdp.Empty{})
	_ = post(s, runtime.TerminateExecution, cdp.Empty{})
	return fmt.Errorf("the page did not respond within %s", text.Duration(b.patience.step))
}
