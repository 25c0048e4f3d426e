package plan

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A purpose is what a heading says of the boxes under it.
type purpose uint8

const (
	forWork     purpose = iota
	forChecking         // they are work, unless the plan has task headings
	forCriteria         // they say when other work is finished
	forPerson           // they are criteria that a person has to check
	forLater            // they are not to be built under this plan
)

// futureThings are what a heading may call the work that it leaves for the future.
const futureThings = "work|enhancement|improvement|feature|idea|consideration|plan|task|item|phase|extension|scope|" +
	"direction|development|roadmap|version|release|iteration|addition|goal|optimi[sz]ation|step|milestone|backlog"

// purposeNames match a whole clause of a heading.
var purposeNames = []struct {
	purpose purpose
	name    lazy.Pattern
}{
	{forLater, lazy.Regexp(`^(\pL+ )?(out.of.scope|not in scope|non.?goals?)( (items|for .*|in .*))?$` +
		`|^((possible|potential|ideas for|notes for|for( the)?) )?future( (and |or )?(` + futureThings + `)s?)*$` +
		`|^deferred( (items|work|tasks|features|to .*))?$|^(won.?t do|not planned|not doing)$` +
		`|^what we(.| a)re not (doing|building)$`)},
	{forPerson, lazy.Regexp(`^manual (verification|checks?)$`)},
	{forCriteria, lazy.Regexp(`^(\w+ ){0,2}(success|acceptance|exit|completion|done|verification|validation) ` +
		`(criteria|criterion|metrics|checklist)( (checklist|for .*))?$` +
		`|^(\w+ ){0,2}definition of done( .*)?$|^(done when|dod|acceptance|criteria|automated verification)$`)},
	{forChecking, lazy.Regexp(`\bchecklist$|^(\pL+ )?(verification|validation|testing|review|summary)$` +
		`|^(overview|context|prerequisites|post.completion|test plan|progress tracking|done|final checks?)$`)},
}

var (
	phaseHeading     = lazy.Regexp(`^[^\pL]*(phase|stage|step|milestone|sprint|wave) +(\d|[a-h]\b|[ivx]+\b)`)
	closedHeading    = lazy.Regexp(`\b(completed?|done|finished|archived?|shipped|blocked|cancell?ed|skipped)\b|✅`)
	numberedPriority = lazy.Regexp(`(?:^|[^\pL\d])(?:(p\d)|priority[ :*]*(\d{1,2}))(?:$|[^\pL\d])`)
	namedPriority    = lazy.Regexp(`(\pL+)[ -]priority|priority[:*]+ *(\pL+)` +
		`|^[^\pL]*(critical|urgent|optional|nice.to.have)\b`)
	clauseBoundary = lazy.Regexp(`[():,|\[\]—–/.&]| - `)
	namesWork      = lazy.Regexp(`^(tasks?|steps?|work) (and|&|with) `)
)

// headingWords returns a heading in the form that the patterns here expect.
func headingWords(title string) string { return strings.ToLower(text.Line(text.ToUTF8(title), 200)) }

// purposeOf goes by whole clauses, so that "Phase 4: Future work" is for later and "Price future orders by the hour"
// is not. Only the first clause can be for anything else: "Phase 6: Testing" is work.
func purposeOf(heading string) purpose {
	if namesWork.MatchString(strings.TrimFunc(heading, isNotLetter)) {
		return forWork
	}
	isFirst := true
	for _, clause := range clauseBoundary().Split(heading, 10) {
		clause = strings.TrimFunc(clause, isNotLetter)
		for _, known := range purposeNames {
			if (isFirst || known.purpose != forChecking) && known.name.MatchString(clause) {
				return known.purpose
			}
		}
		isFirst = isFirst && clause == ""
	}
	return forWork
}

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) }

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
