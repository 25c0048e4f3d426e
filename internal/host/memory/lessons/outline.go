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
	start, end int // as byte offsets in the file
	level      int // a heading's level, and 0 for any other line
	text       string
}

// outline splits Markdown into blocks. It also reports whether the file ends inside a fence or a comment.
func outline(source string) (blocks []block, unclosed bool) {
	var (
		closes    func(line string) bool // It is set inside a fence or a comment.
		paragraph int                    // This counts the lines that an underline would make a heading.
		inList    bool
		offset    int
	)
	for raw := range strings.Lines(source) {
		b := block{start: offset, end: offset + len(raw), text: strings.TrimRight(raw, " \t\r\n")}
		offset = b.end
		above := paragraph
		paragraph = 0
		fence := openingFence.FindStringSubmatch(b.text)
		heading := hashHeading.FindStringSubmatch(b.text)
		switch {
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
			b.level = len(heading[1])
			b.text = heading[2]
			inList = false
		case underline.MatchString(b.text) && above > 0:
			first := blocks[len(blocks)-above]
			blocks = blocks[:len(blocks)-above]
			b.level = 1
			if strings.HasSuffix(b.text, "-") {
				b.level = 2
			}
			b.start = first.start
			b.text = strings.TrimSpace(first.text)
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

// closesFence returns a test for the line that closes a code fence, given its opening marks and their indent.
func closesFence(fence string, indent int) func(string) bool {
	return func(line string) bool {
		marks := strings.TrimSpace(line)
		isOnlyMarks := strings.HasPrefix(marks, fence) && strings.Trim(marks, fence[:1]) == ""
		return isOnlyMarks && len(line)-len(marks) < indent+4
	}
}
