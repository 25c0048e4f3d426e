package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A gathering goes through all that is around the list that was picked, so that
// no open item is left out in silence.
type gathering struct {
	plan   *Plan
	path   string
	picked map[*node]task
	holds  map[*node]bool  // a picked task, at any depth
	rivals map[*node]bool  // the tasks of every candidate
	keys   map[string]bool // that give the titles and states of picked tasks
	tasks  []task
}

// gather returns the picked tasks and those of like lists beside them, in the
// file's order, and warns of the rest.
func gather(p *Plan, root *node, best *candidate, all []*candidate) []task {
	g := gathering{plan: p, path: best.path, picked: map[*node]task{}, holds: map[*node]bool{}, rivals: map[*node]bool{}, keys: map[string]bool{}}
	isStated := false
	for _, t := range best.tasks {
		g.picked[t.node] = t
		states := slices.Concat(standingOf(t.node).flags, t.all(doneField), t.all(statusField))
		for _, m := range append(states, t.all(textField)...) {
			g.keys[fold(m.key)] = true
		}
		isStated = isStated || len(states) > 0
	}
	if !isStated { // or marking one done would change which lists are alike
		g.keys["passes"] = true
	}
	for _, c := range all {
		for _, t := range c.tasks {
			g.rivals[t.node] = t.kind == object
		}
	}
	if g.mark(root) {
		g.walk(root, "", "")
	}
	return g.tasks
}

func (g *gathering) mark(n *node) bool {
	if _, ok := g.picked[n]; ok {
		return true
	}
	for _, child := range n.children {
		if g.mark(child) {
			g.holds[n] = true
		}
	}
	return g.holds[n]
}

func (g *gathering) walk(n *node, path, priority string) {
	name, open := listNames[fold(n.key)].meaning, 0
	isWork := n.kind == list && (name == ofTasks || name == ofWork || stateOf(n.key).isToDo())
	for _, child := range n.children {
		t, isPicked := g.picked[child]
		childName := listNames[fold(child.key)].meaning
		switch {
		case isPicked:
			g.tasks = append(g.tasks, t)
		case !g.holds[child] && (g.rivals[child] || isWork && child.kind == word || n.kind == list && isLeaf(child) && (isWork || hasState(child))):
			if standingOf(child).isOpen() {
				open++
			}
		case child.kind < list, childName == ofOther && !g.holds[child]:
		case n.kind == list:
			g.walk(child, path, cmp.Or(child.get(priorityField), priority))
		case !g.holds[n] || g.holds[child] || !g.join(child, childName, priority):
			g.walk(child, path+"."+text.Head(child.key, 40), priority)
		}
	}
	if open > 0 {
		g.plan.warnf("the tasks are those in %q; %q, with %s, is passed over", g.path, cmp.Or(strings.TrimPrefix(path, "."), "the top level"), text.Count(open, "open item"))
	}
}

// join takes a list whose items give their state as the plan's own do. Where
// its name says nothing they must give their title so too, as hosts would not.
func (g *gathering) join(n *node, name listName, priority string) bool {
	if n.kind != list {
		return false
	}
	tasks, isAlike := expand(nil, n, name, priority), false
	for _, t := range tasks {
		if t.kind != word && !isLeaf(t.node) || name == ofGroups && t.holder == n {
			return false
		}
		if hasState(t.node) {
			title, state, _ := strings.Cut(looksOf(t.node), " ")
			isAlike = isAlike || g.keys[state] && (name != unnamed || g.keys[title])
		}
	}
	if isAlike {
		g.tasks = append(g.tasks, tasks...)
	}
	return isAlike
}
