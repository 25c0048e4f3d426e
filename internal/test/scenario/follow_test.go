package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newOpenRequest returns the request that an agent has built for a ticket.
func newOpenRequest(t *testing.T, p *Project, f *Forge, agent string, args ...string) ForgeRequest {
	t.Helper()
	newTicket(f, "Greet", "")
	p.Run(0, agent, append(args, ticketsFlag)...)
	return only(t, "request", f.Requests())
}

func TestTriesAreCountedOnTheForge(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(t *testing.T, p *Project, f *Forge) {
		request := newOpenRequest(t, p, f, greeter)
		tip := f.Tip(request.Branch)
		tries := func() int {
			t.Helper()
			job := f.Checkout()
			job.WriteHomeFile(".config/ralph-box/config.yaml", "stuck_after: 0\n")
			return len(job.Run(3, "false", ticketsFlag).All("iteration.started"))
		}
		thread := f.Review(request.Number, Maintainer, "greeting", 1, "Do the impossible.")
		Equal(t, "the first run's", tries(), 1)
		// A stranger's copy of a mark counts for nothing.
		f.ReplyInThread(thread, Stranger, strings.Replace(f.Replies(thread)[0], " failed -->", " done -->", 1))
		Equal(t, "the later runs'", fmt.Sprint(tries(), tries(), tries()), "1 1 0")
		f.ReplyInThread(thread, Maintainer, "Once more.")
		Equal(t, "after another comment", tries(), 0)
		f.ReplyInThread(thread, Maintainer, "I see.")
		Equal(t, "and another", tries(), 0)
		replies := f.Replies(thread)
		Equal(t, "replies", len(replies), 4)
		Contains(t, replies[1], "the agent changed nothing", "try 2 of 3")
		Contains(t, replies[2], "That was the last try")
		Contains(t, replies[3], "There is no try left")

		for range 8 {
			thread = f.Review(request.Number, Maintainer, "greeting", 1, "And this.")
		}
		Equal(t, "those left for the request", fmt.Sprint(tries(), tries()), "7 0")
		Contains(t, only(t, "reply", f.Replies(thread)), "There is no try left")
		Equal(t, "the branch", f.Tip(request.Branch), tip)
	})
}

func TestReviewCommentMayBeAnsweredInWords(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	f := NewForge(p, GitLab)
	request := newOpenRequest(t, p, f, greeter)
	thread := f.Review(request.Number, Maintainer, "greeting", 1, "Is this English?")
	for range 2 {
		p.Run(3, `echo "<no-change>It is English.</no-change>"`, ticketsFlag)
	}
	Contains(t, only(t, "reply", f.Replies(thread)), "no change is needed: It is English.")

	f.ReplyInThread(thread, Maintainer, "Then greet the world.")
	p.Run(0, greeter, ticketsFlag)
	Contains(t, promptOf(p, "prompts"), "Is this English?", "ralph-box wrote:", "Then greet the world.")
	Contains(t, f.Replies(thread)[1], "Done in "+f.Tip(request.Branch), "The agent says: `I greet them all.`")
	Contains(t, request.Body, "### Left open", "the language")
}

func TestCheckThatIsRedOnTheBaseIsOnlyReported(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(t *testing.T, p *Project, f *Forge) {
		request := newOpenRequest(t, p, f, greeter)
		f.SetCheck("main", "audit", CheckPending, "")
		f.SetCheck(request.Branch, "audit", CheckFailed, "a new advisory\n")
		Contains(t, p.Run(0, greeter, ticketsFlag).Text("notice"), "audit waits for its result on main")
		f.SetCheck("main", "audit", CheckFailed, "a new advisory\n")
		for range 2 {
			Equal(t, "followed", features(p.Run(0, greeter, ticketsFlag)), "")
		}
		Contains(t, only(t, "comment", f.RequestComments(request.Number)), "`audit` fails on `main` too")

		// The jobs of a matrix take one try together.
		f.SetCheck(request.Branch, "linux", CheckFailed, strings.Repeat("compiling\n", 5000)+"no licence on Linux\n")
		f.SetCheck(request.Branch, "macos", CheckFailed, "no licence on macOS\n")
		Equal(t, "followed", features(p.Run(0, greeter, ticketsFlag)), fmt.Sprint("check-", request.Number))
		prompts := promptOf(p, "prompts")
		Contains(t, prompts, "no licence on Linux", "no licence on macOS")
		Lacks(t, prompts, "advisory", strings.Repeat("compiling\n", 2000))
	})
}

