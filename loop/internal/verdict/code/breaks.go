package code

import (
	"maps"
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
	var breakers []*breaker
	for _, file := range files {
		if c := compare(file); len(c.added) > 0 {
			breakers = append(breakers, newBreaker(c))
		}
	}
	called := set{}
	addsFunction, addsStub := false, false
	for _, b := range breakers {
		maps.Copy(called, b.calls())
		for _, f := range b.functions {
			addsFunction = addsFunction || b.isNew(f)
			addsStub = addsStub || b.isNew(f) && b.isStub(f)
		}
	}
	var edits []edit
	for _, b := range breakers {
		edits = append(edits, b.edits(called)...)
	}
	// Any test of a new function fails without it, so there a crash proves nothing. Elsewhere it is a last resort.
	mayCrash := func(e edit) bool { return e.mayCrash }
	hasSafe := slices.ContainsFunc(edits, func(e edit) bool { return !e.mayCrash })
	if addsStub || addsFunction && hasSafe {
		edits = slices.DeleteFunc(edits, mayCrash)
	}
	rate(edits, breakers, tests)

	var breaks []Break
	for _, e := range choose(edits, limit) {
		s := e.breaker.source
		breaks = append(breaks, Break{
			Line:    quote(s.name, s.content, []row{{number: e.line}})[0],
			Content: s.content[:s.at(e.target.first).start] + e.text + s.content[s.at(e.target.last).end:],
			How:     e.how,
		})
	}
	return breaks
}

// A breaker finds the edits of one file.
type breaker struct {
	*source
	change    change
	functions []function
	added     map[int]bool // by line number
	oldNames  set          // of the functions that the file had before
	names     set          // of everything in the file
	owners    []int        // by token, the index of the innermost function around it, or -1
	frozen    []bool       // by token, whether it must stay as it is
	called    set          // the functions whose results added code may use
	found     []edit
}

func newBreaker(c change) *breaker {
	s := c.after
	b := &breaker{source: s, change: c, functions: s.functions(), added: map[int]bool{}, oldNames: set{}}
	for _, r := range c.added {
		b.added[r.number] = true
	}
	for _, f := range c.before.functions() {
		b.oldNames[f.name] = true
	}
	b.owners = slices.Repeat([]int{-1}, len(s.tokens))
	for n, f := range b.functions {
		for i := f.body.first; i <= f.body.last; i++ {
			b.owners[i] = n
		}
	}
	b.names = s.names()
	b.freeze()
	return b
}

// freeze marks what holds a program together, and stubs. To break the former only makes it crash.
func (b *breaker) freeze() {
	b.frozen = make([]bool, len(b.tokens))
	mark := func(r span, frozen bool) {
		for i := max(0, r.first); i <= r.last; i++ {
			b.frozen[i] = frozen
		}
	}
	for i := range b.tokens {
		if !b.startsStatement(i) {
			continue
		}
		statement := b.until(i)
		text := b.text(statement)
		isDecorator := b.is(i, "@") && b.lang != langRuby || b.is(i, "#") && b.is(i+1, "[", "!")
		head := i
		if b.is(i, "export", "declare") {
			head++
		}
		isType := b.is(head, "type", "interface") && b.isName(head+1)
		if isDecorator || isType || b.isImport(statement) || exportList().MatchString(text) ||
			stubStatement().MatchString(text) || b.is(i+1, "__name__") {
			mark(statement, true)
		}
	}
	for _, f := range b.functions {
		if b.is(b.at(f.head).parent-2, "exports") && !f.body.empty() {
			mark(f.body, false)
		}
	}
	for _, f := range b.functions {
		if b.isStub(f) {
			mark(span{f.head, f.body.last}, true)
		}
	}
}

func (b *breaker) isNew(f function) bool {
	return f.name != "" && !b.oldNames[f.name] && b.added[b.at(f.head).line]
}

// owner returns the innermost function whose body holds a token.
func (b *breaker) owner(i int) (function, bool) {
	if b.owners[i] < 0 {
		return function{}, false
	}
	return b.functions[b.owners[i]], true
}

// ownerName returns the name of the innermost function around a token that has one.
func (b *breaker) ownerName(i int) string {
	for _, f := range slices.Backward(b.functions) {
		if f.name != "" && f.head <= i && i <= f.body.last {
			return f.name
		}
	}
	return ""
}

// calls returns the names that the added lines of function bodies use.
func (b *breaker) calls() set {
	names := set{}
	for i, t := range b.tokens {
		returned := b.is(i-1, "return") && b.until(i).last == b.at(i+1).partner
		if b.added[t.line] && b.owners[i] >= 0 && t.kind == word && !returned {
			names[t.text] = true
		}
	}
	return names
}

func (b *breaker) edits(called set) []edit {
	b.called = called
	for _, f := range b.functions {
		b.breakFunction(f)
	}
	for i, t := range b.tokens {
		if b.startsStatement(i) {
			b.breakStatement(b.until(i))
		}
		switch {
		case t.text == "return":
			b.breakReturn(i)
		case b.is(i, "if", "elif", "elsif", "elseif", "unless", "while"):
			b.breakCondition(i)
		case b.added[t.line] || t.endLine > t.line:
			b.breakToken(i)
		}
	}
	for _, r := range b.change.added {
		b.breakLine(r)
	}
	return b.found
}

// offer keeps an edit if it changes something on an added line that is not frozen.
func (b *breaker) offer(e edit) {
	if e.target.empty() || b.frozen[e.target.first] || e.text == b.text(e.target) {
		return
	}
	for line := b.at(e.target.first).line; e.line == 0 && line <= b.at(e.target.last).endLine; line++ {
		if b.added[line] {
			e.line = line
		}
	}
	if e.line > 0 {
		e.breaker = b
		b.found = append(b.found, e)
	}
}

// brief returns the text of r on one short line.
func (s *source) brief(r span) string { return shorten(s.text(r)) }

func shorten(text string) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > 60 {
		return string(letters[:57]) + "..."
	}
	return string(letters)
}
