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
	// phraseStart captures the box and the signs that come before the words.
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
	found := phrase{span: span{0, len(strings.TrimRight(s[:m[1]], " *`(:—–-"))}}
	for words, end := 0, m[1]; words < 3; words++ {
		word := leadingWord.FindString(s[end:])
		if word == "" {
			break
		}
		end += len(word)
		if meaning := stateOf(s[m[1]:end]); meaning != stateUnknown && phraseEnd.MatchString(s[end:]) {
			found = phrase{span{0, end + len(signsOnly.FindString(s[end:]))}, meaning}
		}
	}
	if box := group(m, 1); box.start >= 0 {
		mark := strings.TrimSpace(s[box.start:box.end])
		if mark == "" && !found.state.isSetAside() {
			found.state = stateTodo
		} else if found.state == stateUnknown {
			found.state = marks[normalize(mark)].meaning
		}
	}
	for _, sign := range s[m[4]:m[5]] {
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

// statusLabel matches the start of a line such as "**Status:** Done".
var statusLabel = lazy.Regexp(`^(?:[-*+>] +)?[*_]*(?:Status|STATUS)[*_]*:[*_]*[ \t\x{a0}]*`)

// A statusLine is a line such as "**Status:** Blocked on the key".
type statusLine struct {
	line   span
	status phrase
	remark span // the rest of the line, without the emphasis that ends it
}

// readStatusLine returns nil for any other line. A status is a word, so "Status: 404" is none.
func readStatusLine(source string, line span) *statusLine {
	label := statusLabel.FindString(source[line.start:line.end])
	value := source[line.start+len(label) : line.end]
	if label == "" || value == "" {
		return nil
	}
	status := readPhrase(value, line.start+len(label))
	if status.state == stateUnknown && (unicode.IsDigit(rune(value[0])) || status.start == status.end) {
		return nil
	}
	remark := strings.TrimRight(source[status.end:line.end], "*_`")
	return &statusLine{line: line, status: status, remark: span{status.end, status.end + len(remark)}}
}

// These are narrower than the status words of a field, since a title may well end in "review" or "error".
const (
	markWords = `(?i:done|completed?|finished|implemented|in[ _-]progress|wip|pending|to ?do|not started|` +
		`blocked|deferred|on hold|skipped|cancell?ed|dropped|won't do)`
	markSign      = `[✅✓✔☑🚧🔄⏳⬜☐⛔🚫]\x{fe0f}?`
	signedWords   = `(?:` + markSign + ` ?)?` + markWords + `(?: ?` + markSign + `)?`
	bracketedMark = `[(\[](?:` + signedWords + `(?:[ ,:—–-]+[\d/ -]+)?|[ xX~!]|` + markSign + `)[)\]]`
)

var (
	leadingMark  = lazy.Regexp(`^(?:` + bracketedMark + `|` + markSign + `)[ \x{a0}]*`)
	trailingMark = lazy.Regexp(`(?: *[—–-])? *(?:` + markSign + ` *)?(?:\*\*)?(?:` + bracketedMark +
		`|` + markSign + `(?: *\**` + markWords + `)?|[—–:-] +\**` + signedWords + `|\*\*` + signedWords + `)` +
		`(?:\*\*)?(?: *` + markSign + `)?(?: *\([^()]*\))?$`)
	// openTableCell matches a row of a table that calls something open.
	openTableCell = lazy.Regexp(`\| *\**(?:(?:[^\x00-\x7f\pL]+ *)?(?i:pending|to ?do|not started|in progress)` +
		`|\[ \]|[⬜☐]\x{fe0f}?)\** *\|`)
)

// stateOfMark returns the state that a mark in a heading gives.
func stateOfMark(mark string) state {
	return readPhrase(strings.TrimLeft(mark, " —–:-*"), 0).state
}
