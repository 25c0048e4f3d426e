// Package review has the two texts of a review that need more than a template: the form in which a reviewer answers,
// and the part of a diff that fits its prompt. It starts no agent; loop/review.go does.
package review

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxEntry bounds one entry of an answer, in bytes.
const maxEntry = 1000

// An Item is one thing on which a reviewer must rule.
type Item struct {
	ID   string // R1, R2 and so on for a requirement; Q1, Q2 and so on for a question
	Text string
}

// A Form is what one reviewer is asked.
type Form struct {
	// Token is in the tags around the answer and around the prompt's data. It is random, so nothing that was written
	// before the review can pose as the answer, or end the data early.
	Token                   string
	Requirements, Questions []Item

	changed []string // the files of the diff
}

// NewForm asks about a feature's description, steps and criteria, and about some questions. It leaves out the checks
// that are a person's. changed names the files at whose lines an objection may point.
func NewForm(feature plan.Feature, questions, changed []string) Form {
	requirements := slices.Concat([]string{feature.Description}, feature.Steps, feature.Criteria)
	isManual := func(requirement string) bool { return slices.Contains(feature.ManualChecks, requirement) }
	return Form{
		Token:        rand.Text()[:12],
		Requirements: numbered("R", slices.DeleteFunc(requirements, isManual)),
		Questions:    numbered("Q", questions),
		changed:      changed,
	}
}

func numbered(letter string, texts []string) (items []Item) {
	for i, words := range texts {
		items = append(items, Item{ID: fmt.Sprint(letter, i+1), Text: text.Line(words, 4000)})
	}
	return items
}

// Blank returns the form for the reviewer to fill in. As it stands, it is no readable answer.
func (f Form) Blank() string {
	lines := []string{f.opening()}
	for _, item := range f.Requirements {
		lines = append(lines, item.ID+": <met | not met: why>")
	}
	for _, item := range f.Questions {
		lines = append(lines, item.ID+": <accepted | rejected: why>")
	}
	return strings.Join(append(lines, f.closing()), "\n")
}

func (f Form) opening() string { return "<review-" + f.Token + ">" }
func (f Form) closing() string { return "</review-" + f.Token + ">" }

// Read returns the answer in a reviewer's last message. If the message holds several, the last counts.
func (f Form) Read(message string) event.ReviewFinished {
	body, err := f.findAnswer(message)
	if err != nil {
		return Unreadable(err.Error())
	}
	answer := event.ReviewFinished{Outcome: event.ReviewPassed}
	entries := splitEntries(body)
	for _, item := range slices.Concat(f.Requirements, f.Questions) {
		objection, err := item.ruling(entries)
		if err != nil {
			return Unreadable(err.Error())
		}
		if objection != "" {
			answer.Objections = append(answer.Objections, objection)
		}
	}
	for _, e := range entries {
		switch {
		case e.label != objectionLabel && e.label != noteLabel, saysNothing.MatchString(e.words):
		case e.label == objectionLabel && f.hasGrounds(e.words):
			answer.Objections = append(answer.Objections, f.spellOut(e.words))
		default:
			answer.Notes = append(answer.Notes, e.words)
		}
	}
	if len(answer.Objections) > 0 {
		answer.Outcome = event.ReviewObjected
	}
	return answer
}

// ReadPersons returns the answer in a line that a person has typed. A person needs no form, and no grounds.
func ReadPersons(line string) event.ReviewFinished {
	switch line = text.Line(line, maxEntry); strings.ToLower(line) {
	case "":
		return Unreadable("the line is empty")
	case "y", "yes":
		return event.ReviewFinished{Outcome: event.ReviewPassed}
	default:
		return event.ReviewFinished{Outcome: event.ReviewObjected, Objections: []string{line}}
	}
}

// Unreadable is the answer of a reviewer that gave none, or none in the form.
func Unreadable(cause string) event.ReviewFinished {
	return event.ReviewFinished{Outcome: event.ReviewUnreadable, Cause: cause}
}

// findAnswer returns what is between the last pair of tags. It passes over the blank form, since a custom agent may
// print its prompt.
func (f Form) findAnswer(message string) (string, error) {
	message = strings.ReplaceAll(text.Clean(message), f.Blank(), "")
	start := strings.LastIndex(message, f.opening())
	if start < 0 {
		return "", errors.New("the last message has no filled-in form between the form's own two tags")
	}
	body, _, isClosed := strings.Cut(message[start+len(f.opening()):], f.closing())
	if !isClosed {
		return "", errors.New("the form lacks its closing tag")
	}
	return body, nil
}

// The labels of the entries that are about no one item.
const (
	objectionLabel = "OBJECTION"
	noteLabel      = "NOTE"
)

