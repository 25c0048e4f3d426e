package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// maxEntries bounds a list or a mapping, in which each entry is compared with the others.
const maxEntries = 1000

var (
	errTooLong   = fmt.Errorf("no longer than %d entries", maxEntries)
	errNotScalar = errors.New("a single value; quote one that starts with a bracket")
)

// An entry is a key of a YAML mapping with its value.
type entry struct {
	key   string // with the keys above it, joined by dots
	line  int
	value *yaml.Node
}

// children returns the entries of a mapping.
func (e entry) children() ([]entry, error) {
	if isNull(e.value) {
		return nil, nil
	}
	if e.value.Kind != yaml.MappingNode {
		return nil, e.invalid(errors.New(`lines of "name: value"`))
	}
	if e.isTooLong() {
		return nil, e.invalid(errTooLong)
	}
	var all []entry
	for pair := range slices.Chunk(e.value.Content, 2) {
		key := strings.TrimPrefix(e.key+"."+strings.TrimSpace(pair[0].Value), ".")
		child := entry{key: key, line: pair[0].Line, value: pair[1]}
		if child.value.Kind == yaml.AliasNode {
			child.value = child.value.Alias
		}
		if slices.ContainsFunc(all, func(other entry) bool { return strings.EqualFold(other.key, key) }) {
			return nil, child.givenTwice()
		}
		all = append(all, child)
	}
	return all, nil
}

// scalar returns the text of a single value, or "" for null.
func scalar(node *yaml.Node) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errNotScalar
	case isNull(node):
		return "", nil
	default:
		return node.Value, nil
	}
}

// elements returns the items of a list, or else the one value.
func (e entry) elements() []*yaml.Node {
	if e.value.Kind == yaml.SequenceNode {
		return e.value.Content
	}
	return []*yaml.Node{e.value}
}

// commaList returns a list as a variable would give it, with commas between the items.
func (e entry) commaList() (string, error) {
	var values []string
	for _, node := range e.elements() {
		value, err := scalar(node)
		if err != nil {
			return "", err
		}
		if !isNull(node) {
			values = append(values, value)
		}
	}
	return strings.Join(values, ", "), nil
}

// items returns a list's values. Variables may also be given as a mapping.
func (e entry) items() ([]string, error) {
	if e.isTooLong() {
		return nil, errTooLong
	}
	if e.value.Kind == yaml.MappingNode {
		if !strings.HasSuffix(strings.ToLower(e.key), "env") {
			return nil, errors.New("a value or a list; quote one that has a colon and a space")
		}
		return e.variables()
	}
	items := []string{}
	for _, node := range e.elements() {
		value, err := scalar(node)
		if err != nil {
			return nil, err
		}
		items = append(items, value)
	}
	return items, nil
}

// variables returns a mapping's entries as "NAME=value", or just "NAME" where there is no value.
func (e entry) variables() ([]string, error) {
	var items []string
	for pair := range slices.Chunk(e.value.Content, 2) {
		item := pair[0].Value
		value, err := scalar(pair[1])
		if err != nil {
			return nil, err
		}
		if !isNull(pair[1]) {
			item += "=" + value
		}
		items = append(items, item)
	}
	return items, nil
}

// invalid turns a parser's error into one for the user.
func (e entry) invalid(err error) error {
	what := cmp.Or(e.key, "the file's content")
	return problem.Usage("line %d: %s is not valid", e.line, what).WithFix("it must be %v", err)
}

func (e entry) givenTwice() error {
	return problem.Usage("line %d: %s is given twice", e.line, e.key).WithFix("keep one")
}

func (e entry) placeIn(file string) string { return fmt.Sprintf("%s:%d", file, e.line) }

func (e entry) isTooLong() bool {
	if e.value.Kind == yaml.MappingNode {
		return len(e.value.Content) > 2*maxEntries
	}
	return len(e.value.Content) > maxEntries
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
