package plan

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A phrase is the few words or signs with which people give a state, such as "✅ Complete" or "[ ] Not started".
type phrase struct {
	span
	state state
}

var (
	// phraseStart captures the mark of a box and the signs that come before the words: "x" and " ✅ " in "[x] ✅ Done".
	phraseStart = lazy.Regexp("^(?:\\[([^\\[\\]]?)\\])?([^\\pL\\pN]*)")
	leadingWord = lazy.Regexp(`^[ _-]?\pL[\pL'’]*`)
	// phraseEnd matches what may follow a status. "Done in March" gives one, and "Complete the parser" does not.
	phraseEnd = lazy.Regexp(`(?i)^(\s*($|[^\pL\s])|\s+(on|in|at|by|as|to|until|for|because|since|via|and)\b)`)
	signsOnly = lazy.Regexp(`^ ?[^\x00-\x7f\pL\pN\pP]+`)
)

// readPhrase reads the status with which s begins. s is at an offset in the source. If the state is unknown, the
// phrase has the first few words.
func readPhrase(s string, at int) phrase {
	m := phraseStart.FindStringSubmatchIndex(s)
	box, signs := group(m, 1), group(m, 2)
	found := readStatusWords(s, signs.end)
	if box.start >= 0 {
		mark := strings.TrimSpace(s[box.start:box.end])
		if mark == "" && !found.state.isSetAside() {
			found.state = stateTodo
		} else if found.state == stateUnknown {
			found.state = marks[normalize(mark)].meaning
		}
	}
	for _, sign := range s[signs.start:signs.end] {
		if found.state == stateUnknown {
			found.state = stateOf(string(sign))
		}
	}
	if found.state == stateUnknown {
		found.end = len(strings.TrimRight(clauseBoundary().Split(s, 2)[0], " *`"))
	}
	// Emphasis that the phrase opens has to stay, or to go with its other half.
	found.start = found.end - len(strings.TrimLeft(s[:found.end], "*`"))
	if strings.Count(s[found.start:found.end], "**") == 1 && strings.HasPrefix(s[found.end:], "**") {
		found.end += len("**")
	}
	found.span = found.shifted(at)
	return found
}

// readStatusWords returns s up to the end of the longest status, of at most three words, that begins at start. If
// there is none, it returns what comes before start, with an unknown state.
func readStatusWords(s string, start int) phrase {
	found := phrase{span: span{0, len(strings.TrimRight(s[:start], " *`(:—–-"))}}
	end := start
	for range 3 {
		word := leadingWord.FindString(s[end:])
		if word == "" {
			break
		}
		end += len(word)
		if meaning := stateOf(s[start:end]); meaning != stateUnknown && phraseEnd.MatchString(s[end:]) {
			found = phrase{span{0, end + len(signsOnly.FindString(s[end:]))}, meaning}
		}
	}
	return found
}

var (
	// statusLabel matches up to the value in "**Status:** Done", "state: done" and "Owner: Ann | Status: Done". It
	// captures the emphasis before the label, and the label.
	statusLabel = lazy.Regexp(`^(?:[-*+>] +)?(?:[^|·:]{1,30}:[^|·]*[|·] *)*?` +
		`([*_]*)((?i:status|state))[*_]*:[*_]*[ \t\x{a0}]*`)
	// hedge matches the words that take "done" back, as in "Done in part" and "Implemented, not tested".
	hedge = lazy.Regexp(`(?i)^\?|n['’]t\b|\b(not|except|but|apart from|part(ly|ial|ially)|in part|half|mostly|only|` +
		`pending|awaiting|waiting|needs|missing|remaining|remains|still|yet|to ?do|in progress|un(tested|verified))\b`)
)

// A statusLine is a line such as "**Status:** Blocked on the key".
type statusLine struct {
	line   span
	status phrase
	remark span // the rest of the line up to any further field, without the emphasis that ends it
	isBold bool // its label is
	// takesDoneBack means that it is like "Done in part". Its state is then unknown.
	takesDoneBack bool
}

