package verdict

import (
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
)

// maxProofTests is how many tests a proof names.
const maxProofTests = 10

// checkProof grades the work. It returns what the proof lacks, if the work has to go back for that.
func (e *evaluation) checkProof(c *comparison, l *lab, a Attempt) (problem string, err error) {
	if a.NoChange != "" {
		e.verdict.Proof = event.Proof{Grade: event.Checked, Note: "no change was needed: " + a.NoChange}
		return "", nil
	}
	if reason := c.whyNoProofIsNeeded(e.wantsTests()); reason != "" {
		e.verdict.Proof = event.Proof{Grade: event.Checked, Note: reason}
		if len(c.sources) > 0 && len(c.testGates()) == 0 {
			e.leaveUnproven("no gate runs tests")
		}
		return "", nil
	}

	found, err := (&proofCheck{comparison: c, lab: l}).run()
	switch {
	case err != nil:
		return "", e.withinTime(err, "the tests could be shown to need the change")
	case found.lack == "":
		tests := found.tests[:min(len(found.tests), maxProofTests)]
		e.verdict.Proof = event.Proof{Grade: event.Proven, Tests: tests.Names()}
		return "", nil
	}

	summary, _, _ := strings.Cut(found.lack, ":\n")
	switch {
	case found.isPartial:
	case a.HasReviewer && a.Claim != "":
		e.verdict.Claim = a.Claim
		summary = "the agent says that no test can show the change: " + a.Claim
	case a.HasReviewer || !c.feature.Untyped || a.MayAskForProof:
		problem = found.lack
	}
	e.leaveUnproven(summary)
	return problem, nil
}

// withinTime turns errOutOfTime into the grade, and returns any other error.
func (e *evaluation) withinTime(err error, before string) error {
	if !errors.Is(err, errOutOfTime) {
		return err
	}
	e.leaveUnproven("the time ran out before " + before)
	return nil
}

// leaveUnproven gives one more reason why a person has to look at the work.
func (e *evaluation) leaveUnproven(reason string) { e.unproven = append(e.unproven, reason) }

// cannotTell leaves a question to the reviewer. Without one, the work is unproven.
func (e *evaluation) cannotTell(question string) {
	e.verdict.Questions = append(e.verdict.Questions, question)
}

// settleGrade lowers the grade if anything was left open.
func (e *evaluation) settleGrade(a Attempt) {
	reasons := e.unproven
	if !a.HasReviewer {
		reasons = slices.Concat(reasons, e.verdict.Questions)
	}
	if len(reasons) > 0 {
		e.verdict.Proof.Grade = event.Unproven
		e.verdict.Proof.Note = text.Line(strings.Join(reasons, "; "), 600)
	}
}

// These match a task that asks only for words, or only for tests.
var (
	aboutWords = lazy.Regexp(`(?i)\b(doc|comment|typo|spell|readme|licen[cs]e|copyright|[jt]sdoc|godoc)`)
	aboutTests = lazy.Regexp(`(?i)test|\bspecs?\b|cover|flak|fixture|snapshot|golden|bench|fuzz`)
)

// whyNoProofIsNeeded returns "" if a test has to show the change.
func (c *comparison) whyNoProofIsNeeded(wantsTests bool) string {
	f := c.feature
	onlyTests := len(c.testFiles) == len(c.diff.Changed)
	switch {
	case f.IsDrop():
		return "it only removes a feature"
	case c.resolution != nil:
		return "it only resolves conflicts"
	case !f.InPlan():
		return "it only mends the gates"
	case !wantsTests:
		return "tests are not required"
	case f.NoRegressionTest:
		return "the plan waives it"
	case !f.NeedsProof():
		return "its type is " + f.Type
	case onlyTests && !f.Untyped && !aboutTests.MatchString(c.task()):
		return "" // the task asks for more than a test
	case len(c.sources) == 0:
		return "it changes no source"
	case len(code.Added(c.sources)) > 0:
		return ""
	case c.isPureDeletion():
		return "it only deletes"
	case len(c.inlineTests()) > 0 && (f.Untyped || aboutTests.MatchString(c.task())):
		return "it changes only tests"
	case aboutWords.MatchString(c.task()):
		return "it changes only comments"
	default:
		return ""
	}
}

// wantsTests reports whether the user's settings ask for the check of tests.
func (e *evaluation) wantsTests() bool {
	setting := e.coverageSetting()
	return e.judge.Checks.RequireTests && !setting.Off && !setting.IsGate()
}

// coverageSetting returns what the user has set for that check.
func (e *evaluation) coverageSetting() gate.Setting {
	for _, s := range slices.Backward(e.judge.Checks.Gates) {
		if s.Name == gate.Coverage {
			return s
		}
	}
	return gate.Setting{}
}
