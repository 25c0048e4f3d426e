package code

import (
	"slices"
	"strconv"
	"strings"
)

var (
	opposites = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
	swaps     = map[string]string{
		"+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "+=": "-=", "-=": "+=",
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<",
		"&&": "||", "||": "&&", "and": "or", "or": "and", "min": "max", "max": "min", "any": "all", "all": "any",
	}
)

// breakToken changes a literal, an operator or the value of a named member.
func (b *breaker) breakToken(i int) {
	t, line := b.at(i), b.lineOf(i)
	if b.inSignature(i) || b.is(line.first, "while", "for") && t.kind != quoted && t.kind != number {
		return
	}
	// A condition has breaks of its own, which know whether it guards against a crash.
	decides := b.find(line, "if", "elif", "case", "when", "assert") >= 0 || b.is(line.first, "}")
	isIndex := b.is(t.parent, "[") && (b.isName(t.parent-1) || b.is(t.parent-1, ")", "]"))
	e := edit{kind: wrongLiteral, target: span{i, i}, mayCrash: decides || isIndex}
	switch {
	case t.kind == quoted:
		b.breakString(e)
		return
	case t.kind == number && !b.is(i-1, ".", "&") && !b.is(i+1, ">"):
		e.text = nextNumber(t.text)
	case opposites[t.text] != "":
		e.text = opposites[t.text]
	case swaps[t.text] != "" && b.lang != langShell && b.isOperator(i):
		e.kind, e.text = wrongOperator, swaps[t.text]
		numeric := b.at(i-1).kind == number || b.at(i+1).kind == number
		e.mayCrash = e.mayCrash || b.is(i, "&&", "||", "and", "or") ||
			b.lang.isScript() && b.is(i, "+", "+=", "-", "*", "/", "%") && !numeric
	case b.is(i, ":", "=") && b.is(i-2, "(", "{", ",") && !b.isBlock(t.parent) && !b.is(t.parent, "["):
		if !b.is(b.at(t.parent).partner+1, "=", "=>") && !b.isParameter(i) && (t.text == ":" || b.lang == langPython) {
			b.breakValue(b.until(i+1, ",", "for"))
		}
	}
	if e.text != "" {
		e.how = "use " + e.text + " in place of " + t.text
		b.offer(e)
	}
}

func (s *source) isOperator(i int) bool {
	if s.is(i, "min", "max", "any", "all") {
		return s.is(i+1, "(")
	}
	spaced := s.at(i-1).end < s.at(i).start && s.at(i).end < s.at(i+1).start
	return spaced && !s.is(i-1, "import", ",", "(") && !(s.is(i, "<", ">") && s.startsLine(i))
}

func (b *breaker) isParameter(i int) bool {
	return slices.ContainsFunc(b.functions, func(f function) bool { return f.parameters.holds(i) })
}

// inSignature reports whether a token is in the head of a function, and not in a parameter's default.
func (b *breaker) inSignature(i int) bool {
	isDefault := b.is(i-1, "=") || b.is(i-1, "-") && b.is(i-2, "=")
	return !isDefault && slices.ContainsFunc(b.functions, func(f function) bool {
		return f.head <= i && i < f.body.first
	})
}

var leadingDigits = pattern(`^(0[xob])?[\d_]*`)

func nextNumber(text string) string {
	digits := leadingDigits().FindString(text)
	value, err := strconv.ParseInt(digits, 0, 64)
	switch {
	case err != nil:
		return ""
	case len(digits) > 1 && digits[0] == '0': // It is not decimal, so only its last digit is changed.
		last := "1"
		if strings.HasSuffix(digits, "1") {
			last = "0"
		}
		return digits[:len(digits)-1] + last + text[len(digits):]
	}
	return strconv.FormatInt(value+1, 10) + text[len(digits):]
}

var (
	// stringPart matches an escape, a placeholder or a plain word. Only the last can be changed with no error.
	stringPart = pattern(`\\(u\{?\w+|x\w\w|\d+|.)|%(\(\w+\))?[-+#\d.\[\]*]*\w|[$#]?\{([^{}]|\{[^{}]*\})*\}|` +
		`\$\(.*\)|\$\w+|[\pL\pN]+`)
	stringParts = pattern("(?s)^(<<[^\n]*\n|[\\w#@$]*(?:\"\"\"|'''|[\"'`/]))(.*?)" +
		"(\"\"\"|'''|[\"'`]#*|/[a-z]*|\n\\s*\\w+)$")
	regexCall = pattern(`(?i)\b(re\.\w+|regexp?(\.\w+|::new)?|compile)\($`)
	nameLike  = pattern(`^[\w./:%-]+$`)
)

