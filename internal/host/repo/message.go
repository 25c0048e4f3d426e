package repo

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

var (
	// commitTypes holds the types of features that Conventional Commits has another word for.
	commitTypes = map[string]string{"feature": "feat", "bug": "fix", "spike": "chore"}
	plainScope  = lazy.Regexp(`^[a-z0-9][a-z0-9-]{0,19}$`)
)

const maxDescription = 2000

// IdentifyingLine returns the line of a feature's commit message that tells it from others. That is the subject,
// unless the subject was cut short and the whole description follows it.
func IdentifyingLine(subject, description string) string {
	description = text.Line(description, maxDescription)
	if strings.HasSuffix(subject, strings.TrimSuffix(plan.ReadHeadline(description).Text, ".")) {
		return subject
	}
	return description
}

// Subject returns the first line of a feature's commit message.
func Subject(f plan.Feature) string {
	const subjectWidth = 72
	headline := plan.ReadHeadline(text.Line(f.Description, maxDescription))
	prefix := subjectPrefix(f, headline)
	subject := prefix + ": " + strings.TrimSuffix(headline.Text, ".")
	if utf8.RuneCountInString(subject) <= subjectWidth {
		return subject
	}
	subject = string([]rune(subject)[:subjectWidth])
	if end := strings.LastIndexByte(subject, ' '); end > len(prefix)+1 {
		return strings.TrimRightFunc(subject[:end], unicode.IsPunct)
	}
	return subject
}

// Message returns the conventional commit message for a feature.
func Message(f plan.Feature, checks event.Checks, account event.Account) string {
	subject := Subject(f)
	var paragraphs []string
	if line := IdentifyingLine(subject, f.Description); line != subject {
		paragraphs = append(paragraphs, line)
	}
	paragraphs = append(paragraphs, accountParagraphs(account)...)
	paragraphs = append(paragraphs, checksParagraph(checks))
	return fmt.Sprintf("%s\n\n%s\n\n%s", subject, strings.Join(paragraphs, "\n\n"), formatTrailers(f.ID, checks.Proof))
}

// checksParagraph says which gates a commit has passed or failed, what it changes in them, and who has reviewed it.
func checksParagraph(checks event.Checks) string {
	var lines []string
	if checks.Unchecked {
		lines = append(lines, "Unchecked: no gate ran.")
	} else if len(checks.Gates) > 0 {
		lines = append(lines, "Gates passed: "+strings.Join(checks.Gates, ", ")+".")
	}
	if len(checks.Tolerated) > 0 {
		tolerated := strings.Join(checks.Tolerated, ", ")
		lines = append(lines, "Gates that failed, being optional or red before: "+tolerated+".")
	}
	for _, change := range checks.Changes {
		lines = append(lines, "Checks: "+change+".")
	}
	lines = append(lines, reviewLines(checks.Reviewed)...)
	return strings.Join(lines, "\n")
}

// subjectPrefix returns what comes before the colon of a feature's subject, such as "fix(parser)!".
func subjectPrefix(f plan.Feature, headline plan.Headline) string {
	prefix := cmp.Or(commitTypes[f.StandardType()], f.StandardType())
	if headline.Scope != "" {
		prefix += "(" + headline.Scope + ")"
	} else if category := strings.ToLower(f.Category); plainScope.MatchString(category) {
		prefix += "(" + category + ")"
	}
	if headline.Breaking {
		prefix += "!"
	}
	return prefix
}

// reviewLines name the reviewer, and give its notes.
func reviewLines(review event.Reviewed) (lines []string) {
	if review.Reviewer != "" {
		lines = append(lines, "Reviewed by "+review.Reviewer+".")
	}
	for _, note := range review.ReviewerNotes {
		lines = append(lines, "Reviewer's note: "+defuseProse(note))
	}
	return lines
}
