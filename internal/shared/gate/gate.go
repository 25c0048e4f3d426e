// Package gate defines a gate: a shell command that must pass before work is accepted. It also combines the
// detected gates with the user's settings. It runs nothing.
package gate

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Kind is what a gate checks. It follows from the name: "test" and "test:api" are both of kind Test.
type Kind string

// The kinds, in the order in which gates are listed. Any other name is Other.
const (
	Format Kind = "format"
	Lint   Kind = "lint"
	Types  Kind = "types"
	Test   Kind = "test"
	Other  Kind = ""
)

// The names under which ralph-box reports its own steps and checks beside the project's gates.
const (
	Install  = "install"
	Setup    = "setup"
	Coverage = "test-coverage"
)

// Advice for a project that has no gate, or whose gates fail before any work.
const (
	HowToName = "name one with --gate test=CMD or under gates: in .ralph/config.yaml, " +
		"or let `ralph-box doctor --fix` find one"
	HowToSetUp = "if the box lacks something, `ralph-box doctor --fix` has an agent find the settings"
)

// FilesPlaceholder is the placeholder in a gate's command that is replaced with the changed files.
const FilesPlaceholder = "{files}"

// A Gate is a shell command that must exit 0, with no failure in its own report.
type Gate struct {
	Name    string
	Dir     string // where it runs, relative to the project; empty for the root
	Command string
	// Fix is a formatter's command that rewrites files. A gate that has one needs no Command.
	Fix string
	// LintFix is a linter's command that fixes its own findings, for `ralph-box lint-fix`. It never decides whether the
	// gate passes.
	LintFix string
	// Files are patterns, relative to Dir, that choose which changed files replace the placeholder. No pattern means
	// all of them, and a leading "!" excludes.
	Files []string
	// Bin are folders, relative to the project, that go first on the PATH.
	Bin []string
	// JUnit is a pattern, relative to Dir, of the reports that the command writes.
	JUnit string
	// Reports is the same for the reports that the project's test runners are known to write.
	Reports string
	// From is the file from which it was detected, or empty for the user's own.
	From string
	// OnlyPrints means that the command is a script or a make target that only prints, and so checks nothing.
	OnlyPrints bool

	Timeout  time.Duration // 0 means the run's timeout for gates
	Optional bool          // a failure is reported, but does not block the work
	Serial   bool          // no other gate runs at the same time
}

// kindsByName is keyed by the part of a name that comes before any colon.
var kindsByName = map[string]Kind{
	"format": Format, "fmt": Format,
	"lint":  Lint,
	"types": Types, "typecheck": Types,
	"test": Test, "tests": Test, "unit": Test, "e2e": Test, "integration": Test,
}

// KindOf returns the kind of gate that a name stands for.
func KindOf(name string) Kind {
	first, _, _ := strings.Cut(strings.ToLower(name), ":")
	return kindsByName[first]
}

// Kind returns the gate's kind.
func (g Gate) Kind() Kind { return KindOf(g.Name) }

// ShellCommand returns the command as a person would type it at the project's root.
func (g Gate) ShellCommand() string {
	command := cmp.Or(g.Command, g.Fix)
	if g.Dir != "" {
		return "cd " + Quote(g.Dir) + " && " + command
	}
	return command
}

// SameCheck reports whether two gates do the same, whatever they are called.
func (g Gate) SameCheck(other Gate) bool {
	return g.Dir == other.Dir &&
		g.Command == other.Command &&
		g.Fix == other.Fix &&
		slices.Equal(g.Files, other.Files)
}

// SelectFiles returns those of the project's files that the gate is given in place of its placeholder, relative to Dir.
func (g Gate) SelectFiles(names []string) []string {
	prefix := ""
	if g.Dir != "" {
		prefix = g.Dir + "/"
	}
	var selected []string
	for _, name := range names {
		relative, isInside := strings.CutPrefix(name, prefix)
		if isInside && g.wantsFile(relative) {
			selected = append(selected, relative)
		}
	}
	return selected
}

// wantsFile applies the patterns in Files. The last one that matches decides. A file that none matches is wanted
// only if all the patterns are exclusions.
func (g Gate) wantsFile(name string) bool {
	isInclusion := func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }
	wanted := !slices.ContainsFunc(g.Files, isInclusion)
	for _, pattern := range g.Files {
		if Matches(strings.TrimPrefix(pattern, "!"), name) {
			wanted = isInclusion(pattern)
		}
	}
	return wanted
}

// Matches reports whether name is pattern, lies in the folder that pattern
// names, or matches it as a glob.
func Matches(pattern, name string) bool {
	pattern = path.Clean(pattern)
	return pattern == "." || name == pattern || strings.HasPrefix(name, pattern+"/") ||
		doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// Quote quotes s, if necessary, so that sh reads it as one word.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:@+,"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
