package toolchains

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Checker is a program that a gate may run, and whose settings are then part of the gate.
type Checker struct {
	// Name is the program, followed by the argument that chooses it if it has several jobs, as in "cargo test".
	Name string
	// Kind is empty for a program that only stands between a gate and a checker.
	Kind gate.Kind
	// Package is what a manifest calls it, if that is not its name.
	Package string
	// Settings are the patterns of the files that configure it. After a "#" comes its section of a shared file, with
	// "/" between keys.
	Settings []string
	// NeedsSettings means that it does nothing useful without any.
	NeedsSettings bool

	aliases    []string
	extensions []string // of the files that it checks; those of its toolchain unless set
}

// otherCheckers is for the languages that have no entry.
var otherCheckers = []*Checker{
	{Name: "shellcheck", Kind: gate.Lint, Settings: []string{"{,.}shellcheckrc"}, extensions: []string{".sh"}},
}

// Checkers returns the checkers of all toolchains.
func Checkers() []*Checker { return allCheckers() }

var allCheckers = sync.OnceValue(func() []*Checker {
	all := slices.Clone(otherCheckers)
	for _, t := range All {
		for _, checker := range t.checkers {
			if checker.extensions == nil {
				checker.extensions = t.tests.extensions
			}
			all = append(all, checker)
		}
	}
	return all
})

// Reads reports whether a file is in the checker's language.
func (c *Checker) Reads(name string) bool { return slices.Contains(c.extensions, path.Ext(name)) }

// CheckersIn returns the checkers that the words of a command name.
func CheckersIn(words []string) []*Checker {
	var found []*Checker
	for i, word := range words {
		if strings.Contains(word, "bin/") {
			word = strings.TrimSuffix(path.Base(word), ".js")
		}
		var plain, chosen []*Checker
		for _, checker := range Checkers() {
			program, argument, hasArgument := strings.Cut(checker.Name, " ")
			switch {
			case hasArgument && program == word && slices.Contains(words[i+1:], argument):
				chosen = append(chosen, checker)
			case checker.Name == word || slices.Contains(checker.aliases, word):
				plain = append(plain, checker)
			}
		}
		for _, checker := range append(plain, chosen...) {
			// "ruff format" is not the linter "ruff", but "cargo test" still obeys the settings of "cargo".
			isOtherJob := chosen != nil && checker.Kind != gate.Other && !slices.Contains(chosen, checker)
			if !isOtherJob && !slices.Contains(found, checker) {
				found = append(found, checker)
			}
		}
	}
	return found
}