// calculator is a project whose tests have names.
var calculator = Files{
	"calc.py":      "def add(a, b):\n    return a + b\n",
	"test_calc.py": "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n" + calcTest("add", 8),
	".gitignore":   "__pycache__\n",
}

const unittestGate = "--gate=test=python3 -B -m unittest -v"

func calcTest(name string, want int) string {
	return fmt.Sprintf("    def test_%s(self):\n        self.assertEqual(calc.%[1]s(6, 2), %d)\n\n", name, want)
}

func calcFunction(name, operator string) string {
	return fmt.Sprintf("\n\ndef %s(a, b):\n    return a %s b\n", name, operator)
}

// appendTo returns a script that adds to a file.
func appendTo(name, content string) string {
	return fmt.Sprintf("printf '%%s' '%s' >> %s; ", content, name)
}

func TestResolutionKeepsTheTestsOfBothSides(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, calculator)
	f := NewForge(p, GitHub)
	subtract := appendTo("calc.py", calcFunction("sub", "-")) + appendTo("test_calc.py", calcTest("sub", 4))
	request := newOpenRequest(t, p, f, subtract, unittestGate)
	f.Push("main", "Multiply", Files{
		"calc.py":      calculator["calc.py"] + calcFunction("mul", "*"),
		"test_calc.py": calculator["test_calc.py"] + calcTest("mul", 12),
	})

	// The first attempts leave the markers, take the base's side, and take the request's side.
	agent := keepPrompt + fmt.Sprintf(`case $RALPH_ATTEMPT in
		2) git checkout -q HEAD -- .;;
		3) git checkout -q %s -- .;;
		4) git checkout -q HEAD -- .; %s;
		esac`, f.Tip(request.Branch), strings.TrimSuffix(subtract, " "))
	s := p.Run(0, agent, ticketsFlag, unittestGate)
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 4)
	Contains(t, promptOf(p, "prompts"), "conflict markers are left in calc.py, test_calc.py",
		"the branch's test test_sub in test_calc.py was lost in the merge")
	Contains(t, f.Show(request.Branch, "test_calc.py"), "test_add", "test_sub", "test_mul")
}

func TestFailedCheckIsNotMendedByRemovingItsTest(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, calculator)
	p.WriteFile(".ralph/config.yaml", NoFixes)
	f := NewForge(p, GitHub)
	subtract := appendTo("calc.py", calcFunction("sub", "-")) + appendTo("test_calc.py", calcTest("sub", 4))
	request := newOpenRequest(t, p, f, subtract, unittestGate)
	passing := f.Show(request.Branch, "test_calc.py")
	f.Push(request.Branch, "A person's test", Files{"test_calc.py": passing + "\n\n" + calcTest("div", 3)})
	f.SetCheck(request.Branch, "test", CheckFailed, "stop: remove test_div\n")

	p.Run(3, "git checkout -q HEAD^ -- test_calc.py", ticketsFlag, unittestGate)
	Contains(t, only(t, "comment", f.RequestComments(request.Number)), "Nothing is pushed")
	p.Run(0, appendTo("calc.py", calcFunction("div", "/")), ticketsFlag, unittestGate)
	Contains(t, f.Show(request.Branch, "calc.py"), "def div")
}

func TestConflictThatNoAgentMayResolveIsReportedOnce(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	f := NewForge(p, GitHub)
	request := newOpenRequest(t, p, f, greeter)
	f.Push("main", "Unrelated", Files{"other": "x\n"})
	Equal(t, "followed while it is only behind", features(p.Run(0, greeter, ticketsFlag)), "")

	f.Push(request.Branch, "Ours", Files{".envrc": "ours\n"})
	for _, content := range []string{"theirs\n", "theirs again\n"} {
		f.Push("main", "Theirs", Files{".envrc": content})
		f.CommentOnRequest(request.Number, Maintainer, "I will see to it.")
		Equal(t, "followed", features(p.Run(3, greeter, ticketsFlag)), "")
	}
	Contains(t, only(t, "comment", f.RequestComments(request.Number)), "`.envrc`, which no agent may change")
}

