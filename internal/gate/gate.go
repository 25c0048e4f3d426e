// Package gate says what a gate is: a shell command whose exit status decides
// whether work is accepted. It runs nothing.
package gate

import (
	"strings"
	"time"
)

// Kind is the job of a gate, which its name gives: "test" and "test:api" are
// both of kind Test.
type Kind string

// The kinds, in the order in which gates are listed. Any other name is Other.
const (
	Format Kind = "format"
	Lint   Kind = "lint"
	Types  Kind = "types"
	Test   Kind = "test"
	Other  Kind = ""
)

// The names of the checks that are not a command of the project's.
const (
	Install  = "install"
	Coverage = "test-coverage"
)

// FilesMark stands in a command for the changed files.
const FilesMark = "{files}"

// A Gate is a shell command that must exit 0.
type Gate struct {
	Name    string
	Dir     string // where it runs, relative to the project; empty for the root
	Command string
	// Fix is a formatter that rewrites files. A gate that has one needs no Command.
	Fix string
	// Files are the patterns, relative to Dir, of what FilesMark stands for.
	// None means every changed file; a leading "!" excludes.
	Files []string
	// Bin are folders, relative to the project, that go first on the PATH.
	Bin []string
	// JUnit is a pattern, relative to Dir, of the reports that the command writes.
	JUnit string

	Timeout  time.Duration // 0: the run's
	Optional bool          // a failure is reported, and holds nothing back
	Serial   bool          // no other gate runs beside it
}

var kinds = map[string]Kind{
	"format": Format, "fmt": Format,
	"lint":  Lint,
	"types": Types, "typecheck": Types,
	"test": Test, "tests": Test, "unit": Test, "e2e": Test, "integration": Test,
}

// KindOf returns the kind of gate that a name stands for.
func KindOf(name string) Kind {
	first, _, _ := strings.Cut(strings.ToLower(name), ":")
	return kinds[first]
}

// Kind returns the gate's kind.
func (g Gate) Kind() Kind { return KindOf(g.Name) }
