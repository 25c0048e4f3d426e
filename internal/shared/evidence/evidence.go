// Package evidence is what ralph-box itself records of a running product, and the
// actions that bring it about. No model writes any of it.
package evidence

import "time"

// A Kind is the sort of thing that an Item shows.
type Kind string

// The kinds.
const (
	DOM         Kind = "dom"         // a page's accessibility tree and text
	Interaction Kind = "interaction" // those, after a click, an entry or a key
	Screenshot  Kind = "screenshot"
	HTTP        Kind = "http"
	Command     Kind = "command"
)

// An Item is one observation. It has the one of Page, Exchange and Run that its kind asks for.
type Item struct {
	Kind     Kind      `json:"kind" yaml:"kind"`
	Time     time.Time `json:"time" yaml:"time"`
	Page     *Page     `json:"page,omitempty" yaml:"page,omitempty"`
	Exchange *Exchange `json:"exchange,omitempty" yaml:"exchange,omitempty"`
	Run      *Run      `json:"run,omitempty" yaml:"run,omitempty"`
}

// A Step is one action in the browser. With none set, it only reads the page.
type Step struct {
	Open string `json:"open,omitempty" yaml:"open,omitempty"` // a path, or an address of the product's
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
	// Absent means that the failure is for lack of the element.
	Absent bool   `json:"absent,omitempty" yaml:"absent,omitempty"`
	URL    string `json:"url" yaml:"url"`
	Status int    `json:"status" yaml:"status"` // of the document; 0 if there was no answer
	Title  string `json:"title,omitempty" yaml:"title,omitempty"`
	Text   string `json:"text" yaml:"text"`
	Tree   string `json:"tree" yaml:"tree"`

	PNG  []byte `json:"-" yaml:"-"`
	File string `json:"screenshot_file,omitempty" yaml:"screenshot_file,omitempty"` // where PNG is kept
}

// A Request is for the product's API.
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

// The verdicts. Regression and Bounced depend on earlier ones, and so come from no examination.
const (
	Confirmed       Verdict = "CONFIRMED"
	Hollow          Verdict = "HOLLOW" // it is there, and does not work
	Missing         Verdict = "MISSING"
	Regression      Verdict = "REGRESSION"
	Bounced         Verdict = "BOUNCED"
	Taste           Verdict = "TASTE"
	Unclear         Verdict = "UNCLEAR" // twice
	SuspectedGaming Verdict = "SUSPECTED-GAMING"
	NotRun          Verdict = "NOT-RUN"
	DataGap         Verdict = "DATA-GAP"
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
