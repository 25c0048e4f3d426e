package gateway

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	bytesPerToken = 4    // for estimates
	maxTokens     = 1e12 // caps each figure, so that no sum overflows
)

// A stage is how far a reply has come.
type stage int

const (
	running stage = iota
	closing       // the answer is whole, but more usage may follow
	ended
)

// A meter reads the token usage from a reply as the reply passes. It tells the vendors' formats apart by their fields.
type meter struct {
	outliner  outliner
	stage     stage
	model     string
	failure   gjson.Result // an error inside the reply
	reported  model.Usage  // the usage that the reply has stated so far
	extras    model.Extras // what else it has stated that bears on its cost
	final     bool         // reported is more than the provisional figures that a stream opens with
	generated int          // bytes of text that the model has generated
}

// write takes the next bytes of the reply.
func (m *meter) write(p []byte) {
	o := &m.outliner
	for _, c := range p {
		switch {
		case m.stage == ended:
			return
		case o.next(c):
			m.read(gjson.Parse(string(o.outline)))
			o.outline = o.outline[:0]
			o.generated = 0
		case o.depth == 0 && string(o.outline) == "data:[DONE]":
			m.stage = ended
		}
	}
}

// read takes one JSON object of the reply: an event, an element of an array or the whole body.
func (m *meter) read(object gjson.Result) {
	kind := object.Get("type").Str
	// Of OpenAI's response.* events, only the deltas have new text. The others repeat it.
	if !strings.HasPrefix(kind, "response.") || strings.HasSuffix(kind, ".delta") {
		m.generated += m.outliner.generated
	}
	if name := firstField(object, "model", "message.model", "response.model", "modelVersion").Str; name != "" {
		m.model = name
	}
	if usage := firstField(object, "usage", "response.usage", "usageMetadata", "message.usage"); usage.IsObject() {
		addTokens(&m.reported, usage)
		m.final = kind != "message_start"
		m.readUsageExtras(usage)
	}
	m.readTier(object)
	m.readToolUse(object)
	isWholeBody := !m.outliner.isEventStream && !m.outliner.isArray
	switch {
	case kind == "error" || kind == "response.failed" || firstField(object, "error").Exists():
		m.stage = ended
		m.failure = errorIn(object)
	case kind == "message_stop" || kind == "response.completed" || kind == "response.incomplete":
		m.stage = ended
	case isWholeBody || firstField(object, finishReasons...).Exists():
		m.stage = closing
	}
}

// finishReasons are the paths at which OpenAI's chat API and Google say that the answer is complete.
var finishReasons = []string{
	`choices.#(finish_reason>"")`,
	`candidates.#(finishReason>"")`,
	"promptFeedback.blockReason",
}

// addTokens brings total up to a usage object. That has the totals so far, and may leave out some that came earlier.
func addTokens(total *model.Usage, usage gjson.Result) {
	sum := func(paths ...string) int64 { return sumOf(usage, paths...) }
	input := max(sum("input_tokens"), sum("prompt_tokens"), sum("promptTokenCount", "toolUsePromptTokenCount"))
	output := max(sum("output_tokens"), sum("completion_tokens"), sum("candidatesTokenCount", "thoughtsTokenCount"))
	// OpenAI and Google count these cached tokens as input too. Anthropic does not, and has other names for them.
	read := sum("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens", "cachedContentTokenCount")
	written := sum("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens")

	if input > 0 {
		total.Input = max(input-read-written, 0)
	}
	total.CacheRead = max(total.CacheRead, read, sum("cache_read_input_tokens"))
	total.CacheWrite = max(total.CacheWrite, written, sum("cache_creation_input_tokens"))
	total.Output = max(total.Output, output)
}

// sumOf adds up the counts at some paths. It skips any that is missing or negative.
func sumOf(object gjson.Result, paths ...string) (n int64) {
	for _, path := range paths {
		if figure := object.Get(path).Num; figure > 0 {
			n += int64(min(figure, maxTokens))
		}
	}
	return n
}

// usage returns what the reply has cost. What the reply did not state is estimated from the size of the request and
// of the generated text.
func (m *meter) usage(requestSize int) model.Usage {
	generated := m.generated + m.outliner.generated
	if m.outliner.inString {
		generated += m.outliner.length
	}
	failed := m.failure.Exists()
	failedAtOnce := failed && generated == 0
	complete := !failed && m.final && m.stage != running
	if failedAtOnce || complete {
		return m.reported
	}
	estimate := m.reported
	if estimate.Prompt() == 0 { // no input was stated
		estimate.Input = tokensIn(requestSize)
	}
	estimate.Output = max(estimate.Output, tokensIn(generated))
	return estimate
}

func tokensIn(size int) int64 { return int64(size+bytesPerToken-1) / bytesPerToken }

// firstField returns the value at the first of the paths that is present and not null.
func firstField(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := object.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}
