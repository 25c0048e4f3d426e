package plan

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A checkbox is a mark such as [x] at the start of a list item or a heading, and the text after it.
type checkbox struct {
	mark      string // normalized
	markSpan  span
	state     state
	text      string
	textStart int
	label     string // an id before the checkbox, as in "T4: [ ]"
	strike    []span // the two pairs of tildes, if they strike out the checkbox with its text

	isOptional bool // a star follows it, as Kiro writes that
	isWord     bool // the mark is a status word, as in [PENDING]
	isBare     bool // the mark is a sign without brackets, such as ☐
	// isLikeLink means that a bracket or a colon follows at once, so that "[ ](this)" would be a link once ticked.
	isLikeLink bool
}

// isFirstWord reports whether the mark of a step is part of its sentence, as in "[Error] is shown".
func (b checkbox) isFirstWord() bool { return b.isWord && !wholeMarkWord.MatchString(b.mark) }

var (
	wholeMarkWord = lazy.Regexp(`^(inprogress|notstarted|onhold|` + markWords + `)$`)

	// These two capture an opening ~~ or **, the mark, a closing * or **, and the space after that.
	bracketedCheckbox = lazy.Regexp(`^(~~|\*\*)?\[([^\[\]]{0,24})\](\*\*|\\?\*)?([ \t\x{a0}]*)`)
	bareCheckbox      = lazy.Regexp(`^(~~|\*\*)?([☐⬜☑][\x{fe0e}\x{fe0f}]?)(\*\*)?([ \t\x{a0}]*)`)

	// marks has no dash, since that means "in progress" to some tools and "cancelled" to others.
	marks = indexWords(map[state]string{
		stateTodo:    "todo ⬜ ☐",
		stateStarted: "~ / > . o wip ⏳ 🚧 🔄",
		stateDone:    "x done ✓ ✔ ✅ ☑ √",
		stateBlocked: "! blocked ⛔ 🚫",
		stateSkipped: "skip skipped",
	})
	singleSymbol = lazy.Regexp(`^[^\pL\pN]$`)
)

// readCheckbox reads a checkbox at the start of s, which is at an offset in the source. It accepts more forms after a
// bullet than elsewhere, since a heading such as "[COMPLETE] Phase 1" would turn the tasks under it into steps.
func (l legend) readCheckbox(s string, at int, hasBullet bool) (checkbox, bool) {
	var b checkbox
	m := bracketedCheckbox.FindStringSubmatchIndex(s)
	if m == nil && hasBullet {
		if id := leadingID.FindStringSubmatch(s); id != nil {
			b.label = id[1]
			s = s[len(id[0]):]
			at += len(id[0])
		}
		m = bracketedCheckbox.FindStringSubmatchIndex(s)
		if m == nil {
			m = bareCheckbox.FindStringSubmatchIndex(s)
			b.isBare = true
		}
	}
	if m == nil {
		return checkbox{}, false
	}
	mark, spaceAfter := group(m, 2), group(m, 4)
	written := strings.TrimSuffix(text.ToUTF8(s[mark.start:mark.end]), "\ufe0e")
	b.mark = normalizeStatus(written)
	b.markSpan = mark.shifted(at)
	b.text = s[spaceAfter.end:]
	b.textStart = at + spaceAfter.end
	b.isOptional = strings.Count(s[mark.end:spaceAfter.start], "*") == 1
	isSymbol := singleSymbol.MatchString(b.mark) || l[b.mark] != stateUnknown
	b.isWord = !isSymbol && stateOf(normalize(written)) != stateUnknown
	b.isLikeLink = !b.isBare && spaceAfter.start == spaceAfter.end && strings.IndexAny(b.text, "([:") == 0
	switch {
	case b.mark == "":
		b.state = stateTodo
	case b.isWord:
		b.state = stateOf(b.mark)
	default:
		b.state = marks[b.mark].meaning
	}

	isKnown := marks[normalize(written)].meaning != stateUnknown || b.isWord && hasBullet && b.text != ""
	if b.mark != "" && (b.isLikeLink || !isKnown && !isSymbol) {
		return checkbox{}, false
	}
	end := strings.Index(b.text, "~~")
	if strings.HasPrefix(s, "~~") && end >= 0 && isRemark(b.text[end+2:]) {
		closing := span{end, end + 2}
		b.strike = []span{{at, at + 2}, closing.shifted(b.textStart)}
		b.text = mask(b.text, closing)
	}
	return b, true
}
