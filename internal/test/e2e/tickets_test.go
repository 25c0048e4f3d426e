package e2e

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// One run's jobs share a workspace, so each must find there only its own branch's files and history.
func TestTicketsAndTheirRequestsInRealBoxes(t *testing.T) {
	t.Parallel()
	needEngine(t)
	p := withEngine(Docker, NewPlanlessProject(t, nil))
	f := NewForge(p, GitHub)
	for _, title := range []string{"Greet", "Count"} {
		f.Label(f.OpenIssue(Maintainer, title, ""), Maintainer, "ralph")
	}
	const agent = `env; grep -rs the-token .git /tmp /var/tmp; case $RALPH_FEATURE_ID in
		issue-1) echo hello > greeting;;
		issue-2) ! git cat-file --batch-all-objects --batch | grep -aq 'feat: Greet' && ls > listed;;
		conflict-*) printf 'hello\ngoodbye\n' > greeting;;
		review-*) echo 1 >> listed;;
		esac`
	flags := []string{"--issues=ralph", "--clean-run=always", NoBroken}
	s := p.Run(0, agent, flags...)
	Contains(t, s.Stdout.String(), "RALPH_ROLE=build")
	Lacks(t, s.Stdout.String(), ForgeToken, "GITHUB_")
	greet, count := f.Requests()[0], f.Requests()[1]
	Equal(t, "what the second ticket saw", f.Show(count.Branch, "listed"), "README\nlisted")

	f.Push("main", "Say goodbye", Files{"greeting": "goodbye\n"})
	thread := f.Review(count.Number, Maintainer, "listed", 1, "Add a number.")
	s = p.Run(0, agent, flags...)
	Equal(t, "boxes, with a clean one for each job", len(s.All("box.started")), 4)
	Equal(t, "the resolution", f.Show(greet.Branch, "greeting"), "hello\ngoodbye")
	Contains(t, f.Replies(thread)[0], f.Tip(count.Branch))
}

func TestClaudeCodeBuildsATicketAndAnswersItsReview(t *testing.T) {
	t.Parallel()
	m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
		"issue/1": {
			write("add.js", "module.exports = (a, b) => a + b\n"), nodeTest("add", "f(2, 3), 5"),
			{say: "Done."},
		},
		"review/1": {
			bash("sed -i 's/a + b/+a + +b/' add.js; sed -i \"s/f(2, 3)/f('2', 3)/\" add.test.js"),
			{say: "Strings are now added as numbers."},
		},
	})
	p := newNodeProject(t, 1, m)
	login := p.Env
	f := NewForge(p, GitLab)
	p.Env = append(p.Env, login...)
	f.Label(f.OpenIssue(Maintainer, "Add two numbers", "Any two."), Maintainer, "ralph")
	p.Run(0, "", "--issues=ralph", "--review=off")
	request := f.Requests()[0]
	Contains(t, request.Body, "proven by", "tokens")

	thread := f.Review(request.Number, Maintainer, "add.js", 1, "Take strings too.")
	p.Run(0, "", "--issues=ralph", "--review=off")
	Contains(t, f.Replies(thread)[0], f.Tip(request.Branch), "Strings are now added as numbers.", "proven by")
	Contains(t, m.received(), "Any two.", "Take strings too.")
	Lacks(t, m.received(), ForgeToken)
}
