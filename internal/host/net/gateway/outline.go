package gateway

import (
	"bytes"
	"slices"
)

const (
	maxOutline = 256 << 10
	maxString  = 2 << 10
	maxWord    = 32
)

var (
	// branches are the keys whose objects and arrays an outline keeps.
	branches = []string{
		"message", "response", "choices", "candidates", "promptFeedback", "error", "details",
		"usage", "usageMetadata", "input_tokens_details", "prompt_tokens_details",
	}
	// prose are the keys of the strings that a model writes.
	prose = []string{"text", "thinking", "partial_json", "delta", "content", "arguments", "reasoning_content"}
)

// An outliner finds the JSON objects in a reply, be it events, an array or a
// single one, and cuts each down as it passes: long strings are shortened, and
// all but a few branches become null. So an object of any size takes little memory.
type outliner struct {
	outline []byte // of the current object; between objects, the current line
	written int    // bytes of prose in it
	events  bool   // the reply is server-sent events
	listed  bool   // the reply is an array

	depth    int
	skipTo   int    // the depth at which a dropped branch ends, or 0
	key      []byte // of the current value; empty in an array
	word     []byte // the start of the latest string
	length   int    // of that string
	last     byte
	inString bool
	escaped  bool
	cut      bool // the rest of the string is dropped
}

// next takes a byte, and reports whether the outline is now a whole object.
func (o *outliner) next(c byte) (whole bool) {
	switch {
	case o.depth == 0:
		o.between(c)
	case c == '\n' && o.events && (o.inString || o.last == '\n'): // a broken event must not hide the next
		*o = outliner{events: true, outline: o.outline[:0]}
	case o.inString:
		o.quoted(c)
	default:
		o.structure(c)
		whole = o.depth == 0
	}
	if c != '\r' {
		o.last = c
	}
	return whole
}

func (o *outliner) between(c byte) {
	switch line := string(o.outline); {
	case c == '{' && (line == "data:" || line == ""): // Google sends an error bare, even among events
		o.events, o.depth, o.written = o.events || line != "", 1, 0
		o.outline = append(o.outline[:0], c)
	case c == '\n' || c == '\r':
		o.outline = o.outline[:0]
	case line == "" && (c == '[' || c == ','):
		o.listed = true
	case c > ' ' && len(line) < maxWord:
		o.outline = append(o.outline, c)
	}
}

func (o *outliner) quoted(c byte) {
	if c == '"' && !o.escaped {
		if o.inString = false; slices.Contains(prose, string(o.key)) {
			o.written += o.length
		}
		o.keep(c)
		return
	}
	if o.cut = o.cut || o.length >= maxString && !o.escaped; !o.cut {
		o.keep(c)
	}
	if o.length++; o.length <= maxWord {
		o.word = append(o.word, c)
	}
	o.escaped = c == '\\' && !o.escaped
}

func (o *outliner) structure(c byte) {
	switch c {
	case ' ', '\t', '\r', '\n':
		return
	case '"':
		o.inString, o.cut, o.length, o.word = true, false, 0, o.word[:0]
	case ':':
		if rest, continued := bytes.CutSuffix(o.outline, []byte("data")); continued { // an event of several lines
			o.outline = rest
			return
		}
		o.key = append(o.key[:0], o.word...)
	case ',':
		o.key = o.key[:0]
	case '{', '[':
		if o.skipTo == 0 && len(o.key) > 0 && !slices.Contains(branches, string(o.key)) {
			o.keep([]byte("null")...)
			o.skipTo = o.depth
		}
		o.depth, o.key = o.depth+1, o.key[:0]
	case '}', ']':
		if o.depth, o.key = o.depth-1, o.key[:0]; o.skipTo > 0 && o.depth == o.skipTo {
			o.skipTo = 0
			return
		}
	}
	o.keep(c)
}

func (o *outliner) keep(c ...byte) {
	if o.skipTo == 0 && len(o.outline) < maxOutline {
		o.outline = append(o.outline, c...)
	}
}
