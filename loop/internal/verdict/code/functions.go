package code

import "strings"

// A function is anything with parameters and a body: also a method, a closure or a lambda.
type function struct {
	name         string // empty if it has none
	head         int    // its first token
	parameters   span
	result       span // its declared type
	body         span // without braces
	isExpression bool // whether the body is the value that it returns
}

func (s *source) functions() []function {
	var found []function
	for i := range s.tokens {
		var f function
		var ok bool
		switch {
		case declaringWords[s.lang][s.at(i).text] && !s.is(i-1, "."):
			f, ok = s.keywordFunction(i)
		case s.is(i, "=>") && (s.lang == langJS || s.lang == langCSharp), s.is(i, "->") && s.lang == langJava:
			f = s.arrowFunction(i)
			// After a colon it is a TypeScript type, unless it is the value in an object.
			ok = !s.is(f.head-1, ":") || s.is(s.at(i).parent, "{") && !s.isBlock(s.at(i).parent)
		case s.is(i, "lambda") && s.lang == langPython:
			colon := s.until(i, ":").last + 1
			f = function{name: s.nameGivenTo(i), head: i, parameters: span{i + 1, colon - 1}, result: span{0, -1}}
			f.body, f.isExpression, ok = s.until(colon+1, ",", "for"), true, true
		case s.isName(i) && s.is(i+1, "(", "<"):
			f, ok = s.method(i)
		}
		if ok && f.head >= 0 && f.body.first <= len(s.tokens) && f.body.last < len(s.tokens) {
			found = append(found, f)
		}
	}
	return found
}

var declaringWords = map[language]set{
	langGo: setOf("func"), langJS: setOf("function"), langKotlin: setOf("fun func def"), langPHP: setOf("function"),
	langPython: setOf("def"), langRuby: setOf("def defp"), langRust: setOf("fn"), langShell: setOf("function"),
}

func (s *source) keywordFunction(head int) (function, bool) {
	f := function{head: head, name: s.nameGivenTo(head), parameters: span{0, -1}}
	i := head + 1
	hasReceiver := s.lang == langGo && s.is(i, "(") && s.at(head).parent < 0 && s.startsLine(head)
	if hasReceiver || s.is(i, "*") {
		i = s.skip(i)
	}
	for s.at(i).kind == word && s.is(i+1, ".") {
		i += 2
	}
	if s.at(i).kind == word {
		f.name = s.at(i).text
		i++
	}
	if open := s.find(s.until(i-1, "{"), "("); open >= 0 {
		f.parameters, i = s.inside(open), s.skip(open)
	}
	if s.lang == langRuby {
		f.result, f.body = span{0, -1}, s.indented(head, s.lineOf(i-1).last+1)
		return f, true
	}
	if s.lang == langPython {
		f.result = s.until(i, ":")
		f.body = s.indented(head, f.result.last+2)
		return f, true
	}
	opener := i
	for opener < len(s.tokens) && !s.opensBody(opener) {
		if closers[s.at(opener).text] || s.is(opener, ";") || s.endsBefore(opener) ||
			s.lang == langGo && s.is(opener, ",") {
			return f, false
		}
		opener = s.skip(opener)
	}
	f.result = span{i, opener - 1}
	if s.is(i, ":", "->") {
		f.result.first++
	}
	f.body = s.inside(opener)
	if s.is(opener, "=") {
		f.body, f.isExpression = s.until(opener+1), true
	}
	return f, opener < len(s.tokens)
}

func (s *source) opensBody(i int) bool {
	return s.is(i, "{") && !s.is(i-1, "interface", "struct", ":", "<", "|") || s.is(i, "=") && s.lang == langKotlin
}

func (s *source) arrowFunction(arrow int) function {
	f := function{head: arrow - 1, parameters: span{arrow - 1, arrow - 1}, result: span{0, -1}}
	for i := arrow - 1; i >= s.lineOf(arrow).first && !s.is(i, "(", "=", ",", "{"); i = min(i, s.at(i).partner) - 1 {
		if s.is(i, ")") && (i == arrow-1 || s.is(i+1, ":")) {
			f.head = s.at(i).partner
			f.parameters = s.inside(f.head)
			break
		}
	}
	f.name = s.nameGivenTo(f.head)
	f.body, f.isExpression = s.until(arrow+1, ","), true
	if s.is(arrow+1, "{") {
		f.body, f.isExpression = s.inside(arrow+1), false
	}
	return f
}

// method recognizes a function that no keyword declares, as in Java or in a JavaScript class.
func (s *source) method(name int) (function, bool) {
	if declaringWords[s.lang] != nil && s.lang != langJS && s.lang != langShell ||
		s.is(name, "lock", "synchronized") || s.is(name-1, ".", "new", "function", "extends", "@", "?", "=") {
		return function{}, false
	}
	open := name + 1
	if s.is(open, "<") {
		open = s.until(open, "(", "{").last + 1
	}
	opener := s.skip(open)
	if s.is(opener, ":", "throws", "const", "noexcept", "override") {
		opener = s.until(opener, "{").last + 1
	}
	f := function{name: s.at(name).text, head: name, parameters: s.inside(open), body: s.inside(opener)}
	f.result = span{name - 1, name - 1}
	return f, s.is(open, "(") && s.is(opener, "{") && !s.is(s.lineOf(name).first, "case")
}

// nameGivenTo returns the name to which the function that starts at head is assigned, if there is one.
func (s *source) nameGivenTo(head int) string {
	if s.is(head-1, "async") {
		head--
	}
	if s.is(head-1, "=", ":", ":=") && s.isName(head-2) {
		return s.at(head - 2).text
	}
	return ""
}

var (
	stubStatement = pattern(`^(pass$|\.\.\.$|(todo|unimplemented)!|TODO\(|` +
		`(raise|throw|panic|return\b.*(errors\.New|Errorf|Err))\b(?s:.*)` +
		`((?i:not.?(yet.)?implemented|unimplemented)|\bTODO\b|["']todo["']))`)
	emptyReturn = pattern(`^(return)?\s*(None|nil|null|undefined)?$`)
)

// isStub reports whether a function only stands in for one that is yet to be written.
func (s *source) isStub(f function) bool {
	statements := s.statements(f.body)
	if len(statements) != 1 {
		return len(statements) == 0
	}
	only := s.text(statements[0])
	return stubStatement().MatchString(only) || emptyReturn().MatchString(only)
}

func (f function) isConstructor() bool {
	return strings.HasPrefix(f.name, "__") || f.name == "constructor" || f.name == "initialize" || f.name == "init"
}
