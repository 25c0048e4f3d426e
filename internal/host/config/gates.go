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

// gateFields returns how each key below a gate's name is written into s.
func gateFields(s *gate.Setting) map[string]func(value string) error {
	return map[string]func(string) error{
		"run":      func(value string) error { return setCommand(s, value) },
		"fix":      into(&s.Fix, nonEmpty).write,
		"junit":    into(&s.JUnit, nonEmpty).write,
		"timeout":  into(&s.Timeout, timeLimit).write,
		"optional": into(&s.Optional, boolean).write,
		"serial":   into(&s.Serial, boolean).write,
	}
}

// usualGates are the names that mean something to ralph-box.
var usualGates = []string{
	string(gate.Format), string(gate.Lint), string(gate.Types), string(gate.Test), gate.Coverage,
}

// parseGateName keeps "Test" from being a second gate beside "test".
func parseGateName(name string) (string, error) {
	if lower := strings.ToLower(name); slices.Contains(usualGates, lower) {
		return lower, nil
	}
	return gateName(name)
}

var errNoCommand = errors.New("a command, or off")

func setCommand(s *gate.Setting, command string) error {
	command = strings.TrimSpace(command)
	switch {
	case command == "":
		return errNoCommand
	case strings.EqualFold(command, gate.Off):
		s.Command = ""
		s.Off = true
	default:
		s.Command = command
	}
	return nil
}

func newGate(name, command string) (s gate.Setting, err error) {
	if s.Name, err = parseGateName(strings.TrimSpace(name)); err != nil {
		return s, err
	}
	err = setCommand(&s, command)
	return s, err
}

// applyGates needs no trust, since a gate runs only in the box.
func (l *loader) applyGates(gates entry, _ bool) error {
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

// gate reads "name: command", or "name:" with the fields below it.
func (e entry) gate() (s gate.Setting, err error) {
	if s.Name, err = parseGateName(strings.TrimPrefix(e.key, "gates.")); err != nil {
		return s, e.invalid(err)
	}
	fields := []entry{e}
	if e.value.Kind == yaml.MappingNode {
		if fields, err = e.children(); err != nil {
			return s, err
		}
	}
	writers := gateFields(&s)
	for _, field := range fields {
		write := writers[cmp.Or(normalize(strings.TrimPrefix(field.key, e.key)), "run")]
		if write == nil {
			return s, field.unknown(keysBelow(e.key, slices.Sorted(maps.Keys(writers))...))
		}
		value, err := scalar(field.value)
		if err == nil {
			err = write(value)
		}
		if err != nil {
			return s, field.invalid(err)
		}
	}
	if s.Kind() == gate.Lint { // the key "fix" has another meaning for a linter than for a formatter
		s.LintFix = s.Fix
		s.Fix = ""
	}
	return s, e.checkGate(s)
}

func (e entry) checkGate(s gate.Setting) error {
	if s.Fix != "" && s.Kind() != gate.Format {
		return e.invalid(errors.New(`without "fix", which only a format or lint gate has`))
	}
	canBeDetected := s.Kind() != gate.Other || s.Name == gate.Coverage
	if s.IsGate() || s.Off || canBeDetected {
		return nil
	}
	if kind, ok := nearest(s.Name, usualGates); ok {
		return problem.Usage("line %d: %s has no command", e.line, e.key).WithFix("did you mean %q?", "gates."+kind)
	}
	return e.invalid(errNoCommand)
}

// setGate adds what a stronger source says of a gate. A new command starts
// afresh; anything else adjusts what is there.
func (l *loader) setGate(s gate.Setting) {
	l.addOrigin("gates")
	if s.IsGate() || s.Off {
		l.Gates = slices.DeleteFunc(l.Gates, func(old gate.Setting) bool { return old.Name == s.Name })
	}
	l.Gates = append(l.Gates, s)
}
