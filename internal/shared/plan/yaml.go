package plan

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var errAliasBomb = problem.Usage("its YAML aliases expand to many times the file's size").WithFix("write the values out in place of the aliases")

func parseYAML(source string) (*node, error) {
	if longestOuterList(source) > maxTasks {
		return nil, errTooMany
	}
	decoder := yaml.NewDecoder(strings.NewReader(text.Mend(source)))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return &node{}, nil
		case errors.Is(err, io.EOF):
			r := yamlReader{source: source, line: 1, column: 1, budget: min(1<<20+8*len(source), 2*maxBytes)}
			return r.value(root, 1, false)
		case err != nil:
			return nil, yamlError(decoder, err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, problem.Usage("line %d: a second YAML document begins", document.Line).WithFix("put all the tasks in one")
		default:
			root = document.Content[0]
		}
	}
}

// longestOuterList counts dashes, because the library takes seconds over a
// file that is far above the limit.
func longestOuterList(source string) int {
	longest, length, column := 0, 0, 0
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch {
		case length > 0 && indent > column, strings.TrimSpace(content) == "":
		case strings.HasPrefix(content, "- "):
			length, column = length+1, indent
		default:
			length = 0
		}
		longest = max(longest, length)
	}
	return longest
}

var yamlErrorPrefix = lazy.Regexp(`^yaml: (line \d+: )?`)

// yamlError takes the place from the decoder's own state: its message has no
// column, and often the line on which the enclosing list began.
func yamlError(decoder *yaml.Decoder, err error) error {
	cause := yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	if strings.Contains(cause, "exceeded max depth") {
		return errTooDeep
	}
	state := func(path ...string) int64 {
		value := reflect.ValueOf(decoder)
		for _, name := range append([]string{"parser", "parser"}, path...) {
			if value = reflect.Indirect(value).FieldByName(name); !value.IsValid() {
				return 0
			}
		}
		return value.Int()
	}
	line, column := state("problem_mark", "line"), state("problem_mark", "column")
	const scannerError = 3 // from this one on, the library's errors have a place
	if state("error") >= scannerError {
		cause = fmt.Sprintf("line %d, column %d: %s", line+1, column+1, cause)
	}
	if begins := state("context_mark", "line"); begins > 0 && begins < line {
		cause += fmt.Sprintf(", in what begins on line %d", begins+1)
	}
	return problem.Usage("%s", cause).WithFix("correct the YAML there; a text with a colon in it needs quotes")
}

// A yamlReader finds the bytes of each node, of which the library gives only
// the line and column where it starts.
type yamlReader struct {
	source           string
	at, line, column int
	budget           int // for what aliases bring in
}

var yamlKinds = map[string]kind{"!!null": null, "!!bool": boolean, "!!int": number, "!!float": number}

