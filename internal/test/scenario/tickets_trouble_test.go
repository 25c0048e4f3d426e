package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func newTicketProject(t *testing.T) (*Project, *Forge) {
	t.Helper()
	p := NewPlanlessProject(t, nil)
	return p, NewForge(p, GitHub)
}

// jobBranches lists the local branches on which accepted work waits for its push.
func jobBranches(p *Project) string {
	return p.Sh("git for-each-ref --format='%(refname:short)' refs/heads/ralph-job")
}

func TestWorkThatWaitsForItsPushIsPushedOnlyAsItWasAccepted(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	issue := newTicket(f, "Greet", "")
	refused := func() *Session {
		t.Helper()
		f.RefusePushes("no")
		defer f.AcceptPushes()
		s := p.Run(3, greeter, ticketsFlag, NoBroken)
		Equal(t, "reason", s.Reason(), "not_delivered")
		return s
	}
	refused()
	Contains(t, only(t, "comment", f.IssueComments(issue)), "was not pushed", "try 1 of 3")

	p.Sh("git switch -q " + jobBranches(p) + "; touch broken; git add broken; git commit -qm WIP; git switch -q main")
	Equal(t, "built after a commit by hand", features(refused()), "issue-1")
	Equal(t, "which is kept", p.SavedChanges("outdated"), "A broken")

	f.EditIssue(issue, Maintainer, "Greet kindly", "")
	Equal(t, "built after an edit", features(refused()), "issue-1")

	Equal(t, "built at last", features(p.Run(0, greeter, ticketsFlag, NoBroken)), "")
	request := only(t, "request", f.Requests())
	Equal(t, "the branch", f.History(request.Branch), "start; feat: Greet kindly")
	Contains(t, request.Body, "`test` passed")
	Equal(t, "branches that are left", jobBranches(p), "")
}

func TestOneTicketHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	p, f := newPricedTicketProject(t, GitHub)
	costly, fatal, flooded := newTicket(f, "Costly", ""), newTicket(f, "Fatal", ""), newTicket(f, "Flooded", "")
	plain := newTicket(f, "Plain", "")
	for range 50 { // which is more pages than are read
		f.CommentOnIssue(flooded, Stranger, "+1")
	}
	agent := fmt.Sprintf(`case $RALPH_FEATURE_ID in
		issue-%d) %s; %[2]s; %[2]s; sleep 60;;
		issue-%d) echo "<fatal>no database</fatal>";;
		*) %s;;
		esac`, costly, AskModel, fatal, WriteOne)
	for range 3 {
		Equal(t, "built", features(p.Run(4, agent, ticketsFlag, "--max-cost=1")), fmt.Sprint("issue-", costly))
	}
	Contains(t, f.IssueComments(costly)[2], "This is blocked", "the cap of $1")

	s := p.Run(3, agent, ticketsFlag, "--max-cost=1")
	Equal(t, "built", features(s), fmt.Sprintf("issue-%d issue-%d", fatal, plain))
	Contains(t, only(t, "comment", f.IssueComments(fatal)), "no database")
	Contains(t, s.One("run.finished").Message, fmt.Sprint("Issue #", flooded))
}

func TestWatchSitsOutAnOutageAndRepeatsNoWork(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	issue := newTicket(f, "Paint it", "")
	posts := 0
	f.OnWrite(func(_ string, done bool) bool {
		posts++
		return done || posts > 2
	})
	s := p.Start(`echo "<question>Which colour?</question>"`, ticketsFlag, "--watch=1s", "--max-tokens=9")
	s.UntilType("comment.posted")
	Equal(t, "the work", features(s), "issue-1")

	f.Change(func(state *ForgeState) {
		state.Override = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }
	})
	for !strings.Contains(s.Text("notice"), "answered 502") {
		Equal(t, "the run goes on", s.Next(), true)
	}
	f.Change(func(state *ForgeState) { state.Override = nil })
	f.CommentOnIssue(issue, Maintainer, "Blue.")
	s.UntilType("comment.posted").Signal(syscall.SIGINT).Wait(130)
	Equal(t, "comments", len(f.IssueComments(issue)), 2)
}

