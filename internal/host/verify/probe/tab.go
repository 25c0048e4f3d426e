package probe

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	blankPage  = "about:blank"
	maxDialogs = 5
)

//go:embed page.js
var pageScript string

// A tab follows the events of a visit's page.
type tab struct {
	session session
	frame   cdp.FrameID

	mu       sync.Mutex
	now      tabStatus
	arriving document // becomes the document if its navigation commits
	requests map[network.RequestID]bool
}

type tabStatus struct {
	document     document
	loading      bool
	requests     int       // how many of this step's requests are unanswered
	lastActivity time.Time // the time of the last request or navigation
	dialogs      []string  // those that this step opened
	popup        string    // the address of a window that this step opened
}

type document struct {
	loader         cdp.LoaderID
	url, mediaType string
	status         int
	failure        string
	errorPage      bool // Chromium shows an error page of its own
}

func (t *tab) status() tabStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.now.requests = len(t.requests)
	return t.now
}

// beginStep forgets the requests so far, or a long poll would hold up every step.
func (t *tab) beginStep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = map[network.RequestID]bool{}
	t.now.dialogs = nil
	t.now.popup = ""
}

// An event has the fields that matter of all the events that a tab follows.
type event struct {
	FrameID                       cdp.FrameID
	LoaderID                      cdp.LoaderID
	RequestID                     network.RequestID
	Type, URL, Message, ErrorText string
	DefaultPrompt                 string
	Frame                         cdp.Frame
	Response                      struct {
		Status   int
		MimeType string
	}
}

// handleEvent updates the tab's status from an event. It runs on the goroutine that reads replies, and so must
// not wait for one.
func (t *tab) handleEvent(message cdproto.Message) {
	var e event
	if json.Unmarshal(message.Params, &e) != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	main := e.FrameID == t.frame || e.Frame.ID == t.frame
	switch method := message.Method; {
	case method == "Network.requestWillBeSent" && e.Type != "EventSource" && e.Type != "Media":
		t.requests[e.RequestID] = true
		if main && e.Type == "Document" {
			t.arriving = document{loader: e.LoaderID}
		}
	case method == "Network.responseReceived" && string(e.RequestID) == string(t.arriving.loader):
		t.arriving.status = e.Response.Status
		t.arriving.mediaType = e.Response.MimeType
	case method == "Network.loadingFinished", method == "Network.loadingFailed":
		delete(t.requests, e.RequestID)
		if string(e.RequestID) == string(t.arriving.loader) {
			t.arriving.failure = e.ErrorText
		}
	case method == "Page.frameNavigated" && main:
		t.commit(e.Frame)
	case method == "Page.navigatedWithinDocument" && main:
		t.now.document.url = e.URL
	case method == "Page.frameStartedLoading" && main, method == "Page.frameStoppedLoading" && main:
		t.now.loading = method == "Page.frameStartedLoading"
	case method == "Page.windowOpen":
		t.now.popup = e.URL
	case method == "Page.javascriptDialogOpening":
		if len(t.now.dialogs) < maxDialogs {
			dialog := fmt.Sprintf("[%s dialog, accepted] %s", e.Type, text.Line(e.Message, maxLine))
			t.now.dialogs = append(t.now.dialogs, dialog)
		}
		_ = post(t.session, page.HandleJavaScriptDialog,
			page.HandleJavaScriptDialogParams{Accept: true, PromptText: e.DefaultPrompt})
	case method == "Fetch.requestPaused": // only while storage is restored
		_ = post(t.session, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID:    fetch.RequestID(e.RequestID),
			ResponseCode: http.StatusOK,
			Body:         []byte("<html>"),
		})
	default:
		return
	}
	t.now.lastActivity = time.Now()
}

// commit makes the document that a navigation has loaded the current one.
func (t *tab) commit(frame cdp.Frame) {
	shown := document{}
	if frame.LoaderID == t.arriving.loader {
		shown = t.arriving
	}
	shown.url = frame.URL + frame.URLFragment
	if frame.UnreachableURL != "" {
		shown.url = frame.UnreachableURL
		shown.errorPage = true
	}
	t.now.document = shown
	clear(t.requests) // those of the last document may never finish
}

// evaluate calls a function of page.js in an isolated world, whose objects the
// page's own scripts cannot replace.
func evaluate[R, A any](ctx context.Context, t *tab, function string, argument A) (result R, err error) {
	encoded, err := json.Marshal(argument)
	if err != nil {
		return result, err
	}
	world, err := call(ctx, t.session, page.CreateIsolatedWorld,
		page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "ralph-box"})
	if err != nil {
		return result, err
	}
	answer, err := call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(() => {%s\nreturn %s(%s)})()", pageScript, function, encoded),
		ContextID:  world.ExecutionContextID, ReturnByValue: new(true),
	})
	if err != nil {
		return result, err
	}
	if answer.ExceptionDetails != nil || answer.Result == nil {
		return result, errors.New("the page cannot be read")
	}
	err = json.Unmarshal(answer.Result.Value, &result)
	return result, err
}
