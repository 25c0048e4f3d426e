package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	maxError   = 64 << 10
	maxMessage = 300
	// minSecret is the length below which a key could be a word of any message.
	minSecret = 12
	// maxStall is how long an endpoint may say nothing. A reply that is not
	// streamed may take ten minutes.
	maxStall = 11 * time.Minute
	// minUnanswered tells a client that gave up waiting from one that changed its mind.
	minUnanswered = time.Second
)

var errStalled = errors.New("the endpoint has gone silent")

// An exchange is one request on its way through. As a reader it is the reply's body.
type exchange struct {
	*account
	paid     bool
	asked    string // the model
	marked   bool
	replied  func(Reply)
	patience time.Duration

	client   context.Context
	sent     int // bytes
	stall    *time.Timer
	response *http.Response
	body     *bufio.Reader
	meter    meter
	reported bool
}

func (x *exchange) forward(w http.ResponseWriter, r *http.Request, body []byte) {
	x.client, x.sent = r.Context(), len(body)
	ctx, cancel := context.WithCancelCause(x.client)
	defer cancel(nil)
	x.stall = time.AfterFunc(x.patience, func() { cancel(errStalled) })
	defer x.stall.Stop()
	r, began := r.WithContext(ctx), time.Now()
	// With GetBody the transport gets over a connection that was closed while idle.
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	// A ReverseProxy follows no redirect, so the key goes to one host only.
	proxy := httputil.ReverseProxy{
		Rewrite: x.rewrite, ModifyResponse: x.answered, FlushInterval: -1, ErrorLog: silent,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if x.client.Err() == nil {
				x.report(model.Usage{}, &model.Trouble{Kind: model.Outage, Message: err.Error()})
			} else if time.Since(began) >= minUnanswered {
				x.report(x.meter.usage(x.sent), &model.Trouble{Kind: model.Outage, Message: "no answer came before the agent gave up"})
			}
			deny(w, x.Vendor, http.StatusBadGateway, "ralph-box could not reach the model's endpoint")
		},
	}
	// If nothing is reported by then the client has hung up, which does not undo the bill.
	defer func() { x.report(x.meter.usage(x.sent), nil) }()
	proxy.ServeHTTP(w, r)
}

func (x *exchange) answered(response *http.Response) error {
	x.response = response
	failed := response.StatusCode >= http.StatusMultipleChoices
	if !failed && !x.paid {
		return nil
	}
	// Without a length, the client sees the end only when the handler returns.
	response.Header.Del("Content-Length")
	if !failed {
		x.body = bufio.NewReader(response.Body)
		response.Body = struct {
			io.Reader
			io.Closer
		}{x, response.Body}
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxError)) // the status says enough if this fails
	_ = response.Body.Close()
	x.report(model.Usage{}, troubleOf(response.StatusCode, response.Header, errorIn(gjson.ParseBytes(body)), time.Now()))
	if len(x.Secret) >= minSecret {
		body = bytes.ReplaceAll(body, []byte(x.Secret), []byte(x.placeholder))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// Read reports the reply before it hands over the last of it.
func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.body.Read(p)
	x.stall.Reset(x.patience)
	if x.reported {
		return n, err
	}
	x.meter.write(p[:n])
	end := err
	if end == nil && x.meter.stage == closing {
		_, end = x.body.Peek(1)
	}
	if end != nil || x.meter.stage == ended {
		x.report(x.meter.usage(x.sent), x.streamTrouble(end))
	}
	return n, err
}

func (x *exchange) streamTrouble(end error) *model.Trouble {
	switch {
	case x.meter.failure.Exists():
		// The headers came before the failure, and say nothing of it.
		return troubleOf(statusOf(x.meter.failure), nil, x.meter.failure, time.Now())
	case x.meter.stage != running || x.client.Err() != nil:
		return nil
	case errors.Is(end, io.EOF):
		return &model.Trouble{Kind: model.Outage, Message: "the reply ended early"}
	default:
		return &model.Trouble{Kind: model.Outage, Message: "the reply broke off: " + end.Error()}
	}
}

// report takes effect once.
func (x *exchange) report(usage model.Usage, trouble *model.Trouble) {
	if x.reported {
		return
	}
	x.reported = true
	reply := Reply{Vendor: x.Vendor, Asked: x.asked, Marked: x.marked, Model: cmp.Or(text.Line(x.meter.model, maxName), x.asked), Usage: usage, Trouble: trouble}
	if x.response != nil {
		reply.Status = x.response.StatusCode
	}
	if trouble != nil {
		trouble.Message = text.Line(strings.ReplaceAll(text.Clean(trouble.Message), x.Secret, "[key]"), maxMessage)
	}
	invalid := trouble != nil && trouble.Kind == model.Refused && reply.Status != http.StatusForbidden
	if x.replied != nil && (x.paid || invalid) {
		x.replied(reply)
	}
}
