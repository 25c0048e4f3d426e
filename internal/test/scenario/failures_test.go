package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLimitsAndOutagesCostNothing(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	p.ServeModel(Answer{Status: 429, RetryAfter: "1"}, Answer{Status: 529}, Answer{})
	// The waits are longer than the iteration may last.
	s := p.Run(0, `grep -c 'You are taking over' >> turns; `+AskModel, "--max-iterations", "1",
		"--iteration-timeout", "5s")
	waits := s.All("wait.started")
	Equal(t, "waits", fmt.Sprint(len(waits), " ", waits[0].Kind, " ", waits[1].Kind), "2 limit outage")
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 1)
	Equal(t, "the work of all three turns", p.Sh("git show HEAD:turns | xargs"), "0 1 1")
}

func TestWaitThatIsTooLong(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, flag, reason string }{
		"by the gateway":        {AskModel, "--max-wait=6h", "max_wait"},
		"an agent that retries": {"until " + AskModel + "; do sleep 0.2; done", "--max-wait=6h", "max_wait"},
		"an agent that exits 0": {AskModel + "; true", "--max-wait=6h", "max_wait"},
		"in the vendor's own words": {
			`echo "You've hit your usage limit. If you want more, try again in 7 hours"; exit 1`,
			"--max-wait=6h", "max_wait",
		},
		"by its last line": {
			`echo "usage limit reached|$(($(date +%s) + 3600))"; exit 1`, "--max-wait=30m", "max_wait",
		},
		"beyond the run's budget": {
			`echo "usage limit reached|$(($(date +%s) + 3600))"; exit 1`, "--max-time=30m", "max_time",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, nil)
			p.ServeModel(Answer{Status: 429, RetryAfter: "30000"})
			s := p.Run(4, WriteOne+"; "+c.agent, c.flag)
			Equal(t, "reason", s.Reason(), c.reason)
			Contains(t, s.One("run.finished").Fix, "run again after")
			Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
			Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
		})
	}
}

func TestOutageThatDoesNotEnd(t *testing.T) {
	t.Parallel()
	down := Answer{Status: 503}
	for name, c := range map[string]struct {
		agent    string
		answers  []Answer
		requests int32 // with a wait of 2 s, and none of 4 s more
	}{
		"every request":        {AskModel, []Answer{down}, 2},
		"every second request": {AskModel + "; " + AskModel, []Answer{{}, down, {}, down, {}, down}, 4},
		"no answer at all":     {AskModel + " --max-time 1.5", []Answer{{Hangs: true}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, nil)
			requests := p.ServeModel(c.answers...)
			Contains(t, p.Run(4, WriteOne+"; "+c.agent, "--max-wait", "5s").One("run.finished").Message,
				"cannot reach its model")
			Equal(t, "requests", requests.Load(), c.requests)
		})
	}
}

func TestAnAgentsOwnRetriesTakeNoneOfTheIterationsTime(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.ServeModel(Answer{Status: 529}, Answer{})
	s := p.Run(0, WriteOne+"; "+AskModel+" || sleep 1000", "--iteration-timeout", "3s")
	Equal(t, "rejected", len(s.All("iteration.rejected")), 0)
}

func TestWorkThatBrokeOffIsNotGated(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(3, `[ $RALPH_ATTEMPT = 1 ] || exit 1; echo half > work; kill -9 $$`, "--once", NoBroken)
	Contains(t, s.One("iteration.rejected").Cause, "broke off")
	Equal(t, "gates on it", s.Gates("attempt"), "")

	p.Run(0, `echo $RALPH_ATTEMPT >> work; [ $RALPH_ATTEMPT = 2 ] || kill -9 $$; exit 1`, NoBroken)
	Equal(t, "the work of both", p.Read("work"), "1\n2\n")
}

func TestSignalDuringAWait(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.ServeModel(Answer{Status: 429, RetryAfter: "3600"})
	s := p.Start(WriteOne + "; echo x > .envrc; " + AskModel).UntilType("wait.started")
	s.Signal(syscall.SIGINT).Wait(130)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A .envrc A f001.txt")
	Contains(t, p.RefusalOf("attempts", "restore", p.SavedRefs("unfinished")[0]),
		"changes .envrc, which your own tools would run")
}

