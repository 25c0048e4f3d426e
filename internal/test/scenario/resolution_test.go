package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestConflictInThePlanNeedsAnAgentOnlyIfTheGatesFail(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 2)
	const agent = `case $RALPH_FEATURE_ID in
		conflict-*) echo "$RALPH_ATTEMPT" >> "$HOME/prompts"; rm broken;;
		*) ` + WriteOne + `;;
		esac`
	p.Run(0, agent, "--pr", "--once", NoBroken)
	request := only(t, "request", f.Requests())

	// The base adds a feature on the line after one that the branch has marked.
	f.Push("main", "Plan more", Files{".ralph/prd.json": PlanOf(3)})
	s := p.Run(4, agent, "--pr", "--max-iterations=1", NoBroken, "--review=on")
	Equal(t, "turns", len(s.All("attempt.started"))+len(s.All("review.finished")), 0)
	Equal(t, "the merged base", Sh(t, f.Bare, "git rev-parse "+request.Branch+"^2"), f.Tip("main"))

	f.Push(request.Branch, "Plan less", Files{".ralph/prd.json": PlanOf(1)})
	f.Push("main", "Break it", Files{".ralph/prd.json": PlanOf(4), "broken": "x\n"})
	p.Run(4, agent, "--pr", "--max-iterations=1", NoBroken)
	Equal(t, "the agent's attempts", promptOf(p, "prompts"), "2")
}

func TestReviewerSeesWhatAResolutionLeavesOut(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	f := NewForge(p, GitHub)
	request := newOpenRequest(t, p, f, "echo hello > greeting")
	before := f.Tip(request.Branch)
	f.Push("main", "Greet too", Files{"greeting": "welcome\n"})

	const review = `grep -o '` + "`git [^`]*" + `' "$prompt" | sed 's/^.//; s/FILE/greeting/' | sh > "$HOME/seen"; `
	p.Run(0, inRoles("git checkout -q HEAD -- .", review+passes), ticketsFlag, "--review=on")
	Contains(t, promptOf(p, "review-conflict-*"), "Q1. the resolution lacks words that the branch has added", "`hello`")
	Contains(t, promptOf(p, "seen"), "+hello", "+welcome", "<<<<<<<")
	Equal(t, "the parents", Sh(t, f.Bare, "git log -1 --format=%P "+request.Branch), before+" "+f.Tip("main"))
}
