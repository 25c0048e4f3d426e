package follow

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var (
	// hiddenHTML matches a comment, an instruction or a declaration, each of which may be left open.
	hiddenHTML = lazy.Regexp(`(?s)<!--.*?(-->|\z)|<\?.*?(\?>|\z)|<!\[CDATA\[.*?(\]\]>|\z)|<![^>]*(>|\z)`)
	// tagWithAttributes matches an opening tag, and gives its name.
	tagWithAttributes = lazy.Regexp(`<([\w-]+)\s(?:[^>"']|"[^"]*"|'[^']*')*>`)
)

// visible returns Markdown without what a forge does not show: HTML's comments and attributes, and the definitions of
// links. A maintainer who sets a label vouches only for what they see.
func visible(markdown string) string {
	markdown = printable(markdown)
	var shown strings.Builder
	done := 0
	document := goldmark.DefaultParser().Parse(source.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		start, stop := hidingPart(node)
		if !isEntering || stop == 0 || start < done {
			return ast.WalkContinue, nil
		}
		shown.WriteString(markdown[done:start])
		if node.Kind() != ast.KindLinkReferenceDefinition {
			html := hiddenHTML.ReplaceAllString(markdown[start:stop], "")
			shown.WriteString(tagWithAttributes.ReplaceAllString(html, "<$1>"))
		}
		done = stop
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(shown.String() + markdown[done:])
}

// hidingPart returns where a node is in its document, if it is of a kind that can hide text, and else zeros.
func hidingPart(node ast.Node) (start, stop int) {
	var parts *source.Segments
	switch n := node.(type) {
	case *ast.RawHTML:
		parts = n.Segments
	case *ast.HTMLBlock, *ast.LinkReferenceDefinition:
		parts = n.Lines()
	}
	if parts == nil || parts.Len() == 0 {
		return 0, 0
	}
	start, stop = parts.At(0).Start, parts.At(parts.Len()-1).Stop
	if block, isBlock := node.(*ast.HTMLBlock); isBlock && block.HasClosure() {
		stop = block.ClosureLine.Stop
	}
	return start, stop
}

// printable takes out the characters that have no shape, in which a whole text can be hidden.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		isJoiner := r == '\u200c' || r == '\u200d' // which some scripts and emoji need
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) && !isJoiner {
			return -1
		}
		return r
	}, text.Clean(s))
}
