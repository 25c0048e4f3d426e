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
	var actions []func() error
	if step.Open != "" {
		actions = append(actions, func() error { return b.open(ctx, step.Open) })
	}
	if step.Fill != "" {
		field := query{Name: step.Fill, Fill: true, Value: step.Value}
		actions = append(actions, func() error { return b.useElement(ctx, seen, field) })
	}
	if step.Click != "" {
		actions = append(actions, func() error { return b.useElement(ctx, seen, query{Name: step.Click}) })
	}
	if step.Press != "" {
		actions = append(actions, func() error { return b.tab.press(ctx, step.Press) })
	}
	for _, action := range actions {
		if err := action(); err != nil {
			return err
		}
		if err := b.settle(ctx); err != nil {
			return err
		}
	}
	// A person would look at a window that has opened. A visit has only one tab, so it goes there.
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

// A query is the argument of locate in page.js.
type query struct {
	Name  string `json:"name"`
	Fill  bool   `json:"fill"`
	Value string `json:"value"`
}

// A location is the result of locate in page.js.
type location struct {
	Failure          string
	Absent, Password bool
	Click, Type      bool // what is left to do
	X, Y             float64
}

// useElement clicks or fills an element. It waits a moment for the element to appear and be ready.
func (b *Browser) useElement(ctx context.Context, seen *evidence.Page, q query) error {
	deadline := time.Now().Add(b.timeouts.element)
	at, err := evaluate[location](ctx, b.tab, "locate", q)
	for (err != nil || at.Failure != "") && time.Now().Before(deadline) && pause(ctx) {
		at, err = evaluate[location](ctx, b.tab, "locate", q)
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

// settle waits until the page's requests and text have not changed for a moment. A page that never stops
// changing is read as it is.
func (b *Browser) settle(ctx context.Context) error {
	began := time.Now()
	changed := began
	lastText := ""
	for pause(ctx) {
		now, err := evaluate[pageContent](ctx, b.tab, "readPage", cdp.Empty{})
		if errors.Is(err, errGone) {
			return err
		}
		status := b.tab.status()
		if err != nil || now.Text != lastText || now.Fading || status.loading || status.requests > 0 {
			changed = time.Now()
			lastText = now.Text
		}
		quietFor := min(time.Since(changed), time.Since(status.lastActivity))
		if quietFor >= b.timeouts.quiet || time.Since(began) >= b.timeouts.settle {
			break
		}
	}
	return ctx.Err()
}

// pause waits for one poll interval. It reports false if ctx ends first.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollInterval):
		return true
	case <-ctx.Done():
		return false
	}
}
