package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A task is a node that was taken for one: an object, or a bare text.
type task struct {
	*node
	holder   *node  // the list or object that it is in
	priority string // of its group
}

// A candidate is a list that may be the plan.
type candidate struct {
	path  string
	name  string // folded; where it is not a known one, the looks of its tasks
	depth int
	merit int // of its name
	tasks []task
}

// locateTasks picks the list that is the plan. Its name counts for more than
// its looks, since gates and milestones have ids and statuses too.
func locateTasks(p *Plan, root *node) []task {
	if root.kind == list && root.holdsObjects() {
		return gather(p, root, &candidate{path: "the top level", tasks: expand(nil, root, unnamed, "")}, nil)
	}
	s := search{alike: map[likeness]*candidate{}}
	s.object(root, "", 0)
	if len(s.found) == 0 {
		return nil
	}
	best, bestScore := 0, -1
	for i, c := range s.found {
		if score := c.score(); cmp.Or(score-bestScore, s.found[best].depth-c.depth, len(c.tasks)-len(s.found[best].tasks)) > 0 {
			best, bestScore = i, score
		}
	}
	return gather(p, root, s.found[best], s.found)
}

func (c *candidate) score() int {
	evidence, isBare := 0, len(c.tasks) > 0
	for _, t := range c.tasks {
		switch s := standingOf(t.node); {
		case s.flags != nil:
			evidence = 8
		case s.status != nil:
			evidence = max(evidence, 4)
		}
		isBare = isBare && t.kind != object
	}
	if isBare { // more often a summary, or the ids of tasks that are elsewhere
		return 1
	}
	return c.merit + evidence + min(len(c.tasks), 1)
}

var merits = map[listName]int{ofTasks: 12, ofWork: 6, ofGroups: 3, ofParts: 3}

type search struct {
	found []*candidate
	alike map[likeness]*candidate
}

type likeness struct {
	name  string
	depth int
}

// add joins lists of the same name and depth, as in phase1.tasks and
// phase2.tasks. Task Master's tags look the same but are plans of their own.
func (s *search) add(c *candidate) {
	key := likeness{c.name, c.depth}
	if strings.EqualFold(c.path, "master.tasks") {
		c.merit += 12
	} else if first := s.alike[key]; first != nil {
		first.tasks = append(first.tasks, c.tasks...)
		return
	} else {
		s.alike[key] = c
	}
	s.found = append(s.found, c)
}

func (s *search) object(n *node, path string, depth int) {
	if n.kind != object {
		return
	}
	isKeyed := isKeyedTasks(n)
	loose := &candidate{path: cmp.Or(strings.TrimSuffix(path, "."), "the top level"), depth: depth}
	for _, member := range n.children {
		name := listNames[fold(member.key)].meaning
		c := &candidate{path: path + text.Head(member.key, 40), depth: depth, merit: merits[name]}
		switch {
		case isKeyed && isLeaf(member) && (hasState(member) || name == unnamed && fold(member.key) != "project"):
			loose.tasks = append(loose.tasks, task{node: member, holder: n})
		case name == ofOther || member.kind < list:
		case member.kind == object && name != ofGroups && (name != ofTasks || isWrapper(member)):
			s.object(member, c.path+".", depth+1)
		case name == unnamed:
			c.tasks = expand(nil, member, name, "")
			if i := slices.IndexFunc(c.tasks, func(t task) bool { return isLeaf(t.node) && hasState(t.node) }); i >= 0 {
				c.name = looksOf(c.tasks[i].node)
				s.add(c)
			}
		case name == ofTasks || member.holdsObjects() || member.kind == object:
			c.name, c.tasks = fold(member.key), expand(nil, member, name, "")
			if name == ofGroups && slices.ContainsFunc(c.tasks, func(t task) bool { return t.holder != member }) {
				c.merit = merits[ofTasks]
			}
			s.add(c)
		}
	}
	if loose.tasks != nil {
		s.add(loose)
	}
}

