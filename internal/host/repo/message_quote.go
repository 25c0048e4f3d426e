package repo

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// quoteWidth keeps a quoted line within git's usual 72 columns.
const quoteWidth = 70

var (
	// forgeCommand matches the two halves of what a forge acts on in a commit message: a reference that may close an
	// issue, and a mark that skips CI.
	forgeCommand = lazy.Regexp(`(?i)(#|\bgh-|/issues/|/work_items/)(\d)` +
		`|(\[|\*\*\*)((?:skip|no)[ _-]|(?:ci|actions)[ _-]skip)`)
	// closesTicket matches the two halves of words such as "fixes ENG-7", which close a ticket in Jira or Linear.
	closesTicket = lazy.Regexp(`(?i)(\b(?:clos|fix|resolv|implement|complet)\w*:?\s+[a-z]\w*-)(\d)`)
	// scissors takes apart the marks at which `git am --scissors` cuts a message, wherever in a line they are.
	scissors = strings.NewReplacer(">8<", "> 8 <", ">%<", "> % <", ">8", "> 8", "8<", "8 <", ">%", "> %", "%<", "% <")
)

// defuse puts a space in anything that a forge would act on.
func defuse(words string) string { return forgeCommand.ReplaceAllString(words, "$1$3 $2$4") }

// defuseProse is defuse for an agent's own sentences, which need not stay as exact as the name of a test.
func defuseProse(words string) string {
	return scissors.Replace(closesTicket.ReplaceAllString(defuse(words), "$1 $2"))
}

// Defuse returns other people's words as one line for a commit's subject, in which they close no issue and skip no CI.
func Defuse(words string) string { return defuseProse(text.Line(words, 200)) }

// accountParagraphs quotes the agent's account for a commit message.
func accountParagraphs(account event.Account) (paragraphs []string) {
	if account.ClosingWords != "" {
		paragraphs = append(paragraphs, "The agent's account:\n"+quote(account.ClosingWords))
	}
	for _, point := range account.LeftOpen {
		paragraphs = append(paragraphs, "Left open:\n"+quote(point))
	}
	return paragraphs
}

// quote starts each line with ">". No line can then be a trailer, a comment, the "---" that ends a patch's message, or
// the subject by which another feature is found after a squash.
func quote(words string) string {
	var rows []string
	for line := range strings.SplitSeq(words, "\n") {
		rows = append(rows, text.Wrap(line, quoteWidth)...)
	}
	// Wrapping can turn other white space into a space, so it comes first.
	rows = strings.Split(defuseProse(strings.Join(rows, "\n")), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimSpace("> " + row)
	}
	return strings.Join(rows, "\n")
}
