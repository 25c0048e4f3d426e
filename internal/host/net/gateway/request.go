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
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	maxRequest = 64 << 20
	maxName    = 200
)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(int(min(r.ContentLength, maxRequest)) + bytes.MinRead) // growing by steps would take twice the memory
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
		return nil, fmt.Errorf("ralph-box forwards only whole requests of up to %d MB", maxRequest>>20)
	}
	return body.Bytes(), nil
}

// A field is a value at the top of a request.
type field struct {
	raw  []byte
	seen int
}

func (f *field) UnmarshalJSON(raw []byte) error {
	f.raw, f.seen = bytes.Clone(raw), f.seen+1
	return nil
}

// prepare returns the model that a request asks for, and the body to send so
// that the reply states its usage.
func prepare(path string, body []byte) (name string, sent []byte, err error) {
	var top struct {
		Model, Stream, Background field
		Options                   field `json:"stream_options"`
	}
	if json.Unmarshal(body, &top) != nil {
		return "", nil, errors.New("ralph-box forwards only a JSON object, uncompressed")
	}
	if max(top.Model.seen, top.Stream.seen, top.Background.seen, top.Options.seen) > 1 { // parsers differ on which one counts
		return "", nil, errors.New("ralph-box does not forward a request that has a field twice")
	}
	if background := gjson.ParseBytes(top.Background.raw).Type; background != gjson.Null && background != gjson.False {
		return "", nil, errors.New("ralph-box does not forward a background request, whose tokens it could not count")
	}
	name = gjson.ParseBytes(top.Model.raw).Str
	if inPath := apis[model.Google].paid.FindStringSubmatch("POST " + path); inPath != nil {
		name = inPath[1]
	}
	if strings.HasSuffix(path, "/chat/completions") && gjson.ParseBytes(top.Stream.raw).Bool() {
		body = askForUsage(body)
	}
	return text.Line(name, maxName), body, nil
}

func askForUsage(body []byte) []byte {
	const options = `{"include_usage":true}`
	if old := gjson.GetBytes(body, "stream_options"); old.Exists() {
		return slices.Replace(body, old.Index, old.Index+len(old.Raw), []byte(options)...)
	}
	return slices.Insert(body, bytes.LastIndexByte(body, '}'), []byte(`,"stream_options":`+options)...)
}
