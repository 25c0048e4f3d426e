package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A taskStyle says how a new task is written.
type taskStyle struct {
	object, list layout
	alwaysWrites func(field) bool // whether a field is written even when it is empty
	// title and details are members whose keys are copied for the description and the details. Either may be nil.
	title, details *node
}

// add appends tasks that look like the last one.
func (t *tree) add(features []Feature) ([]byte, error) {
	if len(t.tasks) == 0 {
		return t.with(t.addFirst(features[0])), nil
	}
	last := t.tasks[len(t.tasks)-1]
	if last.parent.isInherited || last.parent.isAlias || last.isInherited {
		return nil, errShared
	}
	w := t.writer()
	style := w.styleOf(last)
	highestKey := 0
	for _, sibling := range last.parent.children {
		n, _ := strconv.Atoi(sibling.key)
		highestKey = max(highestKey, n)
	}
	hasIDField := last.members(idField) != nil
	keyIsID := last.isKeyedByID() && (!hasIDField || last.key == last.textOf(idField))

	entries := make([]string, len(features))
	for i, f := range features {
		key := strconv.Itoa(highestKey + i + 1)
		if keyIsID {
			key = f.ID
			f.Unnamed = !hasIDField // so that only the key gives the id
		}
		entry := style.object.join(w.formatFeature(f, style))
		if last.parent.kind == objectKind {
			if style.object.opening == "" { // a YAML block starts on the line after its key
				entry = style.object.between + entry
			}
			entry = w.formatMember(&node{key: key}, "", entry)
		}
		entries[i] = entry
	}
	return t.with(t.appendEntries(last.parent, entries)), nil
}

// addFirst adds a task to a file that has none. It fills a list that was left empty, or else adds a list.
func (t *tree) addFirst(f Feature) []splice {
	w := t.writer()
	members := w.formatFeature(f, taskStyle{list: inlineList, alwaysWrites: func(field) bool { return false }})
	list, parent := findEmptyList(t.top(), roleTasks)
	if list == nil {
		list, parent = findEmptyList(t.top(), roleWork)
	}
	switch {
	case list != nil:
		return t.fillEmptyList(list, parent.isBlock, members)
	case t.root.kind == listKind:
		return t.fillEmptyList(t.root, false, members)
	default:
		return w.addFeaturesList(members)
	}
}

// addFeaturesList adds the key "features" to the top of the file, with one task.
func (w *treeWriter) addFeaturesList(members []string) []splice {
	own := w.root.ownChildren()
	switch {
	case w.root.kind != objectKind: // YAML that has only comments
		eol := newline(w.source)
		return []splice{insert(len(w.source), eol+"features:"+w.blockItem(0, members)+eol)}
	case len(own) == 0:
		list := "[" + w.bracketedItem(w.root.start, members) + "]"
		return []splice{insert(w.root.start+1, w.formatMember(nil, "features", list))}
	}
	at := own[0].startOfEntry()
	list := "[" + w.bracketedItem(at, members) + "]"
	if w.root.isBlock {
		list = w.blockItem(at, members)
	}
	return w.appendEntries(w.root, []string{w.formatMember(nil, "features", list)})
}

// fillEmptyList writes a task into a list that is empty or null. isInBlock means that the list is a member of a YAML
// block.
func (t *tree) fillEmptyList(list *node, isInBlock bool, members []string) []splice {
	switch {
	case isInBlock && (list.kind == nullKind || list.end-list.start == len("[]")):
		afterColon := len(strings.TrimRight(t.source[:list.start], " "))
		return []splice{
			{span: span{afterColon, list.end}},
			insert(lineEnd(t.source, list.end), t.blockItem(list.keySpan.start, members)),
		}
	case list.kind == nullKind:
		return []splice{{list.span, "[" + t.bracketedItem(list.start, members) + "]"}}
	case list.children != nil: // it holds only objects that stand in for comments
		return t.appendEntries(list, []string{inlineObject.join(members)})
	default:
		return []splice{
			{span{list.start, list.start + 1}, "[" + t.bracketedItem(list.start, members)},
			{span{list.end - 1, list.end}, "]"},
		}
	}
}

// blockItem writes a task as the first item of a YAML block list, whose key is at an offset.
func (t *tree) blockItem(keyAt int, members []string) string {
	line := t.newLineAlignedWith(keyAt)
	return layout{opening: line + "  - ", between: line + "    "}.join(members)
}

// bracketedItem writes a task as the only item between brackets that open on the line around an offset. In JSON that
// has several lines, each member gets a line.
func (t *tree) bracketedItem(at int, members []string) string {
	eol := newline(t.source)
	if t.format != JSON || !strings.Contains(strings.TrimSpace(t.source), eol) {
		return inlineObject.join(members)
	}
	before := t.source[lineStart(t.source, at):at]
	line := eol + before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	return layout{
		opening: line + "  {" + line + "    ",
		between: "," + line + "    ",
		closing: line + "  }" + line,
	}.join(members)
}

// findEmptyList returns the first member below n that has the wanted role and no tasks.
func findEmptyList(n *node, want listRole) (found, parent *node) {
	for _, m := range n.ownChildren() {
		role := m.role()
		if role == roleOther || m.isAlias {
			continue
		}
		isEmptyList := m.kind == listKind && !slices.ContainsFunc(m.children, isNotComment)
		hasNoValue := m.text == "" && m.children == nil && m.kind != stringKind
		if role == want && (isEmptyList || want == roleTasks && hasNoValue) {
			return m, n
		}
		found, parent = findEmptyList(m, want)
		if found != nil {
			return found, parent
		}
	}
	return nil, nil
}

