package plan

import "slices"

// A headingSearch decides which headings of a checklist are tasks.
type headingSearch struct {
	checklist *checklist
	unit      Unit
	// takesNumbered makes a task of each numbered heading that has no other task under it.
	takesNumbered bool
}

// findTaskHeadings returns the headings that are features, in the order of the file.
func findTaskHeadings(c *checklist, unit Unit) []*taskHeading {
	if unit == UnitBoxes {
		return nil
	}
	search := headingSearch{checklist: c, unit: unit}
	found := search.below(c.outline.root)
	hasNamedTask := slices.ContainsFunc(found, func(h *taskHeading) bool { return h.name.isNamedAsWork() })
	if !hasNamedTask && c.hasOnlyChecks() {
		// A closing checklist must not stand in for work that is written as numbered headings.
		search.takesNumbered = true
		numbered := search.below(c.outline.root)
		hasBoxless := slices.ContainsFunc(numbered, func(h *taskHeading) bool { return len(h.boxes) == 0 })
		if len(numbered) > 1 && hasBoxless {
			found = numbered
		}
	}
	slices.SortFunc(found, func(a, b *taskHeading) int { return a.section.start - b.section.start })
	attachSummaryBoxes(c.items, found)
	return found
}

// hasOnlyChecks reports whether the file has boxes for checking, and none for work apart from those added later.
func (c *checklist) hasOnlyChecks() bool {
	hasCheck := false
	for _, it := range c.items {
		if it.section.purpose == forWork && it.section.title != addedTasksTitle {
			return false
		}
		hasCheck = hasCheck || it.section.purpose.isCheck()
	}
	return hasCheck
}

// below returns the task headings among the children of a section, and under them.
func (s *headingSearch) below(parent *section) (found []*taskHeading) {
	titles := 0
	for _, child := range parent.children {
		if child.level == 1 {
			titles++
		}
	}
	var undecided []*taskHeading
	kindsWithWork := map[string]bool{} // by the word before the number, such as "phase"
	for _, child := range parent.children {
		if child.purpose == forLater || child.isLabel() || child.title == "" {
			continue
		}
		inner := s.below(child)
		if child.level == 1 && titles == 1 { // the title of the file
			found = append(found, inner...)
			continue
		}
		h := s.checklist.newTaskHeading(child)
		switch {
		case h.isGroupOf(inner):
			kindsWithWork[h.name.word] = true
			found = append(found, inner...)
			if h.name.isNamedAsWork() && h.narrowToOwnSteps(inner) {
				found = append(found, h)
			}
		case s.isTaskByItself(h): // any inner headings are its steps
			found = append(found, h)
		case len(inner) > 0 || h.hasWorkBoxes():
			kindsWithWork[h.name.word] = true
			found = append(found, inner...)
		case h.name.id != "" && child.purpose == forWork:
			undecided = append(undecided, h)
		}
	}
	return append(found, s.tasksAmong(undecided, kindsWithWork)...)
}

// isGroupOf reports whether the tasks under a heading are features of their own. A step such as "Step 3.1" is not,
// under "Task 3".
func (h *taskHeading) isGroupOf(inner []*taskHeading) bool {
	return slices.ContainsFunc(inner, func(other *taskHeading) bool {
		return other.name.isNamedAsWork() || !h.name.isNamedAsWork()
	})
}

// narrowToOwnSteps takes the tasks under a heading out of it, and reports whether it still has a step.
func (h *taskHeading) narrowToOwnSteps(inner []*taskHeading) bool {
	isInner := map[*item]bool{}
	innerIDs := map[string]bool{}
	for _, other := range inner {
		h.end = min(h.end, other.section.start)
		innerIDs[other.name.id] = true
		for _, it := range other.boxes {
			isInner[it] = true
		}
	}
	h.boxes = slices.DeleteFunc(h.boxes, func(it *item) bool {
		name, isNumbered := readTaskName(it.text, 0)
		return isInner[it] || isNumbered && innerIDs[name.id] // the latter only lists an inner task
	})
	return slices.ContainsFunc(h.boxes, func(it *item) bool { return h.purposeOf(it) == forWork })
}

func (s *headingSearch) isTaskByItself(h *taskHeading) bool {
	switch {
	case h.name.isTask():
		return true
	case h.name.isStory() && len(h.boxes) > 0 && !taskID.MatchString(h.boxes[0].id()): // as Spec Kit's tasks have
		return true
	case s.takesNumbered && h.name.id != "" && h.section.purpose == forWork:
		return true
	case s.unit == UnitHeadings:
		return h.section.purpose == forWork && h.hasWorkBoxes()
	default:
		return false
	}
}

// tasksAmong returns those of some numbered headings without work under them that are tasks themselves, such as
// "Stage 2" with a status line. If the headings of one kind are all like that, one without a state is open. If some
// have work under them, a mark in the title is only a summary.
func (s *headingSearch) tasksAmong(headings []*taskHeading, kindsWithWork map[string]bool) (tasks []*taskHeading) {
	stated := map[string]int{}
	for _, h := range headings {
		if h.hasStateInBody() || h.name.marks != nil || h.name.title.blockedReason != "" {
			stated[h.name.word]++
		}
	}
	isTask := func(h *taskHeading) bool {
		switch word := h.name.word; {
		case word == "" && !startsWithLetter(h.name.id) && stated[word] < 2:
			return false // the numbered chapters of any document may have one status line among them
		case kindsWithWork[word]:
			return h.hasStateInBody()
		default:
			return stated[word] > 0 || s.unit == UnitHeadings
		}
	}
	for _, h := range headings {
		if isTask(h) {
			tasks = append(tasks, h)
		}
	}
	return tasks
}

func startsWithLetter(id string) bool { return id[0] >= 'A' }

// attachSummaryBoxes gives a heading the box that stands for it in a list elsewhere, such as "- [x] Task 3: Print".
func attachSummaryBoxes(items []*item, headings []*taskHeading) {
	byID := map[string][]*taskHeading{}
	isStep := map[*item]bool{}
	for _, h := range headings {
		byID[h.name.id] = append(byID[h.name.id], h)
		for _, it := range h.boxes {
			isStep[it] = true
		}
	}
	for _, it := range items {
		if isStep[it] || len(headings) == 0 {
			continue
		}
		name, isNumbered := readTaskName(it.text, 0)
		same := byID[name.id]
		if !isNumbered || len(same) != 1 {
			continue
		}
		if name.word == same[0].name.word || name.title.text == same[0].name.title.text {
			same[0].boxes = append(same[0].boxes, it)
			same[0].summary = it
		}
	}
}