// breakString changes the words on the added lines of a string, or makes a regular expression match nothing.
func (b *breaker) breakString(e edit) {
	i := e.target.first
	t := b.at(i)
	parts := stringParts().FindStringSubmatch(t.text)
	if parts == nil {
		return
	}
	opening, body, closing := parts[1], parts[2], parts[3]
	e.how = "change " + b.brief(e.target)
	if opening == "/" || regexCall().MatchString(b.text(span{max(0, i-4), i - 1})) {
		e.text = opening + strings.ReplaceAll(strings.ReplaceAll(body, "|", "$~|"), `\$~|`, `\|`) + "$~" + closing
		e.mayCrash = e.mayCrash || strings.Contains(body, "(") // Code that reads a group expects a match.
		b.offer(e)
		return
	}
	lines := strings.Split(body, "\n")
	firstLine := t.line + strings.Count(opening, "\n")
	for n, line := range lines {
		if b.added[firstLine+n] {
			lines[n] = stringPart().ReplaceAllStringFunc(line, otherWord)
		}
	}
	changed := strings.Join(lines, "\n")
	switch {
	case changed != body:
	case opening == "'" && !b.lang.isDynamic() && b.lang != langShell:
		changed = "x"
	default:
		changed += "x"
	}
	// A key, a path or the name of an option is mostly looked up, and must be found.
	isKey := b.is(i+1, ":", "=>") && !b.is(i-1, "?")
	isArgument := b.is(t.parent, "(") && b.at(t.parent-1).kind == word && nameLike().MatchString(body)
	e.text, e.mayCrash = opening+changed+closing, e.mayCrash || isKey || isArgument
	b.offer(e)
}

func otherWord(part string) string {
	switch {
	case strings.ContainsAny(part[:1], `\%$#{`):
		return part
	case strings.Trim(part, "0123456789") == "":
		return part[:len(part)-1] + string('1'+part[len(part)-1]%2)
	case part[0] == 'x':
		return "y" + part[1:]
	}
	return strings.Repeat("x", len([]rune(part)))
}

// breakLine puts back the line that an added one replaced, or takes it out of the list or the expression it is in.
func (b *breaker) breakLine(r row) {
	if b.at(r.first).line != r.number || b.at(r.last).endLine != r.number || closers[b.at(r.first).text] {
		return
	}
	before := b.change.before
	inSignature := b.inSignature(r.first) || b.inSignature(r.last)
	if old, ok := b.predecessor(r); ok {
		lostDefault := inSignature && len(before.words(old.span)) != len(b.words(r.span))
		if !lostDefault {
			b.offer(edit{
				kind: oldLine, target: r.span, text: before.text(old.span), how: "put back " + before.brief(old.span),
				mayCrash: len(b.change.replaced[r.number]) > 1 || inSignature,
			})
		}
		return
	}
	member := r.span
	for i := r.first; i <= member.last; i++ {
		member.last = max(member.last, b.at(i).partner)
		if b.at(i).partner < r.first {
			return
		}
	}
	member.last = b.lineOf(member.last).last
	isEntry := !b.isBlock(b.at(r.first).parent) && b.is(r.first-1, ",", "(", "[", "{") || b.is(member.last, ",")
	isLink := continuing[b.at(r.first).text] && !b.is(member.last, ";", "{") || b.is(member.last, "&&", "||", "+", ".")
	e := edit{kind: wrongValue, target: member, how: "drop " + b.brief(member), mayCrash: true}
	switch {
	case inSignature:
	case isEntry, isLink, b.is(r.first, "and", "or"), b.is(r.first, "case") && b.is(r.last, ":"):
		b.offer(e)
	case b.is(r.first, "break", "continue", "return", "defer", "go") && b.startsStatement(r.first):
		if b.lang == langPython {
			e.text = "pass"
		}
		b.offer(e)
	}
}

// predecessor returns the removed line that r is a new version of, if that could still stand in its place.
func (b *breaker) predecessor(r row) (row, bool) {
	before := b.change.before
	best, most := row{}, 0
	gone := b.change.replaced[r.number]
	for _, old := range gone[:min(len(gone), 20)] {
		whole := before.at(old.first).line == before.at(old.last).endLine
		sameStart := before.at(old.first).text == b.at(r.first).text
		sameName := !variableWords[b.at(r.first).text] || before.at(old.first+1).text == b.at(r.first+1).text
		sameEnd := b.is(r.last, ":") == before.is(old.last, ":")
		alike := sameStart || len(gone) == 1 && b.assignment(r.span) < 0 && sameEnd
		if !whole || !alike || !sameName || depth(old.pieces) != depth(r.pieces) || !b.stillHasNames(old) {
			continue
		}
		shared := 1
		for _, piece := range old.pieces {
			if slices.Contains(r.pieces, piece) {
				shared++
			}
		}
		if shared > most {
			best, most = old, shared
		}
	}
	return best, most > 0
}

// stillHasNames reports whether the variables and functions that a removed line used are still in the file.
func (b *breaker) stillHasNames(old row) bool {
	before := b.change.before
	for i := old.first; i <= old.last; i++ {
		if before.isName(i) && !before.is(i-1, ".") && !b.names[before.at(i).text] {
			return false
		}
	}
	return true
}

// depth is the number of brackets that pieces open, less those that they close.
func depth(pieces []string) int {
	open := 0
	for _, piece := range pieces {
		if closerOf[piece] != "" {
			open++
		} else if closers[piece] {
			open--
		}
	}
	return open
}
