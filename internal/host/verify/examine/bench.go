// Package examine observes one criterion on the running product, and has the
// evidence judged.
package examine

import (
	"context"
	"errors"
	"net/http"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// Needs are the parts of a Bench that some criteria use.
type Needs struct {
	Server, Commands bool // of the product
	Browser, Models  bool
}

// A Bench is the product, and the boxes from which it is looked at. Its errors are
// never the product's, but for ErrNotUp: what the product does wrong is in the evidence.
type Bench interface {
	// Prepare starts what is needed, and no more. It returns the parts that the
	// settings make possible, which for a deployed product are not Commands. An error
	// for which errors.Is(err, ErrNotUp) means that the product does not install or start.
	Prepare(context.Context, Needs) (Needs, error)

	// NewVisit gives the browser and Request a blank page and no cookie but those
	// of state, which is from VisitState or empty.
	NewVisit(ctx context.Context, state []byte) error
	VisitState(context.Context) ([]byte, error)
	Browse(context.Context, evidence.Step) (evidence.Page, error)
	Request(context.Context, evidence.Request) (evidence.Exchange, error)
	// Run runs a shell command where the product's source is.
	Run(ctx context.Context, command, stdin string) (evidence.Run, error)

	// Observe runs a fresh observer agent, which reaches tools at $RALPH_OBSERVE_URL.
	// Nothing that it says comes back.
	Observe(ctx context.Context, prompt string, tools http.Handler) error
	// Judge runs a fresh judge agent and returns its last message. Its folder has
	// png, if that is given, as ScreenshotName.
	Judge(ctx context.Context, prompt string, png []byte) (answer, judge string, err error)
}

// ScreenshotName is the file in a judge's folder.
const ScreenshotName = "screenshot.png"

// ErrNotUp is a product that does not install, start or get ready, or that is gone.
var ErrNotUp = errors.New("the product is not up")
