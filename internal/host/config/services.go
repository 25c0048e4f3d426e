package config

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/shell"
)

// A Service is a container that runs beside the box.
type Service struct {
	Name, Image  string
	Command, Env []string
	Ready        string // a shell command that exits 0 in it once it is ready
	Port         int    // or a port on which it then listens
	// IsOptional means that a box goes on without it if it does not start.
	IsOptional bool
}

var serviceName = matching(`^[a-zA-Z0-9][\w-]{0,39}$`, "a short name of letters, digits and dashes")

// applyServices needs trust, since the engine would pull a service's image with the user's logins.
func (l *loader) applyServices(services entry, trusted bool) error {
	all, err := services.children()
	if err != nil {
		return err
	}
	for _, e := range all {
		s, err := e.service()
		if err != nil {
			return err
		}
		if !trusted {
			l.requestTrust("%s: %s", e.key, strings.Join(append([]string{s.Image}, s.Command...), " "))
		}
		l.Services = slices.DeleteFunc(l.Services, func(old Service) bool { return old.Name == s.Name })
		l.Services = append(l.Services, s)
	}
	return nil
}

// service reads "name: image", or "name:" with the fields below it.
func (e entry) service() (Service, error) {
	name, err := serviceName(strings.TrimPrefix(e.key, "services."))
	if err != nil {
		return Service{}, e.invalid(err)
	}
	fields := []entry{{key: e.key + ".image", line: e.line, value: e.value}}
	if e.value.Kind == yaml.MappingNode {
		if fields, err = e.children(); err != nil {
			return Service{}, err
		}
	}
	s := Service{Name: name}
	for _, field := range fields {
		if err := s.set(e.key, field); err != nil {
			return Service{}, err
		}
	}
	if s.Image == "" {
		return Service{}, e.invalid(errors.New(`given an "image"`))
	}
	return s, nil
}

// set reads one field of the service whose own key is parent.
func (s *Service) set(parent string, field entry) error {
	value, err := scalar(field.value)
	switch strings.ToLower(strings.TrimPrefix(field.key, parent)) {
	case ".image":
		s.Image, err = imageRef(value)
	case ".ready":
		s.Ready = value
	case ".port":
		s.Port, err = portNumber(value)
	case ".command":
		if field.value.Kind == yaml.ScalarNode {
			keepVariable := func(name string) string { return "$" + name }
			s.Command, err = shell.Fields(value, keepVariable)
		} else {
			s.Command, err = field.items()
		}
	case ".env":
		s.Env, err = field.items()
		if slices.ContainsFunc(s.Env, func(entry string) bool { return !strings.Contains(entry, "=") }) {
			err = errors.New("given a value for each name")
		}
	default:
		return field.unknown(keysBelow(parent, "image", "ready", "port", "command", "env"))
	}
	if err != nil {
		return field.invalid(err)
	}
	return nil
}
