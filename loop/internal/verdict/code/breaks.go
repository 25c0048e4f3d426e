package code

import (
	"path"
	"slices"
	"strings"
)

// Break is one way to break an added line.
type Break struct {
	Line
	Content string // the whole broken file
	How     string // for people, such as "return a wrong value in place of a + b"
}

// A breakKind is a sort of break. The coarser ones, which a test is likelier to notice, come first.
type breakKind int

const (
	wrongResult breakKind = iota
	droppedStatement
	wrongCondition
	oldLine
	wrongValue
	wrongLiteral
	wrongOperator
)

// An edit is a break before it is chosen.
type edit struct {
	kind      breakKind
	target    span
	text, how string // text takes the target's place
	line      int    // the added line that it breaks
	mayCrash  bool   // if so, even a test that asserts nothing may notice it
	promise   int    // how likely the tests are to run and check the line
	breaker   *breaker
}

// Breaks returns at most limit ways to break the added lines, best first. Each is meant to build, and to change a
// result without a crash, so that only a test that asserts something notices it. Stubs get none. The breaks that
// come first are in code that tests, the text of the changed tests, speaks of.
func Breaks(files []File, tests string, limit int) []Break {
	breakers := breakersOf(files)
	context := usage{called: set{}, lookedInto: set{}, checksTypes: typeCheck().MatchString(tests)}
	for _, b := range breakers {
		b.noteCalls(context)
	}
	addsFunction := slices.ContainsFunc(breakers, (*breaker).addsFunction)
	addsStub := slices.ContainsFunc(breakers, (*breaker).addsStub)
	var edits []edit
	for _, b := range breakers {
		edits = append(edits, b.edits(context)...)
	}
	// Any test of a new function fails without it, so there a crash proves nothing. Elsewhere it is a last resort.
	hasSafe := slices.ContainsFunc(edits, func(e edit) bool { return !e.mayCrash })
	if addsStub || addsFunction && hasSafe {
		edits = slices.DeleteFunc(edits, func(e edit) bool { return e.mayCrash })
	}
	if len(edits) == 0 && !addsFunction && !addsStub {
		return reversals(breakers, limit)
	}
	rate(edits, breakers, tests)

	var breaks []Break
	for _, e := range choose(edits, limit) {
		s := e.breaker.source
		line := quote(s.name, s.content, []row{{number: e.line}})[0]
		content := s.content[:s.at(e.target.first).start] + e.text + s.content[s.at(e.target.last).end:]
		breaks = append(breaks, Break{Line: line, Content: content, How: e.how})
	}
	return breaks
}

func breakersOf(files []File) []*breaker {
	var breakers []*breaker
	for _, file := range files {
		if c := compare(file); len(c.added) > 0 {
			breakers = append(breakers, newBreaker(c))
		}
	}
	return breakers
}

// AddsFunction reports whether a change adds a function, or a stub in the place of one.
func AddsFunction(files []File) bool {
	return slices.ContainsFunc(breakersOf(files), func(b *breaker) bool { return b.addsFunction() || b.addsStub() })
}

// WithOriginal returns the broken file with the line as it was in a comment at its end. A test that only looks for
// that text in the source then notices nothing.
func (b Break) WithOriginal() string {
	switch lang := languageOf(b.File, b.Content); {
	case lang == langPHP, path.Ext(b.File) == ".vue", path.Ext(b.File) == ".svelte": // these may end in markup
		return b.Content
	case lang.isScript():
		return b.Content + "\n# " + b.Text + "\n"
	case strings.HasSuffix(b.Text, `\`): // C would continue the comment
		return b.Content
	default:
		return b.Content + "\n// " + b.Text + "\n"
	}
}

// reversals put whole files back, for a change that has nothing else to break, such as a new decorator.
func reversals(breakers []*breaker, limit int) []Break {
	var breaks []Break
	for _, b := range breakers {
		if old, _ := SplitTests(b.name, b.change.before.content); old != "" && len(breaks) < limit {
			_, tests := SplitTests(b.name, b.content)
			line := quote(b.name, b.content, b.change.added)[0]
			breaks = append(breaks, Break{Line: line, Content: old + tests, How: "put back the old lines"})
		}
	}
	return breaks
}

// usage is what the rest of a change does with the results of its functions.
type usage struct {
	called      set  // the names of those whose results added code may go on to use
	lookedInto  set  // those of them whose results are an index, or must have a certain member
	checksTypes bool // whether a test may ask only for a result's type
}

var typeCheck = pattern(`(?i)isinstance|instanceof|typeof|not.?(None|Null|toBeNull)|toBeDefined|toBeTruthy`)
