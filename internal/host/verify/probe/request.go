package probe

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const (
	requestTimeout = 30 * time.Second
	maxRead        = 1 << 20
	maxBody        = 64 << 10 // more than a page's text, since JSON that is cut cannot be checked
	maxLine        = 500
	withheld       = "(withheld)"
)

// sensitive matches the headers whose values may log someone in, or name the source.
var sensitive = lazy.Regexp(`(?i)cookie|auth|token|key|secret|session|[cx]srf|signature|jwt|` +
	`passw|credential|source-?map`)

// Request sends a request with the visit's cookies. A redirect is recorded and not followed, or a login
// page's 200 would be taken for the answer.
func (p *Product) Request(ctx context.Context, request evidence.Request) evidence.Exchange {
	request.Method = strings.ToUpper(cmp.Or(request.Method, http.MethodGet))
	header := http.Header{}
	exchange := evidence.Exchange{Request: request}
	exchange.Request.Headers = map[string]string{}
	for name, value := range request.Headers {
		header.Set(name, value)
		exchange.Request.Headers[name] = headerValue(name, value)
	}
	if err := p.send(ctx, header, &exchange); err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		exchange.Failure = text.Line(err.Error(), maxLine)
	}
	return exchange
}

func (p *Product) send(ctx context.Context, header http.Header, exchange *evidence.Exchange) error {
	address, err := p.resolve(exchange.Request.Path)
	if err != nil {
		return err
	}
	sent := exchange.Request
	request, err := http.NewRequestWithContext(ctx, sent.Method, address.String(), strings.NewReader(sent.Body))
	if err != nil {
		return err
	}
	header.Del("Accept-Encoding") // or the transport would leave the body compressed
	request.Header = header
	client := http.Client{
		Transport: p.transport, Jar: p.jar.Load(), Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	exchange.Status = response.StatusCode
	exchange.Headers = map[string]string{}
	for name, values := range response.Header {
		exchange.Headers[name] = headerValue(name, strings.Join(values, ", "))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxRead))
	exchange.Body = text.Head(readable(response, body), maxBody)
	return err
}

func headerValue(name, value string) string {
	if sensitive.MatchString(name) {
		return withheld
	}
	return text.Line(value, maxLine)
}
