package code

import (
	"slices"
	"strings"
)

var (
	// To drop one of these makes a program hang or crash.
	vitalCall = pattern(`\b(R?(Lock|Unlock)|Done|Wait|wg\.Add|close|` +
		`acquire|release|super|resolve|next|done)\(|<-|^yield`)
	allocation = pattern(`^(make\(|new\b|&|map\[)`)
	acting     = setOf("await raise throw del delete self this assert yield")
	throwing   = []string{"raise", "throw", "panic", "exit", "Fatal", "Fatalf"}
)

// breakStatement drops a statement that does something, or spoils the value that it assigns.
func (b *breaker) breakStatement(statement span) {
	first := statement.first
	if statement.empty() {
		return
	}
	operator := b.assignment(statement)
	if b.lang == langShell {
		b.breakCommand(statement, operator)
		return
	}
	starts := b.isName(first) && (b.at(first+1).kind != word || b.lang == langRuby) || acting[b.at(first).text] ||
		b.is(first, "*", "@")
	_, inFunction := b.owner(first)
	isTopLevel := b.at(first).parent < 0 && b.indent(first) == 0 && b.lang.isDynamic()
	isDeclaration := slices.ContainsFunc(b.functions, func(f function) bool { return f.head == first })
	drops := starts && (inFunction || isTopLevel) && !isDeclaration && !b.is(first+1, ":", "=>")
	switch {
	case operator >= 0 && b.is(operator, "=", ":="):
		if !b.isControl(first) && !b.is(first, "def") {
			b.breakValue(span{operator + 1, statement.last})
		}
		drops = drops && b.is(operator, "=") && b.overwrites(statement, operator)
	case operator >= 0, b.is(statement.last, "++", "--"):
		drops = drops && !b.steersLoop(first)
	default:
		drops = drops && (b.is(statement.last, ")", "?") || acting[b.at(first).text] || b.lang == langRuby)
	}
	if b.is(statement.last+1, ";") {
		statement.last++
	} else if b.lang.needsSemicolons() {
		return
	}
	text := b.text(statement)
	if !drops {
		return
	}
	e := edit{kind: droppedStatement, target: statement, how: "drop " + b.brief(statement)}
	e.mayCrash = !inFunction || vitalCall().MatchString(b.text(b.lineOf(first)))
	switch b.lang {
	case langPython:
		e.text = "pass"
	case langRuby:
		e.text = "nil"
	case langGo, langRust:
		e.text = "if false { " + text + " }"
	case langJS:
		e.text = "if (!Date) { " + text + " }" // TypeScript would call the statement unreachable after `if (false)`.
	default:
		e.text = "if (false) { " + text + " }"
		if b.lang == langC {
			e.text = "if (0) { " + text + " }"
		}
	}
	b.offer(e)
}

// overwrites reports whether an assignment's target has a value without it, or is not read afterwards.
func (b *breaker) overwrites(statement span, operator int) bool {
	f, ok := b.owner(statement.first)
	if !ok || f.isConstructor() || allocation().MatchString(b.text(span{operator + 1, statement.last})) {
		return false
	}
	if !b.lang.isDynamic() {
		return true
	}
	target := b.text(span{statement.first, operator - 1})
	if operator-statement.first > 1 {
		return !strings.Contains(target, ",") && !strings.Contains(b.text(span{operator, f.body.last}), target) &&
			(b.is(operator-1, "]") || strings.Count(b.content, target+" =") > 1)
	}
	for i := f.head; i < statement.first; i++ {
		sure := f.parameters.holds(i) || b.is(i+1, "=") && b.indent(i) == b.indent(f.body.first)
		if b.is(i, target) && sure {
			return true
		}
	}
	return false
}

// steersLoop reports whether a variable is in the condition of an earlier loop, which might not end without it.
func (b *breaker) steersLoop(variable int) bool {
	f, _ := b.owner(variable)
	for i := f.body.first; i < variable; i++ {
		isLoop := b.is(i, "while", "loop") || b.lang == langGo && b.is(i, "for") && b.find(b.lineOf(i), "range") < 0
		if isLoop && (b.words(b.lineOf(i))[b.at(variable).text] || b.is(i+1, "True", "{") || b.is(i+2, "true")) {
			return true
		}
	}
	return false
}

// feedsLookup reports whether the line of a token sets a variable that is later an index, a divisor or a list that
// must have a certain member. If that variable is wrong, the program is likely to crash.
func (b *breaker) feedsLookup(i int) bool {
	f, _ := b.owner(i)
	line := b.lineOf(i)
	variable := line.first
	for variable < line.last && (b.isKeyword(variable) || b.is(variable, "(", ".")) {
		variable++
	}
	name := b.at(variable).text
	for later := line.last + 1; later <= f.body.last && !b.is(line.first, "return"); later++ {
		if !b.is(later, name) {
			continue
		}
		if b.isLookup(later-1) || b.isLookup(later+1) || b.is(later-1, "/", "%") {
			return true
		}
	}
	return false
}

// isLookup reports whether the bracket at i reads one member of a list or a map.
func (s *source) isLookup(i int) bool {
	return s.is(i, "[") && s.isName(i-1) && s.find(s.inside(i), ":") < 0 && !s.is(s.skip(i), "=")
}

// breakHandler lets an error through that a new handler would catch.
func (b *breaker) breakHandler(keyword int) {
	e := edit{kind: wrongCondition, how: "let the error through"}
	switch b.lang {
	case langPython:
		e.target, e.text = b.until(keyword, ":", "as"), "except ()"
	case langJS:
		opener := b.until(keyword, "{").last + 1
		e.target, e.text = span{opener, opener}, `{ if (!!Date) throw new Error("broken");`
	default:
		return
	}
	b.offer(e)
}

// breakValue spoils a computed value in a dynamic language. Literals and functions have breaks of their own.
func (b *breaker) breakValue(value span) {
	if !b.lang.isDynamic() || value.empty() || b.isObject(value) ||
		value.first == value.last && !b.isName(value.first) ||
		b.is(value.first, "{", "[", "new", "function", "async", "lambda", "class", "yield", "*", "&") ||
		b.find(value, "=>", "=", "do") >= 0 || b.is(value.last, ":") ||
		b.lang == langRuby && b.isKeyword(value.first) {
		return
	}
	e := edit{kind: wrongValue, target: value, how: "use a wrong value in place of " + b.brief(value)}
	e.text = b.spoil(b.text(value), true)
	b.offer(e)
}

var shellStructure = setOf("set shift trap cd declare typeset return exit")

func (b *breaker) breakCommand(command span, operator int) {
	first := command.first
	if !b.isName(first) || operator == first+1 || b.is(first+1, "(", ")", "|") || shellStructure[b.at(first).text] ||
		b.is(command.last, "{", "do", "then") {
		return
	}
	e := edit{kind: droppedStatement, target: command, text: ":", how: "drop " + b.brief(command)}
	if b.is(first, "echo", "printf") {
		e.kind = wrongResult
	}
	b.offer(e)
}
