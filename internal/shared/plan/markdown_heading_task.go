package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	doneHeading     = lazy.Regexp(`^\PL*(completed|done|finished)( (tasks|work|items))?\PL*$`)
	dependencyLabel = lazy.Regexp(`^[*_]*(Dep|Blocked [bB]y)`)
)

// A taskHeading is a section of a checklist that is one feature. Its boxes are its steps and its criteria.
type taskHeading struct {
	document
	section    *section
	name       taskName
	end        int // of its own text, which is before any task under it
	statusLine *statusLine
	// unclearStatus is a line that looks like its status, and is not taken for it because of its words or its place.
	unclearStatus *statusLine
	boxes         []*item
	summary       *item // the one of boxes that stands for the whole task in a list elsewhere, or nil
}

func (c *checklist) newTaskHeading(s *section) *taskHeading {
	h := &taskHeading{document: c.document, section: s, end: s.end}
	h.name, _ = readTaskName(s.title, s.titleSpan.start)
	h.boxes = slices.DeleteFunc(s.allItems(), func(it *item) bool { return it.section.purpose == forLater })
	h.findStatusLine()
	return h
}

// openingFields matches the lines such as "**Goal:** Print it" with which a section begins.
var openingFields = lazy.Regexp(`^(?:\s*(?:[-*+>] +)?[*_]*\pL+(?: \pL+){0,2}[*_]*:[*_]*[ \t\x{a0}]+[^\r\n]+)*`)

// findStatusLine looks among the fields that open the section. Further down, "Status: completed" may well be an
// example of the product's output, so there the label must be in bold, and no line that ends in a colon may lead to it.
func (h *taskHeading) findStatusLine() {
	bodyStart := h.section.bodyStart
	fieldsEnd := bodyStart + len(openingFields.FindString(h.source[bodyStart:h.end]))
	for _, line := range h.ownProse() {
		found := readStatusLine(h.source, line)
		if found == nil {
			continue
		}
		before := strings.TrimRight(h.source[bodyStart:line.start], " \t\r\n*_")
		isInPlace := before == "" || line.start < fieldsEnd || found.isBold && !strings.HasSuffix(before, ":")
		switch {
		case isInPlace && found.status.state != stateUnknown:
			h.statusLine = found
			return
		case isInPlace:
			h.unclearStatus = found
			return
		case found.status.state != stateUnknown:
			h.unclearStatus = found
		}
	}
}

// ownProse returns the lines of prose that are under no other heading than the task's, and its labels.
func (h *taskHeading) ownProse() (lines []span) {
	h.section.walk(func(s *section) bool {
		if s != h.section && !s.isLabel() {
			return false
		}
		lines = append(lines, s.prose...)
		return true
	})
	return lines
}

func (h *taskHeading) extent() span { return span{h.section.start, h.end} }

// purposeOf returns what a box is to the task. What holds for the whole section says nothing of one box.
func (h *taskHeading) purposeOf(it *item) purpose {
	if it == h.summary || it.section.purpose == h.section.purpose {
		return forWork
	}
	return it.section.purpose
}

func (h *taskHeading) hasWorkBoxes() bool {
	return slices.ContainsFunc(h.boxes, func(it *item) bool { return it.section.purpose.mayBeWork() })
}

func (h *taskHeading) hasStateInBody() bool {
	return len(h.boxes) > 0 || h.statusLine != nil || h.unclearStatus != nil && h.unclearStatus.takesDoneBack
}

// stateBoxes returns the boxes that must all be ticked for the task to be done: its steps, or without steps its
// criteria. It leaves out those that only head others, and those that are optional.
func (h *taskHeading) stateBoxes() []*item {
	var steps, criteria []*item
	for _, it := range h.boxes {
		isOptional := it.isOptional || it.title.priority == "optional"
		switch purpose := h.purposeOf(it); {
		case it == h.summary || it.subtasks != nil || isOptional:
		case purpose == forWork:
			steps = append(steps, it)
		case purpose.isForAgent():
			criteria = append(criteria, it)
		}
	}
	if steps == nil {
		return criteria
	}
	return steps
}

// writtenState is the state that the status line, the title or a summary gives. The first that says more than "to do"
// counts.
func (h *taskHeading) writtenState() state {
	var all []state
	if h.statusLine != nil {
		all = append(all, h.statusLine.status.state)
	}
	for _, mark := range h.name.marks {
		all = append(all, mark.state)
	}
	if h.name.title.skipMarks != nil {
		all = append(all, stateSkipped)
	}
	if h.summary != nil {
		all = append(all, h.summary.state)
	}
	for _, s := range all {
		if s == stateDone || s.isSetAside() {
			return s
		}
	}
	if all == nil && len(h.boxes) == 0 && h.isUnderDoneHeading() {
		return stateDone
	}
	return stateTodo
}

