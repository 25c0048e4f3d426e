package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// The most that each part of a Context has: bytes of text, and names of files.
const (
	sectionBudget  = 32 << 10
	aroundBudget   = 8 << 10
	overviewBudget = 8 << 10
	maxCompanions  = 30
)

// A Context is what the plan's author wrote for a feature, besides its fields.
type Context struct {
	// Section is the task's whole text, if that is a document of its own. It then has the feature's details, steps
	// and criteria in their order.
	Section string
	// Around is the text of the headings, phases or epics above the task, without their other tasks.
	Around string
	// Overview is the text that holds for the whole plan.
	Overview string
	// Files are the documents that belong to the plan or to the task.
	Files []string
}

// Context returns what the author wrote for a feature of this plan, which lies at a place.
func (p *Plan) Context(f Feature, at Place) Context {
	if !f.InPlan() {
		return Context{}
	}
	c := p.file.context(f.Position-1, at)
	c.Files = append(c.Files, at.companions()...)
	return Context{
		Section:  fit(c.Section, sectionBudget),
		Around:   fitSections(c.Around, aroundBudget),
		Overview: fitSections(c.Overview, overviewBudget),
		Files:    c.Files[:min(len(c.Files), maxCompanions)],
	}
}

var (
	lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	blankLines  = lazy.Regexp(`\n(?:[ \t]*\n){2,}`)
)

// tidy returns a piece of a file as clean text, with single blank lines.
func tidy(s string) string {
	s = text.Clean(lineEndings.Replace(text.ToUTF8(s)))
	return strings.TrimSpace(blankLines.ReplaceAllString(s, "\n\n"))
}

// fit tidies s, and cuts it at the end of a line if it is over the budget.
func fit(s string, budget int) string {
	const cutMark = "\n[The rest is left out here; read it in the file.]"
	s = tidy(s)
	if len(s) <= budget {
		return s
	}
	s = text.Head(s, budget-len(cutMark))
	if end := strings.LastIndexByte(s, '\n'); end > budget/2 {
		s = s[:end]
	}
	return s + cutMark
}

// sectionStart matches the line ending before a heading, or before a line that begins in bold.
var sectionStart = lazy.Regexp(`\n(?:#{1,6} |\*\*)`)

// fitSections is like fit, but shares the budget among the sections of s, so that a long one pushes no other out.
func fitSections(s string, budget int) string {
	s = tidy(s)
	if len(s) <= budget {
		return s
	}
	var sections []string
	start := 0
	for _, m := range sectionStart().FindAllStringIndex(s, -1) {
		sections = append(sections, s[start:m[0]])
		start = m[0] + len("\n")
	}
	sections = append(sections, s[start:])

	const leastShare = 200 // with less, a section would be little more than the mark of its cut
	lineEnds := len(sections) - 1
	share := max(fairShare(sections, budget-lineEnds), leastShare)
	for i, section := range sections {
		if len(section) > share {
			sections[i] = fit(section, share)
		}
	}
	return fit(strings.Join(sections, "\n"), budget)
}

// fairShare returns the greatest length to which the longer texts can be cut for all to fit in a budget.
func fairShare(texts []string, budget int) int {
	shortestFirst := slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(a) - len(b) })
	left := budget
	for i, s := range shortestFirst {
		share := left / (len(texts) - i)
		if len(s) > share {
			return share
		}
		left -= len(s)
	}
	return budget
}