func TestRunOnAPlanFirstFollowsItsRequest(t *testing.T) {
	t.Parallel()
	for kind, workspace := range map[string]string{GitHub: "mount", GitLab: "copy"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p, f := NewForgeProject(t, kind, 2)
			p.Env = append(p.Env, "RALPH_WORKSPACE="+workspace)
			const agent = `case $RALPH_FEATURE_ID in
				review-*) echo one > f001.txt;;
				conflict-*) ;;
				*) ` + WriteOne + `;;
				esac`
			p.Run(0, agent, "--pr", "--once", NoBroken)
			request := only(t, "request", f.Requests())
			thread := f.Review(request.Number, Maintainer, "f001.txt", 1, "Spell it out.")
			// The base adds a feature on the line after one that the branch has marked.
			f.Push("main", "Plan more", Files{".ralph/prd.json": PlanOf(3)})

			s := p.Run(0, agent, "--pr", NoBroken)
			Equal(t, "the work", features(s), fmt.Sprintf("conflict-%d review-%[1]d 002 003", request.Number))
			Equal(t, "the first event", s.Events[0].Type, "run.started")
			Equal(t, "the last", s.One("run.finished").Branch, request.Branch)
			Contains(t, only(t, "reply", f.Replies(thread)), "Done in ")
			Equal(t, "the files", Sh(t, f.Bare, "git grep -h . "+request.Branch+" -- 'f0*'"), "one\n002\n003")
			Equal(t, "a draft", only(t, "request", f.Requests()).Draft, false)
			Equal(t, "the branch here", p.Sh("git rev-parse "+request.Branch), f.Tip(request.Branch))
			p.AssertClean()
		})
	}
}

func TestTokenThatCannotReadChecksStillBuildsThePlan(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 2)
	p.Run(0, WriteOne, "--pr", "--once")
	f.Deny("checks")
	s := p.Run(0, WriteOne, "--pr")
	Contains(t, s.Text("notice"), "are not followed", "checks: read")
	Equal(t, "built", features(s), "002")
}

func TestRequestOfAPersonIsNotFollowed(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	f := NewForge(p, GitHub)
	p.WriteFile("greeting", "hi\n")
	p.ExecInBox(0, "pr", NoBroken)
	f.Review(only(t, "request", f.Requests()).Number, Maintainer, "greeting", 1, "Greet the whole world.")
	p.Sh("git switch -q main")
	Equal(t, "the work", features(p.Run(0, WriteOne, "--pr", "Write a file")), "task")

	// Tickets leave that run's request alone, and one that a person has opened with a copy of its text.
	ofTask := f.Requests()[1]
	p.Sh("git push -q origin HEAD:refs/heads/ralph-box/issue-9")
	for _, number := range []int{ofTask.Number, f.OpenRequest(Maintainer, "ralph-box/issue-9", "Mine", ofTask.Body)} {
		f.Review(number, Maintainer, "README", 1, "Change this.")
	}
	Equal(t, "followed", features(p.Run(0, greeter, ticketsFlag)), "")
}

func TestReviewThatRequestsChangesIsAnsweredOnTheRequest(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	request := newOpenRequest(t, p, f, greeter)
	f.SubmitReview(request.Number, Maintainer, forgetest.ChangesRequested, "Greet more people.")
	p.Run(3, `echo "<question>Whom?</question>"`, ticketsFlag)
	f.SubmitReview(request.Number, forgetest.Owner, forgetest.Approved, "Fine by me.")
	Equal(t, "after another's approval", features(p.Run(3, greeter, ticketsFlag)), "")

	f.CommentOnRequest(request.Number, Maintainer, "The world.")
	p.Run(0, greeter, ticketsFlag)
	Contains(t, promptOf(p, "prompts"), "Greet more people.", "Whom?", "The world.")
	f.CommentOnRequest(request.Number, Maintainer, "Thanks.")
	Equal(t, "after thanks", features(p.Run(0, greeter, ticketsFlag)), "")
}
