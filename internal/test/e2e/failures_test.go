package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// ask is a custom agent's own call of its model. It fails unless that answers 200.
const ask = `curl -sf -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model": "test-model"}' "$ANTHROPIC_BASE_URL/v1/messages"`

// An answer is one reply of a model's service. The zero value is a success that
// uses 1,000 tokens in and 100 out.
type answer struct {
	status           int
	retryAfter, body string
	hangs            bool
}

// withService points the gateway at a service that gives these answers, and then
// repeats the last. It returns the count of requests.
func (p *project) withService(answers ...answer) *atomic.Int32 {
	const key = "sk-ant-api03-of-the-test"
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != key {
			p.Errorf("unexpected request %s %s", r.Method, r.URL)
		}
		a := answers[min(int(requests.Add(1)), len(answers))-1]
		if a.retryAfter != "" {
			w.Header().Set("Retry-After", a.retryAfter)
		}
		if a.hangs {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		if a.status != 0 {
			refuse(w, a.status, a.body)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type": "message", "model": "test-model", "usage": {"input_tokens": 1000, "output_tokens": 100}}`)
	}))
	p.Cleanup(server.Close)
	p.env = append(p.env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+key)
	return requests
}

func (s *session) reason() string { s.Helper(); return s.one("run.finished").Reason }

func TestLimitsAndOutagesCostNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/config.yaml": "fix_attempts: 0"})
		p.withService(answer{status: 429, retryAfter: "1"}, answer{status: 529}, answer{})
		// The waits are longer than the iteration may last.
		s := p.run(0, `grep -c 'You are taking over' >> turns; `+ask, "--max-iterations", "1", "--iteration-timeout", "5s")
		waits := s.all("wait.started")
		Equal(t, "waits", fmt.Sprint(len(waits), " ", waits[0].Kind, " ", waits[1].Kind), "2 limit outage")
		Equal(t, "attempts", s.one("iteration.accepted").Attempts, 1)
		Equal(t, "the work of all three turns", p.sh("git show HEAD:turns | xargs"), "0 1 1")
	})
}

func TestWaitThatIsTooLong(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, flag, reason string }{
		"by the gateway":            {ask, "--max-wait=6h", "max_wait"},
		"an agent that retries":     {"until " + ask + "; do sleep 0.2; done", "--max-wait=6h", "max_wait"},
		"an agent that exits 0":     {ask + "; true", "--max-wait=6h", "max_wait"},
		"in the vendor's own words": {`echo "You've hit your usage limit. If you want more, try again in 7 hours"; exit 1`, "--max-wait=6h", "max_wait"},
		"by its last line":          {`echo "usage limit reached|$(($(date +%s) + 3600))"; exit 1`, "--max-wait=30m", "max_wait"},
		"beyond the run's budget":   {`echo "usage limit reached|$(($(date +%s) + 3600))"; exit 1`, "--max-time=30m", "max_time"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, nil)
			p.withService(answer{status: 429, retryAfter: "30000"})
			s := p.run(4, writeOne+"; "+c.agent, c.flag)
			Equal(t, "reason", s.reason(), c.reason)
			Contains(t, s.one("run.finished").Fix, "run again after")
			Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
			Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
		})
	}
}

func TestOutageThatDoesNotEnd(t *testing.T) {
	t.Parallel()
	down := answer{status: 503}
	for name, c := range map[string]struct {
		agent    string
		answers  []answer
		requests int32 // with a wait of 2 s, and none of 4 s more
	}{
		"every request":        {ask, []answer{down}, 2},
		"every second request": {ask + "; " + ask, []answer{{}, down, {}, down, {}, down}, 4},
		"no answer at all":     {ask + " --max-time 1.5", []answer{{hangs: true}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, nil)
			requests := p.withService(c.answers...)
			Contains(t, p.run(4, writeOne+"; "+c.agent, "--max-wait", "5s").one("run.finished").Message, "cannot reach its model")
			Equal(t, "requests", requests.Load(), c.requests)
		})
	}
}

func TestAnAgentsOwnRetriesTakeNoneOfTheIterationsTime(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, nil)
	p.withService(answer{status: 529}, answer{})
	s := p.run(0, writeOne+"; "+ask+" || sleep 1000", "--iteration-timeout", "3s")
	Equal(t, "rejected", len(s.all("iteration.rejected")), 0)
}

func TestWorkThatBrokeOffIsNotGated(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, nil)
	s := p.run(3, `[ $RALPH_ATTEMPT = 1 ] || exit 1; echo half > work; kill -9 $$`, "--once", noBroken)
	Contains(t, s.one("iteration.rejected").Cause, "broke off")
	Equal(t, "gates on it", s.gates("attempt"), "")

	p.run(0, `echo $RALPH_ATTEMPT >> work; [ $RALPH_ATTEMPT = 2 ] || kill -9 $$; exit 1`, noBroken)
	Equal(t, "the work of both", p.read("work"), "1\n2\n")
}

func TestLostBoxOrAPauseDuringAWait(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, nil)
	p.withService(answer{status: 429, retryAfter: "3000"})
	s := p.start(ask, "--max-wait", "1h").untilType("wait.started")
	s.killBox()
	s.untilType("wait.started")
	p.exec(0, "stop", "--after-iteration")
	Equal(t, "reason", s.wait(4).reason(), "paused")
}

