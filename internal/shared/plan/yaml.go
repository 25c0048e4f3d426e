package plan

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var errAliasBomb = problem.Usage("its YAML aliases expand to many times the file's size").
	WithFix("write the values out in place of the aliases")

// parseYAML parses a file that has one YAML document, besides any empty ones.
func parseYAML(source string) (*node, error) {
	if longestOuterList(source) > maxTasks {
		return nil, errTooMany
	}
	decoder := yaml.NewDecoder(strings.NewReader(text.ToUTF8(source)))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, yamlError(decoder, err)
		}
		if document.Content[0].Tag == "!!null" {
			continue
		}
		if root != nil {
			return nil, problem.Usage("line %d: a second YAML document begins", document.Line).
				WithFix("put all the tasks in one")
		}
		root = document.Content[0]
	}
	if root == nil {
		return &node{}, nil
	}
	r := yamlReader{
		yamlCursor:  yamlCursor{source: source, line: 1, column: 1},
		aliasBudget: min(1<<20+8*len(source), 2*maxBytes),
	}
	return r.value(root, 1, false)
}

// longestOuterList returns the length of the longest list that is in no other list. It only counts dashes, because
// the library would take seconds to parse a file that is far above the limit on tasks.
func longestOuterList(source string) int {
	var longest, length, column int
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch {
		case length > 0 && indent > column, strings.TrimSpace(content) == "": // part of the current item
		case strings.HasPrefix(content, "- "):
			length++
			column = indent
		default:
			length = 0
		}
		longest = max(longest, length)
	}
	return longest
}

var yamlErrorPrefix = lazy.Regexp(`^yaml: (line \d+: )?`)

// yamlError describes a syntax error with its position. That comes from the decoder's private state, since the
// library's message has no column, and often gives the line on which the enclosing list began.
func yamlError(decoder *yaml.Decoder, err error) error {
	cause := yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	if strings.Contains(cause, "exceeded max depth") {
		return errTooDeep
	}
	line := parserField(decoder, "problem_mark", "line")
	column := parserField(decoder, "problem_mark", "column")
	const scannerError = 3 // the library's error codes from this one on have a position
	if parserField(decoder, "error") >= scannerError {
		cause = fmt.Sprintf("line %d, column %d: %s", line+1, column+1, cause)
	}
	if begins := parserField(decoder, "context_mark", "line"); begins > 0 && begins < line {
		cause += fmt.Sprintf(", in what begins on line %d", begins+1)
	}
	return problem.Usage("%s", cause).WithFix("correct the YAML there; a text with a colon in it needs quotes")
}

// parserField reads a private integer of the decoder's parser. It returns 0 if the library has no such field.
func parserField(decoder *yaml.Decoder, path ...string) int64 {
	value := reflect.ValueOf(decoder)
	for _, name := range append([]string{"parser", "parser"}, path...) {
		value = reflect.Indirect(value).FieldByName(name)
		if !value.IsValid() {
			return 0
		}
	}
	return value.Int()
}

// A yamlReader converts the library's nodes to ours. It expands aliases and merge keys.
type yamlReader struct {
	yamlCursor
	aliasBudget int // roughly how many more bytes aliases may expand to
}

var yamlKinds = map[string]kind{"!!null": nullKind, "!!bool": boolKind, "!!int": numberKind, "!!float": numberKind}

// value converts a node. isInherited means that it was reached through an alias.
func (r *yamlReader) value(y *yaml.Node, depth int, isInherited bool) (*node, error) {
	var at span
	if isInherited {
		r.aliasBudget -= 8 + len(y.Value)
		if r.aliasBudget < 0 {
			return nil, errAliasBomb
		}
	} else {
		at = r.spanOf(y)
	}
	if y.Kind == yaml.AliasNode {
		n, err := r.value(y.Alias, depth, true)
		if err != nil {
			return nil, err
		}
		n.span = at
		n.isInherited = isInherited
		n.isAlias = true
		n.isAnchor = false
		return n, nil
	}

	n := &node{span: at, kind: stringKind, isInherited: isInherited, isAnchor: y.Anchor != ""}
	if y.Kind == yaml.ScalarNode {
		if k, ok := yamlKinds[y.Tag]; ok {
			n.kind = k
		}
		if n.kind != nullKind {
			n.text = strings.TrimSpace(y.Value)
			n.untrimmed = y.Value
		}
		return n, nil
	}
	if err := r.fillCollection(n, y, depth); err != nil {
		return nil, err
	}
	return n, nil
}

// fillCollection makes n the list or object that y is, and finds where it ends.
func (r *yamlReader) fillCollection(n *node, y *yaml.Node, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	n.kind = listKind
	if y.Kind == yaml.MappingNode {
		n.kind = objectKind
	}
	n.isBlock = y.Style&yaml.FlowStyle == 0
	var merged []*node
	key := &node{}
	for i, content := range y.Content {
		child, err := r.value(content, depth+1, n.isInherited)
		if err != nil {
			return err
		}
		n.end = max(n.end, child.end)
		if n.kind == objectKind && i%2 == 0 {
			key = child
			continue
		}
		if key.text == "<<" {
			merged = append(merged, mergedMembers(child)...)
			child = &node{span: child.span}
		}
		n.addMember(key.text, key.span, child)
	}
	// Of repeated keys the last counts. In this order the object's own keys win, and then the first merge.
	slices.Reverse(merged)
	n.children = append(merged, n.children...)
	if !n.isBlock && !n.isInherited {
		closingBracket := r.skip(max(n.end, n.start+1), ",")
		n.end = min(closingBracket+1, len(r.source))
	}
	return nil
}

// mergedMembers returns the members that a merge key brings in, in order of precedence.
func mergedMembers(from *node) []*node {
	var members []*node
	if from.kind == listKind {
		for _, child := range from.children {
			members = append(members, mergedMembers(child)...)
		}
		return members
	}
	for _, member := range slices.Backward(from.children) {
		member.isInherited = true
		members = append(members, member)
	}
	return members
}
