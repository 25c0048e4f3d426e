package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A line in bold serves as a heading below all real ones. One that names a task stands above other such labels.
const (
	boldTaskLevel = 7
	labelLevel    = 8
)

// A section is a heading or a label with all that is under it. The whole file is the section of level 0.
type section struct {
	span
	level     int
	title     string
	titleSpan span // in the source
	bodyStart int  // the end of the heading's last line

	parent   *section
	children []*section
	items    []*item // the outermost boxes that are not under one of the children
	prose    []span  // its other lines, apart from code and comments

	// Unless its own heading gives these, they are its parent's.
	priority string
	purpose  purpose
	phase    int
	isClosed bool // its heading says "Completed" or the like, so new tasks do not go there
}

// walk calls visit for s and for each section below it, in the order of the file. It does not enter a section for
// which visit returns false.
func (s *section) walk(visit func(*section) bool) {
	if visit(s) {
		for _, child := range s.children {
			child.walk(visit)
		}
	}
}

// allItems returns the outermost boxes in s and below it, in the order of the file.
func (s *section) allItems() (items []*item) {
	s.walk(func(below *section) bool {
		items = append(items, below.items...)
		return true
	})
	slices.SortFunc(items, func(a, b *item) int { return a.line.start - b.line.start })
	return items
}

func (s *section) isLabel() bool { return s.level == labelLevel }

// An outline builds the tree of a file's sections while its lines are read.
type outline struct {
	root    *section
	current *section
	phases  int  // how many have begun
	hasTask bool // a heading such as "Task 1" has been read
}

func newOutline(source string) outline {
	root := &section{span: span{0, len(source)}}
	return outline{root: root, current: root}
}

// leave ends, at an offset, the open sections that have this level or a deeper one.
func (o *outline) leave(level, at int) {
	for o.current.level >= level {
		o.current.end = at
		o.current = o.current.parent
	}
}

// enter begins a section, of which the caller has given the start, the level and the title.
func (o *outline) enter(s *section) {
	o.leave(s.level, s.start)
	name, _ := readTaskName(s.title, 0)
	if name.isTask() {
		o.beginTask(name, s.start)
	}
	above := o.current
	words := headingWords(s.title)
	s.parent = above
	s.end = o.root.end
	s.priority = cmp.Or(priorityIn(words), above.priority)
	s.isClosed = above.isClosed || s.level > 1 && closedHeading.MatchString(words)
	s.purpose = above.purpose
	isFileTitle := s.level == 1 && len(o.root.children) == 0
	if !isFileTitle && above.purpose != forLater {
		s.purpose = cmp.Or(purposeOfHeading(name, words), above.purpose)
	}
	isPhase := phaseHeading.MatchString(words)
	if isPhase {
		o.phases++
	}
	if isPhase || above.phase > 0 {
		s.phase = o.phases
	}
	above.children = append(above.children, s)
	o.current = s
}

// firstNumber matches the ids with which a plan starts, such as "1", "0.1" and "T001".
var firstNumber = lazy.Regexp(`^\D*0*[01]\b`)

// beginTask notes a task heading at an offset. Plans often go from "## Out of scope" straight to "### Task 1", so the
// task with which the plan starts ends such a section, whatever their levels.
func (o *outline) beginTask(name taskName, at int) {
	startsPlan := !o.hasTask && firstNumber.MatchString(name.id)
	for startsPlan && o.current.purpose == forLater {
		o.leave(o.current.level, at)
	}
	o.hasTask = true
}

// purposeOfHeading takes a task for work whatever its title is. Only a remark such as "(out of scope)" changes that.
func purposeOfHeading(name taskName, words string) purpose {
	if !name.isTask() {
		return purposeOf(words)
	}
	_, remark, _ := strings.Cut(name.title.text, "(")
	if purposeOf(headingWords(remark)) == forLater {
		return forLater
	}
	return forWork
}
