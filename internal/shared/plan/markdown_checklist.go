package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A checklist is a Markdown plan.
type checklist struct {
	document
	entries []entry // one for each feature
	items   []*item // every outermost box, whether or not it is a feature
	outline outline
	legend  legend
	end     int // where new tasks can be appended
}

// An entry is what a checklist has for one feature: an item or a taskHeading.
type entry interface {
	feature() Feature
	extent() span
	edit(c *checklist, change stateChange) []splice
}

// readChecklist fills in the features of a Markdown plan.
func readChecklist(p *Plan, d document) (file, error) {
	r, err := readBoxes(d.source, p.reading.Unit)
	if err != nil {
		return nil, err
	}
	if r.strayBoxes != nil {
		p.warnf("%s: a box that does not start a list item is not a task (%s in all)",
			describePosition(r.source, r.strayBoxes[0]), text.Count(len(r.strayBoxes), "such line"))
	}
	if r.openRows != nil {
		p.unread = describePosition(r.source, r.openRows[0]) + ": a table has open work"
	}
	c := &checklist{document: d, items: r.items, outline: r.outline, legend: r.legend, end: r.end}
	c.chooseEntries(p)

	usesParallelTags := slices.ContainsFunc(c.items, func(it *item) bool { return it.title.isParallel })
	for _, e := range c.entries {
		f := e.feature()
		if it, isItem := e.(*item); isItem {
			f.Alone = usesParallelTags && !it.title.isParallel
		}
		if err := p.appendFeature(f); err != nil {
			return nil, err
		}
		c.describeEntry(p, e, p.Features[len(p.Features)-1])
	}
	return c, nil
}

// readBoxes reads the lines of a file, and gives each box the state that the file's legend says.
func readBoxes(source string, unit Unit) (*checklistReader, error) {
	read := func(letters legend) (*checklistReader, error) {
		r := newChecklistReader(source)
		r.nestsSubtasks = unit == UnitBoxes
		r.letters = letters
		return r, r.readLines()
	}
	r, err := read(nil)
	if err == nil && r.legend.hasLetters() {
		r, err = read(r.legend)
	}
	for _, it := range r.items {
		r.legend.apply(&it.checkbox)
		for i := range it.stepBoxes {
			r.legend.apply(&it.stepBoxes[i])
		}
	}
	r.items = slices.DeleteFunc(r.items, (*item).isBlank)
	r.outline.root.walk(func(s *section) bool {
		s.items = slices.DeleteFunc(s.items, (*item).isBlank)
		return true
	})
	settleGroups(r.items)
	return r, err
}

// chooseEntries decides which headings and which boxes are features, and says so where that is a choice.
func (c *checklist) chooseEntries(p *Plan) {
	unit := p.reading.Unit
	headings := findTaskHeadings(c, unit)
	isStep := map[*item]bool{}
	for _, h := range headings {
		c.entries = append(c.entries, h)
		for _, it := range h.boxes {
			isStep[it] = true
		}
	}
	var notWork []*item
	hasIndentedSubtasks := false
	for _, it := range c.items {
		switch {
		case isStep[it] || it.subtasks != nil:
		case it.isWork(len(headings) > 0):
			c.entries = append(c.entries, it)
			hasIndentedSubtasks = hasIndentedSubtasks || it.enclosing() != nil
		default:
			notWork = append(notWork, it)
		}
	}
	if len(c.entries) == 0 && unit == UnitBoxes {
		for _, it := range notWork {
			c.entries = append(c.entries, it)
		}
		notWork = nil
	}
	slices.SortStableFunc(c.entries, func(a, b entry) int { return a.extent().start - b.extent().start })

	choose := func(format string, args ...any) { p.choices = append(p.choices, fmt.Sprintf(format, args...)) }
	switch {
	case len(isStep) > 0:
		choose("each heading such as %q is one feature, and its boxes are its steps; "+
			"`--plan-unit boxes` makes each box one", text.Line(headings[0].section.title, 40))
	case len(headings) > 0:
		choose("each heading such as %q is one feature", text.Line(headings[0].section.title, 40))
	case hasIndentedSubtasks:
		choose("each numbered subtask is one feature; `--plan-unit boxes` makes it a step of the line above it")
	case unit == UnitBoxes:
		choose("each outermost box is one feature, since plan_unit is boxes")
	case c.hasNumberedLists():
		choose("each box is one feature; `--plan-unit headings` makes it a step of the heading above it")
	}
	switch leftOut := c.headingsLeftOut(notWork); {
	case len(notWork) > 0 && len(c.entries) == 0:
		choose("the boxes are all criteria or for later; `--plan-unit boxes` makes them the features")
	case leftOut != nil:
		choose("criteria and what is left for later are not features (under %s)", strings.Join(leftOut, ", "))
	}
}

