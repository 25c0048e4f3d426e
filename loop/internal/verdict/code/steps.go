package code

import (
	"slices"
	"strings"
)

var (
	// To drop one of these makes a program hang or crash.
	vitalCall  = pattern(`\b(R?(Lock|Unlock)|Done|Wait|wg\.Add|close|acquire|release|super|resolve|next|done)\(|<-`)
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
		if !controlWords[b.at(first).text] && !b.is(first, "def") {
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
	if !drops || vitalCall().MatchString(b.text(b.lineOf(first))) {
		return
	}
	e := edit{kind: droppedStatement, target: statement, how: "drop " + b.brief(statement), mayCrash: !inFunction}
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

// breakValue spoils a computed value in a dynamic language. Literals and functions have breaks of their own.
func (b *breaker) breakValue(value span) {
	if !b.lang.isDynamic() || value.empty() || value.first == value.last && !b.isName(value.first) ||
		b.is(value.first, "{", "[", "new", "function", "async", "lambda", "class", "yield", "*", "&") ||
		b.find(value, "=>", "=", "do") >= 0 || b.is(value.last, ":") ||
		b.lang == langRuby && keywords[b.at(value.first).text] {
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

// breakCondition negates the condition after a keyword, and makes it never hold.
func (b *breaker) breakCondition(keyword int) {
	condition, branch := b.conditionAfter(keyword)
	if condition.empty() || b.is(condition.first, "let", "__name__", "TYPE_CHECKING") || b.is(keyword-1, ".", "#") {
		return
	}
	text := b.text(condition)
	negated, never := "!("+text+")", "false && ("+text+")"
	switch b.lang {
	case langPython:
		negated, never = "not ("+text+")", "False and ("+text+")"
	case langShell:
		negated, never = "! { "+text+"; }", "false"
	case langC:
		never = "0 && (" + text + ")"
	case langJS:
		never = "(" + text + ") && !Date"
	}
	throws := b.throws(branch)
	f, _ := b.owner(keyword)
	elseThrows := !throws && b.throws(span{branch.last + 1, f.body.last}) && b.is(f.lastLine(b.source), throwing...)
	e := edit{kind: wrongCondition, target: condition}
	if !b.is(keyword, "while") {
		e.text, e.how = negated, "negate "+b.brief(condition)
		e.mayCrash = throws || elseThrows || b.protects(condition, branch)
		b.offer(e)
	}
	e.text, e.how = never, "use false in place of "+b.brief(condition)
	e.mayCrash = elseThrows || b.is(keyword, "unless") && throws
	b.offer(e)
}

// lastLine returns the first token of a function's last line that has more than brackets.
func (f function) lastLine(s *source) int {
	i := f.body.last
	for i > f.body.first && s.is(i, "}", ";") {
		i--
	}
	return s.lineOf(max(0, min(i, s.at(i).partner))).first
}

// conditionAfter returns the condition of an `if` or a loop, and the code that runs when it holds.
func (s *source) conditionAfter(keyword int) (condition, branch span) {
	switch s.lang {
	case langPython:
		condition = s.until(keyword+1, ":", "else", "for", "if")
		if !s.startsLine(keyword) || s.at(keyword).parent >= 0 {
			return condition, span{s.lineOf(keyword).first, keyword - 1}
		}
		return condition, s.indented(keyword, condition.last+1)
	case langRuby, langShell:
		condition = s.until(keyword+1, "then", "do")
		if !s.startsLine(keyword) {
			return condition, span{s.lineOf(keyword).first, keyword - 1}
		}
		return condition, s.indented(keyword, condition.last+1)
	case langGo, langRust:
		opener := keyword + 1
		for condition.first = opener; opener < len(s.tokens) && !(s.is(opener, "{") && s.isBlock(opener)); {
			if s.is(opener, "=>") {
				break
			}
			if s.is(opener, ";") {
				condition.first = opener + 1
			}
			opener = s.skip(opener)
		}
		return span{condition.first, opener - 1}, s.inside(opener)
	}
	if !s.is(keyword+1, "(") {
		return span{0, -1}, span{0, -1}
	}
	return s.inside(keyword + 1), s.until(s.skip(keyword+1), "else")
}

func (s *source) throws(r span) bool {
	for i := r.first; i <= r.last; i++ {
		if s.is(i, throwing...) {
			return true
		}
	}
	return false
}

// protects reports whether a branch looks into something that its condition may have checked is there.
func (s *source) protects(condition, branch span) bool {
	checked := s.words(condition)
	for i := branch.first; i <= branch.last; i++ {
		if checked[s.at(i).text] && s.is(i+1, ".", "[", "(", "->") {
			return true
		}
	}
	return false
}
