package roster

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A jsLexer reads JavaScript and TypeScript. The Go parsers of these either
// know no types and no JSX, or do not export their syntax tree.
type jsLexer struct {
	lexer
	jsx   bool
	depth int
}

var (
	jsRegexp = lazy.Regexp(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\n\[])+/[a-z]*`)
	jsxStart = lazy.Regexp(`^<(>|[A-Za-z_][\w.:-]*(\s|/?>))`)
	generics = lazy.Regexp(`^<[A-Z]\w*(>\(|\s+(extends\b|=))`)
	// An expression follows these, so a slash starts a regular expression.
	jsPrefixes = setOf("return typeof instanceof in of new delete void throw case do else await yield const let var " +
		"async function export default")
	jsHeaders = setOf("if for while")
)

func lexJavaScript(src string, jsx bool) tokens {
	l := jsLexer{lexer: lexer{src: src}, jsx: jsx}
	l.code(-1)
	return l.finish(len(src))
}

// code reads to the end, or until the number of open brackets has fallen to floor.
func (l *jsLexer) code(floor int) {
	l.depth++
	defer func() { l.depth-- }()
	for newline := false; l.more() && len(l.outer)+l.excess > floor; {
		c := l.src[l.pos]
		switch {
		case c <= ' ':
			newline = newline || c == '\n'
			l.advance(1)
			continue
		case l.sees("//"), l.pos == 0 && l.sees("#!"):
			l.skipTo("\n")
			continue
		case l.sees("/*"):
			l.advance(2)
			l.skipTo("*/")
			l.advance(2)
			continue
		}
		if newline && isWordByte(c) && (l.afterValue() || l.current.last().text == "return") && l.inBlock() {
			l.add(symbol, ";", l.pos, l.pos)
		}
		newline = false
		l.token(c)
	}
}

func (l *jsLexer) token(c byte) {
	ahead := l.src[l.pos:min(l.pos+1000, len(l.src))]
	switch {
	case c == '"' || c == '\'':
		l.quoted(literal, 1, string(c), false)
	case c == '`' && l.depth < maxDepth:
		l.template()
	case c == '/' && !l.afterValue() && jsRegexp.MatchString(ahead):
		l.emit(literal, len(jsRegexp.FindString(ahead)))
	case c == '<' && l.jsx && l.depth < maxDepth && !l.afterValue() && startsElement(ahead):
		l.element()
	default:
		l.plain()
	}
}

func startsElement(s string) bool { return jsxStart.MatchString(s) && !generics.MatchString(s) }

func (l *jsLexer) afterValue() bool {
	last, previous := l.current.last(), l.current.at(len(l.current)-2).text
	switch last.kind {
	case symbol:
		return last.text == "++" || last.text == "--"
	case word:
		return !jsPrefixes[last.text] || previous == "."
	}
	return last.text != "(" || !jsHeaders[previous]
}

func (l *jsLexer) inBlock() bool {
	return len(l.outer) == 0 || l.outer[len(l.outer)-1].last().text == "{"
}

// braces reads the code in a template or an element.
func (l *jsLexer) braces() {
	floor := len(l.outer) + l.excess
	l.emit(symbol, 1)
	l.code(floor)
}

func (l *jsLexer) template() {
	from, k := l.pos, literal
	l.advance(1)
	for l.more() && !l.sees("`") {
		switch {
		case l.sees("${"):
			inner := jsLexer{lexer{src: l.src, pos: l.pos + 1}, l.jsx, l.depth}
			inner.braces()
			l.pos = inner.pos
			k = template
		case l.sees(`\`):
			l.advance(2)
		default:
			l.advance(1)
		}
	}
	content := l.src[from+1 : l.pos]
	l.advance(1)
	l.add(k, `"`+unescapeQuotes.Replace(content), from, l.pos)
}

// element reads JSX, in whose text quotes and brackets mean nothing.
func (l *jsLexer) element() {
	inTag, closing := false, false
	for open := 0; l.more(); {
		switch c := l.src[l.pos]; {
		case c == '{':
			l.braces()
		case !inTag && c == '<':
			inTag = true
			closing = l.sees("</")
			l.advance(1)
		case inTag && (l.sees("/>") || c == '>'):
			if closing {
				open--
			} else if c == '>' {
				open++
			}
			l.advance(strings.IndexByte(l.rest(), '>') + 1)
			inTag = false
			if open <= 0 {
				l.add(template, "</>", l.pos, l.pos)
				return
			}
		case inTag && l.sees("//"):
			l.skipTo("\n")
		case inTag && l.sees("/*"):
			l.skipTo("*/")
		case inTag && (c == '"' || c == '\''):
			l.quoted(literal, 1, string(c), true)
		case isWordByte(c):
			l.plain()
		default:
			l.advance(1)
		}
	}
}
