package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A shape is how a new task is laid out.
type shape struct {
	object, list layout
	has          func(field) bool // whether the field is written even when it is empty
	title, more  *node            // the names of the description and of the details
}

// add appends tasks that look like the last one.
func (t *tree) add(features []Feature) ([]splice, error) {
	if len(t.tasks) == 0 {
		return t.addFirst(features[0]), nil
	}
	w, last := t.writer(), t.tasks[len(t.tasks)-1]
	if last.holder.isBorrowed || last.holder.isAlias || last.isBorrowed {
		return nil, errShared
	}
	s := w.shapeOf(last)
	index := 0
	for _, sibling := range last.holder.children {
		n, _ := strconv.Atoi(sibling.key)
		index = max(index, n)
	}
	entries := make([]string, len(features))
	for i, f := range features {
		key := strconv.Itoa(index + i + 1)
		if last.isKeyedByID() && (last.all(idField) == nil || last.key == last.get(idField)) {
			key, f.Unnamed = f.ID, last.all(idField) == nil
		}
		entries[i] = s.object.join(w.members(f, s))
		if last.holder.kind == object {
			if s.object.opening == "" {
				entries[i] = s.object.between + entries[i]
			}
			entries[i] = w.member(&node{key: key}, "", entries[i])
		}
	}
	return t.extend(last.holder, entries), nil
}

// addFirst fills the list that was left empty, or else makes one.
func (t *tree) addFirst(f Feature) []splice {
	w, eol := t.writer(), newline(t.source)
	members := w.members(f, shape{list: inlineList, has: func(field) bool { return false }})
	// entry writes the task to follow the key, or the bracket, at a place.
	entry := func(at int, isBlock bool) string {
		line := t.source[lineStart(t.source, at):at]
		outer := eol + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		switch {
		case isBlock:
			return layout{t.lineTo(at) + "  - ", t.lineTo(at) + "    ", ""}.join(members)
		case t.format == JSON && strings.Contains(strings.TrimSpace(t.source), eol):
			return layout{outer + "  {" + outer + "    ", "," + outer + "    ", outer + "  }" + outer}.join(members)
		}
		return inlineObject.join(members)
	}
	n, parent := emptyList(t.root, ofTasks)
	if n == nil {
		n, parent = emptyList(t.root, ofWork)
	}
	if t.root.kind == list && n == nil {
		n, parent = t.root, &node{}
	}
	switch own := t.root.own(); {
	case n == nil && t.root.kind != object: // YAML of comments only
		return []splice{insert(len(t.source), eol+"features:"+entry(0, true)+eol)}
	case n == nil && len(own) == 0:
		return []splice{insert(t.root.start+1, w.member(nil, "features", "["+entry(t.root.start, false)+"]"))}
	case n == nil:
		value := entry(own[0].startOfEntry(), t.root.isBlock)
		if !t.root.isBlock {
			value = "[" + value + "]"
		}
		return t.extend(t.root, []string{w.member(nil, "features", value)})
	case parent.isBlock && (n.kind == null || n.end-n.start == len("[]")):
		start := len(strings.TrimRight(t.source[:n.start], " "))
		return []splice{{span: span{start, n.end}}, insert(lineEnd(t.source, n.end), entry(n.keySpan.start, true))}
	case n.kind == null:
		return []splice{{n.span, "[" + entry(n.start, false) + "]"}}
	case n.children != nil: // comments
		return t.extend(n, []string{inlineObject.join(members)})
	}
	return []splice{{span{n.start, n.start + 1}, "[" + entry(n.start, false)}, {span{n.end - 1, n.end}, "]"}}
}

// emptyList finds a member that is named for tasks and has none.
func emptyList(n *node, want listName) (found, parent *node) {
	for _, m := range n.own() {
		name := listNames[fold(m.key)].meaning
		switch {
		case name == ofOther || m.isAlias:
		case name == want && (m.kind == list && !slices.ContainsFunc(m.children, func(c *node) bool { return !isComment(c) }) ||
			want == ofTasks && m.text == "" && m.children == nil && m.kind != word):
			return m, n
		default:
			if found, parent = emptyList(m, want); found != nil {
				return found, parent
			}
		}
	}
	return nil, nil
}

