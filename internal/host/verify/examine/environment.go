// Package examine checks one criterion on the running product. Code judges a structured check. For prose,
// an observer agent gathers evidence with recorded tools, and a judge agent decides from that record
// alone.
package examine

import (
	"context"
	"errors"
	"net/http"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// Needs lists the parts of an Environment that some criteria use.
type Needs struct {
	Server   bool // the product's server
	Commands bool // a shell where the product's source is
	Browser  bool
	Models   bool // an observer and a judge
}

// An Environment is the product, and the boxes from which it is examined. What the product does wrong is
// reported in the evidence. An error is never the product's fault, except for ErrNotUp.
type Environment interface {
	// Prepare starts what is needed, and no more. It returns the parts that the
	// settings make possible, which for a deployed product are not Commands. An error
	// for which errors.Is(err, ErrNotUp) means that the product does not install or start.
	Prepare(context.Context, Needs) (Needs, error)

	// NewVisit gives the browser a blank page, and leaves it and Request with only the cookies in state,
	// which comes from VisitState or is empty.
	NewVisit(ctx context.Context, state []byte) error
	// VisitState returns the browser's cookies and stored items.
	VisitState(context.Context) ([]byte, error)
	// Browse takes one step in the browser and reads the page.
	Browse(context.Context, evidence.Step) (evidence.Page, error)
	// Request sends one HTTP request to the product.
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

// ScreenshotName is the name of the screenshot in a judge's folder.
const ScreenshotName = "screenshot.png"

// ErrNotUp means that the product does not install, start or get ready, or has stopped.
var ErrNotUp = errors.New("the product is not up")
