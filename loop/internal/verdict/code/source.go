// Package code reads source text in any language, with a small lexer and no parser. It finds the lines and names that
// a change adds and removes, and ways to break those lines. All of it is a best guess, for a test run to confirm.
package code

import (
	"slices"
	"strings"
)

// A source is a file as tokens. Its methods take and return indexes of tokens.
type source struct {
	name, content string
	lang          language
	tokens        []token // without comments
	comments      []token // with docstrings
}

// A span is the tokens from first to last. It is empty if last is less than first.
type span struct{ first, last int }

func (r span) holds(i int) bool { return r.first <= i && i <= r.last }
func (r span) empty() bool      { return r.last < r.first }

var (
	closerOf = map[string]string{"(": ")", "[": "]", "{": "}"}
	closers  = setOf(") ] }")
)

func read(name, content string) *source {
	s := &source{name: name, content: content, lang: languageOf(name, content)}
	open := []int{-1}
	all := lex(s.lang, content)
	for n, t := range all {
		i, inner := len(s.tokens), open[len(open)-1]
		startsLine := i == 0 || s.at(i-1).endLine < t.line && !s.is(i-1, `\`)
		endsLine := n+1 == len(all) || all[n+1].line > t.endLine || all[n+1].kind == comment
		if t.kind == comment || s.lang == langPython && t.kind == quoted && inner < 0 && startsLine && endsLine {
			s.comments = append(s.comments, t)
			continue
		}
		t.partner, t.parent = i, inner
		switch {
		case closerOf[t.text] != "":
			open = append(open, i)
		case inner >= 0 && closerOf[s.at(inner).text] == t.text:
			open = open[:len(open)-1]
			s.tokens[inner].partner = i
			t.partner, t.parent = inner, s.at(inner).parent
		}
		s.tokens = append(s.tokens, t)
	}
	return s
}

// at returns a token, or an empty one for an index outside the file.
func (s *source) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{partner: i, parent: -1}
	}
	return s.tokens[i]
}

func (s *source) is(i int, texts ...string) bool { return slices.Contains(texts, s.at(i).text) }
func (s *source) isName(i int) bool              { return s.at(i).kind == word && !s.isKeyword(i) }
func (s *source) isKeyword(i int) bool           { return keywords[s.lang][s.at(i).text] }
func (s *source) isControl(i int) bool           { return s.isKeyword(i) && controlWords[s.at(i).text] }
func (s *source) startsLine(i int) bool          { return s.at(i-1).endLine < s.at(i).line }
func (s *source) all() span                      { return span{0, len(s.tokens) - 1} }

// skip returns the token after i, or after the brackets that i opens.
func (s *source) skip(i int) int { return max(i, s.at(i).partner) + 1 }

func (s *source) text(r span) string {
	if r.empty() || r.first < 0 || r.last >= len(s.tokens) {
		return ""
	}
	return s.content[s.at(r.first).start:s.at(r.last).end]
}

// find returns the first of texts in r that is outside r's brackets, or -1.
func (s *source) find(r span, texts ...string) int {
	for i := r.first; i <= r.last; i = s.skip(i) {
		if s.is(i, texts...) {
			return i
		}
	}
	return -1
}

// members splits r at its commas.
func (s *source) members(r span) []span {
	var members []span
	for !r.empty() {
		comma := s.find(r, ",")
		if comma < 0 {
			return append(members, r)
		}
		members = append(members, span{r.first, comma - 1})
		r.first = comma + 1
	}
	return members
}

func (s *source) inside(bracket int) span { return span{bracket + 1, s.at(bracket).partner - 1} }

// lineOf returns the tokens that are on one line with i.
func (s *source) lineOf(i int) span {
	r := span{i, i}
	for r.first > 0 && !s.startsLine(r.first) {
		r.first--
	}
	for r.last+1 < len(s.tokens) && !s.startsLine(r.last+1) {
		r.last++
	}
	return r
}

// indent is the width of the space before the line that i is on.
func (s *source) indent(i int) int {
	before := s.content[:s.at(s.lineOf(i).first).start]
	return len(before) - len(strings.TrimRight(before, " \t"))
}

var wordPattern = pattern(`[\pL_][\pL\pN_]*`)

// words returns the names in r and the words in its strings.
func (s *source) words(r span) set {
	words := set{}
	for i := r.first; i <= r.last; i++ {
		switch t := s.at(i); {
		case s.isName(i):
			words[strings.TrimPrefix(t.text, "$")] = true
		case t.kind == quoted:
			for _, found := range wordPattern().FindAllString(escapes().ReplaceAllString(t.text, " "), -1) {
				if !keywords[s.lang][found] {
					words[found] = true
				}
			}
		}
	}
	return words
}

var escapes = pattern(`\\.|^\w+["']|%[a-z]\b`)

// WithoutComments returns content with spaces in place of its comments and docstrings. Every line keeps its number.
func WithoutComments(name, content string) string {
	blanked := []byte(content)
	for _, t := range read(name, content).comments {
		blank(blanked[t.start:t.end])
	}
	return string(blanked)
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = ' '
		}
	}
}
