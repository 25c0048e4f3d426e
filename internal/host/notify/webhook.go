package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxText bounds a chat message, in bytes. Discord takes 2,000 characters, and the others more.
const maxText = 1900

// A webhook posts messages to a URL. The URL is its password, so no error may quote any part of it.
type webhook struct{ url, format string }

// client follows no redirect. That would turn the post into a GET, which succeeds and tells nobody.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (w webhook) send(ctx context.Context, m Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, nil)
	if err != nil {
		return fmt.Errorf("has an address that is %w", errRefused)
	}
	header, body, err := encode(cmp.Or(w.format, formatOf(request.URL.Hostname())), m)
	if err == nil {
		request, err = http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	}
	if err != nil {
		return err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("could not be reached: %s", describeFailure(err))
	}
	response.Body.Close()
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code >= 500, code == http.StatusTooManyRequests:
		return fmt.Errorf("answered HTTP %d", code)
	default:
		return fmt.Errorf("%w it with HTTP %d", errRefused, code)
	}
}

// describeFailure describes a failed request without quoting its error, which has the URL.
func describeFailure(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	return "the connection failed"
}

// formatOf guesses a webhook's format from its host.
func formatOf(host string) string {
	host = strings.ToLower(host)
	under := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
	switch {
	case under("slack.com"), under("slack-gov.com"):
		return "slack"
	case under("discord.com"), under("discordapp.com"):
		return "discord"
	case strings.HasPrefix(host, "ntfy."):
		return "ntfy"
	default:
		return "json"
	}
}

type slackMessage struct {
	Text     string `json:"text"`
	Markdown bool   `json:"mrkdwn"`
}

type discordMessage struct {
	Content  string          `json:"content"`
	Mentions json.RawMessage `json:"allowed_mentions"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func encode(format string, m Message) (header http.Header, body []byte, err error) {
	header = http.Header{"Content-Type": {"application/json"}}
	whole := defuse(m.Title + "\n" + m.Message)
	switch format {
	case "slack":
		body, err = json.Marshal(slackMessage{Text: text.Head(slackEscapes.Replace(whole), maxText)})
	case "discord":
		body, err = json.Marshal(discordMessage{Content: text.Head(whole, maxText), Mentions: []byte(`{"parse":[]}`)})
	case "ntfy":
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", mime.BEncoding.Encode("utf-8", defuse(m.Title)))
		if m.NeedsPerson {
			header.Set("Priority", "high")
		}
		body = []byte(text.Head(defuse(m.Message), maxText))
	default:
		body, err = json.Marshal(m)
	}
	return header, body, err
}

// activeText matches what a chat service would turn into a mention or a link, bare domains included.
var activeText = lazy.Regexp(`[@<\]]|:/|\.\pL`)

// defuse puts a zero-width space into each mention or link, so that it stays text.
func defuse(s string) string {
	return activeText.ReplaceAllStringFunc(s, func(found string) string { return found[:1] + "\u200b" + found[1:] })
}
