package report

import (
	"cmp"
	"fmt"
	"slices"
)

// The measures of the dependency graph, in pixels.
const nodeWidth, nodeHeight, columnGap, rowGap = 168, 42, 44, 10

// A graph has a column for each step of dependency, from left to right.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         []string   // as SVG paths
	Loose         []*Feature // that neither need nor are needed
}

type node struct {
	*Feature
	X, Y int

	needs           []*node
	column          int
	linked, visited bool
}

// graph lays the plan out.
func (r *Report) graph() (g graph) {
	nodes := link(r.Features)
	var columns [][]*node
	for _, n := range nodes {
		if !n.linked {
			g.Loose = append(g.Loose, n.Feature)
			continue
		}
		for n.depth() >= len(columns) {
			columns = append(columns, nil)
		}
		columns[n.column] = append(columns[n.column], n)
	}
	for _, column := range columns {
		// Each goes as near to the level of what it needs as there is room.
		slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.pull(), b.pull()) })
		free := 1
		for _, n := range column {
			n.X, n.Y = 1+n.column*(nodeWidth+columnGap), max(free, n.pull())
			free = n.Y + nodeHeight + rowGap
			g.Nodes, g.Width, g.Height = append(g.Nodes, n), n.X+nodeWidth+1, max(g.Height, n.Y+nodeHeight+1)
		}
	}
	for _, n := range g.Nodes {
		for _, needed := range n.needs {
			from, to := needed.Y+nodeHeight/2, n.Y+nodeHeight/2
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %dH%dC%d %[2]d %[4]d %[5]d %d %[5]d", needed.X+nodeWidth, from, n.X-columnGap, n.X-columnGap/2, to, n.X))
		}
	}
	return g
}

func link(features []*Feature) (nodes []*node) {
	byID := map[string]*node{}
	for _, f := range features {
		n := &node{Feature: f}
		nodes, byID[f.ID] = append(nodes, n), cmp.Or(byID[f.ID], n)
	}
	for _, n := range nodes {
		for _, id := range n.DependsOn {
			if needed := byID[id]; needed != nil && needed != n {
				n.needs, n.linked, needed.linked = append(n.needs, needed), true, true
			}
		}
	}
	return nodes
}

// depth ends for a plan that goes in a circle, too.
func (n *node) depth() int {
	if !n.visited {
		n.visited = true
		for _, needed := range n.needs {
			n.column = max(n.column, needed.depth()+1)
		}
	}
	return n.column
}

func (n *node) pull() (y int) {
	for _, needed := range n.needs {
		y += needed.Y
	}
	return y / max(len(n.needs), 1)
}
