package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

// An entry is a key of a YAML mapping with its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func (l *loader) applyFile(name string, trusted bool) error {
	file, err := owned.Read(l.project, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return owned.Unreadable(name, err)
	}
	if err := l.applyYAML(file.Data, trusted); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// parseYAML returns a file's top, which is null if the file is empty.
func parseYAML(data []byte) (entry, error) {
	var document, more yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return entry{value: &yaml.Node{}}, nil
	case err != nil:
		return entry{}, problem.Usage("%s", text.Line(strings.TrimPrefix(err.Error(), "yaml: "), 200)).
			WithFix("correct the YAML there: indent with spaces, and quote a value that has a colon or starts with punctuation")
	}
	if err := decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || !isNull(more.Content[0])) {
		return entry{}, problem.Usage("there is more than one YAML document").WithFix("remove the --- line between them")
	}
	return entry{line: 1, value: document.Content[0]}, nil
}

func (l *loader) applyYAML(data []byte, trusted bool) error {
	root, err := parseYAML(data)
	if err != nil {
		return err
	}
	found, err := flatten(root)
	if err != nil {
		return err
	}

	for _, s := range settings {
		e, ok := found[s.key]
		if !ok {
			continue
		}
		value, err := e.text(s.list)
		values := []string{value}
		if s.each {
			values, err = e.items()
		}
		if err != nil {
			return e.invalid(err)
		}
		for _, value := range values {
			before := l.Config
			if err := s.set(l, value); err != nil {
				return e.invalid(err)
			}
			if !trusted && (s.harmless == nil || !s.harmless(&before, &l.Config)) {
				l.Requests = append(l.Requests, fmt.Sprintf("%s: %s", s.key, value))
			}
		}
	}
	if services, ok := found["services"]; ok {
		if err := l.applyServices(services, trusted); err != nil {
			return err
		}
	}
	if prices, ok := found["prices"]; ok {
		if err := l.applyPrices(prices, trusted); err != nil {
			return err
		}
	}
	if gates, ok := found["gates"]; ok {
		return l.applyGates(gates)
	}
	return nil
}

// flatten returns the settings below a mapping by their dotted keys. A key with
// no value counts as not given.
func flatten(parent entry) (map[string]entry, error) {
	known := []string{"gates", "image", "prices", "services"}
	for _, s := range settings {
		if s.key != "" {
			known = append(known, s.key)
		}
	}
	found := map[string]entry{}
	queue, err := parent.children()
	for ; err == nil && len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		switch e.key = strings.ToLower(e.key); {
		case !slices.Contains(known, e.key):
			return nil, e.unknown(known)
		case isNull(e.value):
		case e.key == "image" && e.value.Kind == yaml.ScalarNode:
			found["image.ref"] = e
		case e.key == "image":
			var children []entry
			children, err = e.children()
			queue = append(queue, children...)
		default:
			found[e.key] = e
		}
	}
	return found, err
}

func (e entry) children() ([]entry, error) {
	if isNull(e.value) {
		return nil, nil
	}
	if e.value.Kind != yaml.MappingNode {
		return nil, e.invalid(errors.New(`lines of "name: value"`))
	}
	var all []entry
	for pair := range slices.Chunk(e.value.Content, 2) {
		child := entry{key: strings.TrimPrefix(e.key+"."+strings.TrimSpace(pair[0].Value), "."), line: pair[0].Line, value: pair[1]}
		if child.value.Kind == yaml.AliasNode {
			child.value = child.value.Alias
		}
		if slices.ContainsFunc(all, func(other entry) bool { return strings.EqualFold(other.key, child.key) }) {
			return nil, problem.Usage("line %d: %s is given twice", child.line, child.key).WithFix("keep one")
		}
		all = append(all, child)
	}
	return all, nil
}

// text returns a value in the form that a variable would give it.
func (e entry) text(list bool) (string, error) {
	items := []*yaml.Node{e.value}
	if list && e.value.Kind == yaml.SequenceNode {
		items = e.value.Content
	}
	var values []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return "", errors.New("a single value; quote one that starts with a bracket")
		}
		if !isNull(item) {
			values = append(values, item.Value)
		}
	}
	return strings.Join(values, ", "), nil
}

func (e entry) invalid(err error) error {
	what := e.key
	if what == "" {
		what = "the file's content"
	}
	return problem.Usage("line %d: %s is not valid", e.line, what).WithFix("it must be %v", err)
}

func (e entry) unknown(known []string) error {
	key := text.Line(e.key, 80)
	distance := func(candidate string) int { return levenshtein.ComputeDistance(key, candidate) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	unknown := problem.Usage("line %d: unknown key %q", e.line, key)
	if distance(nearest) <= max(2, len(key)/3) {
		return unknown.WithFix("did you mean %q?", nearest)
	}
	return unknown.WithFix("remove it; the keys are %s", strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
