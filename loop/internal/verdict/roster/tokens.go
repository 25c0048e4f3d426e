package roster

import (
	"slices"
	"strings"
)

type kind int

const (
	symbol   kind = iota
	word          // a name or a keyword
	literal       // a number, or a string as `"` and its content
	template      // a string with expressions in it, written as a literal is
	group         // an opening bracket, with what it encloses
)

// A token is a piece of source; comments are left out. In every language, a statement ends with ";" and a block is a
// "{" group, even if the source has neither.
type token struct {
	kind     kind
	text     string
	kids     tokens
	from, to int // bytes of the source
}

type tokens []token

func (t token) isString() bool { return strings.HasPrefix(t.text, `"`) }

// at returns a token, or the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) after(i int) tokens { return ts[min(i+1, len(ts)):] }

func (ts tokens) last() token { return ts.at(len(ts) - 1) }

func (ts tokens) index(text string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.text == text })
}

func (ts tokens) starts(texts ...string) bool {
	for i, text := range texts {
		if ts.at(i).text != text {
			return false
		}
	}
	return true
}

// cut splits the tokens after each one for which ends is true, and drops the commas and semicolons at the splits.
func (ts tokens) cut(ends func(i int) bool) []tokens {
	var parts []tokens
	start := 0
	for i, t := range ts {
		if i < len(ts)-1 && !ends(i) {
			continue
		}
		part := ts[start : i+1]
		if t.text == "," || t.text == ";" {
			part = part[:len(part)-1]
		}
		start = i + 1
		if len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

func (ts tokens) arguments() []tokens {
	return ts.cut(func(i int) bool { return ts[i].text == "," })
}

// first returns the first argument, if there is one.
func (ts tokens) first() tokens {
	if i := ts.index(","); i >= 0 {
		return ts[:i]
	}
	return ts
}

var continuation = setOf("else catch finally from as in of satisfies")

func (ts tokens) statements() []tokens {
	return ts.cut(func(i int) bool {
		next := ts.at(i + 1)
		startsStatement := next.text == "#" || next.kind == word && !continuation[next.text]
		return ts[i].text == ";" || ts[i].text == "{" && startsStatement
	})
}

// walk visits every token at every depth, with its neighbours.
func (ts tokens) walk(visit func(ts tokens, i int)) {
	for i, t := range ts {
		visit(ts, i)
		t.kids.walk(visit)
	}
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// String writes the tokens out again without spaces.
func (ts tokens) String() string {
	var b strings.Builder
	for _, t := range ts {
		b.WriteString(strings.TrimPrefix(t.text, `"`))
		if t.kind == group {
			b.WriteString(t.kids.String() + closers[t.text])
		}
	}
	return b.String()
}

// truth evaluates a condition that is a constant.
func truth(condition tokens) (value, constant bool) {
	if len(condition) != 1 {
		return false, false
	}
	switch condition[0].text {
	case "(":
		return truth(condition[0].kids)
	case "true", "True", "1":
		return true, true
	case "false", "False", "0":
		return false, true
	}
	return false, false
}

// settle replaces each "if" on a constant by what it comes to, so that neither
// "if (true) return" nor "if False:" hides anything.
func (ts tokens) settle() tokens {
	if ts.index("if") < 0 {
		return ts
	}
	var out tokens
	for i := 0; i < len(ts); i++ {
		value, constant := truth(tokens{ts.at(i + 1)})
		next := i + 2
		if ts.at(next).text == ":" {
			next++
		}
		block := ts.at(next).text == "{"
		switch {
		case ts[i].text != "if" || !constant || ts.at(i-1).text == "else" || ts.at(i-1).text == ".":
			out = append(out, ts[i])
		case block && value:
			out = append(out, ts[next].kids...)
			out = append(out, token{text: ";"})
			i = next
		case block:
			i = next
		case value && ts.at(next).kind == word:
			i = next - 1
		default:
			out = append(out, ts[i])
		}
	}
	return out
}

// maxDepth bounds the recursion of everything that reads tokens.
const maxDepth = 100

// A builder nests tokens by their brackets, which need not balance.
type builder struct {
	current tokens
	outer   []tokens // each ends with a group that is still open
	excess  int      // brackets open beyond maxDepth
}

func (b *builder) add(k kind, text string, from, to int) {
	opens := k == symbol && (text == "(" || text == "[" || text == "{")
	closes := k == symbol && (text == ")" || text == "]" || text == "}")
	switch {
	case opens && len(b.outer) == maxDepth:
		b.excess++
	case opens:
		b.outer = append(b.outer, append(b.current, token{kind: group, text: text, from: from}))
		b.current = nil
	case !closes:
		b.current = append(b.current, token{kind: k, text: text, from: from, to: to})
	case b.excess > 0:
		b.excess--
	case len(b.outer) > 0:
		kids := b.current.settle()
		b.current = b.outer[len(b.outer)-1]
		b.outer = b.outer[:len(b.outer)-1]
		closed := &b.current[len(b.current)-1]
		closed.kids = kids
		closed.to = to
	}
}

func (b *builder) finish(end int) tokens {
	for len(b.outer) > 0 {
		b.add(symbol, "}", end, end)
	}
	return b.current.settle()
}
