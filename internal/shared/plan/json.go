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

func parseJSON(source string) (*node, error) {
	if json.Valid([]byte(source)) {
		return (&jsonReader{source: source}).value(1)
	}
	// Comments and trailing commas become spaces, so every value keeps its place.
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
	return nil, problem.Usage("%s: %v", placeOf(source, int(max(syntax.Offset-1, 0))), syntax).WithFix("correct the JSON there")
}

// A jsonReader walks valid JSON once. Asking gjson for each list and object
// would scan the text again at every level.
type jsonReader struct {
	source string
	at     int
}

func (r *jsonReader) peek() byte {
	for strings.IndexByte(" \t\r\n,:", r.source[r.at]) >= 0 {
		r.at++
	}
	return r.source[r.at]
}

func (r *jsonReader) value(depth int) (*node, error) {
	n := &node{kind: list}
	switch r.peek() {
	case '{':
		n.kind = object
	case '[':
	default:
		r.scalar(n)
		return n, nil
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	n.start = r.at
	for r.at++; r.peek() != '}' && r.peek() != ']'; {
		var key node
		if n.kind == object {
			r.scalar(&key)
		}
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.addMember(key.text, key.span, child)
		if n.kind == list && child.kind == object && len(n.children) > maxTasks {
			return nil, errTooMany
		}
	}
	r.at++
	n.end = r.at
	return n, nil
}

var jsonKinds = map[gjson.Type]kind{gjson.True: boolean, gjson.False: boolean, gjson.Number: number, gjson.String: word}

func (r *jsonReader) scalar(n *node) {
	token := gjson.Parse(r.source[r.at:])
	n.span, n.kind = span{r.at, r.at + len(token.Raw)}, jsonKinds[token.Type]
	r.at = n.end
	if n.kind == word {
		n.exact = text.Mend(token.Str)
		n.text = strings.TrimSpace(n.exact)
	} else if n.kind != null {
		n.text = token.Raw
	}
}
