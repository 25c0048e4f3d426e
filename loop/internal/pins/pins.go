// Package pins finds the changes that an attempt made to what defines its
// gates, and says how those files must look for the gates to run as they were
// last accepted. It compares two trees and runs nothing.
package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/gate"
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

// Compare returns at most one Change per path, sorted. The gates are Before's.
func Compare(gates []gate.Gate, d Diff) []Change {
	var changes []Change
	for _, name := range slices.Sorted(slices.Values(d.Changed)) {
		c := Change{Path: name, Pinned: &Version{Content: d.Before.Read(name), Absent: !d.Before.Has(name)}}
		for _, g := range gates {
			words := strings.Fields(g.Command)
			if len(words) == 2 && words[0] == "sh" && path.Join(g.Dir, words[1]) == name {
				c.Gates = append(c.Gates, g.Name)
			}
		}
		if c.Gates != nil {
			changes = append(changes, c)
		}
	}
	return changes
}
