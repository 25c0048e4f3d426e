package roster

import (
	"maps"
	"slices"
	"strings"
)

// gains are the statements and values of the new and edited tests. An old test with no counterpart may
// live on in them: merged with another, split in two, or as a row of a table.
type gains struct {
	lines, newLines bag
	cells, newCells bag // the values and names in tests with a table, and pairs of values
}

func gainsOf(fresh []*entry, m matching) gains {
	g := gains{bag{}, bag{}, bag{}, bag{}}
	seen := map[*code]bool{} // many tests share a helper
	tally := func(e *entry, n int) {
		isTable := e.loops || len(e.rows.words) > 0
		for _, c := range append([]*code{e.code, e.rows}, e.helpers...) {
			if seen[c] {
				continue
			}
			seen[c] = true
			g.newLines.add(c.lines, n)
			g.lines.add(c.lines, max(n, 0))
			if isTable {
				cells := slices.Concat(c.literals, pairs(c.literals))
				for _, value := range c.literals {
					cells = append(cells, asTitle(value))
				}
				g.newCells.add(cells, n)
				g.cells.add(slices.Concat(c.words, c.literals), max(n, 0))
			}
		}
	}
	for _, e := range fresh {
		if was := m.was[e]; e.off == "" && (was == nil || differs(was, e)) {
			tally(e, 1)
			if was != nil {
				tally(was, -1)
			}
		}
	}
	return g
}

func asTitle(s string) string { return "\n" + strings.ReplaceAll(s, " ", "_") }

// absorb reports whether a test lives on in the gains.
func (g gains) absorb(e *entry) bool {
	if len(e.lines) == 0 {
		return false
	}
	// Set-up is often shared, so only the last statement has to be new there.
	if last := e.lines[len(e.lines)-1]; g.newLines[last] > 0 && share(e.lines, g.lines) >= 0.9 {
		g.newLines[last]--
		return true
	}
	if title := asTitle(`"` + e.Name); e.Name != "" && g.newCells[title] > 0 {
		g.newCells[title]--
		return true
	}
	isMessage := func(s string) bool { return strings.Contains(s, "%") }
	values := slices.DeleteFunc(slices.Clone(e.literals), isMessage)
	row := values
	if len(values) > 1 {
		row = pairs(values)
	}
	return len(values) > 0 &&
		share(values, g.cells) == 1 &&
		share(row, g.newCells) >= 0.5 &&
		share(slices.Collect(maps.Keys(e.calls)), g.cells) >= 0.5
}

// share returns how many of the items are in b, as a fraction.
func share(items []string, b bag) float64 {
	distinct := bag{}
	for _, item := range items {
		distinct[item] = 1
	}
	return distinct.keptIn(b)
}
