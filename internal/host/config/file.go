package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

// maxEntries bounds a list or a mapping, in which each entry is compared with the others.
const maxEntries = 1000

var errTooLong = fmt.Errorf("no longer than %d entries", maxEntries)

// An entry is a key of a YAML mapping with its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// applyFolder applies a folder's config.yaml or config.yml.
func (l *loader) applyFolder(dir string, trusted bool) error {
	names := l.project.Entries(dir)
	if filepath.IsAbs(dir) {
		names = folder.Dir(dir).Entries(".")
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.EqualFold(name, "config.yaml") && !strings.EqualFold(name, "config.yml")
	})
	if slices.Sort(names); len(names) > 1 {
		return problem.Usage("%s has both %s and %s", dir, names[0], names[1]).WithFix("put the settings in config.yaml, and remove the other")
	}
	base := append(names, "config.yaml")[0] // reading it says why a folder could not be listed
	name := filepath.Join(dir, base)
	if base != strings.ToLower(base) { // a run keeps an agent from adding only the two names
		return problem.Usage("the name of %s must be in lower case", name).WithFix("rename it to config.yaml")
	}
	if filepath.IsAbs(name) {
		name = l.name(name)
	}
	return l.applyWhole(func(l *loader) error { return l.applyFile(name, trusted) })
}

func (l *loader) applyFile(name string, trusted bool) error {
	file, err := hostfiles.Read(l.project, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return hostfiles.Unreadable(name, err)
	}
	if err := l.applyContent(file, trusted); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (l *loader) applyContent(file folder.File, trusted bool) error {
	root, err := parse(file.Data)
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
			if err := l.apply(s, value, e.placeIn(file.Name)); err != nil {
				return e.invalid(err)
			}
			if !trusted && (s.harmless == nil || !s.harmless(&before, &l.Config)) {
				l.Requests = append(l.Requests, fmt.Sprintf("%s: %s", s.key, value))
			}
		}
	}
	for _, s := range sections {
		if e, ok := found[s.key]; ok {
			l.source = e.placeIn(file.Name)
			if err := s.apply(l, e, trusted); err != nil {
				return err
			}
			l.noteOrigin(s.key, true)
		}
	}
	return nil
}

// flatten returns the settings below a mapping by their dotted keys. A key with
// no value counts as not given.
func flatten(parent entry) (map[string]entry, error) {
	found := map[string]entry{}
	queue, err := parent.children()
	for ; err == nil && len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if e.key == schemaKey {
			continue
		}
		if e.key, err = e.realKey(); err != nil {
			return nil, err
		}
		if e.key == "image" && e.value.Kind == yaml.ScalarNode {
			e.key = "image.ref"
		}
		switch _, twice := found[e.key]; {
		case isNull(e.value):
		case twice:
			return nil, e.givenTwice()
		case e.key == "image" || e.key == "verify":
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
	if e.isTooLong() {
		return nil, e.invalid(errTooLong)
	}
	var all []entry
	for pair := range slices.Chunk(e.value.Content, 2) {
		child := entry{key: strings.TrimPrefix(e.key+"."+strings.TrimSpace(pair[0].Value), "."), line: pair[0].Line, value: pair[1]}
		if child.value.Kind == yaml.AliasNode {
			child.value = child.value.Alias
		}
		if slices.ContainsFunc(all, func(other entry) bool { return strings.EqualFold(other.key, child.key) }) {
			return nil, child.givenTwice()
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
