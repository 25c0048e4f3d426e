package plan

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A title is the text after a checkbox, divided into the description and what is written around it.
type title struct {
	text      string
	id        string
	priority  string
	dependsOn []string
	// isParallel means that it has Spec Kit's tag for a task that can be built beside others.
	isParallel bool

	blockedReason string
	blockedNote   span   // the note that blocks the task
	skipMarks     []span // what gives the task up: two pairs of tildes, or a note such as "(SKIPPED)"
}

// isPlain reports whether the title has nothing but its text and its id.
func (t title) isPlain() bool {
	return t.blockedReason == "" && t.dependsOn == nil && t.priority == "" && !t.isParallel && t.skipMarks == nil
}

// noteReason matches what may follow the first word of a note in parentheses, unlike the rest of "(SKIPPED, FAILED)".
const noteReason = `(?:(?::| [—–-]|,? [a-z])[^()]*)?`

var (
	// codeOrComment matches code too, so that a comment inside code is not taken for one.
	codeOrComment = lazy.Regexp("`[^`]*`|<!--.*?-->")
	idComment     = lazy.Regexp(`^<!-- *id: *(.+?) *-->$`)

	// blockedTag matches "BLOCKED:" at the start of a title, where the text after it is not a reason.
	blockedTag = lazy.Regexp(`^(?:\*\*)?(?:BLOCKED:|\[BLOCKED\])[:*]* *`)
	// blockedNote captures the reason in one of four groups.
	blockedNote = lazy.Regexp(`` +
		`(?: [—–-] |[ \t])(?:\*\*)?BLOCKED(?:\*\*)?:(?:\*\*)?(.*)$` + // "BLOCKED: reason"
		`|(?i: [—–-] blocked:(.*)$` + // "- blocked: reason"
		`| ?[(\[]blocked(?:(?::| by| on| [—–-])([^)\]]*))?[)\]])` + // "(blocked on reason)"
		`| \(((?:DEFERRED|POSTPONED|ON HOLD)` + noteReason + `)\)$`) // "(DEFERRED to the next release)"
	// skippedNote matches a note such as "(SKIPPED - not needed)". In lower case it could be part of the task.
	skippedNote = lazy.Regexp(` \((?:SKIPPED|CANCELL?ED|DROPPED|WON'T DO)` + noteReason + `\)$`)
	dependsNote = lazy.Regexp(`(?i) ?\((?:depends on|deps):? ([^()]*)\)`)

	// leadingID captures a possible id, and the punctuation after it.
	leadingID = lazy.Regexp(`^(?:\*\*|\[)?(?:Task )?` +
		`([A-Z]{1,10}(?:-[A-Z]{1,10})?-?\d+[a-z]?(?:\.\d+)*|\d+[a-z]?(?:\.\d+)*)` +
		`((?:\*\*|[\]:.)])*) +(?:[—–-] +)?`)
	// unmistakableID matches the ids that need no such punctuation. "UTF-8 input" and "3 retries" have none.
	unmistakableID = lazy.Regexp(`^(T\d+|[A-Z-]+0\d+[a-z]?|[A-Z]+-[A-Z]+-\d+|\d+(\.\d+)+ [^a-z])`)

	// priorityTag captures the priority in one of four groups.
	priorityTag = lazy.Regexp(`` +
		`^(?:\*\*)?[\[(]?(P\d)[\]):*]+ +` + // "[P1]" at the start
		`|(?i:^\[(critical|high|medium|low)\] +` + // "[high]" at the start
		`| ?[\[(](?:priority: *(\w+)|(p\d))[\])]$)`) // "(priority: high)" or "(p1)" at the end

	parallelTag = lazy.Regexp(`^[*\x60]*(\[[^\[\]]*\] ?)*\[P\]| \[P\]$`)
	optionalTag = lazy.Regexp(`(?i)^[*_]*([(\[]optional[)\]]|optional[*_]*(:| [—–-] ))` +
		`|[(\[]optional(( [—–-]|[,:;]) [^)\]]*)?[)\]][*_.]*($|:| [—–-] )`)

	// struckOut captures what comes before struck text, and its two pairs of tildes.
	struckOut   = lazy.Regexp(`^([^~]{0,20}?)(~~)(?:~?[^~])+(~~)`)
	remark      = lazy.Regexp(`^(?:$|[—–]|-+ |\((?:[^()]|\([^()]*\))*\)$)`)
	endOfPhrase = lazy.Regexp(`[:,(—–]| - `)
	leadingBold = lazy.Regexp(`^\*\*([^*]+)\*\*`)
	idSeparator = lazy.Regexp(`,| and `)
)

// readTitle reads the text after a checkbox, which is at an offset in the source.
func readTitle(s string, at int) title {
	var t title
	s, comments := maskComments(s)
	for _, comment := range comments {
		if match := idComment.FindStringSubmatch(comment); match != nil {
			t.id = plainText(match[1])
		}
	}
	// The searches for substrings spare most lines the regular expressions.
	lower := strings.ToLower(s)
	mayEndInNote := strings.HasSuffix(s, ")")
	if mayEndInNote || strings.Contains(lower, "blocked") {
		s = t.maskBlockedNote(s, at)
	}
	if mayEndInNote {
		s = t.maskSkippedNote(s, at)
	}
	if strings.Contains(s, "~~") {
		s = t.maskTildes(s, at)
	}

	// No edit touches the remaining parts, so offsets no longer matter.
	whole := oneLine(text.ToUTF8(s))
	s = whole
	if strings.Contains(lower, "(dep") {
		s = t.cutDependencies(s)
	}
	s = t.cutPriority(s)
	s = t.cutID(s)
	t.isParallel = strings.Contains(s, "[P]") && parallelTag.MatchString(s)
	s = strings.TrimPrefix(s, "[P] ")
	s = t.cutPriority(s)
	if strings.Contains(lower, "optional") && optionalTag.MatchString(s) {
		t.priority = "optional"
	}
	t.text = cmp.Or(plainText(leadingBold.ReplaceAllString(s, "$1")), whole)
	return t
}

