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
	case b.isName(i) && b.is(i-1, "(", ",") && b.is(i+1, ")", ",") && b.is(t.parent, "(") && b.isName(t.parent-1):
		if !decides && !b.isParameter(i) && b.isObject(span{t.parent - 1, b.at(t.parent).partner}) {
			b.breakValue(e.target) // This is an argument of a constructor, whose result cannot be spoiled.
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
	if s.is(i, "+", "+=", "%") && (s.at(i-1).kind == quoted || s.at(i+1).kind == quoted) {
		return false // Strings cannot be subtracted.
	}
	spaced := s.at(i-1).end < s.at(i).start && s.at(i).end < s.at(i+1).start
	isTag := s.is(i, "<", ">") && s.startsLine(i)
	return spaced && !s.is(i-1, "import", ",", "(") && !isTag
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
