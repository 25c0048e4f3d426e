package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// The section that ralph-box writes in a request's body lies between two marks, and people may edit the
// rest. The first mark records whether ralph-box last asked for a draft.
const (
	beginReady = "<!-- ralph-box: begin -->"
	beginDraft = "<!-- ralph-box: begin, draft -->"
	endMark    = "<!-- ralph-box: end -->"

	// maxList keeps five lists within the 65,536 characters that GitHub takes.
	maxList = 11 << 10
)

// A Summary is what a branch holds.
type Summary struct {
	Commits []Commit // oldest first
	Tip     string   // the commit on which the gates ran
	Gates   event.Results
	Spent   event.Spent // the cost of its features
	// Unrecorded counts the features whose cost this machine's ledger does not know.
	Unrecorded    int
	ReviewerNotes []string // each after the id of its feature
	LeftOpen      []string // what the agents have left to a person, likewise
	Left          int      // the plan's features that are not done
}

// A Commit is a commit on the branch. It has a Feature if a run made it.
type Commit struct {
	ID, Subject, Feature string
	Proof                string // the grade with what it rests on, if the commit has one
}

// IsUnfinished reports whether the branch holds only a part of a plan.
func (s Summary) IsUnfinished() bool {
	return s.Left > 0 && slices.ContainsFunc(s.Commits, func(c Commit) bool { return c.Feature != "" })
}

func (s Summary) title(branch string) string {
	isNoRepair := func(c Commit) bool { return c.Feature != plan.RepairFeature().ID }
	if len(s.Commits) == 0 {
		return defuse(branch)
	}
	first := s.Commits[max(slices.IndexFunc(s.Commits, isNoRepair), 0)]
	return defuse(cmp.Or(first.Subject, branch))
}

// bodySection returns ralph-box's section of the body, with its marks.
func (p Proposal) bodySection() string {
	s := p.Summary
	begin := beginReady
	if p.Draft {
		begin = beginDraft
	}
	var features, commits, gates []string
	for _, c := range s.Commits {
		commits = append(commits, git.Short(c.ID)+" "+code(c.Subject))
		if c.Feature != "" {
			features = append(features, c.featureLine())
		}
	}
	if s.IsUnfinished() {
		features = append(features, "The plan has "+text.Count(s.Left, "feature")+" left.")
	}
	for _, g := range s.Gates {
		gates = append(gates, strings.TrimSpace(code(g.Gate)+" "+outcome(g)+" "+code(g.Summary)))
	}
	if p.Closes != 0 {
		begin += fmt.Sprint("\n\nCloses #", p.Closes)
	}
	return begin + "\n\n" + list("Features", features) + list("Left open", quoteEach(s.LeftOpen)) +
		list("Reviewer's notes", quoteEach(s.ReviewerNotes)) + list("Commits", commits) +
		list("Gates on "+git.Short(s.Tip), gates) + "### Cost\n\n" + cost(s.Spent) + reviewCost(s.Spent) +
		unrecorded(s) + "\n\n" + endMark
}

func quoteEach(texts []string) (quoted []string) {
	for _, s := range texts {
		quoted = append(quoted, Quote(s))
	}
	return quoted
}

func (c Commit) featureLine() string {
	line := code(c.Feature) + " " + code(c.Subject)
	if c.Proof == "" {
		return line
	}
	return line + ": " + Quote(c.Proof)
}

func list(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	list := "### " + heading + "\n\n"
	for i, item := range items {
		if len(list) > maxList {
			return fmt.Sprintf("%s- and %d more\n\n", list, len(items)-i)
		}
		list += "- " + item + "\n"
	}
	return list + "\n"
}

func outcome(g event.GateFinished) string {
	switch {
	case g.Skipped:
		return "was skipped"
	case g.Passed:
		return "passed"
	case g.Optional:
		return "failed, and is optional"
	default:
		return "failed"
	}
}

func cost(s event.Spent) string {
	sum := text.Dollars(s.CostUSD) + " for " + text.Count(int(s.Tokens), "token")
	switch {
	case s.Tokens == 0 && s.CostUSD == 0:
		return "None is recorded."
	case s.Incomplete:
		return "At least " + sum + ", some of unknown price."
	case s.Estimate:
		return sum + " (an estimate)."
	default:
		return sum + "."
	}
}

func reviewCost(s event.Spent) string {
	if s.ReviewCostUSD == 0 {
		return ""
	}
	return " The review took " + text.Dollars(s.ReviewCostUSD) + " of that."
}

func unrecorded(s Summary) string {
	if s.Unrecorded == 0 || s.Spent.Tokens == 0 && s.Spent.CostUSD == 0 {
		return ""
	}
	return " That leaves out " + text.Count(s.Unrecorded, "feature") + " built elsewhere."
}

// activeText matches where a mention, a reference, a link or one of the marks above begins.
var activeText = lazy.Regexp(`[@#!]|:/|www\.|[A-Z]-\d|(?i:gh)-\d`)

// defuse makes one line of untrusted text, with an invisible joiner in all that
// a forge would act on. A code span is not enough: a title has none, and
// closing keywords may be looked for in the raw text.
func defuse(s string) string { return defuseUpTo(s, 200) }

func defuseUpTo(s string, width int) string {
	const joiner = "\u2060"
	return activeText.ReplaceAllStringFunc(text.Line(s, width), func(match string) string {
		return match[:1] + joiner + match[1:]
	})
}

// code defuses a text, and also keeps it from being read as Markdown or HTML.
func code(s string) string { return text.Code(defuse(s)) }

// Quote is code for a longer text, such as an agent's question.
func Quote(s string) string { return text.Code(defuseUpTo(s, 900)) }

// splice replaces ralph-box's earlier section of a body with part, or else appends part. wasDraft is what
// the earlier section's mark recorded.
func splice(body, part string) (spliced string, wasDraft bool) {
	from := max(strings.LastIndex(body, beginReady), strings.LastIndex(body, beginDraft))
	if from >= 0 {
		if _, after, closed := strings.Cut(body[from:], endMark); closed {
			return body[:from] + part + after, strings.HasPrefix(body[from:], beginDraft)
		}
	}
	return strings.TrimLeft(body+"\n\n", "\n") + part, false
}
