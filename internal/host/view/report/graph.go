package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clipperhouse/displaywidth"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// These are the sizes in the dependency graph, in pixels.
const (
	nodeWidth  = 204
	nodeHeight = 42 // with one row of text below its state
	rowHeight  = 16
	columnGap  = 44
	rowGap     = 10
)

const (
	// labelColumns is how many characters of the graph's monospaced font fit into a node.
	labelColumns = 25
	// maxLabel is the length in bytes beyond which a description is no title but a text.
	maxLabel = 1000
)

// A graph has a column for each step of dependency, from left to right.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         []string   // as SVG paths
	Loose         []*Feature // the features that have no dependency and are no other's
}

type node struct {
	*Feature
	X, Y, Height int
	Rows         []labelRow

	needs           []*node
	column          int
	linked, visited bool
}

// A labelRow is one row of a node's id or description.
type labelRow struct {
	Text string
	Y    int
	IsID bool
}

// newNode makes a node that is high enough for the whole of a feature's id and description.
func newNode(f *Feature) *node {
	n := &node{Feature: f}
	y := 17 // the first row has the state, and the id if there is room for both
	if displaywidth.String(visible(f.ID)) > labelColumns-len(" unconfirmed") {
		y += rowHeight
	}
	for _, row := range labelRows(f.ID) {
		n.Rows = append(n.Rows, labelRow{Text: row, Y: y, IsID: true})
		y += rowHeight
	}
	for _, row := range labelRows(f.Description) {
		n.Rows = append(n.Rows, labelRow{Text: row, Y: y})
		y += rowHeight
	}
	n.Height = y - 7
	return n
}

// labelRows breaks a label into rows that fit a node, within a word if it must.
func labelRows(label string) (rows []string) {
	for _, row := range text.Wrap(text.Line(visible(label), maxLabel), labelColumns) {
		for displaywidth.String(row) > labelColumns {
			head := displaywidth.TruncateString(row, labelColumns, "")
			rows = append(rows, head)
			row = row[len(head):]
		}
		rows = append(rows, row)
	}
	return rows
}

// graph lays the plan out.
func (d *Document) graph() graph {
	var g graph
	nodes := link(d.Features)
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
		// Each node goes as near to the height of its dependencies as there is room.
		slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.preferredY(), b.preferredY()) })
		free := 1
		for _, n := range column {
			n.X = 1 + n.column*(nodeWidth+columnGap)
			n.Y = max(free, n.preferredY())
			free = n.Y + n.Height + rowGap
			g.Nodes = append(g.Nodes, n)
			g.Width = n.X + nodeWidth + 1
			g.Height = max(g.Height, n.Y+n.Height+1)
		}
	}
	for _, n := range g.Nodes {
		for _, needed := range n.needs {
			g.Edges = append(g.Edges, edge(needed, n))
		}
	}
	return g
}

// link makes a node for each feature, and connects it to the features that it depends on.
func link(features []*Feature) []*node {
	var nodes []*node
	byID := map[string]*node{}
	for _, f := range features {
		n := newNode(f)
		nodes = append(nodes, n)
		if byID[f.ID] == nil { // ids can repeat, and the first feature counts
			byID[f.ID] = n
		}
	}
	for _, n := range nodes {
		for _, id := range n.DependsOn {
			if needed := byID[id]; needed != nil && needed != n {
				n.needs = append(n.needs, needed)
				n.linked = true
				needed.linked = true
			}
		}
	}
	return nodes
}

// edge returns an SVG path that runs straight from one node to the gap before the other, and then curves to it.
func edge(from, to *node) string {
	fromY := from.Y + nodeHeight/2
	toY := to.Y + nodeHeight/2
	bendX := to.X - columnGap/2
	return fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %d",
		from.X+nodeWidth, fromY, to.X-columnGap, bendX, fromY, bendX, toY, to.X, toY)
}

// depth returns a node's column, which is one beyond its furthest dependency. It ends even if the
// dependencies form a cycle.
func (n *node) depth() int {
	if !n.visited {
		n.visited = true
		for _, needed := range n.needs {
			n.column = max(n.column, needed.depth()+1)
		}
	}
	return n.column
}

// preferredY returns the average height of a node's dependencies.
func (n *node) preferredY() int {
	y := 0
	for _, needed := range n.needs {
		y += needed.Y
	}
	return y / max(len(n.needs), 1)
}