// maskBlockedNote records a note that blocks the task, and returns s with the note masked.
func (t *title) maskBlockedNote(s string, at int) string {
	reason := ""
	m := blockedNote.FindStringSubmatchIndex(s)
	if m != nil {
		reason = plainText(string(blockedNote().ExpandString(nil, "$1$2$3$4", s, m)))
	} else {
		m = blockedTag.FindStringIndex(s)
	}
	if m == nil {
		return s
	}
	t.blockedReason = cmp.Or(reason, noReason)
	t.blockedNote = group(m, 0).shifted(at)
	return mask(s, group(m, 0))
}

// maskSkippedNote records a note that gives the task up, and returns s with the note masked.
func (t *title) maskSkippedNote(s string, at int) string {
	m := skippedNote.FindStringIndex(s)
	if m == nil {
		return s
	}
	t.skipMarks = append(t.skipMarks, group(m, 0).shifted(at))
	return mask(s, group(m, 0))
}

// maskTildes records the tildes that strike the whole task out, and returns s with them masked. Only an id may come
// before them, and only a remark after them.
func (t *title) maskTildes(s string, at int) string {
	m := struckOut.FindStringSubmatchIndex(s)
	if m == nil {
		return s
	}
	opening, closing := group(m, 2), group(m, 3)
	before := s[:opening.start]
	afterID := before[len(leadingID.FindString(before)):]
	if strings.Trim(afterID, "*\x00") != "" || !isRemark(s[closing.end:]) {
		return s
	}
	t.skipMarks = append(t.skipMarks, opening.shifted(at), closing.shifted(at))
	return mask(mask(s, opening), closing)
}

// isRemark reports whether the text after struck words is empty or a remark on them, such as "(dropped)". If it is
// the rest of a sentence, as in "~~Sort~~ filter the list", the task was corrected and not given up.
func isRemark(s string) bool {
	s = strings.Trim(visibleText(s), " *_.:")
	return remark.MatchString(s) || stateOf(endOfPhrase().Split(s, 2)[0]) == stateSkipped
}

// cutDependencies records a note such as "(depends on T1)", and returns s without it.
func (t *title) cutDependencies(s string) string {
	m := dependsNote.FindStringSubmatchIndex(s)
	if m == nil {
		return s
	}
	t.dependsOn = splitIDs(s[m[2]:m[3]])
	return s[:m[0]] + s[m[1]:]
}

// cutID records an id at the start of s, unless a comment has given one, and returns s without it.
func (t *title) cutID(s string) string {
	m := leadingID.FindStringSubmatch(s)
	if m == nil {
		return s
	}
	prefix, id, punctuation := m[0], m[1], m[2]
	if punctuation == "" && !unmistakableID.MatchString(strings.TrimPrefix(s, "**")) {
		return s
	}
	t.id = cmp.Or(t.id, id)
	s = s[len(prefix):]
	if strings.Count(prefix, "**") == 1 { // the bold text that the id opens goes on after it
		s = strings.Replace(s, "**", "", 1)
	}
	return s
}

// takeNumberAsID is for a subtask, whose number is an id whatever follows it.
func (t *title) takeNumberAsID() {
	if m := leadingID.FindStringSubmatch(t.text); m != nil && t.id == "" {
		t.id = m[1]
		t.text = t.text[len(m[0]):]
	}
}

// cutPriority records a priority at the start or the end of s, and returns s without it.
func (t *title) cutPriority(s string) string {
	if s == "" || !strings.ContainsAny(s[:1], "*[(P") && !strings.ContainsAny(s[len(s)-1:], "])") {
		return s
	}
	m := priorityTag.FindStringSubmatchIndex(s)
	if m == nil {
		return s
	}
	t.priority = strings.ToLower(string(priorityTag().ExpandString(nil, "$1$2$3$4", s, m)))
	return s[:m[0]] + s[m[1]:]
}

// mask overwrites part of s with zero bytes, so that the offsets of the rest stay the same. plainText removes them.
func mask(s string, part span) string {
	return s[:part.start] + strings.Repeat("\x00", part.end-part.start) + s[part.end:]
}

// maskComments returns s with its HTML comments masked, and those comments.
func maskComments(s string) (masked string, comments []string) {
	end := strings.LastIndex(s, "-->") + len("-->")
	if end < len("<!-->") {
		return s, nil
	}
	masked = codeOrComment.ReplaceAllStringFunc(s[:end], func(found string) string {
		if found[0] == '`' {
			return found
		}
		comments = append(comments, found)
		return mask(found, span{0, len(found)})
	})
	return masked + s[end:], comments
}

// visibleText returns s as plain text, without its HTML comments.
func visibleText(s string) string {
	masked, _ := maskComments(s)
	return plainText(masked)
}

// splitIDs returns the ids in a list such as "T1, T2 and T3".
func splitIDs(s string) []string {
	var ids []string
	for _, id := range idSeparator().Split(s, -1) {
		id = strings.Trim(id, " .*`")
		if !meansNone(id) {
			ids = append(ids, plainText(id))
		}
	}
	return ids
}
