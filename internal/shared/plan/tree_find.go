package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A task is a node that is read as a feature: an object, or a plain string.
type task struct {
	*node
	parent        *node  // the list or object that holds it
	groupPriority string // the priority of the phase or epic that it is in
}

// A candidate is a list that may hold the plan's tasks.
type candidate struct {
	path      string // for messages
	name      string // its normalized key; if that is not a known one, the keys of its tasks' title and state
	depth     int
	nameScore int
	tasks     []task
}

// locateTasks returns the tasks of a JSON or YAML plan. It scores each list in the file and takes the best. The name
// of a list counts for more than its content, since gates and milestones have ids and statuses too.
func locateTasks(p *Plan, root *node) ([]task, error) {
	if root.kind == listKind && root.holdsObjects() {
		whole := &candidate{path: "the top level", tasks: appendTasks(nil, root, roleUnknown, "")}
		return collectTasks(p, root, whole, nil), nil
	}
	s := candidateSearch{byKey: map[candidateKey]*candidate{}}
	s.searchObject(root, "", 0)
	if len(s.found) == 0 {
		return nil, nil
	}
	best := bestCandidate(s.found)
	tasks := collectTasks(p, root, best, s.found)
	if p.unread != "" && !best.isSure() {
		return nil, errUnread(p.unread)
	}
	return tasks, nil
}

// bestCandidate prefers the highest score, then the least depth, then the most tasks, and then the first in the file.
func bestCandidate(candidates []*candidate) *candidate {
	best := candidates[0]
	bestScore := best.score()
	for _, c := range candidates[1:] {
		score := c.score()
		if cmp.Or(score-bestScore, best.depth-c.depth, len(c.tasks)-len(best.tasks)) > 0 {
			best = c
			bestScore = score
		}
	}
	return best
}

// The points that make up the score of a candidate, besides one for having any task.
const (
	doneFlagScore = 8 // a task has a done flag
	statusScore   = 4 // no task has a done flag, but one has a status
)

var nameScores = map[listRole]int{roleTasks: 12, roleWork: 6, roleGroups: 3, roleParts: 3}

func (c *candidate) score() int {
	if len(c.tasks) == 0 {
		return c.nameScore
	}
	stateScore := 0
	hasObject := false
	for _, t := range c.tasks {
		s := taskStateOf(t.node)
		switch {
		case s.doneFlags != nil:
			stateScore = doneFlagScore
		case s.status != nil:
			stateScore = max(stateScore, statusScore)
		}
		hasObject = hasObject || t.kind == objectKind
	}
	if !hasObject { // a list of strings is more often a summary, or the ids of tasks that are elsewhere
		return 1
	}
	return c.nameScore + stateScore + 1
}

// isSure reports whether the list's name, or a done flag in it, says that it is the plan.
func (c *candidate) isSure() bool { return c.nameScore > 0 || c.score() >= doneFlagScore }

// A candidateSearch collects the candidates in a file.
type candidateSearch struct {
	found []*candidate
	byKey map[candidateKey]*candidate
}

type candidateKey struct {
	name  string
	depth int
}

// add records a candidate. It joins lists of the same name and depth, such as phase1.tasks and phase2.tasks.
func (s *candidateSearch) add(c *candidate) {
	key := candidateKey{c.name, c.depth}
	if first := s.byKey[key]; first != nil {
		first.tasks = append(first.tasks, c.tasks...)
		return
	}
	s.byKey[key] = c
	s.found = append(s.found, c)
}

// searchObject finds the candidates in an object, and in the objects below it. path is empty or ends in a dot.
func (s *candidateSearch) searchObject(n *node, path string, depth int) {
	if n.kind != objectKind {
		return
	}
	isKeyed := isKeyedTasks(n)
	self := &candidate{path: cmp.Or(strings.TrimSuffix(path, "."), "the top level"), depth: depth}
	for _, member := range n.children {
		role := member.role()
		c := &candidate{path: path + text.Head(member.key, 40), depth: depth, nameScore: nameScores[role]}
		switch {
		case isKeyed && isTaskInKeyedObject(member):
			self.tasks = append(self.tasks, task{node: member, parent: n})
		case role == roleOther || member.isScalar():
		case member.kind == objectKind && role != roleGroups && (role != roleTasks || isWrapper(member)):
			s.searchObject(member, c.path+".", depth+1)
		case role == roleUnknown:
			c.tasks = appendTasks(nil, member, role, "")
			i := slices.IndexFunc(c.tasks, func(t task) bool { return looksLikeTask(t.node) && hasState(t.node) })
			if i >= 0 {
				titleKey, stateKey := titleAndStateKeys(c.tasks[i].node)
				c.name = titleKey + " " + stateKey
				s.add(c)
			}
		case role == roleTasks || member.holdsObjects() || member.kind == objectKind:
			c.name = normalize(member.key)
			c.tasks = appendTasks(nil, member, role, "")
			isNested := func(t task) bool { return t.parent != member }
			if role == roleGroups && slices.ContainsFunc(c.tasks, isNested) {
				c.nameScore = nameScores[roleTasks]
			}
			s.add(c)
		}
	}
	if self.tasks != nil {
		s.add(self)
	}
}

// isKeyedTasks reports whether the members of an object are tasks, as in {"0": {...}, "1": {...}}. That takes two
// such members, or one with a digit in its key. A single member with a name and a status may be the project itself.
func isKeyedTasks(n *node) bool {
	count := 0
	for _, member := range n.children {
		if member.role() == roleOther || !looksLikeTask(member) || !hasState(member) {
			continue
		}
		count++
		if count == 2 || strings.ContainsAny(member.key, "0123456789") {
			return true
		}
	}
	return false
}

