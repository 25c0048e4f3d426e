package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	maxRequest = 64 << 20 // bytes of a request's body
	maxName    = 200      // length of a model's name
)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var body bytes.Buffer
	// Growing the buffer by steps would take twice the memory.
	body.Grow(int(min(r.ContentLength, maxRequest)) + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
		return nil, fmt.Errorf("ralph-box forwards only whole requests of up to %d MB", maxRequest>>20)
	}
	return body.Bytes(), nil
}

// A field is a top-level value of a request's body, and how many times its key appears.
type field struct {
	raw  []byte
	seen int
}

func (f *field) UnmarshalJSON(raw []byte) error {
	f.raw = bytes.Clone(raw)
	f.seen++
	return nil
}

// prepareBody returns the model that a paid request asks for, and the body to send so that the reply states its
// usage. It refuses a request whose cost could not be counted.
func prepareBody(path string, body []byte) (name string, sent []byte, err error) {
	var top struct {
		Model, Stream, Background field
		Options                   field `json:"stream_options"`
	}
	if json.Unmarshal(body, &top) != nil {
		return "", nil, errors.New("ralph-box forwards only a JSON object, uncompressed")
	}
	// JSON parsers differ on which of two equal keys counts.
	if max(top.Model.seen, top.Stream.seen, top.Background.seen, top.Options.seen) > 1 {
		return "", nil, errors.New("ralph-box does not forward a request that has a field twice")
	}
	background := gjson.ParseBytes(top.Background.raw).Type
	if background != gjson.Null && background != gjson.False {
		return "", nil, errors.New("ralph-box does not forward a background request, whose tokens it could not count")
	}
	name = gjson.ParseBytes(top.Model.raw).Str
	if strings.HasSuffix(path, "/chat/completions") && gjson.ParseBytes(top.Stream.raw).Bool() {
		body = askForUsage(body)
	}
	return text.Line(name, maxName), body, nil
}

// askForUsage sets stream_options, without which a streamed reply of OpenAI's chat API does not state its usage.
func askForUsage(body []byte) []byte {
	const options = `{"include_usage":true}`
	if old := gjson.GetBytes(body, "stream_options"); old.Exists() {
		return slices.Replace(body, old.Index, old.Index+len(old.Raw), []byte(options)...)
	}
	return slices.Insert(body, bytes.LastIndexByte(body, '}'), []byte(`,"stream_options":`+options)...)
}

// asksForLongContext reports whether a request turns on Anthropic's window of a million tokens. Bedrock takes the list
// of such options in the body.
func asksForLongContext(header http.Header, body []byte) bool {
	options := strings.Join(header.Values("Anthropic-Beta"), ",") + gjson.GetBytes(body, "anthropic_beta").Raw
	return strings.Contains(options, "context-1m-")
}
