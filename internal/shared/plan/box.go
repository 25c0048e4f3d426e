package plan

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A box is a mark in brackets and the text after it.
type box struct {
	mark       string
	markSpan   span
	state      state
	strike     []span // the tildes, where they enclose the box too
	text       string
	textStart  int
	isLikeLink bool   // as [ ](this) would be, once it is ticked
	isWord     bool   // a status word, as in [PENDING]
	isBare     bool   // a sign without brackets
	label      string // an id before it
}

var (
	boxPattern = lazy.Regexp(`^(~~|\*\*)?\[([^\[\]]{0,24})\](\*\*|\*)?([ \t\x{a0}]*)`)
	bareBox    = lazy.Regexp(`^(~~|\*\*)?([☐⬜☑][\x{fe0e}\x{fe0f}]?)(\*\*)?([ \t\x{a0}]*)`)
	// A dash means "in progress" to some tools and "cancelled" to others, so it is unknown.
	marks = terms(map[state]string{
		todo: "todo ⬜ ☐", started: "~ / > . o wip ⏳ 🚧 🔄", done: "x done ✓ ✔ ✅ ☑ √", blocked: "! blocked ⛔ 🚫", skipped: "skip skipped",
	})
	oddMark = lazy.Regexp(`^[^\pL\pN]$`)
)

// readBox takes more after a bullet than elsewhere, since a heading such as
// "[COMPLETE] Phase 1" would turn the tasks under it into steps.
func readBox(s string, at int, hasBullet bool) (box, bool) {
	var b box
	m := boxPattern.FindStringSubmatchIndex(s)
	if m == nil && hasBullet {
		if id := leadingID.FindStringSubmatch(s); id != nil {
			b.label, s, at = id[1], s[len(id[0]):], at+len(id[0])
		}
		if m = boxPattern.FindStringSubmatchIndex(s); m == nil {
			m, b.isBare = bareBox.FindStringSubmatchIndex(s), true
		}
	}
	if m == nil {
		return box{}, false
	}
	written := strings.TrimSuffix(text.Mend(s[m[4]:m[5]]), "\ufe0e")
	b.mark, b.markSpan, b.text, b.textStart = foldStatus(written), span{at + m[4], at + m[5]}, s[m[1]:], at+m[1]
	b.isWord = !oddMark.MatchString(b.mark) && stateOf(fold(written)) != unknown
	isKnown := marks[fold(written)].meaning != unknown || b.isWord && hasBullet && b.text != ""
	if b.state = marks[b.mark].meaning; b.mark == "" {
		b.state = todo
	} else if b.isWord {
		b.state = stateOf(b.mark)
	}
	b.isLikeLink = !b.isBare && m[8] == m[9] && strings.IndexAny(b.text, "([:") == 0
	if b.mark != "" && (b.isLikeLink || !isKnown && !oddMark.MatchString(b.mark)) {
		return box{}, false
	}
	if end := strings.Index(b.text, "~~"); strings.HasPrefix(s, "~~") && end >= 0 && isRemark(b.text[end+2:]) {
		b.strike = []span{{at, at + 2}, {b.textStart + end, b.textStart + end + 2}}
		b.text = blank(b.text, end, end+2)
	}
	return b, true
}

// blank hides part of a line and keeps the places of the rest. Text is cleaned
// of the zeros later.
func blank(s string, start, end int) string {
	return s[:start] + strings.Repeat("\x00", end-start) + s[end:]
}

// A title is the text after a box, taken apart.
type title struct {
	text, id, priority, reason string
	dependsOn                  []string
	note                       span   // that blocks the task
	tildes                     []span // that strike it out
}

