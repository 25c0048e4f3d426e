package plan

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A label is a line that serves as a heading without being one, such as "**Acceptance criteria:**".

var (
	boldLine = lazy.Regexp(`^\*\*[^*]+\*\*:?$`)
	// plainLabel captures the name in a line such as "Acceptance criteria:", which need not be in bold.
	plainLabel = lazy.Regexp(`^[*_]*(\pL[^:*_]{2,60}?)(?:[*_]+:?[*_]*|:[*_]*)(?: *\([^()]*\))?:?$`)
)

// isLabel reports whether a line serves as a heading: it is in bold, or it says that a list of no work follows.
func isLabel(line string) bool {
	if boldLine.MatchString(line) {
		return !statusLabel.MatchString(line)
	}
	if !strings.Contains(line, ":") && !strings.Contains(line, "**") {
		return false
	}
	name := plainLabel.FindStringSubmatch(line[len(bulletOf(line)):])
	return name != nil && !purposeOf(headingWords(name[1])).mayBeWork()
}

func (r *checklistReader) readLabel(line sourceLine) {
	level := labelLevel
	if name, isNumbered := readTaskName(line.text, line.start); isNumbered && name.word == "task" {
		level = boldTaskLevel
	}
	r.enterSection(level, line.span, line.span)
	r.label = line
}

// endLabelAt ends a label whose boxes are not work, if this line comes after its list. A heading reaches to the next
// heading, but a label would hide the tasks that follow it.
func (r *checklistReader) endLabelAt(line sourceLine, followsBlank bool) {
	s := r.outline.current
	if !s.isLabel() || s.purpose == s.parent.purpose || line.indent > r.label.indent || r.current != nil {
		return
	}
	isLabelInList := bulletOf(r.label.text) != ""
	hasList := len(r.indents) > 0
	if isLabelInList || hasList && (followsBlank || r.leavesList(line)) {
		r.outline.leave(labelLevel, lineStart(r.source, line.start))
	}
}

// leavesList reports whether a line that comes right after the list of a label is no part of that list.
func (r *checklistReader) leavesList(line sourceLine) bool {
	bullet := bulletOf(line.text)
	if bullet == "" && line.text[0] != '[' {
		return strings.HasPrefix(line.text, "**") || strings.HasSuffix(line.text, ":")
	}
	if line.indent+2 <= r.indents[0] {
		return true
	}
	box, isCheckbox := r.letters.readCheckbox(line.text[len(bullet):], 0, bullet != "")
	listed := r.outline.current.items
	listsTasks := len(listed) > 0 && r.hasTaskID(listed[0].checkbox) // as a list of future work may
	return isCheckbox && r.hasTaskID(box) && !listsTasks
}

// hasTaskID reports whether a box is named as a task is: "Task 2", "T002", or like the last box before the label.
func (r *checklistReader) hasTaskID(box checkbox) bool {
	if name, _ := readTaskName(strings.TrimSpace(box.label+" "+box.text), 0); name.isTask() {
		return true
	}
	id := box.label
	if id == "" {
		id = readTitle(box.text, 0).id
	}
	before := r.outline.current.parent.items
	if id == "" || len(before) == 0 {
		return false
	}
	lastID := before[len(before)-1].id()
	return lastID != "" && strings.TrimRightFunc(id, unicode.IsDigit) == strings.TrimRightFunc(lastID, unicode.IsDigit)
}