// isUnderDoneHeading reports whether a heading above says that all under it is done, as "Completed tasks" does.
func (h *taskHeading) isUnderDoneHeading() bool {
	for s := h.section.parent; s.level > 1; s = s.parent {
		name, _ := readTaskName(s.title, 0)
		isMarkedDone := slices.ContainsFunc(name.marks, func(mark phrase) bool { return mark.state == stateDone })
		if isMarkedDone || doneHeading.MatchString(headingWords(s.title)) {
			return true
		}
	}
	return false
}

// areAllTicked reports whether the task has boxes, and each is ticked or given up.
func (h *taskHeading) areAllTicked() bool {
	isAnyDone := false
	for _, it := range h.stateBoxes() {
		f := it.feature()
		if f.IsOpen() {
			return false
		}
		isAnyDone = isAnyDone || f.Done
	}
	return isAnyDone
}

// attributes reads the lines such as "Depends on: Task 2". It returns them as those of an item.
func (h *taskHeading) attributes() (found *item, namesDependencies bool) {
	found = &item{source: h.source}
	for _, line := range h.ownProse() {
		s := h.source[line.start:line.end]
		s = s[len(bulletOf(s)):]
		found.end = lineEnd(h.source, line.end)
		if found.addAttribute(s, line) && dependencyLabel.MatchString(s) {
			namesDependencies = true
		}
	}
	return found, namesDependencies || h.name.title.dependsOn != nil
}

func (h *taskHeading) feature() Feature {
	lines, namesDependencies := h.attributes()
	f := lines.attributes
	f.ID = cmp.Or(h.name.id, h.name.title.id)
	f.Description = h.name.title.text
	f.Details = h.details(lines.reasonLines)
	_, remark, _ := strings.Cut(f.Description, "(") // "Sort by high priority" has none
	f.Priority = cmp.Or(f.Priority, h.name.title.priority, priorityIn(headingWords(remark)), h.section.parent.priority)
	f.DependsOn = slices.Concat(h.name.title.dependsOn, f.DependsOn)
	f.Phase = h.section.phase
	// Such tasks are written to follow each other, unless they say what they depend on.
	f.Alone = !namesDependencies && !h.name.title.isParallel

	written := h.writtenState()
	f.Done = written == stateDone || written != stateSkipped && h.areAllTicked()
	f.Skipped = written == stateSkipped
	f.BlockedReason = cmp.Or(h.name.title.blockedReason, f.BlockedReason)
	if written == stateBlocked {
		f.BlockedReason = cmp.Or(f.BlockedReason, h.statusRemark(), noReason)
	}
	for _, it := range h.boxes {
		box := it.ownFeature()
		if box.Blocked() {
			f.BlockedReason = cmp.Or(f.BlockedReason, box.BlockedReason)
		}
		if it != h.summary && !box.Skipped {
			h.addBox(&f, it, box)
		}
	}
	f.Criteria = append(f.Criteria, f.ManualChecks...)
	return f
}

// addBox adds a box to a feature as a step, a criterion or a manual check.
func (h *taskHeading) addBox(f *Feature, it *item, box Feature) {
	words := strings.Join(append([]string{box.Description}, box.Steps...), "; ")
	switch h.purposeOf(it) {
	case forWork:
		f.Steps = append(f.Steps, words)
	case forPerson:
		f.ManualChecks = append(f.ManualChecks, words)
	default:
		f.Criteria = append(f.Criteria, words)
	}
}

func (h *taskHeading) statusRemark() string {
	if h.statusLine == nil {
		return ""
	}
	remark := h.statusLine.remark
	return strings.Trim(plainText(h.source[remark.start:remark.end]), " *:,()—–-")
}

// details returns the section's text without the lines that give its state, so that no edit changes it.
func (h *taskHeading) details(reasonLines []span) string {
	cuts := appendDeletions(nil, reasonLines...)
	if h.statusLine != nil {
		cuts = appendDeletions(cuts, h.wholeLines(h.statusLine.line))
	}
	for _, it := range h.section.allItems() {
		cuts = appendDeletions(cuts, h.wholeLines(it.extent()))
	}
	own := span{h.section.bodyStart, h.end}
	body := tidy(h.spliced(own, within(own, cuts)))
	return unescape(strings.TrimSpace(strings.TrimSuffix(body, "---")))
}
