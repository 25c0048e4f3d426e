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
	timeouts timeouts

	visit    cdp.BrowserContextID // each visit has its own context, like a private window
	tab      *tab
	restored [][2]string // the localStorage that the visit began with
}

type timeouts struct {
	step    time.Duration // for an action, and again for reading the page
	element time.Duration // for an element to appear
	settle  time.Duration // for a page that never stops changing
	quiet   time.Duration // without a change, for a page to count as settled; longer than a usual debounce
}

// Connect takes over the Chromium whose debugging port dial reaches, and begins a visit.
func Connect(ctx context.Context, dial func() (net.Conn, error), product *Product) (*Browser, error) {
	b := &Browser{product: product, timeouts: timeouts{
		step: 30 * time.Second, element: 2 * time.Second, settle: 5 * time.Second, quiet: 350 * time.Millisecond,
	}}
	ctx, cancel := context.WithTimeout(ctx, b.timeouts.step)
	defer cancel()
	conn, err := openDevtools(ctx, dial)
	if err != nil {
		return nil, fmt.Errorf("connect to the browser: %w", err)
	}
	b.root = session{devtools: conn}
	if err := b.NewVisit(ctx, nil); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the visit and the connection. Chromium is left to whoever started it.
func (b *Browser) Close() {
	closeNow(b.root.devtools.conn)
	<-b.root.devtools.gone
}

// NewVisit gives the browser a blank page. Nothing is kept from earlier visits except state, which comes
// from VisitState or is empty.
func (b *Browser) NewVisit(ctx context.Context, state []byte) error {
	saved, err := parseState(state)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, b.timeouts.step)
	defer cancel()
	err = b.openTab(ctx)
	if err == nil {
		err = b.restore(ctx, saved)
	}
	if err != nil {
		return fmt.Errorf("begin a visit in the browser: %w", err)
	}
	return nil
}

// openTab discards the last visit, and opens a blank tab in a new browser context.
func (b *Browser) openTab(ctx context.Context) error {
	if b.visit != "" {
		last := target.DisposeBrowserContextParams{BrowserContextID: b.visit}
		_ = do(ctx, b.root, target.DisposeBrowserContext, last)
	}
	visit, err := call(ctx, b.root, target.CreateBrowserContext,
		target.CreateBrowserContextParams{DisposeOnDetach: new(true)})
	if err != nil {
		return err
	}
	b.visit = visit.BrowserContextID
	created, err := call(ctx, b.root, target.CreateTarget,
		target.CreateTargetParams{URL: blankPage, BrowserContextID: b.visit})
	if err != nil {
		return err
	}
	attached, err := call(ctx, b.root, target.AttachToTarget,
		target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return err
	}
	b.tab = &tab{
		session: session{devtools: b.root.devtools, id: attached.SessionID},
		frame:   cdp.FrameID(created.TargetID),
		now:     tabStatus{document: document{url: blankPage}},
	}
	b.tab.beginStep()
	b.root.devtools.tab.Store(b.tab)
	return b.setUpTab(ctx)
}

// setUpTab forbids downloads, turns on the events that the tab follows, and sets the window's size and focus.
func (b *Browser) setUpTab(ctx context.Context) error {
	downloads := browser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: b.visit}
	if err := do(ctx, b.root, browser.SetDownloadBehavior, downloads); err != nil {
		return err
	}
	s := b.tab.session
	if err := do(ctx, s, page.Enable, page.EnableParams{}); err != nil {
		return err
	}
	if err := do(ctx, s, network.Enable, network.EnableParams{}); err != nil {
		return err
	}
	size := emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1}
	if err := do(ctx, s, emulation.SetDeviceMetricsOverride, size); err != nil {
		return err
	}
	return do(ctx, s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
}

// Browse takes a step, and reads the page once it has settled. What goes wrong on the page is reported as
// its Failure. An error means that ctx has ended or the browser has gone.
func (b *Browser) Browse(ctx context.Context, step evidence.Step) (evidence.Page, error) {
	seen := evidence.Page{Step: step}
	b.tab.beginStep()
	actErr := b.withTimeout(ctx, func(ctx context.Context) error { return b.act(ctx, &seen) })
	readErr := b.withTimeout(ctx, func(ctx context.Context) error { return b.read(ctx, &seen) })
	if err := errors.Join(actErr, readErr); errors.Is(err, errGone) || ctx.Err() != nil {
		return evidence.Page{}, cmp.Or(ctx.Err(), errGone)
	}
	if failure := cmp.Or(actErr, readErr); failure != nil {
		seen.Failure = text.Line(failure.Error(), maxLine)
	}
	return seen, nil
}

// withTimeout runs work within the time of one step. If the page hangs, it stops the page's loading and
// scripts, so that the next command gets through.
func (b *Browser) withTimeout(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, b.timeouts.step)
	defer cancel()
	err := work(ctx)
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s := b.tab.session
	_ = post(s, page.StopLoading, cdp.Empty{})
	_ = post(s, runtime.TerminateExecution, cdp.Empty{})
	return fmt.Errorf("the page did not respond within %s", text.Duration(b.timeouts.step))
}
