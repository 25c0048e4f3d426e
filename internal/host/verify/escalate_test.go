package verify

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFailedSelfCheckHalts(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.prepareErr = problem.Usage("no browser").WithFix("get one")
	for _, want := range []string{"self_check_failed", "", "", "unresolved_escalation"} {
		finished, err := p.try(nil)
		Equal(t, "halted", errors.Is(err, p.prepareErr) && finished.Halted == "no browser", true)
		Equal(t, "told", p.eventWords(), want)
	}
	Contains(t, p.items()[0].Message, "no browser", "get one")
	p.prepareErr = nil
	p.tick(findings{"adds": confirmed}, "CONFIRMED")
	p.wantInbox()
}

func TestEscalationGetsOneReminderAndClosesItself(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds"))
	p.tick(findings{"adds": evidence.Unclear}, "UNCLEAR unclear")
	for _, want := range []string{"", "", "unresolved_escalation", ""} {
		Equal(t, "open", p.tick(nil, want).OpenEscalations, 1)
	}
	p.commit()
	p.tick(findings{"adds": confirmed}, "CONFIRMED")
	p.wantInbox()
}

func TestGamingIsSystemicFromTheSecondCase(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "subtracts"))
	p.tick(findings{"adds": evidence.SuspectedGaming, "subtracts": evidence.SuspectedGaming},
		"SUSPECTED-GAMING suspected_gaming SUSPECTED-GAMING suspected_gaming-systemic")
	Lacks(t, p.items()[0].Message, "systemic")
	Contains(t, p.items()[1].Message, "systemic")
}

func TestVanishedCriterion(t *testing.T) {
	p := newProject(t, "prd.json", planWith("adds", "subtracts", "pleases"))
	p.tick(findings{"adds": confirmed, "subtracts": confirmed, "pleases": evidence.Taste},
		"CONFIRMED CONFIRMED TASTE taste")
	p.write(planWith("adds"))
	p.tick(nil, "criterion_vanished")
	Equal(t, "all confirmed", p.tick(nil, "").AllConfirmed(), false)
	p.wantInbox(event.ConcernVanished)
	Equal(t, "which", p.items()[0].Criterion, "pleases")
	Equal(t, "meanwhile", p.tally(), "0 of 1")
	Must(t, p.resolve(false))
	Equal(t, "once resolved", p.tally(), "1 of 1")
	Equal(t, "all confirmed", p.tick(nil, "").AllConfirmed(), true)
}

func TestCriterionThatMovesOrWaitsHasNotVanished(t *testing.T) {
	const sums = "Sums\n  - Acceptance: adds\n"
	p := newProject(t, "plan.md", "- [x] "+sums)
	p.tick(findings{"adds": evidence.DataGap}, "DATA-GAP note")
	p.write("- [ ] " + sums)
	p.tick(nil, "")
	p.write("- [ ] First\n- [x] " + sums)
	p.tick(findings{"adds": evidence.DataGap}, "DATA-GAP note")

	p.SpecFile = &folder.File{Name: "login.md", Data: []byte("- logs in\n- logs out\n")}
	p.tick(findings{"logs in": confirmed, "logs out": evidence.DataGap}, "CONFIRMED DATA-GAP note")
	p.SpecFile.Data = []byte("- logs in\n")
	p.tick(nil, "criterion_vanished")
}

func TestAcceptanceHoldsUntilAFailure(t *testing.T) {
	p := newProject(t, "prd.json", planWith("pleases"))
	p.tick(findings{"pleases": evidence.Taste}, "TASTE taste")
	Must(t, p.resolve(true))
	Contains(t, p.sh("cat verified/001.yml"), "verdict: CONFIRMED", "judge: a person", "accepted by a person: seen")
	Equal(t, "all confirmed", p.tick(nil, "").AllConfirmed(), true)
	p.commit()
	p.tick(findings{"pleases": evidence.Taste}, "CONFIRMED")
	p.commit()
	p.tick(findings{"pleases": missing}, "REGRESSION filed-1")
	p.build()
	p.tick(findings{"pleases": evidence.Taste}, "TASTE taste")
	p.commit()
	p.tick(findings{"pleases": missing}, "REGRESSION filed-2")
	Contains(t, fmt.Sprint(p.resolve(true)), "found REGRESSION since")
	p.wantInbox(event.ConcernTaste)
}