func TestRefusedKeyOrNoCreditStopsTheRun(t *testing.T) {
	t.Parallel()
	for want, refusal := range map[string]Answer{
		"ralph-box login": {Status: 401, Body: "invalid x-api-key"},
		"add credit":      {Status: 400, Body: "Your credit balance is too low to access the Anthropic API."},
	} {
		p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
		p.ServeModel(refusal)
		s := p.Run(3, WriteOne+"; "+AskModel+"; sleep 1000")
		Contains(t, s.One("run.finished").Fix, want)
		Contains(t, s.One("run.finished").Message, "ANTHROPIC_API_KEY", refusal.Body)
		Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(2))
	}
}

func TestWordsInOutputAreNoLimit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	s := p.Run(0, WriteOne+`; echo '429 Too Many Requests: usage limit reached'
		[ $RALPH_FEATURE_ID = 001 ] ||
			{ echo 'rate limit exceeded' >&2; sleep 1; echo 'FAIL: TestRateLimiter'; exit 1; }`, "--max-wait", "0")
	Equal(t, "accepted", len(s.All("iteration.accepted")), 2)
}

func TestSilentAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := p.Run(3, "sleep 1000", "--once", "--idle-timeout", "0.5s")
	Contains(t, s.One("iteration.rejected").Cause, "silent for 0.5s")
	Equal(t, "attempts for an agent that did nothing", len(s.All("attempt.started")), 1)

	s = p.Run(0, `echo $RALPH_ATTEMPT >> halves; [ $RALPH_ATTEMPT = 2 ] || sleep 1000`, "--idle-timeout", "1s")
	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 2)
	Equal(t, "the work of both", p.Read("halves"), "1\n2\n")
}

func TestStuckRun(t *testing.T) {
	t.Parallel()
	files := Files{".ralph/prd.json": PlanOf(4), ".ralph/config.yaml": NoFixes}
	for name, c := range map[string]struct {
		agent, reason string
		iterations    int
	}{
		"no change":          {"true", "stuck", 7},
		"the same failure":   {`echo "no database at $(date +%T.%N)" > broken`, "stuck", 7},
		"different failures": {`echo "f$RALPH_FEATURE_ID" > broken`, "blocked", 12},
		"a success between":  {`[ $RALPH_FEATURE_ID != 002 ] || ` + WriteOne, "blocked", 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := NewProject(t, files).Run(3, c.agent, NoBroken)
			Equal(t, "reason", s.Reason(), c.reason)
			Equal(t, "iterations", len(s.All("iteration.started")), c.iterations)
		})
	}
}

func TestManualAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	prompt, log := p.Exec(3, "run", "--engine=none", "--agent", "manual", "--quiet")
	Contains(t, prompt, "Write file 1")
	Contains(t, log, "press Enter", "standard input has ended")

	s := p.Start("", "--agent", "manual", NoBroken, "--idle-timeout", "1ms")
	Contains(t, s.UntilType("person.needed").Last().Prompt, "Write file 1")
	p.Sh("echo by hand > mine; echo wrong > broken")
	fmt.Fprintln(s.Keyboard)
	Contains(t, s.UntilType("person.needed").Last().Prompt, "it is wrong")
	p.Sh("rm broken")
	fmt.Fprintln(s.Keyboard)
	s.Wait(0)
	Equal(t, "committed", p.Changes("HEAD"), "A mine")
}

func TestUserEditsThePlanDuringARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.pid\n", ".ralph/prd.json": PlanOf(2)})
	s := p.Start(WaitsForUser).Until("working")
	p.WriteFile(".ralph/prd.json", `{"features": [`)
	p.InBox("touch go.pid")
	for !strings.Contains(s.UntilType("notice").Last().Text, "to be mended") {
		continue
	}
	// The feature at hand is gone from it, too.
	p.WriteFile(".ralph/prd.json",
		`{"features": [{"id": "new", "type": "feature", "description": "Added by hand", "passes": false}]}`)
	s.Wait(0)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Added by hand")
}