func TestSignalLetsAcceptedWorkReachTheRequest(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	request := newOpenRequest(t, p, f, greeter)
	first := f.Review(request.Number, Maintainer, "greeting", 1, "Greet the world.")
	second := f.Review(request.Number, Maintainer, "greeting", 1, "Take your time.")
	const agent = `echo $RALPH_ITERATION >> greeting; [ $RALPH_ITERATION = 1 ] || { echo working; sleep 60; }`
	s := f.Checkout().Start(agent, ticketsFlag).Until("working").Signal(syscall.SIGTERM).Wait(143)
	f.Resolve(second)

	Equal(t, "the next run's work", features(f.Checkout().Run(0, "false", ticketsFlag)), "")
	Contains(t, only(t, "reply", f.Replies(first)), "Done in "+s.One("iteration.accepted").Commit)
}

func TestQuestionAboutACheckIsAnsweredOnTheRequest(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	request := newOpenRequest(t, p, f, greeter)
	f.CommentOnRequest(request.Number, Maintainer, "Too early.")
	f.SetCheck(request.Branch, "legal", CheckFailed, "there is no licence\n")
	for range 2 {
		p.Run(3, `echo "<question>Which licence?</question>"`, ticketsFlag)
	}
	f.CommentOnRequest(request.Number, Maintainer, "Take the MIT one.")
	p.Run(0, greeter, ticketsFlag)
	Contains(t, promptOf(p, "prompts"), "Which licence?", "Take the MIT one.")
	Lacks(t, promptOf(p, "prompts"), "Too early.")
	Equal(t, "comments", len(f.RequestComments(request.Number)), 2)
}

func TestOtherRequestsDoNotDecideHowAPlanEnds(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 2)
	p.Env = append(p.Env, "RALPH_WORKSPACE=copy")
	p.Run(0, WriteOne, "--pr", "Write a file")
	other := only(t, "request", f.Requests())
	for range 4 {
		f.Review(other.Number, Maintainer, "ftask.txt", 1, "Do the impossible.")
	}
	const failsReviews = `case $RALPH_FEATURE_ID in review-*) false;; *) ` + WriteOne + `;; esac`
	f.RefusePushes("no")
	s := p.Run(3, failsReviews, "--pr", "--once")
	Equal(t, "the work", features(s), "review-1 review-1 review-1 001")
	Contains(t, s.Text("notice"), "No more requests are followed", "The run had ended: the iteration was accepted")

	// The plan's commit is pushed although a job's was accepted after it.
	f.AcceptPushes()
	p.Exec(0, "plan", "skip", "002")
	p.Run(0, WriteOne, "--pr")
	Equal(t, "requests", len(f.Requests()), 2)
}

func TestLostAnswerToAPostUsesUpNoTry(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	request := newOpenRequest(t, p, f, greeter)
	thread := f.Review(request.Number, Maintainer, "greeting", 1, "Do the impossible.")
	// The first post does not arrive, and the answer to the second is lost.
	calls := 0
	f.OnWrite(func(string, bool) bool {
		calls++
		return calls != 1 && calls != 3
	})
	s := p.Start("false", ticketsFlag, "--watch=1s", "--max-tokens=9").UntilType("comment.posted")
	Equal(t, "the work", features(s), "review-2 review-2")
	Contains(t, s.Last().Text, "try 2 of 3")
	Contains(t, f.Replies(thread)[0], "try 1 of 3")
}

func TestWithdrawnWishIsNotPushed(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	request := newOpenRequest(t, p, f, greeter)
	withdrawn := f.Review(request.Number, Maintainer, "README", 1, "Delete this.")
	f.RefusePushes("no")
	p.Run(3, "rm README", ticketsFlag)
	Contains(t, only(t, "reply", f.Replies(withdrawn)), "was not pushed", "try 1 of 3")

	f.AcceptPushes()
	f.Resolve(withdrawn)
	f.Review(request.Number, Maintainer, "greeting", 1, "Greet the world.")
	p.Run(0, greeter, ticketsFlag)
	Equal(t, "the README", f.Show(request.Branch, "README"), "hello")
	Equal(t, "set aside", p.SavedChanges("outdated"), "D README")
}