func isNotComment(n *node) bool { return !isComment(n) }

// styleOf returns the style in which a task is written.
func (w *treeWriter) styleOf(model task) taskStyle {
	style := taskStyle{object: inlineObject, list: inlineList}
	style.alwaysWrites = func(f field) bool {
		// A priority of null keeps the new task from inheriting that of its group.
		return model.members(f) != nil || f == priorityField && model.groupPriority != ""
	}
	texts := model.textMembers()
	if len(texts) > 1 {
		style.title = texts[0]
		style.details = texts[1]
	} else if len(texts) == 1 && normalize(texts[0].key) != "details" { // the details need that key
		style.title = texts[0]
	}
	own := model.ownChildren()
	if len(own) == 0 {
		return style
	}
	style.object = w.layoutOf(model.node)
	for _, m := range own {
		if m.kind == listKind && len(m.ownChildren()) > 0 && (m.field == stepsField || m.field == criteriaField) {
			style.list = w.layoutOf(m)
		}
	}
	return style
}

// formatFeature writes the fields of a feature as members, in the order of the standard schema.
func (w *treeWriter) formatFeature(f Feature, style taskStyle) []string {
	b := &memberList{treeWriter: w, style: style}
	if !f.Unnamed {
		b.add(w.samples[idField], "id", b.formatID(f.ID))
	}
	b.addString(typeField, "type", f.givenType())
	b.addString(categoryField, "category", f.Category)
	b.addString(issueField, "issue", f.Issue)
	b.addString(modelField, "model", f.Model)
	b.addPriority(f.Priority)
	if f.Phase > 0 {
		b.add(nil, "phase", strconv.Itoa(f.Phase))
	}
	if f.Alone {
		b.add(nil, "alone", "true")
	}
	b.add(style.title, "description", w.formatString(f.Description, style.title))
	if f.Details != "" {
		b.add(style.details, "details", w.formatString(f.Details, style.details))
	}

	criteria := f.Criteria
	if n := len(criteria) - len(f.ManualChecks); n >= 0 && slices.Equal(criteria[n:], f.ManualChecks) {
		criteria = criteria[:n] // the reader appends the manual checks to the criteria again
	}
	b.addList(stepsField, "steps", style.list, f.Steps)
	b.addList(criteriaField, "acceptance_criteria", style.list, criteria)
	if len(f.Checks) > 0 {
		b.add(nil, "checks", string(f.Checks)) // JSON is valid YAML too
	}
	b.addList(manualField, "manual_checks", style.list, f.ManualChecks)
	b.addList(testsField, "test_files", inlineList, f.TestFiles)
	b.addList(allowField, "allow_changes", inlineList, f.AllowChanges)
	b.addList(dependsField, "depends_on", inlineList, f.DependsOn)
	if f.NoRegressionTest {
		b.add(w.samples[regressionField], "regression_test", "false")
	}
	b.addState(f)
	return b.members
}

// A memberList collects the formatted members of a new task.
type memberList struct {
	*treeWriter
	style   taskStyle
	members []string
}

func (b *memberList) add(like *node, defaultKey, value string) {
	b.members = append(b.members, b.formatMember(like, defaultKey, value))
}

// addString adds a field, unless its value is empty.
func (b *memberList) addString(name field, defaultKey, value string) {
	if value != "" {
		like := b.samples[name]
		b.add(like, defaultKey, b.formatString(value, like))
	}
}

// formatID writes an id as a number only in a plan whose ids are numbers.
func (b *memberList) formatID(id string) string {
	return b.formatScalar(id, cmp.Or(b.samples[idField], &node{kind: stringKind}))
}

func (b *memberList) addPriority(priority string) {
	like := cmp.Or(b.samples[priorityField], &node{key: "priority"})
	if priority != "" {
		b.add(like, "", b.formatScalar(matchCase(like.text, priority), like))
	} else if b.style.alwaysWrites(priorityField) {
		b.add(like, "", "null")
	}
}

func (b *memberList) addList(name field, defaultKey string, l layout, values []string) {
	like := b.samples[name]
	if len(values) == 0 {
		if !b.style.alwaysWrites(name) || like != nil && like.kind != listKind {
			return
		}
		l = inlineList
	}
	// If the plan has something other than a list of strings under that key, other tools may depend on it.
	if like != nil && (like.holdsObjects() || like.kind != listKind && like.kind != nullKind) {
		like = nil
	}
	items := make([]string, len(values))
	for i, value := range values {
		if name == dependsField {
			items[i] = b.formatID(value)
		} else {
			items[i] = b.formatString(value, b.style.title)
		}
	}
	b.add(like, defaultKey, l.join(items))
}

func (b *memberList) addState(f Feature) {
	if b.status != nil {
		b.add(b.status, "", b.formatStatus(stateTodo, b.status))
	}
	if b.status == nil || b.doneFlag != nil && !strings.EqualFold(b.doneFlag.key, b.status.key) {
		b.add(b.doneFlag, "passes", b.formatBool(f.Done, b.doneFlag))
	}
	if f.Skipped {
		b.add(nil, "skipped", "true")
	}
	if b.style.alwaysWrites(iterationsField) {
		b.add(b.samples[iterationsField], "iterations_taken", strconv.Itoa(f.IterationsTaken))
	}
	if f.BlockedReason != "" {
		b.addString(reasonField, "blocked_reason", f.BlockedReason)
	} else if b.style.alwaysWrites(reasonField) {
		b.add(b.samples[reasonField], "blocked_reason", "null")
	}
}
