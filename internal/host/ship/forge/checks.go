package forge

import (
	"cmp"
	"slices"
)

// severity orders the states, from the one that holds up least.
var severity = map[CheckState]int{Passed: 0, Pending: 1, Failed: 2}

// worstOfEachName returns one check for each name, in the order of the names. Several workflows or pipelines may have
// a job of the same name, and the success of one must not hide the failure of another.
func worstOfEachName(checks []Check) []Check {
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(severity[b.State], severity[a.State]))
	})
	return slices.CompactFunc(checks, func(a, b Check) bool { return a.Name == b.Name })
}
