// Package pins finds the changes that an attempt made to what defines its gates, and says how those files must look
// for the gates to run as they were last accepted. It compares two trees and runs nothing.
//
// It interprets no language. It follows the words of a gate's command to the scripts, recipes and settings that they
// name, and leaves it to running the gate to show what a change does. Only the few changes that running cannot show,
// because no code violates them yet, are judged by their text.
package pins

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Diff is the last accepted tree and an attempt's.
type Diff struct {
	Before, After gate.Tree
	Changed       []string // added, modified or removed between the two
	// NewGates are the required gates of After. If nil, they are taken to be those of Before.
	NewGates []gate.Gate
}

// A Change is an edit to a file that defines gates.
type Change struct {
	Path    string
	What    string   // the part of the file, for people; "" when it is the whole file
	Gates   []string // the names of the gates that it defines
	Weakens string   // how it plainly removes a check, if it does
	Pinned  *Version // the file as the pinned run must have it; nil if After's will do
	// Doubt says why honest work may fail with the pinned file, if there is such a reason.
	Doubt string
	// IsSettings means that the file holds a tool's settings, and no commands.
	IsSettings bool
}

// A Version is the state of one file.
type Version struct {
	Content string
	Absent  bool // the file must not exist
}

// A comparison collects the changes of one Diff.
type comparison struct {
	Diff
	before, after []*definition // of the old gates in Before, and of the new gates in After
	changes       map[string]*Change
}

// Compare returns at most one Change per path, sorted. The gates are Before's.
// A path need not be in Changed: a new folder can disable a Makefile's target.
func Compare(gates []gate.Gate, d Diff) []Change {
	c := comparison{Diff: d, changes: map[string]*Change{}}
	if d.NewGates == nil {
		c.NewGates = gates
	}
	for _, g := range gates {
		c.before = append(c.before, define(g, d.Before))
	}
	for _, g := range c.NewGates {
		c.after = append(c.after, define(g, d.After))
	}
	for _, old := range c.before {
		now := define(old.gate, d.After)
		c.compareCommands(old, now)
		for _, name := range d.Changed {
			c.compareSettings(old, name)
			c.comparePython(old, name)
			c.compareVerification(old, name)
		}
		c.findLostChecks(old, now)
	}

	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(c.changes)) {
		change := *c.changes[name]
		if change.Pinned != nil && path.Base(name) == packageJSON && d.Before.Has(name) {
			change.Pinned = &Version{Content: withOldKeys(name, d.Before.Read(name), d.After.Read(name))}
		}
		changes = append(changes, change)
	}
	return changes
}

// Scripts returns the files of a tree that hold a gate's commands.
func Scripts(g gate.Gate, tree gate.Tree) []string {
	return slices.Sorted(maps.Keys(define(g, tree).text))
}

// report records a change to a gate's definition. A second change to a file is merged into the first.
func (c *comparison) report(old *definition, change Change) {
	first := c.changes[change.Path]
	if first == nil {
		first = &change
		c.changes[change.Path] = first
	}
	if !slices.Contains(first.Gates, old.gate.Name) {
		first.Gates = append(first.Gates, old.gate.Name)
	}
	if first.What != "" && !strings.Contains(first.What, change.What) {
		first.What += ", " + change.What
	}
	first.Weakens = cmp.Or(first.Weakens, change.Weakens)
	first.Pinned = cmp.Or(first.Pinned, change.Pinned)
	first.Doubt = cmp.Or(first.Doubt, change.Doubt)
}

func (c *comparison) asBefore(name string) *Version {
	return &Version{Content: c.Before.Read(name), Absent: !c.Before.Has(name)}
}

// compareVerification guards the key that configures the gates of the next run.
func (c *comparison) compareVerification(old *definition, name string) {
	const key = "verification"
	if name == ".claude/settings.yaml" && !slices.Equal(factsIn(c.Before, name, key), factsIn(c.After, name, key)) {
		const how = "it changes the gates of the next run"
		c.report(old, Change{Path: name, What: label(name, key), Weakens: how, Pinned: c.asBefore(name)})
	}
}

// forges matches the code of a conftest.py that overrides which tests run or how they ended.
var forges = lazy.Regexp(`exitstatus *= *(0|pytest\.ExitCode\.OK)|outcome *= *["']passed` +
	`|items\.clear\(|items\[:\] *= *\[\]|(?m:^(sys|os)\._?exit\(0?\))`)

// hook matches the name of a function or list that steers how pytest collects, runs or reports tests.
var hook = lazy.Regexp(`\bpytest_(runtest|pyfunc|collect|ignore|report|session|cmdline)\w*|collect_ignore.*`)

func hooksIn(tree gate.Tree, name string) []string { return hook.FindAllString(tree.Read(name), -1) }

// comparePython finds the modules that Python would load ahead of a tool or in its place, and hooks that forge results.
func (c *comparison) comparePython(old *definition, name string) {
	module, isPython := strings.CutSuffix(name, ".py")
	if !isPython || c.isInNewOrRemovedPackage(name) {
		return
	}
	module = strings.TrimSuffix(strings.TrimSuffix(module, "/__main__"), "/__init__")
	base := path.Base(module)
	isNew := !c.Before.Has(name)
	for _, r := range old.runs {
		change := Change{Path: name, Pinned: c.asBefore(name)}
		switch {
		case r.checker == nil || !r.checker.Reads(name) || base == "conftest" && r.checker.Kind != gate.Test:
			continue
		case isNew && (base == "sitecustomize" || base == "usercustomize"):
		case isNew && module == path.Join(r.dir, r.checker.Name):
			change.Weakens = "Python would run it in place of " + base
		case base == "conftest" && forges.MatchString(c.After.Read(name)) && !c.hadForgingHook():
			change.Weakens = "it overrides which tests run or how they ended"
		case base == "conftest" && !slices.Equal(hooksIn(c.Before, name), hooksIn(c.After, name)):
			change.What = "the hooks"
		default:
			continue
		}
		c.report(old, change)
	}
}

// hadForgingHook looks in all the changed files, since a conftest.py may have moved.
func (c *comparison) hadForgingHook() bool {
	return slices.ContainsFunc(c.Changed, func(name string) bool {
		return path.Base(name) == "conftest.py" && forges.MatchString(c.Before.Read(name))
	})
}

// within reports whether a path is a folder, or lies in it.
func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// inList reports whether a word is in a list of words that are separated by spaces.
func inList(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// without returns the elements of all that others lacks.
func without[T comparable](all, others []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return slices.Contains(others, element) })
}
