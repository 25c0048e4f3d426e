package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const (
	maxText       = 12 << 10
	maxShotHeight = 3 * viewHeight
)

// A pageContent is the result of readPage in page.js.
type pageContent struct {
	Title, Text string
	Height      float64
	Fading      bool
}

// read records the page. It starts again if another document is loaded meanwhile, since the document
// decides what may be recorded.
func (b *Browser) read(ctx context.Context, seen *evidence.Page) error {
	for {
		shown := b.tab.status().document
		attempt := *seen
		err := b.readDocument(ctx, shown, &attempt)
		if b.tab.status().document.loader == shown.loader {
			*seen = attempt
			return err
		}
		if !pause(ctx) {
			return ctx.Err()
		}
	}
}

func (b *Browser) readDocument(ctx context.Context, shown document, seen *evidence.Page) error {
	seen.URL = text.Line(shown.url, maxLine)
	seen.Status = shown.status
	// The page is asked first, so that no case below hides a browser that has gone.
	now, err := evaluate[pageContent](ctx, b.tab, "readPage", cdp.Empty{})
	address, _ := url.Parse(shown.url)
	switch {
	case err != nil:
		return err
	case shown.url == blankPage:
		return errors.New("no page is open")
	case address == nil || !b.product.owns(address):
		seen.Status = 0 // the refusal is the proxy's
		return errors.New("the page led away from the product")
	case shown.errorPage && shown.status < 400:
		seen.Status = 0
		return fmt.Errorf("the page did not load: %s", cmp.Or(shown.failure, "no answer"))
	case shown.errorPage: // a status without a body, for which Chromium has words of its own
		return nil
	case isSource(address.Path, shown.mediaType, now.Text):
		seen.Text = sourceNote
		return nil
	}
	seen.Title = text.Line(now.Title, maxLine)
	seen.Text = text.Head(text.Clean(strings.Join(append(b.tab.status().dialogs, now.Text), "\n")), maxText)

	tree, err := call(ctx, b.tab.session, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil {
		return err
	}
	seen.Tree = outline(tree.Nodes, now.Text)
	if !seen.Step.Screenshot {
		return nil
	}
	shot, err := call(ctx, b.tab.session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: "png", CaptureBeyondViewport: new(true),
		Clip: &page.Viewport{Width: viewWidth, Height: min(max(now.Height, viewHeight), maxShotHeight), Scale: 1},
	})
	seen.PNG = shot.Data
	return err
}
