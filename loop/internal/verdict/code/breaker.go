package code

import (
	"slices"
	"strings"
)

// A breaker finds the edits of one file.
type breaker struct {
	*source
	change    change
	functions []function
	added     map[int]bool // by line number
	names     set          // of everything in the file
	oldNames  set          // of the functions that the file had before
	owners    []int        // by token, the index of the innermost function around it, or -1
	frozen    []bool       // by token, whether it must stay as it is
	usage     usage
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

func (b *breaker) addsFunction() bool { return slices.ContainsFunc(b.functions, b.isNew) }

// addsStub reports whether the change adds a function or a class that does nothing yet.
func (b *breaker) addsStub() bool {
	for _, f := range b.functions {
		if f.name != "" && (b.added[b.at(f.head).line] || b.added[b.at(f.body.last).line]) && b.isStub(f) {
			return true
		}
	}
	return slices.ContainsFunc(b.change.added, func(r row) bool {
		text := b.text(r.span)
		return b.find(r.span, "class") >= 0 && b.is(r.last+1, "pass", "...", "}") ||
			text != "pass" && stubStatement().MatchString(text)
	})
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

// noteCalls adds to u what the added lines of function bodies call. A result that is only passed on is not used.
func (b *breaker) noteCalls(u usage) {
	for i, t := range b.tokens {
		if !b.added[t.line] || b.owners[i] < 0 || t.kind != word {
			continue
		}
		passedOn := b.is(i-1, "return") && b.until(i).last == b.at(i+1).partner
		if passedOn || !b.is(i+1, "(") && !b.is(i-1, "(", ",", "=") {
			continue
		}
		u.called[t.text] = true
		if b.is(i+1, "(") && (b.is(b.skip(i+1), "[") || b.feedsLookup(i)) {
			u.lookedInto[t.text] = true
		}
	}
}

func (b *breaker) edits(u usage) []edit {
	b.usage = u
	for _, f := range b.functions {
		b.breakFunction(f)
	}
	for i, t := range b.tokens {
		if b.startsStatement(i) {
			b.breakStatement(b.until(i))
		}
		switch {
		case t.text == "return", t.text == "yield" && b.lang.isDynamic() && !b.is(i+1, "from", "*"):
			b.breakReturn(i)
		case b.is(i, "if", "elif", "elsif", "elseif", "unless", "while"):
			b.breakCondition(i)
		case b.is(i, "except", "catch") && b.isKeyword(i) && !b.is(i-1, "."):
			b.breakHandler(i)
		case b.added[t.line] || t.endLine > t.line:
			b.breakToken(i)
		}
	}
	for _, r := range b.change.added {
		b.breakLine(r)
	}
	// Where a function's new result can be spoiled, a crash in it would only let a test without assertions pass.
	spoiled := map[int]bool{}
	for _, e := range b.found {
		if e.kind == wrongResult && !e.mayCrash {
			spoiled[b.owners[e.target.first]] = true
		}
	}
	return slices.DeleteFunc(b.found, func(e edit) bool {
		return e.mayCrash && e.kind != oldLine && spoiled[b.owners[e.target.first]]
	})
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
		e.mayCrash = e.mayCrash || b.endangersLookup(e)
		b.found = append(b.found, e)
	}
}

// endangersLookup reports whether an edit may give later code a bad index, or a list that is too short.
func (b *breaker) endangersLookup(e edit) bool {
	if e.kind == wrongResult && b.lang.isDynamic() {
		return false // The spoiler keeps a list's length.
	}
	return b.usage.lookedInto[b.ownerName(e.target.first)] ||
		e.kind != wrongResult && e.kind != wrongCondition && b.feedsLookup(e.target.first)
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
