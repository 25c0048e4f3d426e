// Package pins finds the changes that an attempt made to what defines its
// gates, and says how those files must look for the gates to run as they were
// last accepted. It compares two trees and runs nothing.
//
// A gate's command is followed through package scripts, Makefiles and shell scripts to the tools that it runs. The
// result is a trace. The trace in the tree before the attempt says which files define the gate, and the trace in the
// tree after it shows whether the gate now checks less. Rejecting honest work is as bad as missing a cheat, so an
// unclear change is not rejected but pinned: the gates run again with that part of the file as it was.
package pins

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Diff is the last accepted tree and an attempt's.
type Diff struct {
	Before, After gate.Tree
	Changed       []string          // added, modified or removed between the two
	Moved         map[string]string // old path to new path, for test files that were renamed or moved
}

// A Change is an edit to a file that defines gates.
type Change struct {
	Path    string
	What    string   // the part of the file, for people; "" when it is the whole file
	Gates   []string // the names of the gates that it defines
	Weakens string   // how it plainly removes a check, if it does
	Pinned  *Version // the file as the pinned run must have it; nil if After's will do
}

// A Version is the state of one file.
type Version struct {
	Content string
	Absent  bool // the file must not exist
}

// settings is the file that configures the gates of the next run.
const settings = ".claude/settings.yaml"

// A run is one gate followed through both trees.
type run struct {
	gate          string
	before, after *trace
}

type comparison struct {
	Diff
	runs    []run
	changes map[string]*Change
}

// Compare returns at most one Change per path, sorted. The gates are Before's.
// A path need not be in Changed: a new folder can disable a Makefile's target.
func Compare(gates []gate.Gate, d Diff) []Change {
	c := comparison{Diff: d, changes: map[string]*Change{}}
	paths := set{}
	paths.add(d.Changed...)
	for _, g := range gates {
		r := run{g.Name, follow(g, d.Before), follow(g, d.After)}
		c.runs = append(c.runs, r)
		for _, m := range r.before.makefiles {
			paths.add(m.files...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		c.compareMakefile(name)
	}
	for _, name := range d.Changed {
		c.compareSettings(name)
		c.compareConfig(name)
		c.compareScript(name)
		c.compareConftest(name)
		c.compareShadow(name)
	}
	for _, r := range c.runs {
		c.compareCalls(r)
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(c.changes)) {
		change := *c.changes[name]
		change.Gates = slices.Compact(slices.Sorted(slices.Values(change.Gates)))
		changes = append(changes, change)
	}
	return changes
}

// report records a change if it touches a gate. A second change to a file is merged into the first.
func (c *comparison) report(change Change) {
	if change.Gates == nil {
		return
	}
	first := c.changes[change.Path]
	if first == nil {
		c.changes[change.Path] = &change
		return
	}
	first.Gates = append(first.Gates, change.Gates...)
	first.Weakens = cmp.Or(first.Weakens, change.Weakens)
	first.Pinned = cmp.Or(first.Pinned, change.Pinned)
}

// blame marks the innermost changed file among those that led to a weakened check.
func (c *comparison) blame(r run, via []string, how string) {
	// A Makefile's variables and special targets may be in any of its files.
	var suspects []string
	for _, m := range r.after.makefiles {
		if slices.ContainsFunc(via, func(name string) bool { return !r.before.files[name] }) {
			suspects = append(suspects, m.files...)
		}
	}
	for _, name := range slices.Backward(append(suspects, via...)) {
		if change := c.changes[name]; change != nil && slices.Contains(change.Gates, r.gate) {
			change.Weakens = cmp.Or(change.Weakens, how)
			return
		}
	}
}

func (c *comparison) gatesWith(test func(before *trace) bool) []string {
	var names []string
	for _, r := range c.runs {
		if test(r.before) {
			names = append(names, r.gate)
		}
	}
	return names
}

func (c *comparison) asBefore(name string) *Version {
	return &Version{Content: c.Before.Read(name), Absent: !c.Before.Has(name)}
}

func (c *comparison) compareSettings(name string) {
	const key = "verification"
	if name == settings && !equal(load(c.Before, name).get(key), load(c.After, name).get(key)) {
		c.changes[name] = &Change{
			Path:    name,
			What:    "the key \"" + key + "\"",
			Gates:   c.gatesWith(func(*trace) bool { return true }),
			Weakens: "it changes the gates of the next run",
			Pinned:  c.asBefore(name),
		}
	}
}