// isKeyedTasks tells {"0": {...}, "1": {...}} from an object that has one
// member with a name and a status, such as the project.
func isKeyedTasks(n *node) bool {
	votes := 0
	for _, member := range n.children {
		if listNames[fold(member.key)].meaning != ofOther && isLeaf(member) && hasState(member) {
			if votes++; strings.ContainsAny(member.key, "0123456789") {
				votes++
			}
		}
	}
	return votes >= 2
}

// isWrapper is true of the "prd" in {"prd": {"stories": [...]}}.
func isWrapper(n *node) bool {
	return slices.ContainsFunc(n.children, func(member *node) bool {
		name := listNames[fold(member.key)].meaning
		return member.kind == list && (name == ofTasks || name == ofGroups)
	})
}

func isLeaf(n *node) bool {
	return n.kind == object && n.get(textField) != "" && sublists(n, unnamed, nil) == nil
}

// looksOf names the members that give a task's title and its state.
func looksOf(n *node) string {
	s := standingOf(n)
	return fold(n.all(textField)[0].key) + " " + fold(append(s.flags, s.status)[0].key)
}

func hasState(n *node) bool {
	s := standingOf(n)
	return s.flags != nil || s.status != nil && stateOf(s.status.text) != unknown
}

// expand appends the tasks in a list, or in an object that is keyed by id.
func expand(tasks []task, holder *node, name listName, priority string) []task {
	groups, keys := make([][]*node, len(holder.children)), map[string]bool{}
	for i, item := range holder.children {
		groups[i] = sublists(item, name, nil)
		for _, sublist := range groups[i] {
			keys[fold(sublist.key)] = true
		}
	}
	for i, item := range holder.children {
		lists, inherited := groups[i], cmp.Or(item.get(priorityField), priority)
		if lists == nil && len(keys) > 0 {
			lists = sublists(item, name, keys)
		}
		for _, sublist := range lists {
			tasks = expand(tasks, sublist, listNames[fold(sublist.key)].meaning, inherited)
		}
		switch {
		case lists != nil || item.kind == null || isComment(item):
		case item.kind == list && item.holdsObjects():
			tasks = expand(tasks, item, ofTasks, priority)
		case item.kind == object || holder.kind == list:
			tasks = append(tasks, task{item, holder, priority})
		}
	}
	return tasks
}

// sublists returns the lists of tasks in a group, and nothing for a task. What
// has a title and a done flag is a task, and the lists in it are its steps,
// unless the list that it is in is named as one of groups. Bare texts are
// steps too, unless groups beside it have tasks, under the keys in beside.
func sublists(n *node, in listName, beside map[string]bool) []*node {
	if n.kind != object {
		return nil
	}
	var lists [ofOther][]*node
	own := standingOf(n)
	if in != ofGroups && own.flags != nil && n.get(textField) != "" {
		return nil
	}
	for _, member := range n.children {
		if member.kind < list {
			continue
		}
		key := fold(member.key)
		name := listNames[key].meaning
		isTexts := beside != nil && (name == ofTasks || beside[key]) && member.kind == list && len(member.children) > 0
		switch {
		case in == ofGroups && name == ofTasks && len(member.children) == 0:
		case in == ofGroups && name == unnamed && slices.ContainsFunc(member.children, hasState):
		case !member.holdsObjects() && !isTexts || name == unnamed || name == ofOther:
			continue
		case in == ofGroups:
		case name == ofParts, name == ofWork && (key != "items" || !slices.ContainsFunc(member.children, hasState)),
			in != unnamed && own.status != nil && (key == "tasks" || key == "items"):
			continue
		}
		lists[name] = append(lists[name], member)
	}
	for _, best := range [][]*node{append(lists[ofTasks], lists[ofGroups]...), lists[ofParts], lists[ofWork], lists[unnamed]} {
		if best != nil {
			return best
		}
	}
	return nil
}

// isComment knows the {"_comment": "..."} that stands in for one in JSON.
func isComment(n *node) bool {
	return n.kind == object && len(n.children) == 1 && slices.Contains([]string{"comment", "//", "section"}, fold(n.children[0].key))
}
