package plan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A purpose is what a heading says of the boxes under it.
type purpose uint8

const (
	forWork     purpose = iota
	forTesting          // they are work, or under a task heading its criteria
	forChecking         // they are work, unless the plan has task headings and they only ask for a check
	forCriteria         // they say when other work is finished
	forPerson           // they are criteria that a person has to check
	forLater            // they are not to be built under this plan
)

// isCheck reports whether the boxes may be the plan's work, or may only check work that is written elsewhere.
func (p purpose) isCheck() bool { return p == forTesting || p == forChecking }

// mayBeWork reports whether the boxes are work in a plan that has no task headings.
func (p purpose) mayBeWork() bool { return p == forWork || p.isCheck() }

// isForAgent reports whether it is for the agent to satisfy the boxes, as steps or as criteria.
func (p purpose) isForAgent() bool { return p.mayBeWork() || p == forCriteria }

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
		`|^what we(.| a)re not (doing|building)$|^(\pL+ )?for later$` +
		`|^(post|after|beyond).(the )?mvp( (` + futureThings + `)s?)?$`)},
	{forPerson, lazy.Regexp(`^manual (verification|checks?)$`)},
	{forCriteria, lazy.Regexp(`^((\w+ ){0,2}(success|acceptance|exit|completion|done)` +
		`|` + wholePlan + `(verification|validation)) (criteria|criterion|metrics|checklist)( (checklist|for .*))?$` +
		`|^(\w+ ){0,2}definition of done( .*)?$|^(done when|dod|acceptance|criteria|automated verification)$` +
		`|^what (success|done) looks like$`)},
	{forTesting, lazy.Regexp(`^(\pL+ )?testing$`)},
	{forChecking, lazy.Regexp(`\bchecklist$|^` + wholePlan + `(verification|validation|review|summary)$` +
		`|^(overview|context|prerequisites|post.completion|test plan|progress tracking|done|final checks?)$`)},
}

// wholePlan matches the words that may come before "validation" and the like. After any other, as in "Form
// validation", the heading names a part of the product.
const wholePlan = `((final|overall|manual|self|code|plan|task|progress|end.to.end|phase \w+)[ -])?`

var (
	// phaseHeading matches "Phase 2", "Stage B", "Sprint #3", "Weeks 1-2" and "Milestone Two".
	phaseHeading = lazy.Regexp(`^[^\pL]*(phase|stage|step|milestone|sprint|wave|round|day|week|month|quarter)s?` +
		`[ #-]+(\d|([a-h]|[ivx]+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b)`)
	closedHeading    = lazy.Regexp(`\b(completed?|done|finished|archived?|shipped|blocked|cancell?ed|skipped)\b|✅`)
	numberedPriority = lazy.Regexp(`(?:^|[^\pL\d])(?:(p\d)|priority[ :*]*(\d{1,2}))(?:$|[^\pL\d])`)
	namedPriority    = lazy.Regexp(`(\pL+)[ -]priority|priority[:*]+ *(\pL+)` +
		`|^[^\pL]*(critical|urgent|optional|nice.to.have)\b`)
	clauseBoundary = lazy.Regexp(`[():,|\[\]—–/.&]| - `)
	// nameBoundary divides a heading into its number, its name and remarks. It leaves "eager/deferred" whole.
	nameBoundary  = lazy.Regexp(`[():|\[\]—–]| - |\. `)
	listSeparator = lazy.Regexp(`[,/&]| and `)
	// asksToMake matches a box that asks for something new, and not for a check.
	asksToMake = lazy.Regexp(`(?i)^(add|create|document|fix|implement|refactor|remove|update|write) `)
	// namesWork matches "Tasks and acceptance criteria" and "Optional tasks (future)", whose end does not count.
	namesWork = lazy.Regexp(`^(tasks?|steps?|work) (and|&|with) |^optional tasks\b`)
)

// headingWords returns a heading in the form that the patterns here expect.
func headingWords(title string) string { return strings.ToLower(text.Line(text.ToUTF8(title), 200)) }

// purposeOf goes by whole clauses, so that "Phase 4: Future work" is for later and "Price future orders by the hour"
// is not. After the first clause, it takes more to make a heading no work: "Phase 6: Testing" and "Phase 7: Acceptance"
// are work.
func purposeOf(heading string) purpose {
	if namesWork.MatchString(strings.TrimFunc(heading, isNotLetter)) {
		return forWork
	}
	isFirst := true
	for _, clause := range nameBoundary().Split(heading, 10) {
		clause = strings.TrimFunc(clause, isNotLetter)
		found := purposeOfClause(clause)
		isUnmistakable := found == forLater || !found.mayBeWork() && hasSeveralWords(clause)
		if found != forWork && (isFirst || isUnmistakable) {
			return found
		}
		isFirst = isFirst && clause == ""
	}
	return forWork
}

// purposeOfClause reads a name, or a list of names such as "Deferred / Future". One word in a list decides nothing
// unless the others are no work either.
func purposeOfClause(clause string) purpose {
	if whole := purposeOfName(strings.ReplaceAll(clause, " & ", " and ")); whole != forWork {
		return whole
	}
	names := listSeparator().Split(clause, 10)
	if len(names) == 0 {
		return forWork
	}
	hasWork := slices.ContainsFunc(names, func(name string) bool { return purposeOfName(name) == forWork })
	first := purposeOfName(names[0])
	if hasWork && (first != forLater || !hasSeveralWords(names[0])) {
		return forWork
	}
	return first
}

func purposeOfName(name string) purpose {
	name = strings.TrimFunc(name, isNotLetter)
	for _, known := range purposeNames {
		if known.name.MatchString(name) {
			return known.purpose
		}
	}
	return forWork
}

func hasSeveralWords(name string) bool { return strings.ContainsAny(strings.TrimSpace(name), " -") }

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
