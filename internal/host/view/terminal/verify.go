package terminal

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

func (v *View) logVerify(e event.Event) {
	switch p := e.Payload.(type) {
	case event.VerifyStarted:
		if p.Due > 0 {
			target := describeTarget(p.Target, p.Version)
			v.infof("Verifying %s: %d of %s to examine", target, p.Due, countCriteria(p.Criteria))
		}
	case event.VerifyVerdict:
		if p.Verdict == evidence.Confirmed {
			v.log.successf("%s", verdictLine(p))
		} else {
			v.warnf("%s", verdictLine(p))
		}
		if p.Verdict != evidence.NotRun && p.Verdict != evidence.DataGap { // a note follows with their reason
			v.infof("  %s: %s", p.Judge, p.Reason)
		}
	case event.VerifyFiled:
		v.infof("Filed feature %s to correct %s, try %d of %d", p.Corrective, p.Spec, p.Try, p.Of)
	case event.VerifyEscalated:
		v.warnf("For a person: %s; see `ralph-box inbox show %s`", escalationLine(p), p.ID)
	case event.VerifyNote:
		v.warnf("Note on %s: %s", p.Spec, p.Text)
	case event.VerifyFinished:
		if v.summary.inRun {
			v.infof("Verified: %s", tickOutcome(p))
		} else if !v.json {
			fmt.Fprint(v.stdout, text.Clean(tickSummary(p)))
		}
	}
}

func countCriteria(n int) string {
	if n == 1 {
		return "1 criterion"
	}
	return fmt.Sprintf("%d criteria", n)
}

func describeTarget(target, version string) string {
	if target == "" {
		return strings.TrimSuffix(fmt.Sprintf("the checkout at %.7s", version), " at ")
	}
	return strings.TrimSuffix(target+" at "+text.Line(version, 60), " at ")
}

func claimLine(c event.CriterionRef) string {
	return strings.TrimSuffix(text.Line(c.Spec, 60)+": "+text.Line(c.Criterion, 120), ": ")
}

func verdictLine(p event.VerifyVerdict) string {
	line := fmt.Sprintf("%s %s", p.Verdict, claimLine(p.CriterionRef))
	if len(p.Tags) > 0 {
		line += " (" + text.List(p.Tags) + ")"
	}
	return line
}

func escalationLine(p event.VerifyEscalated) string {
	about := strings.TrimSpace(string(p.Concern) + " " + claimLine(p.CriterionRef))
	return fmt.Sprintf("%s (%s)", about, text.Line(p.Message, 300))
}

func tickOutcome(f event.VerifyFinished) string {
	words := fmt.Sprintf("%d of %s confirmed", f.Confirmed, countCriteria(f.Checked))
	switch {
	case f.Halted != "":
		return "halted with " + words
	case f.Checked == 0:
		return "nothing, since nothing that is built has a criterion"
	case f.Unchanged:
		return words + "; nothing is new since the last tick"
	default:
		return words
	}
}

func tickSummary(f event.VerifyFinished) string {
	var b page
	var open recentLines
	for _, v := range f.Unconfirmed {
		open.addf("%s", verdictLine(v))
	}
	fmt.Fprintf(&b, "\nVerified: %s\n", tickOutcome(f))
	b.section("Open", open.lines(maxRows)...)
	b.section("Unchecked", noCriteriaLine(f))
	if f.OpenCorrectives > 0 {
		open := text.Count(f.OpenCorrectives, "corrective")
		b.section("To build", fmt.Sprintf("%s (%d new): ralph-box run", open, f.Filed))
	}
	b.section("Inbox", inboxLine(f.OpenEscalations))
	if f.DryRun {
		b.section("Dry run", "nothing was recorded, filed or escalated")
	}
	return b.String()
}

func noCriteriaLine(f event.VerifyFinished) string {
	if len(f.WithoutCriteria) == 0 {
		return ""
	}
	return "no criteria to check in " + text.List(f.WithoutCriteria)
}

func inboxLine(n int) string {
	if n == 0 {
		return ""
	}
	return text.Count(n, "item") + " for you: ralph-box inbox"
}

func tallyLine(t verify.Tally) string {
	if t.Built == 0 || !t.IsTried() {
		return ""
	}
	return fmt.Sprintf("%d of %d built", t.Verified, t.Built)
}
