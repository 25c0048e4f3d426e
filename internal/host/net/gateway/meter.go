package gateway

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	bytesPerToken = 4
	maxTokens     = 1e12 // so that no sum overflows
)

// A stage is how far a reply has come.
type stage int

const (
	running stage = iota
	closing       // the answer is whole, but more usage may follow
	ended
)

// A meter reads a reply's usage as the reply passes. It tells the vendors'
// forms apart by their fields.
type meter struct {
	outliner outliner
	stage    stage
	model    string
	failure  gjson.Result // an error inside the reply
	stated   model.Usage
	final    bool // stated is more than the figures that a stream opens with
	written  int  // bytes of the model's own
}

func (m *meter) write(p []byte) {
	o := &m.outliner
	for _, c := range p {
		switch {
		case m.stage == ended:
			return
		case o.next(c):
			m.read(gjson.Parse(string(o.outline)))
			o.outline, o.written = o.outline[:0], 0
		case o.depth == 0 && string(o.outline) == "data:[DONE]":
			m.stage = ended
		}
	}
}

func (m *meter) read(object gjson.Result) {
	kind := object.Get("type").Str
	if !strings.HasPrefix(kind, "response.") || strings.HasSuffix(kind, ".delta") { // the others repeat what was written
		m.written += m.outliner.written
	}
	if name := first(object, "model", "message.model", "response.model", "modelVersion").Str; name != "" {
		m.model = name
	}
	if usage := first(object, "usage", "response.usage", "usageMetadata", "message.usage"); usage.IsObject() {
		m.count(usage)
		m.final = kind != "message_start"
	}
	switch {
	case kind == "error" || kind == "response.failed" || first(object, "error").Exists():
		m.stage, m.failure = ended, errorIn(object)
	case kind == "message_stop" || kind == "response.completed" || kind == "response.incomplete":
		m.stage = ended
	case !m.outliner.events && !m.outliner.listed,
		first(object, `choices.#(finish_reason>"")`, `candidates.#(finishReason>"")`, "promptFeedback.blockReason").Exists():
		m.stage = closing
	}
}

// count takes figures that are totals so far, and may leave some out.
func (m *meter) count(usage gjson.Result) {
	sum := func(paths ...string) (n int64) {
		for _, path := range paths {
			if figure := usage.Get(path).Num; figure > 0 {
				n += int64(min(figure, maxTokens))
			}
		}
		return n
	}
	// OpenAI and Google count cached tokens as input too, and Anthropic does not.
	read := sum("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens", "cachedContentTokenCount")
	written := sum("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens")
	s := &m.stated
	if input := max(sum("input_tokens"), sum("prompt_tokens"), sum("promptTokenCount", "toolUsePromptTokenCount")); input > 0 {
		s.Input = max(input-read-written, 0)
	}
	s.CacheRead = max(s.CacheRead, read, sum("cache_read_input_tokens"))
	s.CacheWrite = max(s.CacheWrite, written, sum("cache_creation_input_tokens"))
	s.Output = max(s.Output, sum("output_tokens"), sum("completion_tokens"), sum("candidatesTokenCount", "thoughtsTokenCount"))
}

// usage estimates what the reply did not state, given the request's size.
func (m *meter) usage(sent int) model.Usage {
	u, written := m.stated, m.written+m.outliner.written
	if m.outliner.inString {
		written += m.outliner.length
	}
	if failed := m.failure.Exists(); failed && written == 0 || !failed && m.final && m.stage != running {
		return u
	}
	if u.Total() == u.Output {
		u.Input = tokensIn(sent)
	}
	u.Output = max(u.Output, tokensIn(written))
	return u
}

func tokensIn(size int) int64 { return int64(size+bytesPerToken-1) / bytesPerToken }

// first returns the first of the paths that is there and not null.
func first(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := object.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}
