package roster

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A lexer holds what the lexers of JavaScript, Python and Rust share. None of
// them fails: a broken file is for the project's own gates to reject.
type lexer struct {
	builder
	src string
	pos int
}

var operators = setOf("=> -> == != <= >= << ++ -- :: && ||")

func (l *lexer) more() bool   { return l.pos < len(l.src) }
func (l *lexer) rest() string { return l.src[l.pos:] }

func (l *lexer) sees(prefix string) bool { return strings.HasPrefix(l.rest(), prefix) }

func (l *lexer) advance(n int) { l.pos = min(l.pos+n, len(l.src)) }

// skipTo moves to the next s, or to the end.
func (l *lexer) skipTo(s string) {
	before, _, _ := strings.Cut(l.rest(), s)
	l.pos += len(before)
}

func (l *lexer) emit(k kind, n int) {
	from := l.pos
	l.advance(n)
	l.add(k, l.src[from:l.pos], from, l.pos)
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// plain reads a space, a word, a number or a symbol.
func (l *lexer) plain() {
	rest, n := l.rest(), 0
	for n < len(rest) && isWordByte(rest[n]) {
		n++
	}
	switch {
	case rest[0] <= ' ':
		l.pos++
	case isDigit(rest[0]):
		l.emit(literal, n)
	case n > 0:
		l.emit(word, n)
	case len(rest) > 1 && operators[rest[:2]]:
		l.emit(symbol, 2)
	default:
		l.emit(symbol, 1)
	}
}

var unescapeQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, "\\`", "`")

// quoted reads a string whose opening takes n bytes. An unclosed string ends at
// the end of its line, unless spansLines is set.
func (l *lexer) quoted(k kind, n int, closing string, spansLines bool) {
	from := l.pos
	l.advance(n)
	for l.more() && !l.sees(closing) && (spansLines || !l.sees("\n")) {
		switch {
		case l.sees("\\\r\n"):
			l.advance(3)
		case l.sees(`\`):
			l.advance(2)
		default:
			l.advance(1)
		}
	}
	content := l.src[from+n : l.pos]
	if l.sees(closing) {
		l.advance(len(closing))
	}
	l.add(k, `"`+unescapeQuotes.Replace(content), from, l.pos)
}

var pythonQuote = lazy.Regexp(`^(?i:([rbuft]{0,2}))("""|'''|"|')`)

func lexPython(src string) tokens {
	l := lexer{src: src}
	indents := []int{0}
	for lineStart := 0; l.more(); {
		switch c := l.src[l.pos]; {
		case c == '#':
			l.skipTo("\n")
		case c == '\\':
			l.skipTo("\n")
			l.advance(1)
		case c == '\n' && len(l.outer) < len(indents):
			l.advance(1)
			lineStart = l.pos
		case c <= ' ':
			l.advance(1)
		case lineStart >= 0:
			indents = l.indent(indents, l.pos-lineStart)
			lineStart = -1
		default:
			if m := pythonQuote.FindStringSubmatch(l.src[l.pos:min(l.pos+5, len(src))]); m == nil {
				l.plain()
			} else if strings.ContainsAny(m[1], "fFtT") {
				l.quoted(template, len(m[0]), m[2], len(m[2]) == 3)
			} else {
				l.quoted(literal, len(m[0]), m[2], len(m[2]) == 3)
			}
		}
	}
	return l.finish(len(src))
}

// indent opens or closes blocks for a line, and returns the widths of those open.
func (l *lexer) indent(open []int, width int) []int {
	if width > open[len(open)-1] {
		l.add(symbol, "{", l.pos, l.pos)
		return append(open, width)
	}
	for ; width < open[len(open)-1]; open = open[:len(open)-1] {
		l.add(symbol, "}", l.pos, l.pos)
	}
	l.add(symbol, ";", l.pos, l.pos)
	return open
}

var (
	rustRaw  = lazy.Regexp(`^[bc]?r(#*)"`)
	rustChar = lazy.Regexp(`^'(\\|[^']')`) // and not a lifetime
)

func lexRust(src string) tokens {
	l := lexer{src: src}
	for l.more() {
		ahead := src[l.pos:min(l.pos+16, len(src))]
		switch raw := rustRaw.FindStringSubmatch(ahead); {
		case l.sees("//"):
			l.skipTo("\n")
		case l.sees("/*"):
			l.nestedComment()
		case raw != nil:
			from := l.pos
			l.advance(len(raw[0]))
			l.skipTo(`"` + raw[1])
			content := src[from+len(raw[0]) : l.pos]
			l.advance(1 + len(raw[1]))
			l.add(literal, `"`+content, from, l.pos)
		case l.sees(`"`):
			l.quoted(literal, 1, `"`, true)
		case rustChar.MatchString(ahead):
			l.quoted(literal, 1, "'", false)
		default:
			l.plain()
		}
	}
	return l.finish(len(src))
}

func (l *lexer) nestedComment() {
	l.advance(2)
	for depth := 1; depth > 0 && l.more(); l.advance(1) {
		if l.sees("/*") {
			depth++
			l.advance(1)
		} else if l.sees("*/") {
			depth--
			l.advance(1)
		}
	}
}
