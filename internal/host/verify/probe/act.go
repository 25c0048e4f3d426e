package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const pollInterval = 50 * time.Millisecond

// act takes the actions of a step in the order of a form: open, fill, click, press.
func (b *Browser) act(ctx context.Context, seen *evidence.Page) error {
	step := seen.Step
	for _, action := range []struct {
		wanted bool
		take   func() error
	}{
		{step.Open != "", func() error { return b.open(ctx, step.Open) }},
		{step.Fill != "", func() error { return b.use(ctx, seen, query{Name: step.Fill, Fill: true, Value: step.Value}) }},
		{step.Click != "", func() error { return b.use(ctx, seen, query{Name: step.Click}) }},
		{step.Press != "", func() error { return b.tab.press(ctx, step.Press) }},
	} {
		if !action.wanted {
			continue
		}
		if err := action.take(); err != nil {
			return err
		}
		if err := b.settle(ctx); err != nil {
			return err
		}
	}
	// A person would look at the window that opened, and a visit has one tab.
	if popup := b.tab.status().popup; popup != "" && popup != blankPage {
		if err := b.open(ctx, popup); err != nil {
			return err
		}
		return b.settle(ctx)
	}
	return nil
}

func (b *Browser) open(ctx context.Context, reference string) error {
	address, err := b.product.resolve(reference)
	if err != nil {
		return err
	}
	result, err := call(ctx, b.tab.session, page.Navigate, page.NavigateParams{URL: address.String()})
	if result.IsDownload || result.ErrorText == "net::ERR_ABORTED" {
		return fmt.Errorf("%s is a download or has no content, so the page stays as it was", reference)
	}
	return err
}

// A query and a spot are the argument and the result of aim in page.js.
type query struct {
	Name  string `json:"name"`
	Fill  bool   `json:"fill"`
	Value string `json:"value"`
}

type spot struct {
	Failure          string
	Absent, Password bool
	Click, Type      bool // what is left to do
	X, Y             float64
}

// use clicks or fills an element, which gets a moment to appear and to be ready.
func (b *Browser) use(ctx context.Context, seen *evidence.Page, q query) error {
	deadline := time.Now().Add(b.patience.element)
	at, err := evaluate[spot](ctx, b.tab, "aim", q)
	for (err != nil || at.Failure != "") && time.Now().Before(deadline) && pause(ctx) {
		at, err = evaluate[spot](ctx, b.tab, "aim", q)
	}
	seen.Absent = at.Absent
	if at.Password {
		seen.Step.Value = withheld
	}
	switch {
	case err != nil:
		return err
	case at.Failure != "":
		return fmt.Errorf("%q %s", q.Name, at.Failure)
	case at.Click:
		return b.tab.click(ctx, at.X, at.Y)
	case at.Type:
		return b.tab.write(ctx, q.Value)
	}
	return nil
}

// settle waits until requests and text have been at rest for a moment. A page that
// never rests is read as it is.
func (b *Browser) settle(ctx context.Context) error {
	began := time.Now()
	changed, last := began, ""
	for pause(ctx) {
		now, err := evaluate[view](ctx, b.tab, "look", cdp.Empty{})
		if errors.Is(err, errGone) {
			return err
		}
		status := b.tab.status()
		if err != nil || now.Text != last || now.Fading || status.loading || status.requests > 0 {
			changed, last = time.Now(), now.Text
		}
		if min(time.Since(changed), time.Since(status.stirred)) >= b.patience.quiet || time.Since(began) >= b.patience.settle {
			break
		}
	}
	return ctx.Err()
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollInterval):
		return true
	case <-ctx.Done():
		return false
	}
}
