package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A taskCollector walks the whole file once the best list of tasks has been picked. It adds the lists beside that one
// whose items are written the same way, and warns of all other open items, so that none is silently left out.
type taskCollector struct {
	plan        *Plan
	pickedPath  string
	picked      map[*node]task
	holdsPicked map[*node]bool  // the nodes with a picked task somewhere below them
	candidates  map[*node]bool  // the objects that are tasks of any candidate
	pickedKeys  map[string]bool // the keys under which the picked tasks give their title and state
	isSure      bool            // the picked list is surely the plan
	tasks       []task
}

// collectTasks returns the tasks of best and of the similar lists beside it, in the order of the file.
func collectTasks(p *Plan, root *node, best *candidate, all []*candidate) []task {
	c := taskCollector{
		plan:        p,
		pickedPath:  best.path,
		picked:      map[*node]task{},
		holdsPicked: map[*node]bool{},
		candidates:  map[*node]bool{},
		pickedKeys:  map[string]bool{},
		isSure:      all == nil || best.isSure(),
	}
	anyHasState := false
	for _, t := range best.tasks {
		c.picked[t.node] = t
		states := slices.Concat(taskStateOf(t.node).doneFlags, t.members(doneField), t.members(statusField))
		for _, m := range append(states, t.members(textField)...) {
			c.pickedKeys[normalize(m.key)] = true
		}
		anyHasState = anyHasState || len(states) > 0
	}
	if !anyHasState { // marking a task done adds this key, which must not change which lists are similar
		c.pickedKeys["passes"] = true
	}
	for _, other := range all {
		for _, t := range other.tasks {
			c.candidates[t.node] = t.kind == objectKind
		}
	}
	if c.markAncestors(root) {
		c.walk(root, "", "")
	}
	return c.tasks
}

// markAncestors fills in holdsPicked, and reports whether n is a picked task or holds one.
func (c *taskCollector) markAncestors(n *node) bool {
	if _, ok := c.picked[n]; ok {
		return true
	}
	for _, child := range n.children {
		if c.markAncestors(child) {
			c.holdsPicked[n] = true
		}
	}
	return c.holdsPicked[n]
}

func (c *taskCollector) walk(n *node, path, priority string) {
	role := n.role()
	isWorkList := n.kind == listKind && (role == roleTasks || role == roleWork || stateOf(n.key).isToDo())
	leftOut := 0
	where := cmp.Or(strings.TrimPrefix(path, "."), "the top level")
	if isMapOfOpenStatuses(n) {
		c.plan.unread = fmt.Sprintf("%q has open work", where)
	}
	for _, child := range n.children {
		t, isPicked := c.picked[child]
		switch {
		case isPicked:
			c.tasks = append(c.tasks, t)
		case c.isLeftOutTask(n, child, isWorkList):
			if taskStateOf(child).isOpen() {
				leftOut++
			}
		case child.isScalar(), child.role() == roleOther && !c.holdsPicked[child]:
		case n.kind == listKind:
			c.walk(child, path, cmp.Or(child.textOf(priorityField), priority))
		default:
			var similar []task
			if c.holdsPicked[n] && !c.holdsPicked[child] {
				similar = c.similarTasks(child, priority)
			}
			if similar == nil {
				c.walk(child, path+"."+text.Head(child.key, 40), priority)
			}
			c.tasks = append(c.tasks, similar...)
		}
	}
	if leftOut > 0 {
		count := text.Count(leftOut, "open item")
		c.plan.warnf("the tasks are those in %q; %q, with %s, is passed over", c.pickedPath, where, count)
		if !c.isSure {
			c.plan.unread = fmt.Sprintf("%q has %s", where, count)
		}
	}
}

// isMapOfOpenStatuses reports whether n gives a status for each of several names, and some are still to do.
func isMapOfOpenStatuses(n *node) bool {
	statuses, open := 0, 0
	for _, m := range n.children {
		if s := stateOf(m.text); n.kind == objectKind && m.kind == stringKind && m.field == 0 && s != stateUnknown {
			statuses++
			if s.isToDo() {
				open++
			}
		}
	}
	return statuses >= 2 && open > 0
}

// isLeftOutTask reports whether a child that was not picked could be meant as a task.
func (c *taskCollector) isLeftOutTask(parent, child *node, isWorkList bool) bool {
	switch {
	case c.holdsPicked[child]:
		return false
	case c.candidates[child], isWorkList && child.kind == stringKind:
		return true
	default:
		return parent.kind == listKind && looksLikeTask(child) && (isWorkList || hasState(child))
	}
}

// similarTasks returns the tasks of a list if they give their state under the same key as the picked tasks, and
// otherwise nil. In a list with an unknown name, the title must have the same key too. That leaves out such things as
// a list of hosts, each with a name and a status.
func (c *taskCollector) similarTasks(list *node, priority string) []task {
	if list.kind != listKind {
		return nil
	}
	role := list.role()
	tasks := appendTasks(nil, list, role, priority)
	isSimilar := false
	for _, t := range tasks {
		isEmptyGroup := role == roleGroups && t.parent == list
		if isEmptyGroup || t.kind != stringKind && !looksLikeTask(t.node) {
			return nil
		}
		if hasState(t.node) {
			titleKey, stateKey := titleAndStateKeys(t.node)
			if c.pickedKeys[stateKey] && (role != roleUnknown || c.pickedKeys[titleKey]) {
				isSimilar = true
			}
		}
	}
	if !isSimilar {
		return nil
	}
	return tasks
}
