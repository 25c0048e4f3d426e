// Package evidence defines what the verifier records of a running product: pages, HTTP exchanges and commands, with the
// actions that led to them. ralph-box records these itself, so no model can make them up.
package evidence

import "time"

// A Kind is the sort of thing that an Item shows.
type Kind string

// The kinds.
const (
	DOM         Kind = "dom"         // a page's accessibility tree and text
	Interaction Kind = "interaction" // the same, after a click, text entry or key press
	Screenshot  Kind = "screenshot"
	HTTP        Kind = "http"
	Command     Kind = "command"
)

// An Item is one observation. Exactly one of Page, Exchange and Run is set, according to its kind.
type Item struct {
	Kind     Kind      `json:"kind" yaml:"kind"`
	Time     time.Time `json:"time" yaml:"time"`
	Page     *Page     `json:"page,omitempty" yaml:"page,omitempty"`
	Exchange *Exchange `json:"exchange,omitempty" yaml:"exchange,omitempty"`
	Run      *Run      `json:"run,omitempty" yaml:"run,omitempty"`
}

// A Step is one action in the browser. A step with no field set only reads the page.
type Step struct {
	Open string `json:"open,omitempty" yaml:"open,omitempty"` // a path, or a URL of the product
	// Click and Fill name an element by its label or text, or by a CSS selector.
	Click      string `json:"click,omitempty" yaml:"click,omitempty"`
	Fill       string `json:"fill,omitempty" yaml:"fill,omitempty"`
	Value      string `json:"value,omitempty" yaml:"value,omitempty"` // for Fill
	Press      string `json:"press,omitempty" yaml:"press,omitempty"` // a key, such as Enter
	Screenshot bool   `json:"screenshot,omitempty" yaml:"screenshot,omitempty"`
}

// A Page is the browser's page once it has settled after a step.
type Page struct {
	Step    Step   `json:"step" yaml:"step"`
	Failure string `json:"failure,omitempty" yaml:"failure,omitempty"` // why the step could not be taken
	// Absent means that the step failed because its element was not on the page.
	Absent bool   `json:"absent,omitempty" yaml:"absent,omitempty"`
	URL    string `json:"url" yaml:"url"`
	Status int    `json:"status" yaml:"status"` // of the document; 0 if there was no answer
	Title  string `json:"title,omitempty" yaml:"title,omitempty"`
	Text   string `json:"text" yaml:"text"`
	Tree   string `json:"tree" yaml:"tree"`

	PNG  []byte `json:"-" yaml:"-"`
	File string `json:"screenshot_file,omitempty" yaml:"screenshot_file,omitempty"` // where PNG is kept
}

// A Request is an HTTP request to the product's API.
type Request struct {
	Method  string            `json:"method" yaml:"method"`
	Path    string            `json:"path" yaml:"path"` // with its query
	Headers map[string]string `json:"headers,omitempty" yaml:"headers,omitempty"`
	Body    string            `json:"body,omitempty" yaml:"body,omitempty"`
}

// An Exchange is a request with its response. It never holds a cookie or a login.
type Exchange struct {
	Request Request           `json:"request" yaml:"request"`
	Failure string            `json:"failure,omitempty" yaml:"failure,omitempty"` // why there was no response
	Status  int               `json:"status" yaml:"status"`
	Headers map[string]string `json:"headers,omitempty" yaml:"headers,omitempty"`
	Body    string            `json:"body" yaml:"body"`
}

// A Run is a command in the product's checkout, with its output.
type Run struct {
	Command  string `json:"command" yaml:"command"`
	Stdin    string `json:"stdin,omitempty" yaml:"stdin,omitempty"`
	ExitCode int    `json:"exit_code" yaml:"exit_code"`
	TimedOut bool   `json:"timed_out,omitempty" yaml:"timed_out,omitempty"`
	Stdout   string `json:"stdout" yaml:"stdout"`
	Stderr   string `json:"stderr,omitempty" yaml:"stderr,omitempty"`
}

// A Verdict is what is known of one criterion.
type Verdict string

// The verdicts. An examination never gives Regression or Bounced, since those depend on earlier verdicts.
const (
	Confirmed       Verdict = "CONFIRMED"        // the evidence shows it
	Hollow          Verdict = "HOLLOW"           // it is there, and does not work
	Missing         Verdict = "MISSING"          // it is not there
	Regression      Verdict = "REGRESSION"       // hollow or missing, and confirmed before
	Bounced         Verdict = "BOUNCED"          // it still fails after the last corrective feature
	Taste           Verdict = "TASTE"            // only a person can say
	Unclear         Verdict = "UNCLEAR"          // the judge could not tell, twice
	SuspectedGaming Verdict = "SUSPECTED-GAMING" // it passes, and fails on an equivalent input
	NotRun          Verdict = "NOT-RUN"          // it could not be examined
	DataGap         Verdict = "DATA-GAP"         // the product lacks the data to show it
)

// DeployInProgress tags a finding during which the product answered 502 or 503.
const DeployInProgress = "DEPLOY_IN_PROGRESS"

// A Finding is the outcome of examining one criterion.
type Finding struct {
	Verdict  Verdict  `json:"verdict" yaml:"verdict"`
	Reason   string   `json:"reason" yaml:"reason"`
	Judge    string   `json:"judge" yaml:"judge"` // an agent and its model, or "ralph-box" for a structured check
	Tags     []string `json:"tags,omitempty" yaml:"tags,omitempty"`
	Evidence []Item   `json:"evidence" yaml:"evidence"`
}
