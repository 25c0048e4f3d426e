package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A tree is a JSON or YAML plan.
type tree struct {
	document
	format Format
	root   *node
	tasks  []task // one for each feature
	tag    *node  // the member of root that is the plan, in a file of Task Master's
}

// readTree fills in the features of a JSON or YAML plan.
func readTree(p *Plan, d document) (file, error) {
	if countValues(d.source, p.format) > maxValues {
		return nil, errTooDense
	}
	if p.format == BMAD || p.format == YAML && sprintStatusKey.MatchString(d.source) {
		return readSprint(p, d)
	}
	root, err := parseTree(withoutFence(d.source), p.format)
	if err != nil {
		return nil, err
	}
	t := &tree{document: d, format: p.format, root: root}
	if t.tag, err = chooseTag(p, root); err != nil {
		return nil, err
	}
	if t.tasks, err = locateTasks(p, cmp.Or(t.tag, root)); err != nil {
		return nil, err
	}
	if len(t.tasks) > maxTasks {
		return nil, errTooMany
	}
	p.Features = make([]Feature, 0, len(t.tasks))
	for i, task := range t.tasks {
		f := task.feature()
		if err := task.validate(p, d.source, cmp.Or(f.ID, strconv.Itoa(i+1))); err != nil {
			return nil, err
		}
		if err := p.appendFeature(f); err != nil {
			return nil, err
		}
	}
	t.readOrder(p.Features)
	p.branchName = root.member("branchname").textOrEmpty()
	return t, nil
}

func parseTree(source string, format Format) (*node, error) {
	if format == YAML {
		return parseYAML(source)
	}
	return parseJSON(source)
}