// isWork reports whether a box outside any task heading is a feature.
func (it *item) isWork(hasTaskHeadings bool) bool {
	if it.section.purpose == forChecking && hasTaskHeadings {
		return asksToMake.MatchString(it.description())
	}
	return it.section.purpose.mayBeWork()
}

// headingsLeftOut quotes, once each, the headings of the boxes that are not work and the tasks that are left for later.
func (c *checklist) headingsLeftOut(notWork []*item) (titles []string) {
	const maxNamed = 10
	hasBox := map[*section]bool{}
	for _, it := range notWork {
		hasBox[it.section] = true
	}
	c.outline.root.walk(func(s *section) bool {
		isLaterTask := false
		if s.purpose == forLater {
			name, _ := readTaskName(s.title, 0)
			isLaterTask = name.isTask()
		}
		if hasBox[s] || isLaterTask {
			titles = append(titles, strconv.Quote(text.Line(s.title, 40)))
		}
		return true
	})
	titles = unique(titles)
	if len(titles) > maxNamed {
		return append(titles[:maxNamed], fmt.Sprintf("and %d more", len(titles)-maxNamed))
	}
	return titles
}

// hasNumberedLists reports whether boxes without ids stand under headings such as "2. Export", which may be tasks.
func (c *checklist) hasNumberedLists() bool {
	count := 0
	c.outline.root.walk(func(s *section) bool {
		if len(s.items) > 0 && s.items[0].id() == "" && s.purpose == forWork && s.phase == 0 {
			if _, isNumbered := readTaskName(s.title, 0); isNumbered {
				count++
			}
		}
		return count < 2
	})
	return count >= 2
}

// describeEntry records the groups of a feature, and warns of marks that are unknown or disagree.
func (c *checklist) describeEntry(p *Plan, e entry, f Feature) {
	switch e := e.(type) {
	case *item:
		for g := e.group; g != nil; g = g.group {
			p.addToGroup(g.id(), f.ID)
		}
		switch {
		case e.state == stateUnknown:
			p.warnf("the mark [%s] counts as open; strike a task out, as in ~~this~~, to skip it", e.mark)
		case e.state == stateDone && e.hasOpenStep():
			p.warnf("feature %s is ticked and counts as done, though a box in it is open", f.ID)
		case f.Done && e.state != stateDone && !e.isOptional:
			p.warnf("feature %s counts as done, since a line above it is ticked, though its own box is open", f.ID)
		case e.state == stateSkipped && e.isWord && e.hasOpenStep():
			p.warnf("feature %s is skipped, though a box in it is open", f.ID)
		}
	case *taskHeading:
		for s := e.section.parent; s != nil; s = s.parent {
			if name, isNumbered := readTaskName(s.title, 0); isNumbered && name.word == e.name.word {
				p.addToGroup(name.id, f.ID)
			}
		}
		e.warnOfState(p, f)
	}
}

// warnOfState warns where a task heading may be in another state than the one that was read.
func (h *taskHeading) warnOfState(p *Plan, f Feature) {
	hasOpenBox := slices.ContainsFunc(h.stateBoxes(), func(it *item) bool { return it.feature().IsOpen() })
	unclear := h.unclearStatus
	switch {
	case f.Done && hasOpenBox:
		p.warnf("feature %s is marked as done and counts as done, though a box in it is open", f.ID)
	case f.Done && unclear != nil && unclear.takesDoneBack:
		p.warnf("feature %s counts as done, though its status is %q",
			f.ID, h.source[unclear.status.start:unclear.status.end])
	case !f.IsOpen() || h.statusLine != nil:
	case unclear != nil && unclear.status.state == stateUnknown:
		p.warnf("the status %q is not known, and counts as open", h.source[unclear.status.start:unclear.status.end])
	case unclear != nil && !unclear.status.state.isToDo():
		p.warnf("feature %s counts as open; if %q is its status, move that to right under its heading",
			f.ID, h.source[unclear.line.start:unclear.line.end])
	case endsLikeMark.MatchString(f.Description):
		p.warnf("feature %s counts as open; if its title ends in its status, put that in parentheses", f.ID)
	}
}
