package plan

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// parseJSON parses JSON that may have comments and trailing commas.
func parseJSON(source string) (*node, error) {
	if json.Valid([]byte(source)) {
		return (&jsonReader{source: source}).value(1)
	}
	// Comments and trailing commas become spaces, so every value keeps its position.
	plain := jsonc.ToJSON([]byte(strings.ReplaceAll(source, "\r", "\n")))
	if json.Valid(plain) {
		return (&jsonReader{source: string(plain)}).value(1)
	}
	err := json.Unmarshal(plain, new(json.RawMessage))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case !ok:
		return nil, err
	case strings.Contains(syntax.Error(), "exceeded max depth"):
		return nil, errTooDeep
	}
	position := describePosition(source, int(max(syntax.Offset-1, 0)))
	return nil, problem.Usage("%s: %v", position, syntax).WithFix("correct the JSON there")
}

// A jsonReader walks valid JSON once. Asking gjson for each list and object
// would scan the text again at every level.
type jsonReader struct {
	source string
	at     int
}

// peek skips white space and separators, and returns the next byte.
func (r *jsonReader) peek() byte {
	for strings.IndexByte(" \t\r\n,:", r.source[r.at]) >= 0 {
		r.at++
	}
	return r.source[r.at]
}

func (r *jsonReader) value(depth int) (*node, error) {
	n := &node{kind: listKind}
	switch r.peek() {
	case '{':
		n.kind = objectKind
	case '[':
	default:
		r.scalar(n)
		return n, nil
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	n.start = r.at
	r.at++
	for r.peek() != '}' && r.peek() != ']' {
		var key node
		if n.kind == objectKind {
			r.scalar(&key)
		}
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.addMember(key.text, key.span, child)
		if n.kind == listKind && child.kind == objectKind && len(n.children) > maxTasks {
			return nil, errTooMany
		}
	}
	r.at++
	n.end = r.at
	return n, nil
}

var jsonKinds = map[gjson.Type]kind{
	gjson.True:   boolKind,
	gjson.False:  boolKind,
	gjson.Number: numberKind,
	gjson.String: stringKind,
}

func (r *jsonReader) scalar(n *node) {
	token := gjson.Parse(r.source[r.at:])
	n.span = span{r.at, r.at + len(token.Raw)}
	n.kind = jsonKinds[token.Type]
	r.at = n.end
	if n.kind == stringKind {
		n.untrimmed = text.ToUTF8(token.Str)
		n.text = strings.TrimSpace(n.untrimmed)
	} else if n.kind != nullKind {
		n.text = token.Raw
	}
}