func TestFollowUpThatFailsInACleanBoxIsNotPushed(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{".gitignore": "built\n"})
	f := NewForge(p, GitLab)
	request := newOpenRequest(t, p, f, greeter)
	f.Push(request.Branch, "Need a file", Files{"needs": "built\n"})
	tip := f.Tip(request.Branch)
	thread := f.Review(request.Number, Maintainer, "greeting", 1, "Greet the world.")
	p.Run(3, "touch built; "+greeter, ticketsFlag, "--gate=test=test -e built")
	Equal(t, "the branch", f.Tip(request.Branch), tip)
	Contains(t, only(t, "reply", f.Replies(thread)), "fails in a clean box")
	Lacks(t, f.Replies(thread)[0], "ralph-job")
}

func TestForgeIsReadAgainAfterEachJob(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	p.Env = append(p.Env, "SHARED="+p.Home)
	request := newOpenRequest(t, p, f, greeter)
	thread := f.Review(request.Number, Maintainer, "greeting", 1, "Greet the world.")
	withdrawn := newTicket(f, "Second", "")
	s := p.Start(HeldAgent, ticketsFlag).Until("holding")
	f.CloseIssue(withdrawn)
	f.Push(request.Branch, "By a person", Files{"theirs": "x\n"})
	p.ReleaseAgent()
	Contains(t, s.Wait(3).One("run.finished").Message, "someone has pushed")
	Equal(t, "the work", features(s), "review-2")
	Equal(t, "replies", len(f.Replies(thread)), 0)

	p.Run(0, greeter, ticketsFlag)
	Contains(t, f.History(request.Branch), "By a person; fix: Answer the review")
}

func TestAgentThatCannotWorkDoesNotBlockEveryTicket(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	for range 5 {
		newTicket(f, "Greet", "")
	}
	const agent = `echo "<fatal>no compiler</fatal>"`
	Equal(t, "during a repair", p.Run(3, agent, ticketsFlag, "--gate=test=false", "--repair").Reason(), "fatal")
	Equal(t, "comments", len(f.IssueComments(1)), 0)
	s := p.Run(3, agent, ticketsFlag)
	Equal(t, "reason", s.Reason(), "stuck")
	Equal(t, "the work", features(s), "issue-1 issue-2 issue-3")
}

func TestRequestForWhichNoBoxCanBeMadeHoldsUpNoTicket(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	library := NewRepo(t, Files{"lib": "1"})
	p.Sh("git -c protocol.file.allow=always submodule -q add " + library + " sub; git commit -qm sub")
	f := NewForge(p, GitHub)
	request := newOpenRequest(t, p, f, greeter)
	p.Sh(`git -C sub -c user.name=T -c user.email=t@example.test commit -q --allow-empty -m two
		git commit -qam bump; git push -q origin main`)
	thread := f.Review(request.Number, Maintainer, "greeting", 1, "Greet the world.")
	issue := newTicket(f, "Second", "")
	Equal(t, "the work", features(p.Run(3, greeter, ticketsFlag)), fmt.Sprint("issue-", issue))
	Contains(t, only(t, "reply", f.Replies(thread)), "takes submodules from your checkout")
}

func TestTokenThatIsPastedOnTheForgeGoesNoFurther(t *testing.T) {
	t.Parallel()
	p, f := newTicketProject(t)
	newTicket(f, "Greet with "+ForgeToken, ForgeToken)
	first := p.Run(0, greeter, ticketsFlag)
	request := only(t, "request", f.Requests())
	f.SetCheck(request.Branch, "legal "+ForgeToken, CheckFailed, ForgeToken+"\n")
	second := p.Run(3, keepPrompt+"false", ticketsFlag)
	Contains(t, promptOf(p, "prompts"), "Greet with", "legal")
	Lacks(t, first.Stdout.String()+second.Stdout.String()+promptOf(p, "prompts")+f.History(request.Branch)+
		only(t, "comment", f.RequestComments(request.Number)), ForgeToken)
}
