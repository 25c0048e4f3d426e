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
	source string
	format Format
	root   *node
	tasks  []task // one for each feature
}

func readTree(p *Plan) (editor, error) {
	if countValues(p.source, p.format) > maxValues {
		return nil, errTooDense
	}
	parse := parseJSON
	if p.format == YAML {
		parse = parseYAML
	}
	root, err := parse(withoutFence(p.source))
	if err != nil {
		return nil, err
	}
	t := &tree{p.source, p.format, root, locateTasks(p, root)}
	if len(t.tasks) > maxTasks {
		return nil, errTooMany
	}
	p.Features = make([]Feature, 0, len(t.tasks))
	for i, task := range t.tasks {
		f := task.feature()
		if err := task.check(p, cmp.Or(f.ID, strconv.Itoa(i+1))); err != nil {
			return nil, err
		}
		if err := p.take(f); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// countValues goes by the punctuation, in texts too, because a parsed value
// takes a hundred times the memory of a written one.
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

// withoutFence blanks the fence around a plan that was pasted from a chat.
func withoutFence(source string) string {
	start, end := len(openingFence.FindString(source)), strings.LastIndex(source, "```")
	if start == 0 || end < start || strings.TrimSpace(source[end:]) != "```" {
		return source
	}
	at := strings.Index(source, "```")
	return source[:at] + strings.Repeat(" ", start-at) + source[start:end] + "   " + source[end+3:]
}

func (t task) feature() Feature {
	s := standingOf(t.node)
	f := Feature{
		ID:            t.get(idField),
		Type:          strings.ToLower(t.get(typeField)),
		Category:      t.get(categoryField),
		Issue:         oneLine(t.get(issueField)),
		Priority:      strings.ToLower(t.get(priorityField)),
		Steps:         lines(t.all(stepsField)...),
		AllowChanges:  lines(t.all(allowField)...),
		TestFiles:     lines(t.all(testsField)...),
		ManualChecks:  lines(t.all(manualField)...),
		Done:          s.isDone(),
		Skipped:       s.isSkipped(),
		BlockedReason: s.reason(),
	}
	f.IterationsTaken, _ = strconv.Atoi(t.get(iterationsField))
	if t.all(priorityField) == nil {
		f.Priority = strings.ToLower(t.priority)
	}
	if t.isKeyedByID() {
		f.ID = cmp.Or(f.ID, t.key)
	}

	texts := []string{cmp.Or(t.text, t.key)}
	if members := t.texts(); members != nil {
		texts = lines(members...)
	}
	title, rest, _ := strings.Cut(strings.Join(texts, "\n\n"), "\n")
	f.Description, f.Details = oneLine(title), strings.TrimSpace(rest)

	var checks checkList
	for _, member := range t.children {
		if fold(member.key) == "checks" && !member.isPrivate() {
			checks.sift(member) // other tools keep commands and results here
		}
	}
	for _, criteria := range t.all(criteriaField) {
		if criteria.kind != object || criteria.isCheck(false) {
			f.Criteria = append(f.Criteria, checks.sift(criteria)...)
			continue
		}
		f.TestFiles = append(f.TestFiles, lines(criteria.all(testsField)...)...)
		f.ManualChecks = append(f.ManualChecks, lines(criteria.all(manualField)...)...)
		for _, member := range criteria.children {
			if member.field != testsField && member.field != manualField && !member.isPrivate() {
				f.Criteria = append(f.Criteria, checks.sift(member)...)
			}
		}
	}
	f.Checks = checks.json()
	f.TestFiles, f.Criteria = unique(f.TestFiles), append(f.Criteria, f.ManualChecks...)
	for _, member := range t.all(dependsField) {
		f.DependsOn = append(f.DependsOn, dependencies(member)...)
	}
	for _, member := range t.all(regressionField) {
		wanted, ok := member.truth()
		f.NoRegressionTest = ok && !wanted
	}
	return f
}

// isKeyedByID is false where the keys only count the tasks, from zero.
func (t task) isKeyedByID() bool { return t.holder.kind == object && t.holder.children[0].key != "0" }

// texts returns the members that say what is to be built, the title first.
func (n *node) texts() []*node {
	members := slices.DeleteFunc(n.all(textField), func(m *node) bool { return m.kind != word || m.text == "" })
	if len(members) == 0 {
		return nil
	}
	return members
}

// check refuses values that it would be unsafe to guess at.
func (t task) check(p *Plan, id string) error {
	if t.kind != object && t.kind != word {
		return problem.Usage("feature %s is not an object", id).WithFix("write it as in %s", Example)
	}
	s := standingOf(t.node)
	for _, m := range t.children {
		_, isTruth := m.truth()
		isOdd := m.kind >= list || !isTruth && m.text != "" && stateOf(m.text) == unknown
		written := func() string { return text.Line(cmp.Or(m.text, p.source[m.start:m.end]), 40) }
		switch {
		case m.field == allowField && (m.kind == boolean || m.kind == object):
			return problem.Usage("feature %s has %q: %s", id, m.key, written()).WithFix(`make it a list of paths, such as ["package.json", "test/"]`)
		case isOdd && (m.field == regressionField || m.field == doneField && m.place == 0):
			return problem.Usage("feature %s has %q: %q", id, m.key, written()).WithFix("make it true or false")
		case isOdd && s.flags == nil && (m.field == statusField || m.field == doneField && s.status == nil):
			p.warnf("%q: %q is not known, and counts as open", m.key, written())
		case m == s.status && s.flags != nil && stateOf(m.text) == done && !s.isDone():
			p.warnf("feature %s has %q: %q, but is open because its done flag is false", id, m.key, m.text)
		case m == s.status && m.text != "" && s.isDone() && !s.says(done) && !s.says(skipped):
			p.warnf("feature %s has %q: %q, but is done because %q is true", id, m.key, m.text, s.flags[0].key)
		}
	}
	return nil
}

// lines flattens values to text. An object gives its words, and not its flags.
func lines(values ...*node) []string {
	var all []string
	for _, n := range values {
		switch {
		case n.kind == list:
			all = append(all, lines(n.children...)...)
		case n.kind == object:
			if line := n.sentence(); line != "" {
				all = append(all, line)
			}
		case n.text != "" && n.kind != boolean:
			all = append(all, n.text)
		}
	}
	return all
}

func (n *node) sentence() string {
	if texts := n.texts(); texts != nil {
		return strings.Join(lines(texts...), ": ")
	}
	var parts []string // such as given, when and then, or a YAML line with a colon in it
	for _, member := range n.children {
		if member.field != statusField && member.field != idField && member.kind != boolean && !member.isPrivate() {
			parts = append(parts, strings.TrimSpace(member.key+": "+strings.Join(lines(member), ", ")))
		}
	}
	return strings.Join(parts, "; ")
}

func dependencies(n *node) []string {
	var ids []string
	switch {
	case n.kind == object && n.get(idField) != "":
		return []string{oneLine(n.get(idField))}
	case n.kind >= list:
		for _, item := range n.children {
			ids = append(ids, dependencies(item)...)
		}
	case n.field == dependsField: // one text in place of a list
		for id := range strings.SplitSeq(n.text, ",") {
			if !isNothing(id) {
				ids = append(ids, oneLine(id))
			}
		}
	case n.text != "" && !strings.EqualFold(n.text, "none"):
		ids = append(ids, oneLine(n.text))
	}
	return ids
}
