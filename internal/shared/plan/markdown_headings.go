package plan

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// boldLevel is the level of a line in bold that serves as a heading.
const boldLevel = 7

// A section is what the headings above a task say about it.
type section struct {
	level    int
	priority string
	isClosed bool // its heading says "Completed" or the like, so new tasks do not go there
}

// An outline tracks the headings of a checklist.
type outline struct {
	sections  []section // those around the current line, the outermost first
	hasPhases bool
	// phasesAreOrder means that the first phase has no priority. The phases are then an order of work, and their
	// priorities are ignored, so that "Phase 3 (P1)" does not come before the groundwork.
	phasesAreOrder bool
}

var (
	phaseHeading     = lazy.Regexp(`^[^\pL]*(phase|stage|step|milestone|sprint) +\d`)
	closedHeading    = lazy.Regexp(`\b(completed?|done|finished|archived?|shipped|blocked|cancell?ed|skipped)\b|✅`)
	numberedPriority = lazy.Regexp(`(?:^|[^\pL\d])(?:(p\d)|priority[ :*]*(\d{1,2}))(?:$|[^\pL\d])`)
	namedPriority    = lazy.Regexp(`(\pL+)[ -]priority|priority[:*]+ *(\pL+)` +
		`|^[^\pL]*(critical|urgent|optional|future|nice.to.have)\b`)
	clauseBoundary = lazy.Regexp(`[():,|\[\]—–/.]| - `)
)

func (o *outline) currentSection() section {
	if len(o.sections) == 0 {
		return section{}
	}
	return o.sections[len(o.sections)-1]
}

// enterSection begins the section under a heading, and ends those of the same or a deeper level.
func (o *outline) enterSection(level int, title string) {
	for o.currentSection().level >= level {
		o.sections = o.sections[:len(o.sections)-1]
	}
	title = strings.ToLower(text.Line(text.ToUTF8(title), 200))
	priority := priorityIn(title)
	if phaseHeading.MatchString(title) {
		if !o.hasPhases {
			o.hasPhases = true
			o.phasesAreOrder = priority == ""
		}
		if o.phasesAreOrder && rank(priority) != optionalRank {
			priority = ""
		}
	}
	above := o.currentSection()
	o.sections = append(o.sections, section{
		level:    level,
		priority: cmp.Or(priority, above.priority),
		isClosed: above.isClosed || level > 1 && closedHeading.MatchString(title),
	})
}

// priorityIn finds the priority in "High Priority (later)", "P1: Memory" and
// "Bugs (low)", and none in "High-level design".
func priorityIn(heading string) string {
	if match := numberedPriority.FindStringSubmatch(heading); match != nil {
		return match[1] + match[2]
	}
	words := clauseBoundary().Split(heading, 10)
	if match := namedPriority.FindStringSubmatch(heading); match != nil {
		words = append(match[1:], words...)
	}
	for _, word := range words {
		if _, ok := priorityWords[normalize(word)]; ok {
			return normalize(word)
		}
	}
	return ""
}
