package gate

import (
	"cmp"
	"slices"
	"strings"
)

// Off is written in place of a command to remove a gate or the install step.
const Off = "off"

// A Setting is what the user says of a gate. With a command it is a gate of its
// own, in place of those that it names; without one it adjusts them.
type Setting struct {
	Gate
	Off bool
}

// IsGate reports whether the setting brings its own command.
func (s Setting) IsGate() bool { return !s.Off && (s.Command != "" || s.Fix != "") }

// Names reports whether the setting is about a gate. The name of a kind stands
// for all of that kind, so "test" replaces "test:api" too, while "e2e" adds to it.
func (s Setting) Names(name string) bool {
	whole := []string{"format", "fmt", "lint", "types", "typecheck", "test", "tests"}
	return s.Name == name || slices.Contains(whole, strings.ToLower(s.Name)) && s.Kind() == KindOf(name)
}

// adjust returns g with what the setting says of it.
func (s Setting) adjust(g Gate) Gate {
	g.Timeout, g.JUnit, g.Fixer = cmp.Or(s.Timeout, g.Timeout), cmp.Or(s.JUnit, g.JUnit), cmp.Or(s.Fixer, g.Fixer)
	g.Optional, g.Serial = g.Optional || s.Optional, g.Serial || s.Serial
	return g
}

// Apply returns the gates that result from the detected ones and the settings,
// in the order of their kinds. The settings' own gates get bin on their PATH.
func Apply(detected []Gate, settings []Setting, bin []string) []Gate {
	gates := slices.DeleteFunc(slices.Clone(detected), func(g Gate) bool {
		return slices.ContainsFunc(settings, func(s Setting) bool { return (s.Off || s.IsGate()) && s.Names(g.Name) })
	})
	for _, s := range settings {
		if s.IsGate() {
			s.Bin = bin
			gates = append(gates, s.Gate)
		}
	}
	for _, s := range settings {
		for i, g := range gates {
			if !s.IsGate() && s.Names(g.Name) {
				gates[i] = s.adjust(g)
			}
		}
	}
	order := []Kind{Format, Lint, Types, Test, Other}
	slices.SortStableFunc(gates, func(a, b Gate) int { return slices.Index(order, a.Kind()) - slices.Index(order, b.Kind()) })
	return gates
}