// countValues estimates the number of values from the punctuation, even that in strings. It must not parse, since a
// parsed value takes a hundred times the memory of a written one.
func countValues(source string, format Format) (count int) {
	for i := range len(source) - 1 {
		switch source[i] {
		case ',', '[', '{':
			count++
		case '-', ':', '?':
			if format == YAML && source[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

var openingFence = lazy.Regexp("^\\s*```\\w*")

// withoutFence replaces the code fence around a plan that was pasted from a chat with spaces, so that positions stay
// the same.
func withoutFence(source string) string {
	start := len(openingFence.FindString(source))
	end := strings.LastIndex(source, "```")
	if start == 0 || end < start || strings.TrimSpace(source[end:]) != "```" {
		return source
	}
	at := strings.Index(source, "```")
	return source[:at] + strings.Repeat(" ", start-at) + source[start:end] + "   " + source[end+3:]
}

// feature reads the fields of a task.
func (t task) feature() Feature {
	s := taskStateOf(t.node)
	f := Feature{
		ID:            t.textOf(idField),
		Type:          strings.ToLower(t.textOf(typeField)),
		Category:      t.textOf(categoryField),
		Issue:         oneLine(t.textOf(issueField)),
		Model:         modelName(t.textOf(modelField)),
		Priority:      strings.ToLower(t.textOf(priorityField)),
		Steps:         t.steps(),
		AllowChanges:  textLines(t.members(allowField)...),
		TestFiles:     textLines(t.members(testsField)...),
		ManualChecks:  textLines(t.members(manualField)...),
		Done:          s.isDone(),
		Skipped:       s.isSkipped(),
		BlockedReason: s.blockedReason(),
	}
	f.IterationsTaken, _ = strconv.Atoi(t.textOf(iterationsField))
	if t.members(priorityField) == nil {
		f.Priority = strings.ToLower(t.groupPriority)
	}
	if slices.ContainsFunc(t.members(optionalField), isTrue) {
		f.Priority = "optional"
	}
	f.Alone = slices.ContainsFunc(t.members(aloneField), isTrue)
	if t.isKeyedByID() {
		f.ID = cmp.Or(f.ID, t.key)
	}
	f.Description, f.Details = t.descriptionAndDetails()
	t.readCriteria(&f)
	for _, member := range t.members(dependsField) {
		f.DependsOn = append(f.DependsOn, dependencies(member)...)
	}
	for _, member := range t.members(regressionField) {
		wanted, ok := member.boolValue()
		f.NoRegressionTest = ok && !wanted
	}
	return f
}

// steps leaves out the subtasks that are given up.
func (t task) steps() (steps []string) {
	for _, list := range t.members(stepsField) {
		if list.kind != listKind {
			steps = append(steps, textLines(list)...)
			continue
		}
		for _, step := range list.children {
			if !taskStateOf(step).isSkipped() {
				steps = append(steps, textLines(step)...)
			}
		}
	}
	return steps
}

// subtasks returns the steps that have a status of their own, as Task Master's do.
func (t task) subtasks() (found []task) {
	list := t.member("subtasks")
	if list == nil || list.isInherited || list.isAlias {
		return nil
	}
	for _, step := range list.children {
		if taskStateOf(step).status != nil && !step.isAlias {
			found = append(found, task{node: step, parent: list})
		}
	}
	return found
}

// descriptionAndDetails splits all the text of a task into its first line and the rest.
func (t task) descriptionAndDetails() (description, details string) {
	texts := []string{cmp.Or(t.text, t.key, t.unquotedTitle())}
	if members := t.textMembers(); members != nil {
		texts = textLines(members...)
	}
	first, rest, _ := strings.Cut(strings.Join(texts, "\n\n"), "\n")
	return oneLine(first), strings.TrimSpace(rest)
}

// unquotedTitle returns the title of a task such as "- refactor: Split it", which YAML reads as a key and a value. It
// returns "" for any other task.
func (t task) unquotedTitle() string {
	for _, member := range t.children {
		title := member.key + ": " + member.text
		if member.kind == stringKind && ReadHeadline(oneLine(title)).Type != "" {
			return title
		}
	}
	return ""
}

// readCriteria sets the criteria and the structured checks of f. Criteria that are written as an object may also add
// test files and manual checks.
func (t task) readCriteria(f *Feature) {
	var checks structuredChecks
	for _, member := range t.children {
		if normalize(member.key) == "checks" && !member.isPrivate() {
			checks.extract(member) // the rest is ignored, since other tools keep commands and results under this key
		}
	}
	for _, criteria := range t.members(criteriaField) {
		if criteria.kind != objectKind || criteria.isCheck(false) {
			f.Criteria = append(f.Criteria, checks.extract(criteria)...)
			continue
		}
		f.TestFiles = append(f.TestFiles, textLines(criteria.members(testsField)...)...)
		f.ManualChecks = append(f.ManualChecks, textLines(criteria.members(manualField)...)...)
		for _, member := range criteria.children {
			if member.field != testsField && member.field != manualField && !member.isPrivate() {
				f.Criteria = append(f.Criteria, checks.extract(member)...)
			}
		}
	}
	f.Checks = checks.toJSON()
	f.TestFiles = unique(f.TestFiles)
	f.Criteria = append(f.Criteria, f.ManualChecks...)
}

// isKeyedByID reports whether the key of the task is its id. Keys that start at "0" only count the tasks.
func (t task) isKeyedByID() bool {
	return t.parent.kind == objectKind && t.parent.children[0].key != "0"
}

// textMembers returns the members that say what is to be built, with the title first, or nil if there are none.
func (n *node) textMembers() []*node {
	var found []*node
	for _, m := range n.members(textField) {
		if m.kind == stringKind && m.text != "" {
			found = append(found, m)
		}
	}
	return found
}

// validate refuses values that it would be unsafe to guess at, and warns of those that are unknown or disagree.
func (t task) validate(p *Plan, source, id string) error {
	if t.kind != objectKind && t.kind != stringKind {
		return problem.Usage("feature %s is not an object", id).WithFix("write it as in %s", examplePlan)
	}
	s := taskStateOf(t.node)
	for _, m := range t.children {
		isUnknown := !m.isScalar() || !m.isBool() && m.text != "" && stateOf(m.text) == stateUnknown
		isPassesFlag := m.field == doneField && m.nameOrder == 0
		givesState := s.doneFlags == nil && (m.field == statusField || m.field == doneField && s.status == nil)
		switch {
		case m.field == allowField && (m.kind == boolKind || m.kind == objectKind):
			return problem.Usage("feature %s has %q: %s", id, m.key, m.excerpt(source)).
				WithFix(`make it a list of paths, such as ["package.json", "test/"]`)
		case isUnknown && (m.field == regressionField || isPassesFlag):
			return problem.Usage("feature %s has %q: %q", id, m.key, m.excerpt(source)).
				WithFix("make it true or false")
		case isUnknown && givesState:
			p.warnf("%q: %q is not known, and counts as open", m.key, m.excerpt(source))
		case m != s.status:
		case s.doneFlags != nil && s.hasStatus(stateDone) && !s.isDone():
			p.warnf("feature %s has %q: %q, but is open because its done flag is false", id, m.key, m.text)
		case m.text != "" && s.isDone() && !s.hasStatus(stateDone) && !s.hasStatus(stateSkipped):
			p.warnf("feature %s has %q: %q, but is done because %q is true", id, m.key, m.text, s.doneFlags[0].key)
		}
	}
	return nil
}

// excerpt returns the start of a value, for a message.
func (n *node) excerpt(source string) string {
	return text.Line(cmp.Or(n.text, source[n.start:n.end]), 40)
}

// textLines turns values into lines of text: one for each scalar and each object. It leaves out booleans.
func textLines(values ...*node) []string {
	var lines []string
	for _, n := range values {
		switch {
		case n.kind == listKind:
			lines = append(lines, textLines(n.children...)...)
		case n.kind == objectKind:
			if line := n.flatten(); line != "" {
				lines = append(lines, line)
			}
		case n.text != "" && n.kind != boolKind:
			lines = append(lines, n.text)
		}
	}
	return lines
}

// flatten turns an object into one line. If it has no title, its keys are part of the text, as with given, when and
// then, or with a YAML line that has a colon in it.
func (n *node) flatten() string {
	if texts := n.textMembers(); texts != nil {
		return strings.Join(textLines(texts...), ": ")
	}
	var parts []string
	for _, member := range n.children {
		if member.field != statusField && member.field != idField && member.kind != boolKind && !member.isPrivate() {
			parts = append(parts, strings.TrimSpace(member.key+": "+strings.Join(textLines(member), ", ")))
		}
	}
	return strings.Join(parts, "; ")
}

// dependencies returns the ids in the value of a field such as depends_on.
func dependencies(n *node) []string {
	var ids []string
	switch {
	case n.kind == objectKind && n.textOf(idField) != "":
		return []string{oneLine(n.textOf(idField))}
	case !n.isScalar():
		for _, item := range n.children {
			ids = append(ids, dependencies(item)...)
		}
	case n.field == dependsField: // one string in place of a list
		for id := range strings.SplitSeq(n.text, ",") {
			if !meansNone(id) {
				ids = append(ids, oneLine(id))
			}
		}
	case n.text != "" && !strings.EqualFold(n.text, "none"):
		ids = append(ids, oneLine(n.text))
	}
	return ids
}
