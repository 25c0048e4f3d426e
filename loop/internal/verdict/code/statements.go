package code

var (
	// A line that ends with one of these goes on in the next.
	unfinished = setOf(`\ , . ?. = := += -= + - * / % && || ?? ? | & == != === !== <= >= => and or`)
	// A line that starts with one of these goes on from the last.
	continuing    = setOf(". ?. ? : && || ?? + - * | === !==")
	beforeLiteral = setOf("= ( [ , : ? ?? || && ... return const let var import export default yield")
)

// endsBefore reports whether the line break before i, if there is one, ends a statement.
func (s *source) endsBefore(i int) bool {
	switch {
	case !s.startsLine(i):
		return false
	case s.lang == langPython:
		return s.at(i).parent < 0 && !closers[s.at(i).text] && !s.is(i-1, `\`)
	case s.lang == langShell:
		return !s.is(i-1, `\`, "|", "&&", "||")
	case unfinished[s.at(i-1).text], s.is(i, "{"):
		return false
	case s.lang.needsSemicolons():
		directive := s.is(s.lineOf(i-1).first, "#", "@", "<")
		return directive || s.is(i-1, "}", ":") && !s.is(i, ".", "?", "else")
	}
	return s.lang == langGo || !continuing[s.at(i).text]
}

// isBlock reports whether the bracket at i holds statements, as opposed to data. So does the file itself, at -1.
func (s *source) isBlock(i int) bool {
	switch {
	case i < 0:
		return true
	case !s.is(i, "{") || s.lang == langPython:
		return false
	case s.is(i-1, ":"):
		return s.is(s.lineOf(i).first, "case", "default")
	case beforeLiteral[s.at(i-1).text]:
		return false
	case s.lang == langGo:
		return s.is(i-1, ")") || s.at(i-1).end < s.at(i).start && !s.is(i-1, "{", "struct", "interface")
	case s.lang == langRust:
		head := span{s.lineOf(i).first, i - 1}
		named := s.at(i-1).kind == word && s.at(i - 1).text[0] <= 'Z'
		return !named || s.find(head, "->", "impl", "trait", "if", "for", "while", "where") >= 0
	case s.lang == langJS:
		return !s.is(i-1, ">", "}") || s.find(span{s.lineOf(i).first, i}, "(", "class") >= 0
	}
	return !s.is(i-1, "]")
}

func (s *source) startsStatement(i int) bool {
	if closers[s.at(i).text] || s.is(i, ";") {
		return false
	}
	if s.is(i-1, ";") && s.lang == langGo && s.is(s.lineOf(i).first, "for", "if", "switch", "}") {
		return false
	}
	return (i == 0 || s.is(i-1, ";", "{") || s.endsBefore(i)) && s.isBlock(s.at(i).parent)
}

// until returns the tokens from first to the end of its statement or brackets, or to the token before one of stops.
// A closing semicolon is left out.
func (s *source) until(first int, stops ...string) span {
	i := first
	for i < len(s.tokens) && !closers[s.at(i).text] && !s.is(i, ";") && !s.is(i, stops...) {
		if i > first && s.endsBefore(i) {
			break
		}
		i = s.skip(i)
	}
	return span{first, i - 1}
}

// indented returns the tokens from first on, up to the first line that is not indented more than that of head.
func (s *source) indented(head, first int) span {
	i, width := first, s.indent(head)
	for i < len(s.tokens) && (!s.endsBefore(i) || s.indent(i) > width) {
		i = s.skip(i)
	}
	return span{first, i - 1}
}

// statements returns the statements in r, without those in its brackets.
func (s *source) statements(r span) []span {
	var statements []span
	for i := r.first; i <= r.last; {
		statement := s.until(i)
		if !statement.empty() {
			statements = append(statements, statement)
		}
		i = max(i, statement.last) + 1
	}
	return statements
}

// assignment returns the operator with which a statement assigns, or -1.
func (s *source) assignment(statement span) int {
	for i := statement.first; i <= statement.last; i = s.skip(i) {
		if assignments[s.at(i).text] {
			return i
		}
	}
	return -1
}

var (
	importStatement = pattern(`^((import|package|using|#\s*include|(pub(\(\w+\))? )?(use|mod)|extern crate)` +
		`\s+[\w"'<({*:]|` +
		`from\s+\S+\s+import\b|require(_relative|_once)?[ (]['"]|(const|let|var)\s[^=]*=\s*require\(|` +
		`source\s+[^=\s])`)
	exportList = pattern(`^(export\s+(type\s+)?[{*]|module\.exports\s*=\s*(\{|[\w.]+$)|__all__\b|` +
		`(export default |(module\.)?exports\.\w+\s*=\s*)[\w.]+$|['"]use \w+['"]$)`)
)

func (s *source) isImport(statement span) bool {
	isModule := s.find(statement, "mod") >= 0 && s.is(statement.last, "}")
	return !isModule && importStatement().MatchString(s.text(statement))
}
