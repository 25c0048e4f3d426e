package plan

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// boldLevel is the level of a line in bold that serves as a heading.
const boldLevel = 7

// A section is what the headings above a task say of it.
type section struct {
	level    int
	priority string
	isClosed bool // headed "Completed" or the like, and so no place for new work
}

// An outline follows the headings of a checklist.
type outline struct {
	open []section
	// Where the first phase has no priority the phases are an order of work, and
	// "Phase 3 (P1)" must not come before the groundwork.
	hasPhases, phasesAreOrder bool
}

var (
	phaseHeading   = lazy.Regexp(`^[^\pL]*(phase|stage|step|milestone|sprint) +\d`)
	closedHeading  = lazy.Regexp(`\b(completed?|done|finished|archived?|shipped|blocked|cancell?ed|skipped)\b|✅`)
	numberedRank   = lazy.Regexp(`(?:^|[^\pL\d])(?:(p\d)|priority[ :*]*(\d{1,2}))(?:$|[^\pL\d])`)
	wordedRank     = lazy.Regexp(`(\pL+)[ -]priority|priority[:*]+ *(\pL+)|^[^\pL]*(critical|urgent|optional|future|nice.to.have)\b`)
	clauseBoundary = lazy.Regexp(`[():,|\[\]—–/.]| - `)
)

func (o *outline) section() section {
	if len(o.open) == 0 {
		return section{}
	}
	return o.open[len(o.open)-1]
}

func (o *outline) enter(level int, title string) {
	for o.section().level >= level {
		o.open = o.open[:len(o.open)-1]
	}
	title = strings.ToLower(text.Line(text.Mend(title), 200))
	priority := priorityIn(title)
	if phaseHeading.MatchString(title) {
		if !o.hasPhases {
			o.hasPhases, o.phasesAreOrder = true, priority == ""
		}
		if o.phasesAreOrder && rank(priority) != optionalRank {
			priority = ""
		}
	}
	above := o.section()
	o.open = append(o.open, section{level, cmp.Or(priority, above.priority), above.isClosed || level > 1 && closedHeading.MatchString(title)})
}

// priorityIn finds the priority in "High Priority (later)", "P1: Memory" and
// "Bugs (low)", and none in "High-level design".
func priorityIn(heading string) string {
	if match := numberedRank.FindStringSubmatch(heading); match != nil {
		return match[1] + match[2]
	}
	words := clauseBoundary().Split(heading, 10)
	if match := wordedRank.FindStringSubmatch(heading); match != nil {
		words = append(match[1:], words...)
	}
	for _, word := range words {
		if _, ok := priorityWords[fold(word)]; ok {
			return fold(word)
		}
	}
	return ""
}
