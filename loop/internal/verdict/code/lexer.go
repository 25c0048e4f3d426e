package code

import (
	"regexp"
	"strings"
	"sync"
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	number
	quoted // a string, a character, a here-document or a regular expression
	comment
)

type token struct {
	kind          tokenKind
	text          string
	start, end    int // offsets in the file
	line, endLine int // counted from 1
	partner       int // the index of the matching bracket, or else the token's own
	parent        int // the index of the bracket around the token, or -1
}

// pattern compiles an expression on first use, since the program also starts as a hook, many times a minute.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	numberStart   = pattern(`^\d\w*(\.\d\w*)?`)
	longSymbol    = pattern(`^(===|!==|\.\.\.|\|\|=|&&=|\?\?=?|[-+*/%|&^!=<>:.]=|=>|->|::|&&|\|\||\+\+|--|\*\*|\?\.)`)
	stringStart   = pattern("^(?:[rRbBfFuU]{1,2}|b?r#+|[@$]{1,2})?(\"\"\"|'''|[\"'`])")
	rustCharacter = pattern(`^b?'(\\.[^']*|[^\\'])'`)
	regexLiteral  = pattern(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\n\[])+/[a-z]*`)
	heredocStart  = pattern(`^<<[-~<]? ?['"]?([A-Z_]{2,})['"]?[^\n]*\n`)
	beforeRegex   = setOf("( , = : [ ! & | && || ? ?? { ; => ~ return case when")
)

// lex splits content into tokens. It cannot fail: a byte that starts nothing else is a symbol. Package chroma is not
// used because it reads the settings of all its lexers whenever the program starts.
func lex(lang language, content string) []token {
	var tokens []token
	line, previous := 1, ""
	for at := len(content) - len(strings.TrimPrefix(content, "\ufeff")); at < len(content); {
		if c := content[at]; c <= ' ' {
			if c == '\n' {
				line++
			}
			at++
			continue
		}
		kind, length := nextToken(lang, content, at, previous)
		text := content[at : at+length]
		endLine := line + strings.Count(text, "\n")
		end := at + length
		tokens = append(tokens, token{kind: kind, text: text, start: at, end: end, line: line, endLine: endLine})
		if kind != comment {
			previous = text
		}
		at, line = end, endLine
	}
	return tokens
}

func nextToken(lang language, content string, at int, previous string) (tokenKind, int) {
	rest := content[at:]
	if length := commentLength(lang, rest, at == 0 || content[at-1] <= ' '); length > 0 {
		return comment, length
	}
	if lang == langJS && rest[0] == '\'' && at > 0 && isWordByte(content[at-1]) {
		return symbol, 1 // This is an apostrophe in the text of JSX.
	}
	if length := stringLength(lang, rest); length > 0 {
		return quoted, length
	}
	switch c := rest[0]; {
	case c == '/' && (lang == langJS || lang == langRuby) && beforeRegex[previous]:
		if literal := regexLiteral().FindString(rest); literal != "" {
			return quoted, len(literal)
		}
	case c == '\\' && lang == langShell && len(rest) > 1 && rest[1] > ' ':
		return symbol, 2
	case c >= '0' && c <= '9':
		return number, len(numberStart().FindString(rest))
	case isWordByte(c):
		length := 1
		for length < len(rest) && isWordByte(rest[length]) {
			length++
		}
		return word, length
	}
	return symbol, max(1, len(longSymbol().FindString(rest[:min(3, len(rest))])))
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func commentLength(lang language, rest string, afterSpace bool) int {
	hash := rest[0] == '#' && (lang == langPython || lang.isScript() && afterSpace ||
		lang == langPHP && !strings.HasPrefix(rest, "#[") || strings.HasPrefix(rest, "#!/"))
	switch {
	case hash, !lang.isScript() && strings.HasPrefix(rest, "//"):
		line, _, _ := strings.Cut(rest, "\n")
		return len(strings.TrimSuffix(line, "\r"))
	case !lang.isScript() && strings.HasPrefix(rest, "/*"):
		return lengthThrough(rest, 2, "*/")
	case lang == langRuby && strings.HasPrefix(rest, "=begin"):
		return lengthThrough(rest, 0, "\n=end")
	}
	return 0
}

// lengthThrough is the length of text up to the end of the first closer from an offset on, or 0 if there is none.
func lengthThrough(text string, from int, closer string) int {
	if at := strings.Index(text[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return 0
}

// stringLength is the length of the string that rest starts with, or 0 if it starts none or never closes it.
func stringLength(lang language, rest string) int {
	if strings.HasPrefix(rest, "<<") && (lang == langShell || lang == langRuby || lang == langPHP) {
		if head := heredocStart().FindStringSubmatch(rest); head != nil {
			return lengthThrough(rest, len(head[0]), head[1])
		}
	}
	head := rest[:min(8, len(rest))]
	if !strings.ContainsAny(head, "\"'`") {
		return 0
	}
	match := stringStart().FindStringSubmatch(head)
	if match == nil {
		return 0
	}
	quote := match[1]
	prefix := strings.TrimSuffix(match[0], quote)
	if lang == langShell || lang == langJS || lang == langRust || lang == langGo {
		quote = quote[:1]
	}
	from := len(prefix) + len(quote)
	switch {
	case lang == langRust && quote == "'":
		return len(rustCharacter().FindString(rest))
	case lang == langRust && strings.Contains(prefix, "r"):
		return lengthThrough(rest, from, quote+strings.TrimLeft(prefix, "br"))
	case lang == langGo && quote == "`", lang == langShell && quote == "'" && prefix == "",
		lang == langCSharp && strings.Contains(prefix, "@"):
		return lengthThrough(rest, from, quote)
	}
	return escapedStringLength(lang, rest, from, quote)
}

func escapedStringLength(lang language, rest string, from int, quote string) int {
	spansLines := len(quote) == 3 || quote == "`" || lang == langShell || lang == langRust || lang == langPHP
	var brackets string // those around code inside the string, which can hold strings of its own
	switch {
	case lang == langJS && quote == "`":
		brackets = "{}"
	case lang == langShell:
		brackets = "()"
	}
	depth := 0
	for at := from; at < len(rest); at++ {
		switch c := rest[at]; {
		case c == '\\':
			at++
		case c == '\n' && !spansLines:
			return 0
		case brackets != "" && c == brackets[0] && (depth > 0 || rest[at-1] == '$'):
			depth++
		case depth > 0 && c == brackets[1]:
			depth--
		case depth == 0 && strings.HasPrefix(rest[at:], quote):
			return at + len(quote)
		}
	}
	return 0
}