func isTaskInKeyedObject(member *node) bool {
	if !looksLikeTask(member) {
		return false
	}
	return hasState(member) || member.role() == roleUnknown && normalize(member.key) != "project"
}

// isWrapper reports whether an object holds the list of tasks, as "prd" does in {"prd": {"stories": [...]}}.
func isWrapper(n *node) bool {
	return slices.ContainsFunc(n.children, func(member *node) bool {
		role := member.role()
		return member.kind == listKind && (role == roleTasks || role == roleGroups)
	})
}

// looksLikeTask reports whether n is an object with a title, and not a group of other tasks.
func looksLikeTask(n *node) bool {
	return n.kind == objectKind && n.textOf(textField) != "" && taskListsIn(n, roleUnknown, nil) == nil
}

// titleAndStateKeys returns the normalized keys under which a task gives its title and its state. It must have both.
func titleAndStateKeys(n *node) (title, state string) {
	s := taskStateOf(n)
	stateMember := s.status
	if s.doneFlags != nil {
		stateMember = s.doneFlags[0]
	}
	return normalize(n.members(textField)[0].key), normalize(stateMember.key)
}

// hasState reports whether n has a done flag or a known status word.
func hasState(n *node) bool {
	s := taskStateOf(n)
	return s.doneFlags != nil || s.status != nil && stateOf(s.status.text) != stateUnknown
}

// appendTasks appends the tasks in a list, or in an object that is keyed by id. An item that is a group, such as a
// phase, is replaced by the tasks in it.
func appendTasks(tasks []task, parent *node, role listRole, priority string) []task {
	listsByItem := make([][]*node, len(parent.children))
	listKeys := map[string]bool{}
	for i, item := range parent.children {
		listsByItem[i] = taskListsIn(item, role, nil)
		for _, list := range listsByItem[i] {
			listKeys[normalize(list.key)] = true
		}
	}
	for i, item := range parent.children {
		lists := listsByItem[i]
		if lists == nil && len(listKeys) > 0 {
			lists = taskListsIn(item, role, listKeys)
		}
		groupPriority := cmp.Or(item.textOf(priorityField), priority)
		for _, list := range lists {
			tasks = appendTasks(tasks, list, list.role(), groupPriority)
		}
		switch {
		case lists != nil || item.kind == nullKind || isComment(item):
		case item.kind == listKind && item.holdsObjects():
			tasks = appendTasks(tasks, item, roleTasks, priority)
		case item.kind == objectKind || parent.kind == listKind:
			tasks = append(tasks, task{item, parent, priority})
		}
	}
	return tasks
}

// taskListsIn returns the lists of tasks in n if it is a group, and nil if it is a task. parentRole is the role of the
// list that holds n.
//
// An object with a title and a done flag is a task, and the lists in it are its steps, unless it is in a list of
// groups. Lists of strings are steps too, unless the siblings of n are groups. siblingKeys then has the keys of their
// lists of tasks.
func taskListsIn(n *node, parentRole listRole, siblingKeys map[string]bool) []*node {
	if n.kind != objectKind {
		return nil
	}
	own := taskStateOf(n)
	if parentRole != roleGroups && own.doneFlags != nil && n.textOf(textField) != "" {
		return nil
	}
	var byRole [roleOther][]*node
	for _, member := range n.children {
		if !member.isScalar() && isTaskList(member, parentRole, own.status != nil, siblingKeys) {
			role := member.role()
			byRole[role] = append(byRole[role], member)
		}
	}
	tasksAndGroups := slices.Concat(byRole[roleTasks], byRole[roleGroups])
	for _, lists := range [][]*node{tasksAndGroups, byRole[roleParts], byRole[roleWork], byRole[roleUnknown]} {
		if lists != nil {
			return lists
		}
	}
	return nil
}

// isTaskList decides for taskListsIn whether one member of an object holds tasks.
func isTaskList(member *node, parentRole listRole, objectHasStatus bool, siblingKeys map[string]bool) bool {
	key := normalize(member.key)
	role := listRoles[key].meaning
	isInGroup := parentRole == roleGroups
	switch {
	case role == roleOther:
		return false
	case role == roleUnknown:
		return isInGroup && slices.ContainsFunc(member.children, hasState)
	case len(member.children) == 0:
		return isInGroup && role == roleTasks
	}
	stringsAreTasks := siblingKeys != nil && (role == roleTasks || siblingKeys[key]) && member.kind == listKind
	switch {
	case !member.holdsObjects() && !stringsAreTasks:
		return false
	case isInGroup:
		return true
	case role == roleParts:
		return false
	case role == roleWork && (key != "items" || !slices.ContainsFunc(member.children, hasState)):
		return false
	}
	// In a known list, an object with a status is a task, and its "tasks" or "items" are its steps.
	areSteps := parentRole != roleUnknown && objectHasStatus && (key == "tasks" || key == "items")
	return !areSteps
}

// isComment reports whether n is an object such as {"_comment": "..."}, which stands in for a comment in JSON.
func isComment(n *node) bool {
	if n.kind != objectKind || len(n.children) != 1 {
		return false
	}
	return slices.Contains([]string{"comment", "//", "section"}, normalize(n.children[0].key))
}