func (r *yamlReader) value(y *yaml.Node, depth int, isBorrowed bool) (*node, error) {
	if isBorrowed {
		if r.budget -= 8 + len(y.Value); r.budget < 0 {
			return nil, errAliasBomb
		}
	}
	var at span
	if !isBorrowed {
		at = r.spanOf(y)
	}
	if y.Kind == yaml.AliasNode {
		n, err := r.value(y.Alias, depth, true)
		if err == nil {
			n.span, n.isBorrowed, n.isAlias, n.isAnchor = at, isBorrowed, true, false
		}
		return n, err
	}

	n := &node{span: at, kind: word, isBorrowed: isBorrowed, isAnchor: y.Anchor != ""}
	if y.Kind == yaml.ScalarNode {
		if k, ok := yamlKinds[y.Tag]; ok {
			n.kind = k
		}
		if n.kind != null {
			n.text, n.exact = strings.TrimSpace(y.Value), y.Value
		}
		return n, nil
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	n.kind, n.isBlock = list, y.Style&yaml.FlowStyle == 0
	if y.Kind == yaml.MappingNode {
		n.kind = object
	}
	var merged []*node
	key := &node{}
	for i, content := range y.Content {
		child, err := r.value(content, depth+1, isBorrowed)
		if err != nil {
			return nil, err
		}
		n.end = max(n.end, child.end)
		if n.kind == object && i%2 == 0 {
			key = child
			continue
		}
		if key.text == "<<" {
			merged = append(merged, mergedMembers(child)...)
			child = &node{span: child.span}
		}
		n.addMember(key.text, key.span, child)
	}
	slices.Reverse(merged) // the first merge wins, and the object's own keys over all
	n.children = append(merged, n.children...)
	if !n.isBlock && !isBorrowed {
		n.end = min(r.skip(max(n.end, n.start+1), ",")+1, len(r.source))
	}
	return n, nil
}

// mergedMembers returns what a merge key brings in, the strongest first.
func mergedMembers(from *node) []*node {
	var members []*node
	if from.kind == list {
		for _, child := range from.children {
			members = append(members, mergedMembers(child)...)
		}
		return members
	}
	for _, member := range slices.Backward(from.children) {
		member.isBorrowed = true
		members = append(members, member)
	}
	return members
}

// spanOf leaves out an anchor and a tag. For a list or an object it finds only
// the start.
func (r *yamlReader) spanOf(y *yaml.Node) span {
	start := r.seek(y.Line, y.Column)
	isEmpty := y.Kind == yaml.ScalarNode && y.Value == "" && y.Style&^yaml.TaggedStyle == 0
	for _, has := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
		for has && start < len(r.source) && strings.IndexByte(" \t\r\n,]}", r.source[start]) < 0 {
			start++
		}
		if has && !isEmpty {
			start = r.skip(start, "")
		}
	}
	end := start
	switch {
	case y.Kind == yaml.AliasNode:
		end += 1 + len(y.Value)
	case y.Style&yaml.DoubleQuotedStyle != 0:
		end = r.endOfQuote(start, '"', `\`)
	case y.Style&yaml.SingleQuotedStyle != 0:
		end = r.endOfQuote(start, '\'', "''")
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		end = r.endOfText(lineEnd(r.source, start), y.Value)
	default:
		end = r.endOfText(start, y.Value)
	}
	return span{start, min(end, len(r.source))}
}

// seek only moves forward, as the nodes do. It counts lines as the library does.
func (r *yamlReader) seek(line, column int) int {
	for r.at < len(r.source) && (r.line < line || r.line == line && r.column < column) {
		c, size := utf8.DecodeRuneInString(r.source[r.at:])
		r.at, r.column = r.at+size, r.column+1
		if c == '\n' || c == '\u0085' || c == '\u2028' || c == '\u2029' || c == '\r' && !strings.HasPrefix(r.source[r.at:], "\n") {
			r.line, r.column = r.line+1, 1
		}
	}
	return r.at
}

// skip passes white space, comments and the given characters.
func (r *yamlReader) skip(at int, also string) int {
	for ; at < len(r.source); at++ {
		if r.source[at] == '#' {
			at = lineEnd(r.source, at) - 1
		} else if strings.IndexByte(" \t\r\n"+also, r.source[at]) < 0 {
			break
		}
	}
	return min(at, len(r.source))
}

func (r *yamlReader) endOfQuote(start int, quote byte, escape string) int {
	for at := start + 1; at < len(r.source); at++ {
		if strings.HasPrefix(r.source[at:], escape) {
			at++
		} else if r.source[at] == quote {
			return at + 1
		}
	}
	return len(r.source)
}

// endOfText relies on unquoted text differing from its value in white space only.
func (r *yamlReader) endOfText(at int, value string) int {
	for _, c := range value {
		for pending := !unicode.IsSpace(c); pending && at < len(r.source); {
			written, size := utf8.DecodeRuneInString(r.source[at:])
			at, pending = at+size, unicode.IsSpace(written)
		}
	}
	return at
}
