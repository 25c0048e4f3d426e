package plan

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A member is a key with its value as JSON.
type member struct{ key, raw string }

// MarkDone returns the plan with f passing after so many iterations in all.
func (p *Plan) MarkDone(f Feature, iterations int) (*Plan, error) {
	return p.set(f, member{"passes", "true"}, member{"iterations_taken", strconv.Itoa(iterations)})
}

// Reopen returns the plan with f not passing.
func (p *Plan) Reopen(f Feature) (*Plan, error) { return p.set(f, member{"passes", "false"}) }

// Block returns the plan with f blocked after so many iterations in all.
func (p *Plan) Block(f Feature, reason string, iterations int) (*Plan, error) {
	return p.set(f, member{"iterations_taken", strconv.Itoa(iterations)}, member{"blocked_reason", quote(reason)})
}

func (p *Plan) set(f Feature, members ...member) (*Plan, error) {
	current, ok := p.Find(f)
	if !ok {
		return nil, fmt.Errorf("feature %s is no longer in the plan", f.ID)
	}
	at := p.spans[current.Position-1]
	object := p.source[at.start:at.end]
	for _, m := range members {
		object = setMember(object, m)
	}
	return parse(p.source[:at.start]+object+p.source[at.end:], p.encoding)
}

// setMember replaces a value, or adds the member as the others are laid out.
func setMember(object string, m member) string {
	if old := field(gjson.Parse(object), m.key); old.Exists() {
		return object[:old.Index] + m.raw + object[old.Index+len(old.Raw):]
	}
	style := styleOf(object)
	end := len(object) - len(style.closing)
	return object[:end] + style.comma + style.format(m) + object[end:]
}

// add appends an object that is laid out like the last feature.
func (p *Plan) add(members []member) (*Plan, error) {
	last := p.spans[len(p.spans)-1]
	style := styleOf(p.source[last.start:last.end])
	formatted := make([]string, len(members))
	for i, m := range members {
		formatted[i] = style.format(m)
	}
	object := style.opening + strings.Join(formatted, style.comma) + style.closing
	return parse(p.source[:last.end]+","+spaceBefore(p.source, last.start)+object+p.source[last.end:], p.encoding)
}

// style is the punctuation of an object, with its white space.
type style struct{ opening, colon, comma, closing string }

func (s style) format(m member) string { return quote(m.key) + s.colon + m.raw }

// styleOf takes an object that has at least one member.
func styleOf(object string) style {
	var s style
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		space := spaceBefore(object, key.Index)
		s.colon = object[key.Index+len(key.Raw) : value.Index]
		s.closing = object[value.Index+len(value.Raw):]
		if s.opening == "" {
			s.opening = "{" + space
			if space == "" && s.colon != ":" {
				space = " "
			}
		}
		s.comma = "," + space
		return true
	})
	return s
}

func spaceBefore(s string, at int) string {
	return s[len(strings.TrimRight(s[:at], " \t\r\n")):at]
}

// quote is json.Marshal without the escapes for HTML, which hurt reading.
func quote(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

func quoteAll(list []string) string {
	quoted := make([]string, len(list))
	for i, s := range list {
		quoted[i] = quote(s)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
