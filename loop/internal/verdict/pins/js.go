package pins

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A statement is the kind of a top-level statement.
type statement int

const (
	acts statement = iota
	imports
	declares
)

const (
	exportKey  = "export"
	maxNesting = 50
)

var (
	literal  = lazy.Regexp(`^(true|false|null|[\d.]+)$`)
	starters = setOf("import export module const let var function")
	closers  = map[string]string{"{": "}", "[": "]", "(": ")"}
)

type token struct {
	kind       js.TokenType
	lead, text string // lead: the space and comments before it
}

// lex ends its result with an empty token. Only a lexer is used because no
// JavaScript parser for Go both reads TypeScript and keeps positions.
func lex(source string) (tokens []token, ok bool) {
	lexer := js.NewLexer(parse.NewInputString(source))
	var lead strings.Builder
	for {
		kind, data := lexer.Next()
		isSlash := kind == js.DivToken || kind == js.DivEqToken
		if isSlash && len(tokens) > 0 && inList("( [ , : =", tokens[len(tokens)-1].text) {
			kind, data = lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			return append(tokens, token{lead: lead.String()}), errors.Is(lexer.Err(), io.EOF)
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			lead.Write(data)
		default:
			tokens = append(tokens, token{kind, lead.String(), string(data)})
			lead.Reset()
		}
	}
}

type jsParser struct {
	tokens []token
	depth  int
	broken bool
}

func (p *jsParser) take() token {
	t := p.tokens[0]
	if t.text != "" {
		p.tokens = p.tokens[1:]
	}
	return t
}

// parseJSON also takes comments and trailing commas. It returns nil for anything but one value.
func parseJSON(source string) *node {
	tokens, ok := lex(source)
	p := jsParser{tokens: tokens}
	n := p.expression(false)
	if !ok || p.broken || len(p.tokens) > 1 || n.shape == code {
		return nil
	}
	n.close += p.tokens[0].lead
	return n
}

// parseJS returns nil if the brackets do not match.
func parseJS(source string) *node {
	tokens, ok := lex(source)
	p := jsParser{tokens: tokens}
	file := &node{shape: program}
	for ok && !p.broken && len(p.tokens) > 1 {
		n := p.expression(true)
		if p.tokens[0].text == ";" {
			n.close += p.take().text
		} else if len(n.words()) == 0 {
			return nil
		}
		n.key, n.role = classify(n)
		file.kids = append(file.kids, n)
	}
	if !ok || p.broken {
		return nil
	}
	file.close = p.tokens[0].lead
	return file
}

func classify(n *node) (key string, role statement) {
	words := n.words()
	whole := strings.Join(words, " ")
	if len(words) < 3 {
		return whole, acts
	}
	switch words[0] {
	case "import":
		return whole, imports
	case "export", "module":
		return exportKey, acts
	case "const", "let", "var", "function":
		if words[len(words)-2] == "require" {
			return whole, imports
		}
		return words[1], declares
	}
	return whole, acts
}

// expression reads up to the next comma or closing bracket, or a whole statement.
func (p *jsParser) expression(top bool) *node {
	n := &node{shape: code}
	for !p.broken {
		t := p.tokens[0]
		next := len(n.kids) > 0 && starters[t.text] && strings.Contains(t.lead, "\n")
		endsGroup := t.text == "" || t.text == "}" || t.text == "]" || t.text == ")"
		if endsGroup || !top && t.text == "," || top && (t.text == ";" || next) {
			break
		}
		p.take()
		if closers[t.text] != "" {
			n.kids = append(n.kids, p.group(t))
		} else {
			n.kids = append(n.kids, leafOf(t))
		}
	}
	if len(n.kids) == 1 && !top {
		return n.kids[0]
	}
	return n
}

func (p *jsParser) group(open token) *node {
	n := &node{shape: list, open: open.lead + open.text}
	if open.text == "{" {
		n.shape = object
	}
	p.depth++
	p.broken = p.broken || p.depth > maxNesting
	for !p.broken && p.tokens[0].text != closers[open.text] {
		n.kids = append(n.kids, p.member(n.shape))
		n.close = ""
		if p.tokens[0].text == "," {
			n.close = p.take().text
		} else if p.tokens[0].text != closers[open.text] {
			p.broken = true
		}
	}
	p.depth--
	end := p.take()
	n.close += end.lead + end.text
	return n
}

func (p *jsParser) member(of shape) *node {
	if of != object {
		return p.expression(false)
	}
	if len(p.tokens) < 3 || p.tokens[1].text != ":" {
		n := p.expression(false) // a spread, a shorthand or a method
		n.key = strings.Join(n.words(), "")
		return n
	}
	key := p.take()
	colon := p.take()
	n := p.expression(false)
	n.key = leafOf(key).text
	n.head = key.lead + key.text + colon.text
	return n
}

func leafOf(t token) *node {
	n := &node{text: t.text, open: t.lead + t.text, quoted: t.kind == js.StringToken || t.kind == js.TemplateToken}
	if n.quoted && len(t.text) > 1 {
		n.text = t.text[1 : len(t.text)-1]
		_ = json.Unmarshal([]byte(`"`+n.text+`"`), &n.text) // an escape that JSON lacks stays as written
	}
	return n
}

// withText returns a copy of a string leaf with another value.
func (n *node) withText(text string) *node {
	if text == n.text {
		return n
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	clone := *n
	clone.text = text
	clone.open = " " + strings.TrimSpace(quoted.String())
	return &clone
}

// withImports gives a pinned program back the imports that it needs and the attempt dropped.
func withImports(pinned, before *node) *node {
	bound, used := set{}, set{}
	for _, n := range pinned.kids {
		if n.role == imports {
			bound.add(n.words()...)
		} else {
			used.add(n.words()...)
		}
	}
	kids := slices.Clone(pinned.kids)
	isMissing := func(w string) bool { return used[w] && !bound[w] && !starters[w] }
	for _, old := range before.members() {
		words := old.words()
		if old.role == imports && slices.ContainsFunc(words, isMissing) {
			kids = slices.DeleteFunc(kids, func(n *node) bool {
				return n.role == imports && slices.Contains(n.words(), words[len(words)-1])
			})
			kids = slices.Insert(kids, 0, old)
		}
	}
	return pinned.withKids(kids)
}