func (w *treeWriter) shapeOf(model task) shape {
	s := shape{object: inlineObject, list: inlineList, has: func(f field) bool {
		return model.all(f) != nil || f == priorityField && model.priority != "" // null beats the group's
	}}
	if texts := model.texts(); len(texts) > 1 {
		s.title, s.more = texts[0], texts[1]
	} else if texts != nil {
		s.title = texts[0]
	}
	own := model.own()
	if len(own) == 0 {
		return s
	}
	s.object = w.layoutOf(model.node)
	for _, m := range own {
		if m.kind == list && len(m.own()) > 0 && (m.field == stepsField || m.field == criteriaField) {
			s.list = w.layoutOf(m)
		}
	}
	return s
}

// members writes a feature's fields, in the kit's order.
func (w *treeWriter) members(f Feature, s shape) []string {
	var members []string
	put := func(like *node, kitKey, value string) { members = append(members, w.member(like, kitKey, value)) }
	putText := func(name field, kitKey, value string) {
		if like := w.samples[name]; value != "" {
			put(like, kitKey, w.word(value, like))
		}
	}
	putList := func(name field, kitKey string, l layout, values []string, write func(string, *node) string) {
		like := w.samples[name]
		if len(values) == 0 && (!s.has(name) || like != nil && like.kind != list) {
			return
		}
		if like != nil && (like.holdsObjects() || like.kind != list && like.kind != null) { // other tools expect more of it than texts
			like = nil
		}
		items := make([]string, len(values))
		for i, value := range values {
			items[i] = write(value, s.title)
		}
		if len(items) == 0 {
			l = inlineList
		}
		put(like, kitKey, l.join(items))
	}
	id := func(id string, _ *node) string {
		return w.wordOrNumber(id, cmp.Or(w.samples[idField], &node{kind: word}))
	}

	if !f.Unnamed {
		put(w.samples[idField], "id", id(f.ID, nil))
	}
	if s.has(typeField) || f.Type != "feature" && f.Type != "" {
		putText(typeField, "type", cmp.Or(f.Type, "feature"))
	}
	putText(categoryField, "category", f.Category)
	putText(issueField, "issue", f.Issue)
	if like := cmp.Or(w.samples[priorityField], &node{key: "priority"}); f.Priority != "" {
		put(like, "", w.wordOrNumber(inCaseOf(like.text, f.Priority), like))
	} else if s.has(priorityField) {
		put(like, "", "null")
	}
	if s.more == nil && s.title != nil && fold(s.title.key) == "details" {
		s.title = nil
	}
	put(s.title, "description", w.word(f.Description, s.title))
	if f.Details != "" {
		put(s.more, "details", w.word(f.Details, s.more))
	}
	criteria := f.Criteria
	if n := len(criteria) - len(f.ManualChecks); n >= 0 && slices.Equal(criteria[n:], f.ManualChecks) {
		criteria = criteria[:n] // reading appends them again
	}
	putList(stepsField, "steps", s.list, f.Steps, w.word)
	putList(criteriaField, "acceptance_criteria", s.list, criteria, w.word)
	if len(f.Checks) > 0 {
		put(nil, "checks", string(f.Checks)) // JSON is YAML too
	}
	putList(manualField, "manual_checks", s.list, f.ManualChecks, w.word)
	putList(testsField, "test_files", inlineList, f.TestFiles, w.word)
	putList(allowField, "allow_changes", inlineList, f.AllowChanges, w.word)
	putList(dependsField, "depends_on", inlineList, f.DependsOn, id)
	if f.NoRegressionTest {
		put(w.samples[regressionField], "regression_test", "false")
	}

	if w.status != nil {
		put(w.status, "", w.statusWord(todo, w.status))
	}
	if w.status == nil || w.flagged != nil && !strings.EqualFold(w.flagged.key, w.status.key) {
		put(w.flagged, "passes", w.flag(f.Done, w.flagged))
	}
	if f.Skipped {
		put(nil, "skipped", "true")
	}
	if s.has(iterationsField) {
		put(w.samples[iterationsField], "iterations_taken", strconv.Itoa(f.IterationsTaken))
	}
	if putText(reasonField, "blocked_reason", f.BlockedReason); f.BlockedReason == "" && s.has(reasonField) {
		put(w.samples[reasonField], "blocked_reason", "null")
	}
	return members
}
