package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/shell"

	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/mounts"
)

// A Port of the box's is published on the host's loopback.
type Port struct{ Host, Box int }

// A Service is a container that runs beside the box.
type Service struct {
	Name, Image  string
	Command, Env []string
	Ready        string // a shell command that exits 0 in it once it is ready
	Port         int    // or a port on which it then listens
}

var variableName = matching(`^[A-Za-z_]\w*$`, "NAME or NAME=value")

// addVariable takes NAME=value, or a NAME whose value the host has.
func addVariable(l *loader, value string) error {
	name, given, literal := strings.Cut(value, "=")
	if _, err := variableName(name); err != nil {
		return err
	}
	// A project's own tests may well need a dummy key.
	if isKey := len(credential.Scrub([]string{name + "="})) == 0; isKey && (!literal || secret.IsValue(name, given)) {
		return errors.New("another variable, or a short dummy value: the gateway adds the model's key, and the box is never given it")
	}
	if !literal {
		hosts, set := os.LookupEnv(name)
		if l.FromHost = append(slices.Clone(l.FromHost), name); !set {
			return nil
		}
		value += "=" + hosts
	}
	l.Env = append(slices.Clone(l.Env), value)
	return nil
}

func addMount(l *loader, value string) error {
	m, err := mounts.Parse(value)
	if err != nil {
		return err
	}
	if m.Source == "~" {
		m.Source += "/"
	}
	if m.Source = l.name(m.Source); !filepath.IsAbs(m.Source) {
		m.Source = l.project.Path(m.Source)
	}
	l.Mounts = append(slices.DeleteFunc(slices.Clone(l.Mounts), func(old mounts.Mount) bool { return old.Target == m.Target }), m)
	return nil
}

func portNumber(value string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(value), 10, 16)
	if err != nil || n == 0 {
		return 0, errors.New("a port's number")
	}
	return int(n), nil
}

func addPort(l *loader, value string) error {
	outer, inner, both := strings.Cut(value, ":")
	if !both {
		inner = outer
	}
	host, hostErr := portNumber(outer)
	box, boxErr := portNumber(inner)
	if hostErr != nil || boxErr != nil {
		return errors.New("PORT or HOST_PORT:BOX_PORT")
	}
	l.Publish = append(slices.DeleteFunc(slices.Clone(l.Publish), func(old Port) bool { return old.Host == host }), Port{host, box})
	return nil
}

// items returns a list's values, or a mapping's as "key=value", or just "key"
// where there is no value.
func (e entry) items() ([]string, error) {
	if e.isTooLong() {
		return nil, errTooLong
	}
	nodes := []*yaml.Node{e.value}
	switch e.value.Kind {
	case yaml.SequenceNode:
		nodes = e.value.Content
	case yaml.MappingNode:
		if !strings.HasSuffix(strings.ToLower(e.key), "env") {
			return nil, errors.New("a value or a list; quote one that has a colon and a space")
		}
		var items []string
		for pair := range slices.Chunk(e.value.Content, 2) {
			value, err := entry{value: pair[1]}.text(false)
			if err != nil {
				return nil, err
			}
			if isNull(pair[1]) {
				items = append(items, pair[0].Value)
			} else {
				items = append(items, pair[0].Value+"="+value)
			}
		}
		return items, nil
	}
	items := make([]string, len(nodes))
	for i, node := range nodes {
		var err error
		if items[i], err = (entry{value: node}).text(false); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// applyServices takes "name: image", or "name:" with the fields below it.
func (l *loader) applyServices(services entry, trusted bool) error {
	all, err := services.children()
	if err != nil {
		return err
	}
	for _, e := range all {
		s := Service{}
		if s.Name, err = serviceName(e.key[len("services."):]); err != nil {
			return e.invalid(err)
		}
		fields := []entry{{key: e.key + ".image", line: e.line, value: e.value}}
		if e.value.Kind == yaml.MappingNode {
			if fields, err = e.children(); err != nil {
				return err
			}
		}
		for _, field := range fields {
			if err := s.set(e.key, field); err != nil {
				return err
			}
		}
		if s.Image == "" {
			return e.invalid(errors.New(`given an "image"`))
		}
		if !trusted { // the engine would pull it with the user's logins
			l.Requests = append(l.Requests, fmt.Sprintf("%s: %s", e.key, strings.Join(append([]string{s.Image}, s.Command...), " ")))
		}
		l.Services = append(slices.DeleteFunc(l.Services, func(old Service) bool { return old.Name == s.Name }), s)
	}
	return nil
}

var serviceName = matching(`^[a-zA-Z0-9][\w-]{0,39}$`, "a short name of letters, digits and dashes")

func (s *Service) set(key string, field entry) error {
	value, err := field.text(false)
	switch strings.ToLower(field.key[len(key):]) {
	case ".image":
		s.Image, err = imageRef(value)
	case ".ready":
		s.Ready = value
	case ".port":
		s.Port, err = portNumber(value)
	case ".command":
		if s.Command, err = field.items(); field.value.Kind == yaml.ScalarNode {
			s.Command, err = shell.Fields(value, func(name string) string { return "$" + name })
		}
	case ".env":
		s.Env, err = field.items()
		if slices.ContainsFunc(s.Env, func(entry string) bool { return !strings.Contains(entry, "=") }) {
			err = errors.New("given a value for each name")
		}
	default:
		return field.unknown([]string{key + ".image", key + ".ready", key + ".port", key + ".command", key + ".env"})
	}
	if err != nil {
		return field.invalid(err)
	}
	return nil
}
