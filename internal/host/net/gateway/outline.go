package gateway

import (
	"bytes"
	"slices"
)

const (
	maxOutline = 256 << 10 // bytes kept of one object
	maxProse   = 2 << 10   // bytes kept of an error's message
	maxString  = 256       // bytes kept of any other string
	maxWord    = 32        // bytes kept of a key, or of a line between objects
)

var (
	// keptKeys are the keys whose objects and arrays an outline keeps.
	keptKeys = []string{
		"message", "response", "choices", "candidates", "promptFeedback", "error", "details",
		"usage", "usageMetadata", "input_tokens_details", "prompt_tokens_details",
		"cache_creation", "iterations", "cost_details", "server_tool_use",
		"item", "action", "tool_usage", "web_search", "image_gen", "groundingMetadata", "webSearchQueries",
	}
	// generatedKeys are the keys of the strings that a model writes.
	generatedKeys = []string{"text", "thinking", "partial_json", "delta", "content", "arguments", "reasoning_content"}
)

// An outliner finds the JSON objects in a reply, whether that is a stream of events, an array or a single object.
// It reduces each object to an outline as it passes: long strings are shortened, and nested values become null
// unless they are under one of keptKeys. So an object of any size takes little memory.
type outliner struct {
	outline       []byte // the current object's outline; between objects, the current line
	generated     int    // bytes of generated text in the current object
	isEventStream bool   // the reply is server-sent events
	isArray       bool   // the reply is a JSON array

	depth    int    // how many objects and arrays are open
	skipTo   int    // the depth at which a dropped value ends, or 0
	key      []byte // the current value's key; empty in an array
	word     []byte // the start of the latest string
	length   int    // the length of the latest string
	last     byte   // the previous byte, ignoring carriage returns
	inString bool
	escaped  bool // the previous byte began an escape
	cut      bool // the rest of the string is dropped
}

// next takes a byte, and reports whether the outline is now a whole object.
func (o *outliner) next(c byte) (whole bool) {
	switch {
	case o.depth == 0:
		o.readBetweenObjects(c)
	case c == '\n' && o.isEventStream && (o.inString || o.last == '\n'): // a broken event must not hide the next
		*o = outliner{isEventStream: true, outline: o.outline[:0]}
	case o.inString:
		o.readInString(c)
	default:
		o.readStructure(c)
		whole = o.depth == 0
	}
	if c != '\r' {
		o.last = c
	}
	return whole
}

func (o *outliner) readBetweenObjects(c byte) {
	switch line := string(o.outline); {
	case c == '{' && (line == "data:" || line == ""): // Google's errors lack "data:", even among events
		o.isEventStream = o.isEventStream || line != ""
		o.depth = 1
		o.generated = 0
		o.outline = append(o.outline[:0], c)
	case c == '\n' || c == '\r':
		o.outline = o.outline[:0]
	case line == "" && (c == '[' || c == ','):
		o.isArray = true
	case c > ' ' && len(line) < maxWord:
		o.outline = append(o.outline, c)
	}
}

func (o *outliner) readInString(c byte) {
	if c == '"' && !o.escaped {
		o.inString = false
		if slices.Contains(generatedKeys, string(o.key)) {
			o.generated += o.length
		}
		o.keep(c)
		return
	}
	if o.length >= o.stringLimit() && !o.escaped {
		o.cut = true
	}
	if !o.cut {
		o.keep(c)
	}
	o.length++
	if o.length <= maxWord {
		o.word = append(o.word, c)
	}
	o.escaped = c == '\\' && !o.escaped
}

func (o *outliner) readStructure(c byte) {
	switch c {
	case ' ', '\t', '\r', '\n':
		return
	case '"':
		o.inString = true
		o.cut = false
		o.length = 0
		o.word = o.word[:0]
	case ':':
		// In an event of several lines, each line starts with "data:", which is not part of the object.
		if rest, continued := bytes.CutSuffix(o.outline, []byte("data")); continued {
			o.outline = rest
			return
		}
		o.key = append(o.key[:0], o.word...)
	case ',':
		o.key = o.key[:0]
	case '{', '[':
		if o.skipTo == 0 && len(o.key) > 0 && !o.keepsValue() {
			o.keep([]byte("null")...)
			o.skipTo = o.depth
		}
		o.depth++
		o.key = o.key[:0]
	case '}', ']':
		o.depth--
		o.key = o.key[:0]
		if o.skipTo > 0 && o.depth == o.skipTo {
			o.skipTo = 0
			return
		}
	}
	o.keep(c)
}

// keepsValue reports whether the object or array that begins here belongs in the outline.
func (o *outliner) keepsValue() bool {
	if string(o.key) == "output" {
		return !o.isEventStream // a stream has already sent each of its items
	}
	return slices.Contains(keptKeys, string(o.key))
}

func (o *outliner) stringLimit() int {
	if string(o.key) == "message" || string(o.key) == "error" {
		return maxProse
	}
	return maxString
}

func (o *outliner) keep(c ...byte) {
	if o.skipTo == 0 && len(o.outline) < maxOutline {
		o.outline = append(o.outline, c...)
	}
}
