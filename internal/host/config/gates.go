package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// gateFields are the keys below a gate's name.
var gateFields = map[string]func(*gate.Setting, string) error{
	"run":      setCommand,
	"fix":      func(s *gate.Setting, value string) (err error) { s.Fix, err = nonEmpty(value); return err },
	"junit":    func(s *gate.Setting, value string) (err error) { s.JUnit, err = nonEmpty(value); return err },
	"timeout":  func(s *gate.Setting, value string) (err error) { s.Timeout, err = timeLimit(value); return err },
	"optional": func(s *gate.Setting, value string) (err error) { s.Optional, err = boolean(value); return err },
	"serial":   func(s *gate.Setting, value string) (err error) { s.Serial, err = boolean(value); return err },
}

// usualGates are the names that mean something to ralph-box.
var usualGates = []string{string(gate.Format), string(gate.Lint), string(gate.Types), string(gate.Test), gate.Coverage}

// gateNamed keeps "Test" from being a second gate beside "test".
func gateNamed(name string) (string, error) {
	if lower := strings.ToLower(name); slices.Contains(usualGates, lower) {
		return lower, nil
	}
	return gateName(name)
}

var errNoCommand = errors.New("a command, or off")

func setCommand(s *gate.Setting, command string) error {
	if s.Command = strings.TrimSpace(command); s.Command == "" {
		return errNoCommand
	}
	if strings.EqualFold(s.Command, gate.Off) {
		s.Command, s.Off = "", true
	}
	return nil
}

func newGate(name, command string) (s gate.Setting, err error) {
	s.Name, err = gateNamed(strings.TrimSpace(name))
	return s, cmp.Or(err, setCommand(&s, command))
}

// applyGates takes "name: command", or "name:" with the fields below it.
func (l *loader) applyGates(gates entry) error {
	all, err := gates.children()
	if err != nil {
		return err
	}
	for _, e := range all {
		s, err := e.gate()
		if err != nil {
			return err
		}
		l.setGate(s)
	}
	return nil
}

func (e entry) gate() (s gate.Setting, err error) {
	if s.Name, err = gateNamed(strings.TrimPrefix(e.key, "gates.")); err != nil {
		return s, e.invalid(err)
	}
	fields := []entry{{key: e.key, line: e.line, value: e.value}}
	if e.value.Kind == yaml.MappingNode {
		if fields, err = e.children(); err != nil {
			return s, err
		}
	}
	for _, field := range fields {
		set := gateFields[cmp.Or(squash(field.key[len(e.key):]), "run")]
		if set == nil {
			var known []string
			for _, key := range slices.Sorted(maps.Keys(gateFields)) {
				known = append(known, e.key+"."+key)
			}
			return s, field.unknown(known)
		}
		value, err := field.text(false)
		if err == nil {
			err = set(&s, strings.TrimSpace(value))
		}
		if err != nil {
			return s, field.invalid(err)
		}
	}
	if s.Kind() == gate.Lint {
		s.Fix, s.Fixer = "", s.Fix
	}
	switch {
	case s.Fix != "" && s.Kind() != gate.Format:
		return s, e.invalid(errors.New(`without "fix", which only a format or lint gate has`))
	case !s.IsGate() && !s.Off && s.Kind() == gate.Other && s.Name != gate.Coverage: // nothing could be detected for it
		if kind, ok := nearest(s.Name, usualGates); ok {
			return s, problem.Usage("line %d: %s has no command", e.line, e.key).WithFix("did you mean %q?", "gates."+kind)
		}
		return s, e.invalid(errNoCommand)
	default:
		return s, nil
	}
}

// setGate adds what a stronger source says of a gate. A new command starts
// afresh; anything else adjusts what is there.
func (l *loader) setGate(s gate.Setting) {
	l.noteOrigin("gates", true)
	if s.IsGate() || s.Off {
		l.Gates = slices.DeleteFunc(l.Gates, func(old gate.Setting) bool { return old.Name == s.Name })
	}
	l.Gates = append(l.Gates, s)
}