// readStatusLine returns nil for any other line. A status is a word, so "Status: 404" is none.
func readStatusLine(source string, line span) *statusLine {
	m := statusLabel.FindStringSubmatch(source[line.start:line.end])
	if m == nil {
		return nil
	}
	valueStart, emphasis, label := line.start+len(m[0]), m[1], m[2]
	value, _, _ := strings.Cut(source[valueStart:line.end], " | ")
	if value == "" {
		return nil
	}
	status := readPhrase(value, valueStart)
	isWord := !unicode.IsDigit(rune(value[0])) && status.start != status.end
	if status.state == stateUnknown && (!isWord || strings.EqualFold(label, "state")) {
		return nil
	}
	remark := strings.TrimRight(source[status.end:valueStart+len(value)], "*_`")
	found := &statusLine{
		line:   line,
		status: status,
		remark: span{status.end, status.end + len(remark)},
		isBold: len(emphasis) >= len("**"),
	}
	if status.state == stateDone && hedge.MatchString(remark) {
		found.takesDoneBack = true
		found.status = phrase{span{status.start, found.remark.end}, stateUnknown}
	}
	return found
}

// These are narrower than the status words of a field, since a title may well end in "review" or "error".
const (
	plainMarkWords = `(?:done|completed?|finished|implemented|in[ _-]progress|wip|pending|to ?do|not started|` +
		`blocked|deferred|on hold|skipped|cancell?ed|dropped|won't do)`
	markWords     = `(?i:` + plainMarkWords + `)`
	markSign      = `[✅✓✔☑🚧🔄⏳⬜☐⛔🚫]\x{fe0f}?`
	signedWords   = `(?:` + markSign + ` ?)?` + markWords + `(?: ?` + markSign + `)?`
	bracketedMark = `[(\[](?:` + signedWords + `(?:[ ,:—–-]+[\d/ -]+)?|[ xX~!]|` + markSign + `)[)\]]`
)

var (
	leadingMark = lazy.Regexp(`^(?:` + bracketedMark + `|` + markSign + `)[ \x{a0}]*`)
	// trailingMark matches a mark at the end of a title, and captures any remark in parentheses after it. Plain words
	// are no mark, since "Order state: completed" and "Filter - Done" may be what is to be built.
	trailingMark = lazy.Regexp(`(?: *[—–-])? *(?:` + markSign + ` *)?(?:\*\*)?(?:` +
		bracketedMark + // "(done)" or "[x]"
		`|(?:: +)?` + markSign + `(?: *\**` + markWords + `)?` + // "✅" or "✅ Done"
		`|[—–:-] +\**` + markWords + ` ?` + markSign + // "- Done ✅"
		`|[—–-] +` + strings.ToUpper(plainMarkWords) + // "- DONE"
		`|(?:: +)?\*\*` + signedWords + // "**Done**"
		`)(?:\*\*)?(?: *` + markSign + `)?( *\([^()]*\))?$`)
	// endsLikeMark matches a title that ends in plain words which its author may have meant as a mark.
	endsLikeMark = lazy.Regexp(` [—–-] (?i:done|completed?|finished|skipped|cancell?ed|blocked|deferred)$`)
	// openTableCell matches a row of a table that calls something open.
	openTableCell = lazy.Regexp(`\| *\**(?:(?:[^\x00-\x7f\pL]+ *)?(?i:pending|to ?do|not started|in progress)` +
		`|\[ \]|[⬜☐]\x{fe0f}?)\** *\|`)
)

// stateOfMark returns the state that a mark in a heading gives.
func stateOfMark(mark string) state {
	return readPhrase(strings.TrimLeft(mark, " —–:-*"), 0).state
}

// findTrailingMark returns the mark at the end of a title. A remark after it is the author's text, and no part of it.
// "Done" that is taken back, as in "✅ (except the tests)", is no mark.
func findTrailingMark(title string) (mark span, found bool) {
	m := trailingMark.FindStringSubmatchIndex(title)
	if m == nil || m[0] == 0 {
		return span{}, false
	}
	mark = group(m, 0)
	if written := title[mark.start:]; stateOfMark(written) == stateDone && hedge.MatchString(written) {
		return span{}, false
	}
	if remark := group(m, 1); remark.start >= 0 {
		mark.end = remark.start
	}
	return mark, true
}