func TestSignalDuringAWait(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, nil)
		p.withService(answer{status: 429, retryAfter: "3600"})
		s := p.start(writeOne + "; echo x > .envrc; " + ask).untilType("wait.started")
		s.signal(syscall.SIGINT).wait(130)
		Equal(t, "saved", p.changesIn("unfinished"), "A .envrc A f001.txt")
		Contains(t, p.refuses("attempts", "restore", p.saved("unfinished")[0]), "changes .envrc, which your own tools would run")
	})
}

func TestRefusedKeyOrNoCreditStopsTheRun(t *testing.T) {
	t.Parallel()
	for want, refusal := range map[string]answer{
		"ralph-box login": {status: 401, body: "invalid x-api-key"},
		"add credit":      {status: 400, body: "Your credit balance is too low to access the Anthropic API."},
	} {
		p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
		p.withService(refusal)
		s := p.run(3, writeOne+"; "+ask+"; sleep 1000")
		Contains(t, s.one("run.finished").Fix, want)
		Contains(t, s.one("run.finished").Message, "ANTHROPIC_API_KEY", refusal.body)
		Equal(t, "plan", p.read(".ralph/prd.json"), planOf(2))
	}
}

func TestWordsInOutputAreNoLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": planOf(2)})
	s := p.run(0, writeOne+`; echo '429 Too Many Requests: usage limit reached'
		[ $RALPH_FEATURE_ID = 001 ] || { echo 'rate limit exceeded' >&2; sleep 1; echo 'FAIL: TestRateLimiter'; exit 1; }`, "--max-wait", "0")
	Equal(t, "accepted", len(s.all("iteration.accepted")), 2)
}

func TestSilentAgent(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, nil)
		s := p.run(3, "sleep 1000", "--once", "--idle-timeout", "0.5s")
		Contains(t, s.one("iteration.rejected").Cause, "silent for 0.5s")
		Equal(t, "attempts for an agent that did nothing", len(s.all("attempt.started")), 1)

		s = p.run(0, `echo $RALPH_ATTEMPT >> halves; [ $RALPH_ATTEMPT = 2 ] || sleep 1000`, "--idle-timeout", "1s")
		Equal(t, "attempts", s.one("iteration.accepted").Attempts, 2)
		Equal(t, "the work of both", p.read("halves"), "1\n2\n")
	})
}

func TestSuspensionCountsAgainstNoTimeout(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": "*.pid\n"})
	s := p.start(`echo $PPID > loop.pid; echo working; until [ -e go.pid ]; do sleep 0.05; done; `+writeOne,
		"--idle-timeout", "5s", "--iteration-timeout", "5s", "--max-time", "6s").until("working")
	p.inBox(fmt.Sprintf("both=\"%d $(cat loop.pid)\"; kill -STOP $both; sleep 6.5; kill -CONT $both; sleep 0.3; touch go.pid", s.cmd.Process.Pid))
	Equal(t, "iterations", len(s.wait(0).all("iteration.started")), 1)
}

func TestStuckRun(t *testing.T) {
	t.Parallel()
	files := Files{".ralph/prd.json": planOf(4), ".ralph/config.yaml": "fix_attempts: 0"}
	for name, c := range map[string]struct {
		agent, reason string
		iterations    int
	}{
		"no change":          {"true", "stuck", 7},
		"the same failure":   {`echo "no database at $(date +%T.%N)" > broken`, "stuck", 7},
		"different failures": {`echo "f$RALPH_FEATURE_ID" > broken`, "blocked", 12},
		"a success between":  {`[ $RALPH_FEATURE_ID != 002 ] || ` + writeOne, "blocked", 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newProject(t, none, files).run(3, c.agent, noBroken)
			Equal(t, "reason", s.reason(), c.reason)
			Equal(t, "iterations", len(s.all("iteration.started")), c.iterations)
		})
	}
}

func TestManualAgent(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, nil)
		prompt, log := p.exec(3, "run", "--engine", engine, "--agent", "manual", "--quiet")
		Contains(t, prompt, "Write file 1")
		Contains(t, log, "press Enter", "standard input has ended")

		s := p.start("", "--agent", "manual", noBroken, "--idle-timeout", "1ms")
		Contains(t, s.untilType("person.needed").last().Prompt, "Write file 1")
		p.sh("echo by hand > mine; echo wrong > broken")
		fmt.Fprintln(s.keyboard)
		Contains(t, s.untilType("person.needed").last().Prompt, "it is wrong")
		p.sh("rm broken")
		fmt.Fprintln(s.keyboard)
		s.wait(0)
		Equal(t, "committed", p.changes("HEAD"), "A mine")
	})
}

func TestUserEditsThePlanDuringARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".gitignore": "*.pid\n", ".ralph/prd.json": planOf(2)})
	s := p.start(writeOne + "; echo working; until [ -e go.pid ]; do sleep 0.05; done").until("working")
	Files{".ralph/prd.json": `{"features": [`}.Write(t, p.dir)
	p.inBox("touch go.pid")
	for !strings.Contains(s.untilType("notice").last().Text, "to be mended") {
		continue
	}
	// The feature at hand is gone from it, too.
	Files{".ralph/prd.json": `{"features": [{"id": "new", "type": "feature", "description": "Added by hand", "passes": false}]}`}.Write(t, p.dir)
	s.wait(0)
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Added by hand")
}