// An entry is a labelled line of an answer, with the lines that continue it.
type entry struct{ label, words string }

var (
	// labelled allows for Markdown's bullets and emphasis, which models add unasked.
	labelled    = lazy.Regexp("(?i)^[-*#>`\\s]*(?:([RQ]\\d+)|(objection|note)s?(?: \\d+)?)[*`]*\\s*:[*\\s]*(.*)")
	saysNothing = lazy.Regexp(`(?i)^\W*(none|n/a|nothing|no objections?|no notes?)?\W*$`)
	saysYes     = lazy.Regexp("(?i)^`?(?:met|accepted)\\b[*`]*(.*)")
	saysNo      = lazy.Regexp("(?i)^`?(?:not[ _-]met|unmet|rejected|not accepted)\\b`?[-–—:.,;*\\s]*(.*)")
	// hedges matches what takes back a "met" that it follows.
	hedges   = lazy.Regexp(`(?i)^\s*[/|?]|^\W*(or|partly|partially|in part|only (partly|partially|in part)|except)\b`)
	itemName = lazy.Regexp(`\b[RQ]\d+\b`)
)

func splitEntries(body string) (entries []entry) {
	for line := range strings.Lines(body) {
		if match := labelled.FindStringSubmatch(line); match != nil {
			label := strings.ToUpper(cmp.Or(match[1], match[2]))
			entries = append(entries, entry{label: label, words: text.Line(match[3], maxEntry)})
		} else if last := len(entries) - 1; last >= 0 && !strings.HasPrefix(line, "```") {
			entries[last].words = text.Line(entries[last].words+" "+line, maxEntry)
		}
	}
	return entries
}

// ruling returns the objection that an answer makes by ruling against an item, or "" if it rules for it.
func (item Item) ruling(entries []entry) (objection string, err error) {
	choices, against := `"met" or "not met"`, "is not met"
	if strings.HasPrefix(item.ID, "Q") {
		choices, against = `"accepted" or "rejected"`, "is rejected"
	}
	isGranted := false
	for _, e := range entries {
		if e.label != item.ID {
			continue
		}
		if no := saysNo.FindStringSubmatch(e.words); no != nil {
			objection = strings.TrimSuffix(fmt.Sprintf("%s %s: %s", item.quoted(), against, no[1]), ": ")
		} else if yes := saysYes.FindStringSubmatch(e.words); yes != nil && !hedges.MatchString(yes[1]) {
			isGranted = true
		} else {
			return "", fmt.Errorf("the line for %s does not plainly say %s", item.ID, choices)
		}
	}
	switch {
	case isGranted && objection != "":
		return "", fmt.Errorf("%s is ruled on both ways", item.ID)
	case !isGranted && objection == "":
		return "", fmt.Errorf("no line starts with %q", item.ID+":")
	default:
		return objection, nil
	}
}

// quoted names an item to a reader who has not seen the form.
func (item Item) quoted() string { return `"` + text.Head(item.Text, 100) + `"` }

func (f Form) find(id string) (Item, bool) {
	for _, item := range slices.Concat(f.Requirements, f.Questions) {
		if item.ID == id {
			return item, true
		}
	}
	return Item{}, false
}

// spellOut adds to each item's number what it stands for.
func (f Form) spellOut(words string) string {
	return itemName.ReplaceAllStringFunc(words, func(id string) string {
		if item, found := f.find(id); found {
			return id + " (" + item.quoted() + ")"
		}
		return id
	})
}

// hasGrounds reports whether an objection names an item, or a line in a file of the diff. Any other is taste.
func (f Form) hasGrounds(objection string) bool {
	for _, id := range itemName.FindAllString(objection, -1) {
		if _, found := f.find(id); found {
			return true
		}
	}
	return slices.ContainsFunc(f.changed, func(file string) bool { return namesLineOf(objection, file) })
}

// namesLineOf reports whether some words name a line of a file, as in "a.py:12", "a.py, line 12", "a.py#L12" or
// "line 12 of a.py". The file's folder may be left out.
func namesLineOf(words, file string) bool {
	name := path.Base(file)
	if !strings.Contains(words, name) {
		return false
	}
	const (
		lineAfter  = `(^|[^\w.-])%[1]s\W{0,4}((at |on )?[Ll]ines? |[:#] ?L?)[1-9]`
		lineBefore = `[Ll]ines? [1-9]\S* (of|in) (\S*[^\w.-])?%[1]s($|\W)`
	)
	isNamed, _ := regexp.MatchString(fmt.Sprintf(lineAfter+"|"+lineBefore, regexp.QuoteMeta(name)), words)
	return isNamed
}
