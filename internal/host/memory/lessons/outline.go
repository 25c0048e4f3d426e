package lessons

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	hashHeading  = lazy.Regexp(`^ {0,3}(#{1,6})(?:[ \t]+(.*?))?(?:[ \t]+#+)?$`)
	underline    = lazy.Regexp(`^ {0,3}(?:=+|-+)$`)
	openingFence = lazy.Regexp("^(\\s*(?:[-*+] +|\\d+[.)] +)?)(?:(```+)[^`]*|(~~~+).*)$")
	notParagraph = lazy.Regexp(`^ {0,3}(?:[-*+] |\d+[.)] |[>|])`)
)

// A block is a heading, or a line that is in no fence and no comment.
type block struct {
	start, end int
	level      int // of a heading
	text       string
}

// outline also reports whether the file ends inside a fence or a comment.
func outline(source string) (blocks []block, unclosed bool) {
	var closes func(line string) bool
	paragraph, inList, at := 0, false, 0 // paragraph counts the lines that an underline would make a heading
	for raw := range strings.Lines(source) {
		b := block{start: at, end: at + len(raw), text: strings.TrimRight(raw, " \t\r\n")}
		above := paragraph
		at, paragraph = b.end, 0
		switch fence, heading := openingFence.FindStringSubmatch(b.text), hashHeading.FindStringSubmatch(b.text); {
		case closes != nil:
			if closes(b.text) {
				closes = nil
			}
			continue
		case fence != nil:
			closes = closesFence(fence[2]+fence[3], len(fence[1]))
			continue
		case strings.HasPrefix(strings.TrimSpace(b.text), "<!--"):
			if !closesComment(b.text) {
				closes = closesComment
			}
			continue
		case heading != nil:
			b.level, b.text, inList = len(heading[1]), heading[2], false
		case underline.MatchString(b.text) && above > 0:
			first := blocks[len(blocks)-above]
			blocks = blocks[:len(blocks)-above]
			b.start, b.level, b.text = first.start, 1+strings.Count(b.text[len(b.text)-1:], "-"), strings.TrimSpace(first.text)
		case b.text == "" || underline.MatchString(b.text):
			inList = false
		case notParagraph.MatchString(b.text):
			inList = true
		case !inList:
			paragraph = above + 1
		}
		blocks = append(blocks, b)
	}
	return blocks, closes != nil
}

func closesComment(line string) bool { return strings.Contains(line, "-->") }

func closesFence(fence string, indent int) func(string) bool {
	return func(line string) bool {
		marks := strings.TrimSpace(line)
		return len(line)-len(marks) < indent+4 && strings.HasPrefix(marks, fence) && strings.Trim(marks, fence[:1]) == ""
	}
}