var (
	// Code comes first so that what is in it is not taken for a comment.
	codeOrComment = lazy.Regexp("`[^`]*`|<!--.*?-->")
	idComment     = lazy.Regexp(`^<!-- *id: *(.+?) *-->$`)
	blockedTag    = lazy.Regexp(`^(?:\*\*)?(?:BLOCKED:|\[BLOCKED\])[:*]* *`)
	blockedNote   = lazy.Regexp(`(?: [—–-] |[ \t])(?:\*\*)?BLOCKED(?:\*\*)?:(?:\*\*)?(.*)$|(?i: [—–-] blocked:(.*)$| ?[(\[]blocked(?:(?::| by| on| [—–-])([^)\]]*))?[)\]])`)
	dependsNote   = lazy.Regexp(`(?i) ?\((?:depends on|deps):? ([^()]*)\)`)
	leadingID     = lazy.Regexp(`^(?:\*\*|\[)?(?:Task )?([A-Z]{1,10}(?:-[A-Z]{1,10})?-?\d+[a-z]?(?:\.\d+)*|\d+[a-z]?(?:\.\d+)*)((?:\*\*|[\]:.)])*) +(?:[—–-] +)?`)
	bareID        = lazy.Regexp(`^(T\d+|[A-Z-]+0\d+[a-z]?|[A-Z]+-[A-Z]+-\d+|\d+(\.\d+)+ [^a-z])`)
	priorityTag   = lazy.Regexp(`^(?:\*\*)?[\[(]?(P\d)[\]):*]+ +|(?i:^\[(critical|high|medium|low)\] +| ?[\[(](?:priority: *(\w+)|(p\d))[\])]$)`)
	struckOut     = lazy.Regexp(`^([^~]{0,20}?)(~~)(?:~?[^~])+(~~)`)
	remark        = lazy.Regexp(`^(?:$|[—–]|-+ |\((?:[^()]|\([^()]*\))*\)$)`)
	endOfWord     = lazy.Regexp(`[:,(—–]| - `)
	leadingBold   = lazy.Regexp(`^\*\*([^*]+)\*\*`)
)

func readTitle(s string, at int) title {
	var t title
	s = hideComments(s, func(comment string) {
		if match := idComment.FindStringSubmatch(comment); match != nil {
			t.id = plainText(match[1])
		}
	})
	lower := strings.ToLower(s) // to spare most lines the patterns
	if strings.Contains(lower, "blocked") {
		m := blockedNote.FindStringSubmatchIndex(s)
		if m != nil {
			t.reason = plainText(string(blockedNote().ExpandString(nil, "$1$2$3", s, m)))
		} else {
			m = blockedTag.FindStringIndex(s)
		}
		if m != nil {
			t.note, t.reason, s = span{at + m[0], at + m[1]}, cmp.Or(t.reason, noReason), blank(s, m[0], m[1])
		}
	}
	if strings.Contains(s, "~~") {
		// Only an id may come before the strike.
		if m := struckOut.FindStringSubmatchIndex(s); m != nil && isRemark(s[m[1]:]) && strings.Trim(s[len(leadingID.FindString(s[:m[3]])):m[3]], "*\x00") == "" {
			t.tildes = []span{{at + m[4], at + m[5]}, {at + m[6], at + m[7]}}
			s = blank(blank(s, m[4], m[5]), m[6], m[7])
		}
	}

	s = oneLine(text.Mend(s))
	whole := s
	if strings.Contains(lower, "(dep") {
		if m := dependsNote.FindStringSubmatchIndex(s); m != nil {
			t.dependsOn, s = splitIDs(s[m[2]:m[3]]), s[:m[0]]+s[m[1]:]
		}
	}
	s = t.cutPriority(s)
	if m := leadingID.FindStringSubmatch(s); m != nil && (m[2] != "" || bareID.MatchString(strings.TrimPrefix(s, "**"))) {
		isInBold := strings.Count(m[0], "**") == 1
		if t.id, s = cmp.Or(t.id, m[1]), s[len(m[0]):]; isInBold {
			s = strings.Replace(s, "**", "", 1)
		}
	}
	s = t.cutPriority(strings.TrimPrefix(s, "[P] "))
	t.text = cmp.Or(plainText(leadingBold.ReplaceAllString(s, "$1")), whole)
	return t
}

// isRemark tells what may follow a task that is struck out from the rest of a
// sentence, as in "~~Sort~~ filter the list".
func isRemark(s string) bool {
	s = strings.Trim(stepText(s), " *_.:")
	return remark.MatchString(s) || stateOf(endOfWord().Split(s, 2)[0]) == skipped
}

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

func hideComments(s string, see func(comment string)) string {
	end := strings.LastIndex(s, "-->") + len("-->")
	if end < len("<!-->") {
		return s
	}
	return codeOrComment.ReplaceAllStringFunc(s[:end], func(found string) string {
		if found[0] == '`' {
			return found
		}
		see(found)
		return blank(found, 0, len(found))
	}) + s[end:]
}

var idSeparator = lazy.Regexp(`,| and `)

func splitIDs(s string) []string {
	var ids []string
	for _, id := range idSeparator().Split(s, -1) {
		if id = strings.Trim(id, " .*`"); !isNothing(id) {
			ids = append(ids, plainText(id))
		}
	}
	return ids
}
