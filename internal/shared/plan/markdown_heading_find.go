package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A taskName is a heading such as "✅ Task 3: Print the sheet", taken apart.
type taskName struct {
	word   string // before the number, in lower case; may be empty
	id     string // empty if the heading has no number
	prefix string // the word as it is written, up to the number
	title  title
	marks  []phrase // the marks of state around the title, each with the space that sets it off
	end    int      // of the title in the source, before any mark
}

// headingNumber captures, in a heading, the tildes that strike it out, the word before its number, and that number.
var headingNumber = lazy.Regexp(`^[^\pL\pN~]*(~~)?\**` +
	`((?:[Uu]ser )?\pL+[ \x{a0}]+#?|)([A-Z]{0,8}(?:-[A-Z]{1,8})?-?\d+[A-Za-z]?(?:[.-]\d+[a-z]?)*|[A-Z])` +
	`(?:\*\*)?(?:[:.)：]|[ \x{a0}]*[—–-]|[ \x{a0}]|$)(?:\*\*)?[ \x{a0}]*`)

// readTaskName reads a heading, which is at an offset in the source. It reports whether the heading has a number.
func readTaskName(s string, at int) (name taskName, isNumbered bool) {
	s = name.title.maskBlockedNote(s, at)
	s = strings.TrimRight(s, "\x00 ")
	cutLeadingMark := func() {
		if mark := leadingMark.FindString(s); mark != "" {
			name.marks = append(name.marks, phrase{span{at, at + len(mark)}, stateOfMark(mark)})
			s, at = s[len(mark):], at+len(mark)
		}
	}
	cutLeadingMark()
	if m := trailingMark.FindStringIndex(s); m != nil && m[0] > 0 {
		name.marks = append(name.marks, phrase{group(m, 0).shifted(at), stateOfMark(s[m[0]:])})
		s = s[:m[0]]
	}
	name.end = at + len(s)

	whole := s
	var struckFromStart []span
	if m := headingNumber.FindStringSubmatchIndex(s); m != nil {
		name.prefix = s[m[4]:m[5]]
		name.word = normalize(strings.TrimSuffix(name.prefix, "#"))
		name.id = s[m[6]:m[7]]
		isNumbered = name.word == "task" || strings.ContainsAny(name.id, "0123456789")
		if closing := strings.LastIndex(s, "~~"); m[2] >= 0 && closing >= m[1] {
			struckFromStart = []span{group(m, 1).shifted(at), span{closing, closing + 2}.shifted(at)}
			s = mask(s, span{closing, closing + 2})
		}
		if isNumbered {
			s, at = s[m[1]:], at+m[1]
			cutLeadingMark()
		}
	}
	if !isNumbered {
		name.word, name.id = "", ""
	}
	blocked := name.title
	if strings.Count(s, "**") == 1 { // the bold text began before the number
		s = strings.Replace(s, "**", "\x00\x00", 1)
	}
	name.title = readTitle(s, at)
	name.title.text = cmp.Or(name.title.text, plainText(whole))
	name.title.blockedReason = blocked.blockedReason
	name.title.blockedNote = blocked.blockedNote
	name.title.tildes = append(name.title.tildes, struckFromStart...)
	return name, isNumbered
}

var (
	// taskID matches the ids that make a task of a heading, as the word "Task" does.
	taskID = lazy.Regexp(`^(T|TASK)-?\d`)
	// ticketID matches those that do so if the heading has boxes, as the words "Story" and "Iteration" do.
	ticketID = lazy.Regexp(`^(US\d|[A-Z][A-Z\d]{0,7}(-[A-Z]+)?-\d)`)
	groupID  = lazy.Regexp(`^(PHASE|STAGE|SPRINT|EPIC|WAVE|M|MS)-`)
)

func (n taskName) isTask() bool { return n.word == "task" || n.word == "" && taskID.MatchString(n.id) }

func (n taskName) isStory() bool {
	isTicket := n.word == "" && ticketID.MatchString(n.id) && !groupID.MatchString(n.id)
	return isTicket || slices.Contains([]string{"story", "iteration", "ticket"}, n.word)
}

// A headingSearch decides which headings of a checklist are tasks.
type headingSearch struct {
	checklist *checklist
	unit      Unit
	found     []*taskHeading
}

// findTaskHeadings returns the headings that are features, in the order of the file.
func findTaskHeadings(c *checklist, unit Unit) []*taskHeading {
	if unit == UnitBoxes {
		return nil
	}
	search := headingSearch{checklist: c, unit: unit}
	search.below(c.outline.root)
	slices.SortFunc(search.found, func(a, b *taskHeading) int { return a.section.start - b.section.start })
	attachSummaryBoxes(c.items, search.found)
	return search.found
}

// below finds the task headings among the children of a section, and under them.
func (s *headingSearch) below(parent *section) {
	titles := 0
	for _, child := range parent.children {
		if child.level == 1 {
			titles++
		}
	}
	var undecided []*taskHeading
	kindsWithWork := map[string]bool{}
	for _, child := range parent.children {
		if child.purpose == forLater || child.isLabel() || child.title == "" {
			continue
		}
		before := len(s.found)
		s.below(child)
		if child.level == 1 && titles == 1 { // the title of the file
			continue
		}
		h := s.checklist.newTaskHeading(child)
		inner := s.found[before:]
		switch {
		case slices.ContainsFunc(inner, func(other *taskHeading) bool { return s.makesGroup(h, other) }):
			kindsWithWork[h.name.word] = true
		case s.isTaskByItself(h):
			s.found = append(s.found[:before], h)
		case len(inner) > 0 || h.hasWorkBoxes():
			kindsWithWork[h.name.word] = true
		case h.name.id != "" && child.purpose == forWork:
			undecided = append(undecided, h)
		}
	}
	s.found = append(s.found, s.withState(undecided, kindsWithWork)...)
}

// makesGroup reports whether a task under a heading leaves that heading only a group. A step such as "Step 3.1"
// does not, under "Task 3".
func (s *headingSearch) makesGroup(h, inner *taskHeading) bool {
	return inner.name.isTask() || inner.name.isStory() || !h.name.isTask() && !h.name.isStory()
}

func (s *headingSearch) isTaskByItself(h *taskHeading) bool {
	switch {
	case h.name.isTask():
		return true
	case h.name.isStory() && len(h.boxes) > 0 && !taskID.MatchString(h.boxes[0].id()): // as Spec Kit's tasks have
		return true
	case s.unit == UnitHeadings:
		return h.section.purpose == forWork && h.hasWorkBoxes()
	default:
		return false
	}
}

// withState returns those of some numbered headings without work under them that are tasks themselves, such as
// "Stage 2" with a status line. If the headings of one kind are all like that, one without a state is open. If some
// have work under them, a mark in the title is only a summary.
func (s *headingSearch) withState(headings []*taskHeading, kindsWithWork map[string]bool) []*taskHeading {
	stated := map[string]int{}
	for _, h := range headings {
		if h.hasStateInBody() || h.name.marks != nil || h.name.title.blockedReason != "" {
			stated[h.name.word]++
		}
	}
	return slices.DeleteFunc(headings, func(h *taskHeading) bool {
		switch word := h.name.word; {
		case word == "" && !startsWithLetter(h.name.id) && stated[word] < 2:
			return true // the numbered chapters of any document may have one status line among them
		case kindsWithWork[word]:
			return !h.hasStateInBody()
		default:
			return stated[word] == 0 && s.unit != UnitHeadings
		}
	})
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
