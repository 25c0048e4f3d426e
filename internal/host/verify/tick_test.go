package verify

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEachVerdictIsResolvedOnce(t *testing.T) {
	for verdict, then := range map[evidence.Verdict]string{
		confirmed: "", hollow: " filed-1", missing: " filed-1", evidence.Taste: " taste", evidence.Unclear: " unclear",
		evidence.SuspectedGaming: " suspected_gaming", evidence.DataGap: " note",
	} {
		t.Run(string(verdict), func(t *testing.T) {
			p := newProject(t, "prd.json", planWith("adds"))
			first := p.tick(findings{"adds": verdict}, string(verdict)+then)
			second := p.tick(nil, "")
			Equal(t, "confirmed at first", first.AllConfirmed(), verdict == confirmed)
			Equal(t, "confirmed again", second.AllConfirmed(), verdict == confirmed)
			Equal(t, "unchanged at first", first.Unchanged, false)
			Equal(t, "unchanged again", second.Unchanged, true)
			p.commit()
			if verdict != evidence.DataGap {
				then = ""
			}
			p.tick(findings{"adds": verdict}, string(verdict)+then)
		})
	}
}

func TestWhatIsDue(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "subtracts"))
	both := func() findings { return findings{"adds": confirmed, "subtracts": confirmed} }
	p.tick(findings{"adds": confirmed, "subtracts": evidence.NotRun}, "CONFIRMED NOT-RUN note")
	p.tick(findings{"subtracts": confirmed}, "CONFIRMED")
	p.write(planWith("divides", "subtracts", "adds"))
	Equal(t, "confirmed", p.tick(findings{"divides": confirmed}, "CONFIRMED").Confirmed, 3)
	p.write(planWith("adds", "subtracts"))
	p.Force = true
	p.tick(both(), "CONFIRMED CONFIRMED")
	p.Force, p.Target = false, "https://example.test"
	p.tick(both(), "CONFIRMED CONFIRMED")
	p.Version = ""
	p.tick(both(), "CONFIRMED CONFIRMED")
	p.tick(both(), "CONFIRMED CONFIRMED")
}

func TestInterruptedTickResumes(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "subtracts"))
	for _, p.Force = range []bool{false, true} {
		finished, err := p.try(findings{"adds": confirmed, "subtracts": cutOff})
		Equal(t, "cut off", errors.Is(err, errCutOff) && !finished.AllConfirmed(), true)
		p.Force = false
		Equal(t, "all confirmed", p.tick(findings{"subtracts": confirmed}, "CONFIRMED").AllConfirmed(), true)
	}
}

func TestDryRunLeavesNoTrace(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "pleases"))
	const everything = "find . -type f ! -name '*-shm' | sort | xargs cksum"
	before := p.sh(everything)
	p.DryRun = true
	p.tick(findings{"adds": hollow, "pleases": evidence.Taste}, "HOLLOW TASTE")
	p.prepareErr = errCutOff
	_, err := p.try(nil)
	Equal(t, "error", err, errCutOff)
	Equal(t, "the state folder", p.sh(everything), before)
	Equal(t, "the plan", string(p.plan().Bytes()), planWith("adds", "pleases"))
}

func TestScope(t *testing.T) {
	p := newProject(t, "plan.md", "- [x] US-001 Sums\n  - Acceptance: adds\n  - Acceptance: subtracts\n"+
		"- [ ] US-002 Later\n  - Acceptance: divides\n- [x] US-003 Bare\n")
	p.Criterion = "SUBTR"
	p.tick(findings{"subtracts": confirmed}, "CONFIRMED")
	p.Criterion = "greets"
	p.tick(findings{"greets": confirmed}, "CONFIRMED")
	p.Spec = "US-001"
	_, err := p.try(nil)
	Contains(t, fmt.Sprint(err), `no criterion of that spec has "greets"`)

	p.Spec, p.Criterion = "US-002", ""
	p.tick(findings{"divides": missing}, "MISSING note")
	p.Spec = "US-003"
	Equal(t, "all of nothing confirmed", p.tick(nil, "").AllConfirmed(), false)
	p.Spec = ""
	finished := p.tick(findings{"adds": confirmed}, "CONFIRMED")
	result := fmt.Sprint(finished.Checked, finished.AllConfirmed(), finished.WithoutCriteria)
	Equal(t, "result", result, "2 true [US-003]")

	p.Plans = nil
	_, err = p.try(nil)
	Contains(t, fmt.Sprint(err), "there is no plan")
	p.SpecFile = &folder.File{Name: "login.md", Data: []byte("## Acceptance criteria\n- logs in\n")}
	p.tick(findings{"logs in": hollow}, "HOLLOW note")
}

func TestExaminerCannotReturnBounced(t *testing.T) {
	_, err := newProject(t, "prd.json", planWith("adds")).try(findings{"adds": evidence.Bounced})
	Contains(t, fmt.Sprint(err), `cannot end in the verdict "BOUNCED"`)
}

func TestFiles(t *testing.T) {
	p := newProject(t, "prd.json", strings.Replace(planWith("adds", "pleases"), "001", "../a b", 1))
	p.tick(findings{"adds": confirmed, "pleases": evidence.Taste}, "CONFIRMED TASTE taste")
	Equal(t, "lines", p.sh("cd runs/run1; grep -c '^{' *.jsonl"),
		"NEEDS-HUMAN.jsonl:1\nPROGRESS.jsonl:5\nVERIFICATION-LEDGER.jsonl:2")
	Contains(t, p.sh("cat runs/run1/SPEC-PINS.json"), "adds", "pleases")
	Lacks(t, p.sh("cat runs/run1/PROGRESS.jsonl"), "printed")
	Contains(t, p.sh("cat verified/_a_b.*.yml"),
		"spec: ../a b", "all_confirmed: false", "verdict: TASTE", "judge: judge", "printed")
	item, err := p.inbox().Find(p.items()[0].ID)
	Must(t, err)
	Equal(t, "the screenshot", p.sh("cat '"+item.Record.Evidence[1].Page.File+"'"), "png")
}

func TestBuiltAndVerifiedAreApart(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "subtracts"))
	Equal(t, "at first", p.tally(), "0 of 1")
	p.tick(findings{"adds": confirmed, "subtracts": hollow}, "CONFIRMED HOLLOW filed-1")
	Equal(t, "in part", p.tally(), "0 of 1")
	p.build()
	p.tick(findings{"adds": confirmed, "subtracts": confirmed}, "CONFIRMED CONFIRMED")
	Equal(t, "confirmed", p.tally(), "1 of 1")
	for _, changed := range [][]string{{"adds"}, {"adds", "divides"}, {"adds", "subtracts", "divides"}} {
		p.write(planWith(changed...))
		Equal(t, fmt.Sprint(changed), p.tally(), "0 of 1")
	}
	p.write(planWith("adds", "subtracts"))
	Must(t, p.EditPlan(func(before *plan.Plan) (*plan.Plan, error) {
		return before.Reopen(before.Features[0])
	}))
	Equal(t, "reopened", p.tally(), "0 of 0")
	p.build()
	Equal(t, "built again", p.tally(), "0 of 1")
}
