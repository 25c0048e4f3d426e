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

// applyFolder applies a folder's config.yaml or config.yml.
func (l *loader) applyFolder(dir string, trusted bool) error {
	name, err := l.findFile(dir)
	if err != nil {
		return err
	}
	return l.applyAllOrNothing(func(l *loader) error { return l.applyFile(name, trusted) })
}

// findFile returns the path of a folder's config file. If it finds none it returns that of config.yaml, since reading
// that says why a folder could not be listed.
func (l *loader) findFile(dir string) (string, error) {
	names := l.project.Entries(dir)
	if filepath.IsAbs(dir) {
		names = folder.Dir(dir).Entries(".")
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.EqualFold(name, "config.yaml") && !strings.EqualFold(name, "config.yml")
	})
	slices.Sort(names)
	if len(names) > 1 {
		return "", problem.Usage("%s has both %s and %s", dir, names[0], names[1]).
			WithFix("put the settings in config.yaml, and remove the other")
	}
	base := "config.yaml"
	if len(names) == 1 {
		base = names[0]
	}
	name := filepath.Join(dir, base)
	// A run protects only the two lower-case names, so an agent could have added a file of another spelling.
	if base != strings.ToLower(base) {
		return "", problem.Usage("the name of %s must be in lower case", name).WithFix("rename it to config.yaml")
	}
	if filepath.IsAbs(name) {
		return l.resolve(name), nil
	}
	return name, nil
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
	for _, s := range l.bindSettings() {
		if e, ok := found[s.key]; ok {
			if s.userOnly && !trusted {
				return problem.Usage("a project cannot set %s, since that is each user's own choice", s.key).
					WithFix("move it to %s", UserFile())
			}
			if err := l.applyEntry(s, e, e.placeIn(file.Name), trusted); err != nil {
				return e.invalid(err)
			}
		}
	}
	for _, s := range sections {
		if e, ok := found[s.key]; ok {
			l.source = e.placeIn(file.Name)
			if err := s.apply(l, e, trusted); err != nil {
				return err
			}
			l.addOrigin(s.key)
		}
	}
	return nil
}

func (l *loader) applyEntry(s setting, e entry, source string, trusted bool) error {
	values, err := s.valuesIn(e)
	if err != nil {
		return err
	}
	for _, value := range values {
		old := l.Config
		if err := l.apply(s, value, source); err != nil {
			return err
		}
		if !trusted && (s.harmless == nil || !s.harmless(&old)) {
			l.requestTrust("%s: %s", s.key, value)
		}
	}
	return nil
}

// valuesIn returns an entry's values in the form that flags would give them.
func (s setting) valuesIn(e entry) ([]string, error) {
	if s.repeatable {
		return e.items()
	}
	if s.commaList {
		value, err := e.commaList()
		return []string{value}, err
	}
	value, err := scalar(e.value)
	return []string{value}, err
}

// flatten returns a file's settings by their dotted keys. A key with no value counts as not given.
func flatten(root entry) (map[string]entry, error) {
	queue, err := root.children()
	if err != nil {
		return nil, err
	}
	found := map[string]entry{}
	for ; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if e.key == schemaKey {
			continue
		}
		if e.key, err = e.canonicalKey(); err != nil {
			return nil, err
		}
		if e.key == "image" && e.value.Kind == yaml.ScalarNode {
			e.key = "image.ref"
		}
		switch _, twice := found[e.key]; {
		case isNull(e.value):
		case twice:
			return nil, e.givenTwice()
		case slices.Contains(groupKeys, e.key):
			children, err := e.children()
			if err != nil {
				return nil, err
			}
			queue = append(queue, children...)
		default:
			found[e.key] = e
		}
	}
	return found, nil
}
