package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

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
