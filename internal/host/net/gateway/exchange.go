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
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	maxError   = 64 << 10 // bytes of an error reply that are passed on
	maxMessage = 300      // length of an error message that is reported
	// defaultStallTimeout is how long an endpoint may send nothing. A reply that is not streamed may take ten minutes.
	defaultStallTimeout = 11 * time.Minute
	// minUnanswered is how long a client must have waited for its hanging up to count as an outage. One that hangs
	// up sooner has only cancelled its request.
	minUnanswered = time.Second
)

var errStalled = errors.New("the endpoint has gone silent")

// An exchange is one request and its reply on their way through the gateway. It is also the reader of the reply's
// body, so that it can meter what passes.
type exchange struct {
	*servedAccount
	endpoint     *url.URL
	paid         bool
	request      Request // zero unless paid
	replied      func(Reply)
	stallTimeout time.Duration

	clientCtx      context.Context // ends when the client hangs up
	began          time.Time
	requestBody    []byte
	secrets        []string // that the request was sent with
	hasLongContext bool
	isRegional     bool // it goes to one of Vertex's regions, which cost more than its global endpoint
	stallTimer     *time.Timer
	status         int // of the reply; 0 until there is one
	body           *bufio.Reader
	frames         *bedrockStream // nil unless the reply is in that form
	meter          meter
	reported       bool
}

// forward sends the request to the endpoint with the given body, and streams the reply to w.
func (x *exchange) forward(w http.ResponseWriter, r *http.Request, body []byte) {
	x.clientCtx = r.Context()
	x.began = time.Now()
	x.requestBody = body
	x.hasLongContext = asksForLongContext(r.Header, body)
	x.isRegional = x.Vendor == model.Vertex && !strings.Contains(r.URL.Path, "/locations/global/")
	ctx, cancel := context.WithCancelCause(x.clientCtx)
	defer cancel(nil)
	x.stallTimer = time.AfterFunc(x.stallTimeout, func() { cancel(errStalled) })
	defer x.stallTimer.Stop()

	r = r.WithContext(ctx)
	// GetBody lets the transport retry on a connection that was closed while idle.
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil

	// A ReverseProxy follows no redirect, so the key goes to one host only.
	proxy := httputil.ReverseProxy{
		Rewrite:        x.rewrite,
		Transport:      x,
		ModifyResponse: x.inspectResponse,
		ErrorHandler:   x.handleNoResponse,
		FlushInterval:  -1,
		ErrorLog:       discardLog,
	}
	// If nothing is reported by the end, the client has hung up. The vendor still bills for the request.
	defer func() { x.report(x.meter.usage(len(x.requestBody)), nil) }()
	proxy.ServeHTTP(w, r)
}

// handleNoResponse reports and answers a request to which the endpoint sent no response.
func (x *exchange) handleNoResponse(w http.ResponseWriter, _ *http.Request, err error) {
	unsigned, isUnsigned := errors.AsType[signingError](err)
	switch {
	case x.clientCtx.Err() == nil && isUnsigned:
		x.report(model.Usage{}, unsigned.trouble())
	case x.clientCtx.Err() == nil:
		x.report(model.Usage{}, outage(err.Error()))
	case time.Since(x.began) >= minUnanswered:
		x.report(x.meter.usage(len(x.requestBody)), outage("no answer came before the agent gave up"))
	}
	writeError(w, x.Vendor, http.StatusBadGateway, "ralph-box could not reach the model's endpoint")
}

func outage(message string) *model.Trouble {
	return &model.Trouble{Kind: model.Outage, Message: message}
}

// inspectResponse runs when the reply's headers arrive. It starts metering a paid reply. It reports a failure at
// once, and masks the key if the failure's body repeats it.
func (x *exchange) inspectResponse(response *http.Response) error {
	x.status = response.StatusCode
	failed := response.StatusCode >= http.StatusMultipleChoices
	if !failed && !x.paid {
		return nil
	}
	// Without a length, the client sees the end only when the handler returns.
	response.Header.Del("Content-Length")
	if !failed {
		if response.Header.Get("Content-Type") == bedrockStreamType {
			x.frames = &bedrockStream{}
		}
		x.body = bufio.NewReader(response.Body)
		response.Body = struct {
			io.Reader
			io.Closer
		}{x, response.Body}
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxError)) // the status says enough if this fails
	_ = response.Body.Close()
	failure := errorIn(gjson.ParseBytes(body))
	x.report(model.Usage{}, classifyFailure(response.StatusCode, response.Header, failure, time.Now()))
	response.Body = io.NopCloser(strings.NewReader(x.mask(string(body), x.placeholder)))
	return nil
}

// Read meters the reply's body. It reports the reply before it returns the last bytes, so that the cost is known
// before the agent can act on the answer.
func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.body.Read(p)
	x.stallTimer.Reset(x.stallTimeout)
	if x.reported {
		return n, err
	}
	if x.frames != nil {
		x.meter.write(x.frames.events(p[:n]))
	} else {
		x.meter.write(p[:n])
	}
	end := err
	if end == nil && x.meter.stage == closing {
		_, end = x.body.Peek(1)
	}
	if end != nil || x.meter.stage == ended {
		x.report(x.meter.usage(len(x.requestBody)), x.streamTrouble(end))
	}
	return n, err
}

// streamTrouble returns the failure, if any, of a reply that began well. end is the error that ended its body.
func (x *exchange) streamTrouble(end error) *model.Trouble {
	switch {
	case x.meter.failure.Exists():
		// The headers came before the failure, and say nothing of it.
		return classifyFailure(statusOf(x.meter.failure), nil, x.meter.failure, time.Now())
	case x.meter.stage != running || x.clientCtx.Err() != nil:
		return nil
	case errors.Is(end, io.EOF):
		return outage("the reply ended early")
	default:
		return outage("the reply broke off: " + end.Error())
	}
}

// report passes the outcome to the Replied hook. Only the first call has an effect.
func (x *exchange) report(usage model.Usage, trouble *model.Trouble) {
	if x.reported {
		return
	}
	x.reported = true
	if trouble != nil {
		trouble.Message = text.Line(x.mask(text.Clean(trouble.Message), "[key]"), maxMessage)
	}
	if x.isRegional {
		x.meter.extras.IsRegional = true
	}
	invalidKey := trouble != nil && trouble.Kind == model.Refused && x.status != http.StatusForbidden
	if x.replied != nil && (x.paid || invalidKey) {
		x.replied(Reply{
			Account:        x.Account,
			Asked:          x.request.Model,
			Model:          cmp.Or(text.Line(x.meter.model, maxName), x.request.Model),
			Marked:         x.request.Marked,
			Status:         x.status,
			Usage:          usage,
			Extras:         x.meter.extras,
			HasLongContext: x.hasLongContext,
			Trouble:        trouble,
		})
	}
}
