package plan

import (
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A legend holds the meanings that a file gives to the marks in its boxes.
type legend map[string]state

var (
	legendTitle = lazy.Regexp(`(?i)^\W*((status|tasks?|checkbox|progress|box) )*` +
		`(legend|key|markers|marks|symbols|notation)\W*$`)
	legendLine = lazy.Regexp(`(?i)^\W*(\w+ )?legend\b`)
	// legendMark captures the mark of a box that is not a link.
	legendMark = lazy.Regexp(`\[([^\[\]]\x{fe0f}?)\](?:[^(\[]|$)`)
	// explanation matches what comes between a mark and its meaning, and never starts a task.
	explanation = lazy.Regexp(`^(=|→|->|means\b|indicates\b)`)

	namesOnlyAState = lazy.Regexp(`^[-*+] +\[.{0,2}\] +(?:[—–:-] +)?(?:` + markWords + `|(?i:open|not done))$`)

	// legendWords are the words for a state that only a sentence has.
	legendWords = indexWords(map[state]string{
		stateStarted: "partially partly half started underway working being",
		stateBlocked: "waiting waits needs cannot cant parked",
		stateSkipped: "wont willnot notneeded nolonger notdoing notrequired ignore ignored rejected withdrawn " +
			"discarded scrapped cut na decidedagainst decidednot ruledout gaveup givenup declined",
	})
)

// learn reads each mark that a line explains. If isLegend is false, the line is prose that may only mention a mark.
func (l legend) learn(line string, isLegend bool) {
	matches := legendMark().FindAllStringSubmatchIndex(line, 20)
	if matches == nil {
		return
	}
	for i, words := range meaningsOfMarks(line, matches) {
		mark := group(matches[i], 1)
		l.define(normalizeStatus(line[mark.start:mark.end]), words, isLegend)
	}
}

// meaningsOfMarks returns the words that go with each match of legendMark in a line. Those are the words after the
// mark, unless the line ends in a mark, as "Open: [ ], dropped: [-]" does.
func meaningsOfMarks(line string, matches [][]int) []string {
	var before []string
	start := 0
	for _, m := range matches {
		mark := group(m, 1)
		before = append(before, line[start:mark.start-len("[")])
		start = mark.end + len("]")
	}
	rest := line[start:]
	if !strings.ContainsFunc(rest, unicode.IsLetter) {
		return before
	}
	return append(before[1:], rest)
}

// define gives a mark the meaning that some words have. The more a mistake would hide, the plainer they must be.
func (l legend) define(mark, words string, isLegend bool) {
	if _, isDefined := l[mark]; mark == "" || isDefined && !isLegend {
		return
	}
	meaning, isFirstWord := meaningOf(words)
	isOnlyAStatus := stateOf(strings.TrimFunc(clauseOf(words), isNotLetter)) != stateUnknown
	isCertain := isLegend && isOnlyAStatus
	isTick := marks[mark].meaning == stateDone
	canBeBox := singleSymbol.MatchString(mark) || isLegend && isFirstWord // a tag such as [P] cannot
	switch {
	case isTick && isCertain && meaning.isSetAside():
		l[mark] = meaning
	case isTick || !canBeBox:
	case meaning == stateDone && !isCertain: // "done, but not tested" is not done
		l[mark] = stateStarted
	case meaning != stateUnknown:
		l[mark] = meaning
	case isLegend:
		l[mark] = stateStarted
	}
}

// clauseOf returns the first clause of some words that has a letter in it.
func clauseOf(words string) string {
	for _, clause := range strings.FieldsFunc(words, func(r rune) bool { return strings.ContainsRune("(/|;·:=", r) }) {
		if strings.ContainsFunc(clause, unicode.IsLetter) {
			return clause
		}
	}
	return ""
}

// meaningOf returns the first state that the start of a sentence names. A "not" before a word of state makes the
// meaning open.
func meaningOf(sentence string) (meaning state, isFirstWord bool) {
	words := strings.FieldsFunc(sentence, func(r rune) bool { return isNotLetter(r) && r != '\'' && r != '’' })
	words = words[:min(len(words), 12)]
	isNegated := false
	for i := range words {
		for end := min(i+3, len(words)); end > i; end-- {
			name := normalize(strings.Join(words[i:end], ""))
			meaning = max(statusWords[name].meaning, legendWords[name].meaning)
			if meaning != stateUnknown && isNegated {
				return stateStarted, false
			}
			if meaning != stateUnknown {
				return meaning, i == 0
			}
		}
		isNegated = isNegated || strings.EqualFold(words[i], "not")
	}
	return stateUnknown, false
}

// markFor returns the mark that the legend gives to a state, or "".
func (l legend) markFor(wanted state) (found string) {
	for mark, meaning := range l {
		if meaning == wanted && (found == "" || mark < found) {
			found = mark
		}
	}
	return found
}

// hasLetters reports whether the legend makes boxes of marks such as [S], which are otherwise tags.
func (l legend) hasLetters() bool {
	for mark := range l {
		if !singleSymbol.MatchString(mark) && marks[mark].meaning == stateUnknown {
			return true
		}
	}
	return false
}

// apply gives a box the state that the legend says.
func (l legend) apply(box *checkbox) {
	if meaning, isDefined := l[box.mark]; isDefined {
		box.state = meaning
	}
}
