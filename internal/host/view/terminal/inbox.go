package terminal

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// shownOutput is how much of each output in the evidence is shown, in bytes.
const shownOutput = 4000

var resolveEffects = map[event.Concern]string{
	event.ConcernBlocked: "the feature is unblocked",
	event.ConcernBounced: "the criterion gets its tries again",
	event.ConcernUntaken: "correctives are filed again",
}

// Inbox lists what needs a person.
func Inbox(items []verify.Item) string {
	if len(items) == 0 {
		return "Nothing needs you.\n"
	}
	var b strings.Builder
	for _, item := range items {
		line := fmt.Sprintf("%s  %s  %s", item.ID, item.Concern, subject(item))
		line = strings.TrimSpace(line)
		if item.Reminded {
			line += " (overdue)"
		}
		fmt.Fprintf(&b, "%s\n          %s\n", line, text.Line(item.Message, shownReason))
	}
	return b.String() + "\nSee one with `ralph-box inbox show ID`, and close it with `ralph-box inbox resolve ID`.\n"
}

func subject(item verify.Item) string {
	item.Criterion = item.Topic()
	return claimLine(item.CriterionRef)
}

// InboxItem shows one item of the inbox in full.
func InboxItem(item verify.Item) string {
	var p page
	p.section("Item", fmt.Sprintf("%s, %s", item.ID, item.Concern))
	switch {
	case item.Feature != nil, item.ToDrop != nil:
		p.section("Feature", subject(item))
	case item.Work() != nil:
		p.section("Since", dateTime(item.Time))
		p.section("Feature", subject(item))
		p.section("Branch", item.Work().Branch)
		p.section("Tests", item.Work().Tests...)
	default:
		p.section("Since", dateTime(item.Time))
		p.section("Spec", text.Line(item.Spec, 200))
		p.section("Criterion", text.Line(item.Criterion, shownOutput))
	}
	p.section("Why", text.Line(item.Message, shownOutput))
	if record := item.Record; record != nil {
		target := describeTarget(record.Target, record.Version)
		p.section("Verdict", fmt.Sprintf("%s by %s, of %s", record.Verdict.Verdict, record.Judge, target))
		p.section("Evidence", strings.Split(verify.DescribeEvidence(record.Evidence, shownOutput), "\n")...)
		for _, seen := range record.Evidence {
			if seen.Page != nil {
				p.section("Picture", seen.Page.File)
			}
		}
	}
	if item.Closed != nil {
		p.section("Closed", strings.TrimSuffix(dateTime(item.Closed.Time)+": "+item.Closed.Note, ": "))
		return text.Clean(p.String())
	}
	resolve := "ralph-box inbox resolve " + item.ID
	next := []string{strings.TrimSuffix(resolve+", and "+resolveEffects[item.Concern], ", and ")}
	if item.LeftOpen != nil {
		redo := "ralph-box redo " + gate.Quote(item.Spec) + ` "what to change", if it should be different`
		next = []string{"git show " + git.Short(item.LeftOpen.Commit), redo, resolve + ", if it can stay"}
	}
	if item.Unproven != nil {
		show := "git show " + git.Short(item.Unproven.Commit)
		next = []string{show + ", and see for yourself that it works", resolve}
	}
	if item.ToDrop != nil {
		next = []string{item.HowToEndDrop()}
	}
	if item.Feature != nil {
		next = append(next, resolve+` --note "your answer", which its next prompt then has`)
	}
	if item.CanAccept() {
		next = append(next, resolve+" --accept, if it holds")
	}
	p.section("Next", next...)
	return text.Clean(p.String())
}

// Resolved says what has come of resolving an item.
func Resolved(item verify.Item) string {
	effect := resolveEffects[item.Concern]
	if item.Closed.Accepted {
		effect = "the criterion is confirmed, on your word"
	}
	return strings.TrimSuffix("Resolved "+item.ID+": "+effect, ": ") + "\n"
}
