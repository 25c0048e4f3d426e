// Package gate says what a gate is: a shell command whose exit status decides
// whether work is accepted. It runs nothing.
package gate

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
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
	Setup    = "setup"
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
	// Fixer is a linter's own way to mend its findings. No verdict rests on it.
	Fixer string
	// Files are the patterns, relative to Dir, of what FilesMark stands for.
	// None means every changed file; a leading "!" excludes.
	Files []string
	// Bin are folders, relative to the project, that go first on the PATH.
	Bin []string
	// JUnit is a pattern, relative to Dir, of the reports that the command writes.
	JUnit string
	// Idle means that the command is a script or target that only prints.
	Idle bool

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

// Shown returns the command as a person would type it at the project's root.
func (g Gate) Shown() string {
	command := cmp.Or(g.Command, g.Fix)
	if g.Dir != "" {
		return "cd " + Quote(g.Dir) + " && " + command
	}
	return command
}

// SameCheck reports whether two gates do the same, whatever they are called.
func (g Gate) SameCheck(other Gate) bool {
	return g.Dir == other.Dir && g.Command == other.Command && g.Fix == other.Fix && slices.Equal(g.Files, other.Files)
}

// Select returns those of the project's files that FilesMark stands for,
// relative to Dir.
func (g Gate) Select(names []string) []string {
	var selected []string
	for _, name := range names {
		if g.Dir != "" {
			var inside bool
			if name, inside = strings.CutPrefix(name, g.Dir+"/"); !inside {
				continue
			}
		}
		wanted := !slices.ContainsFunc(g.Files, func(pattern string) bool { return !strings.HasPrefix(pattern, "!") })
		for _, pattern := range g.Files {
			if pattern, excludes := strings.CutPrefix(pattern, "!"); Matches(pattern, name) {
				wanted = !excludes
			}
		}
		if wanted {
			selected = append(selected, name)
		}
	}
	return selected
}

// Matches reports whether name is pattern, lies in the folder that pattern
// names, or matches it as a glob.
func Matches(pattern, name string) bool {
	pattern = path.Clean(pattern)
	return pattern == "." || name == pattern || strings.HasPrefix(name, pattern+"/") ||
		doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// Quote makes s one word for sh.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:@+,"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
