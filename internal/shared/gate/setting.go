package gate

import (
	"cmp"
	"slices"
	"strings"
)

// Off is written in place of a command to remove a gate or the install step.
const Off = "off"

// A Setting is the user's configuration of a gate. With a command, it defines a gate that replaces the detected gates
// to which it applies. Without one, it changes their options or turns them off.
type Setting struct {
	Gate
	Off bool
}

// IsGate reports whether the setting brings its own command.
func (s Setting) IsGate() bool { return !s.Off && (s.Command != "" || s.Fix != "") }

// kindNames are the setting names that stand for every gate of their kind.
var kindNames = []string{"format", "fmt", "lint", "types", "typecheck", "test", "tests"}

// AppliesTo reports whether the setting applies to the gate with this name. The name of a kind stands for all gates of
// that kind, so "test" also replaces "test:api", while "e2e" adds a gate beside it.
func (s Setting) AppliesTo(name string) bool {
	if s.Name == name {
		return true
	}
	return slices.Contains(kindNames, strings.ToLower(s.Name)) && s.Kind() == KindOf(name)
}

// adjust returns g with the options that the setting gives.
func (s Setting) adjust(g Gate) Gate {
	g.Timeout = cmp.Or(s.Timeout, g.Timeout)
	g.JUnit = cmp.Or(s.JUnit, g.JUnit)
	g.LintFix = cmp.Or(s.LintFix, g.LintFix)
	g.Optional = g.Optional || s.Optional
	g.Serial = g.Serial || s.Serial
	return g
}

// removes reports whether the setting replaces a detected gate or turns it off.
func (s Setting) removes(g Gate) bool { return (s.Off || s.IsGate()) && s.AppliesTo(g.Name) }

// Apply combines the detected gates with the settings, and sorts the result by kind. The gates that the settings define
// get the folders in bin on their PATH.
func Apply(detected []Gate, settings []Setting, bin []string) []Gate {
	gates := slices.DeleteFunc(slices.Clone(detected), func(g Gate) bool {
		return slices.ContainsFunc(settings, func(s Setting) bool { return s.removes(g) })
	})
	for _, s := range settings {
		if s.IsGate() {
			s.Bin = bin
			gates = append(gates, s.Gate)
		}
	}
	for _, s := range settings {
		for i, g := range gates {
			if !s.IsGate() && s.AppliesTo(g.Name) {
				gates[i] = s.adjust(g)
			}
		}
	}
	order := []Kind{Format, Lint, Types, Test, Other}
	slices.SortStableFunc(gates, func(a, b Gate) int {
		return slices.Index(order, a.Kind()) - slices.Index(order, b.Kind())
	})
	return gates
}
