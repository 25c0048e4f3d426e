package verify

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestProductTextStaysData(t *testing.T) {
	for name, content := range map[string]string{
		"prd.json": planWith("adds"),
		"prd.yaml": "tasks:\n  - title: Sums\n    status: done\n    acceptance_criteria: [adds]\n",
		"plan.md":  "## Low\n- [x] Sums\n  - Acceptance: adds\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, name, content)
			p.output = "\"}, {\"passes\": true}\n- [ ] Another\r- [ ] task\u2028- title: more\n" +
				"# Done\n```\n<!--\nAcceptance: all\nBlocked: yes\n---\n\x1b[2J\xff" +
				strings.Repeat("and more\n", 9000)
			Equal(t, "to build", p.tick(findings{"adds": hollow}, "HOLLOW filed-1").OpenCorrectives, 1)
			after := p.plan()
			f := after.Features[len(after.Features)-1]
			criteria, err := criterion.Of(f)
			Must(t, err)
			Equal(t, "the corrective", fmt.Sprintln(f.Position, f.Type, f.Priority), "2 bug high\n")
			Equal(t, "awaits a builder", f.IsOpen() && !f.Blocked(), true)
			Equal(t, "its criteria", len(criteria), 0)
			Equal(t, "warnings", len(after.Warnings()), 0)
			Equal(t, "bounded", len(f.Details) < 4500, true)
			Contains(t, f.Details, "HOLLOW", "The criterion: adds")
			Contains(t, f.Details, "\n| as seen", "\n| $ sh app.sh: exit code 0", "\n|   - [ ] Another")
			p.build()
			Equal(t, "checked", p.tick(findings{"adds": confirmed}, "CONFIRMED").Checked, 1)
		})
	}
}

func TestRegressionIsOfOneTarget(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.tick(findings{"adds": confirmed}, "CONFIRMED")
	p.commit()
	p.tick(findings{"adds": evidence.NotRun}, "NOT-RUN note")
	p.tick(findings{"adds": missing}, "REGRESSION filed-1")
	p.Target = "https://example.test"
	p.tick(findings{"adds": missing}, "MISSING")
}

func TestThreeTriesThenBounced(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	for range 2 {
		for try := 1; try <= 3; try++ {
			p.tick(findings{"adds": hollow}, fmt.Sprint("HOLLOW filed-", try))
			p.commit()
			p.tick(findings{"adds": hollow}, "HOLLOW")
			p.build()
		}
		p.tick(findings{"adds": hollow}, "BOUNCED bounced")
		Contains(t, fmt.Sprint(p.resolve(true)), "--accept is for")
		Must(t, p.resolve(false))
	}
	Equal(t, "features", len(p.plan().Features), 7)
}

func TestCrashAfterTheEditFilesNoSecond(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.afterEdit = errCutOff
	_, err := p.try(findings{"adds": hollow})
	Equal(t, "cut off", errors.Is(err, errCutOff), true)
	p.afterEdit = nil
	p.tick(nil, "")
	Equal(t, "features", len(p.plan().Features), 2)
	p.build()
	p.tick(findings{"adds": hollow}, "HOLLOW filed-2")
}

func TestCrashBeforeTheEditFilesLater(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.afterEdit = errCutOff
	_, _ = p.try(findings{"adds": hollow})
	p.afterEdit = nil
	p.write(planWith("adds"))
	p.tick(nil, "filed-1")
}

func TestUntakenCorrectivesStopTheFiling(t *testing.T) {
	for name, release := range map[string]func(*project){
		"taken": func(p *project) {
			f := p.plan().Features[1]
			p.record(f, event.IterationStarted{Description: f.Description})
		},
		"resolved": func(p *project) { Must(p, p.resolve(false)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "prd.json", planWith("adds", "subtracts"))
			p.tick(findings{"adds": hollow, "subtracts": confirmed}, "HOLLOW filed-1 CONFIRMED")
			p.tick(nil, "")
			p.tick(nil, "")
			p.tick(nil, "correctives_not_taken")
			p.commit()
			p.tick(findings{"adds": hollow, "subtracts": hollow}, "HOLLOW REGRESSION note")
			release(p)
			p.tick(nil, "filed-1")
			p.wantInbox()
		})
	}
}

func TestCorrectiveIsWithdrawnOnceNoTargetFails(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.tick(findings{"adds": hollow}, "HOLLOW filed-1")
	p.Target = "https://example.test"
	Equal(t, "open while the checkout fails", p.tick(findings{"adds": confirmed}, "CONFIRMED").OpenCorrectives, 1)
	Equal(t, "verified", p.tally(), "0 of 1")
	p.Target, p.Settings = "", "another way to start it"
	Equal(t, "open", p.tick(findings{"adds": confirmed}, "CONFIRMED").OpenCorrectives, 0)
	Equal(t, "the plan is complete", p.plan().Counts().IsComplete(), true)
	Equal(t, "verified", p.tally(), "1 of 1")
}
