package plan

import (
	"slices"
	"strings"
)

// context is all that the objects around a task say, without the other tasks, and the fields of the task itself that
// have no known meaning.
func (t *tree) context(index int, _ Place) (found Context) {
	own := t.tasks[index]
	indexOf := t.indexesByNode()
	var holdsTask func(n *node) bool
	holdsTask = func(n *node) bool {
		_, isTask := indexOf[n]
		return isTask || slices.ContainsFunc(n.children, holdsTask)
	}

	for depth, around := range pathTo(t.top(), own.node) {
		words := t.describeMembers(around, func(m *node) bool { return !holdsTask(m) && !isBookkeeping(m) })
		if depth == 0 {
			found.Overview = words
		} else {
			found.Around += words + "\n"
		}
	}
	found.Around += t.describeMembers(own.node, func(m *node) bool { return m.field == 0 && !isBookkeeping(m) })
	for _, step := range own.subtasks() {
		if taskStateOf(step.node).isDone() {
			found.Around += "This step is done already: " + step.textOf(textField) + "\n"
		}
	}
	return found
}

// top returns the node that is the whole plan.
func (t *tree) top() *node {
	if t.tag != nil {
		return t.tag
	}
	return t.root
}

// pathTo returns the nodes from n down to the one that has target in it, or nil if target is not below n.
func pathTo(n, target *node) []*node {
	for _, child := range n.children {
		if child == target {
			return []*node{n}
		}
		if below := pathTo(child, target); below != nil {
			return slices.Insert(below, 0, n)
		}
	}
	return nil
}

// bookkeepingKeys say nothing of what is to be built.
var bookkeepingKeys = strings.Fields(`schema schemaversion version branchname checks created createdat updated updatedat
	lastupdated lastmodified completedat`)

func isBookkeeping(m *node) bool {
	isEmpty := m.text == "" && len(m.children) == 0
	return isEmpty || m.isPrivate() || m.field == statusField || slices.Contains(bookkeepingKeys, normalize(m.key))
}

// describeMembers returns some members of an object, each as its key and its text.
func (t *tree) describeMembers(object *node, keep func(*node) bool) string {
	var b strings.Builder
	for _, m := range object.children {
		if object.kind != objectKind || !keep(m) {
			continue
		}
		switch {
		case m.isScalar():
			b.WriteString(m.key + ": " + m.text + "\n")
		case !m.isInherited:
			b.WriteString(t.source[m.keySpan.start:m.end] + "\n")
		}
	}
	return b.String()
}
