package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// verify runs one tick, and returns its events.
func (p *project) verify(wantExit int, args ...string) gjson.Result {
	p.Helper()
	stdout, _ := p.exec(wantExit, append([]string{"verify", "--json", "--engine", p.engine}, args...)...)
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(stdout), "\n", ",") + "]")
}

// each lists a field of all events of a type.
func each(events gjson.Result, eventType, field string) string {
	var values []string
	for _, e := range events.Get(`#(type=="` + eventType + `")#`).Array() {
		values = append(values, e.Get(field).String())
	}
	return strings.Join(values, " ")
}

func verdicts(events gjson.Result) string {
	var all []string
	for _, e := range events.Get(`#(type=="verify.verdict")#`).Array() {
		all = append(all, strings.TrimSpace(fmt.Sprint(e.Get("spec"), ":", e.Get("verdict"), " ", e.Get("tags.0"))))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func donePlan(criteria string) string {
	return `{"features": [{"id": "001", "description": "Greet", "passes": true, "acceptance_criteria": ` + criteria + `}]}`
}

func TestShopInARealBrowser(t *testing.T) {
	t.Parallel()
	files, shop := Files{}, os.DirFS("../../../examples/shop")
	Must(t, fs.WalkDir(shop, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, unreadable := fs.ReadFile(shop, name); unreadable == nil {
			files[name] = string(data)
		}
		return err
	}))
	p := newBoxedProject(t, "node", files)
	const agent = "--agent-cmd=sh builder.sh"

	events := p.verify(3, agent)
	Equal(t, "verdicts", verdicts(events), "about:MISSING, greeting:CONFIRMED, newsletter:HOLLOW, prices:CONFIRMED, "+
		"products:CONFIRMED, stock:CONFIRMED DEPLOY_IN_PROGRESS, total:SUSPECTED-GAMING")
	Equal(t, "boxes", each(events, "box.started", "role"), "product browser")
	Equal(t, "boxes when nothing is new", each(p.verify(3, agent), "box.started", "role"), "")

	p.sh("sh break.sh && git commit -qam 'Round the prices'")
	events = p.verify(3, agent, "--spec", "prices")
	Equal(t, "verdicts", verdicts(events), "prices:REGRESSION")
	Equal(t, "boxes for a command", each(events, "box.started", "role"), "product")

	s := p.run(3, "sh builder.sh", "--verify", "--clean-run", "never")
	Equal(t, "correctives built", len(s.all("iteration.accepted")), 3)
	Equal(t, "ending", s.one("run.finished").Message, "1 of 7 criteria are not confirmed")
	inbox, _ := p.exec(0, "inbox")
	Contains(t, inbox, "total")
	Lacks(t, inbox, "newsletter", "about", "prices")
	status, _ := p.exec(0, "status", "--json")
	Equal(t, "built and verified", gjson.Get(status, "[built,verified]").Raw, "[7,6]")
}

func TestRunVerifyConverges(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": strings.Replace(
			donePlan(`{"checks": [{"type": "cli", "run": "sh app.sh", "expect": "hello"}]}`), "true", "false", 1)})
		s := p.run(0, `grep -o 'sh app.sh' | head -n 1
			if [ $RALPH_FEATURE_ID = 001 ]; then echo 'echo TODO' > app.sh; else echo 'echo hello' > app.sh; fi`, "--verify")
		Equal(t, "the check, in both prompts", s.text("agent.output"), "sh app.sh\nsh app.sh")
		Equal(t, "ending", s.one("run.finished").Message, "every feature is done, and every criterion confirmed")
		Equal(t, "ticks", len(s.all("verify.finished")), 2)

		// Only what is committed counts.
		p.sh("echo 'echo TODO' > app.sh")
		before := p.read(".ralph/prd.json")
		p.verify(0, "--force", "--agent", "custom")
		p.sh("git commit -qam broken")
		Equal(t, "a dry run", verdicts(p.verify(3, "--dry-run", "--agent", "custom")), "001:REGRESSION")
		Equal(t, "the plan after it", p.read(".ralph/prd.json"), before)
	})
}

func TestCriterionThatKeepsFailingIsBounced(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/prd.json": donePlan(`{"checks": [{"run": "echo no", "expect": "yes"}]}`)})
	s := p.run(3, writeOne, "--verify")
	Equal(t, "correctives", len(s.all("iteration.accepted")), 3)
	Contains(t, s.log.String(), "BOUNCED")
}

func TestProductThatDoesNotStart(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{
		".ralph/prd.json":    donePlan(`{"checks": [{"path": "/", "status": 200}, {"path": "/about", "status": 200}]}`),
		".ralph/config.yaml": "agent: custom\nverify: {serve: echo no database; exit 7, ready: 3000}",
	})
	events := p.verify(3)
	Equal(t, "verdicts", verdicts(events), "001:HOLLOW, 001:NOT-RUN")
	Equal(t, "correctives for one cause", each(events, "verify.filed", "try"), "1")
	Contains(t, each(events, "verify.verdict", "reason"), "exit 7", "no database")
}

func TestCrashOrRedirectDecidesOnlyItsOwnCriterion(t *testing.T) {
	t.Parallel()
	p := newBoxedProject(t, "node", Files{
		".ralph/prd.json": donePlan(`{"checks": [{"path": "/crash", "status": 200}, {"path": "/login", "expect": "log in"},
			{"method": "DELETE", "path": "/orders/1", "status": 200}, {"path": "/admin", "status": 302}]}`),
		".ralph/config.yaml": "agent: custom\nverify: {serve: node server.js, ready: 3000}",
		"package.json":       "{}",
		"server.js": `require("http").createServer((q, a) => q.url == "/crash" ? process.exit(1) :
			q.url == "/login" ? a.end("log in") : a.writeHead(302, {Location: "/login"}).end()).listen(3000)`,
	})
	Equal(t, "verdicts", each(p.verify(3), "verify.verdict", "verdict"), "HOLLOW CONFIRMED HOLLOW CONFIRMED")
}

func TestWhatMakesAVerdictStale(t *testing.T) {
	t.Parallel()
	const check = `{"checks": [{"run": "sh calc.sh 2+3", "expect": "5"%s}]}`
	p := newProject(t, none, Files{
		".ralph/prd.json": donePlan(fmt.Sprintf(check, "")), "calc.sh": "echo 5",
		"specs/a/spec.md": "```yaml\nchecks: [{run: 'false', exit_code: 0}]\n```", "specs/b/spec.md": "```yaml\nchecks: [{run: 'true', exit_code: 0}]\n```",
	})
	p.verify(0)
	Files{".ralph/prd.json": donePlan(fmt.Sprintf(check, `, "perturbed": {"run": "sh calc.sh 4+4", "expect": "8"}`))}.Write(t, p.dir)
	Equal(t, "with another input", verdicts(p.verify(3)), "001:SUSPECTED-GAMING")

	Equal(t, "one spec", verdicts(p.verify(3, "--spec", "specs/a/spec.md")), "a-spec:HOLLOW")
	Equal(t, "its namesake", verdicts(p.verify(0, "--spec", "specs/b/spec.md")), "b-spec:CONFIRMED")
}

func TestVerifierThatCannotWorkHaltsLoudly(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct{ criteria, config string }{
		"OPENAI_API_KEY": {`["CLI: it greets"]`, "verify: {commands: [sh app.sh]}"},
		"no Chromium":    {`{"checks": [{"open": "/", "expect": "hello"}]}`, "verify: {url: 'http://127.0.0.1:9'}"},
		"verify.serve":   {`{"checks": [{"path": "/", "status": 200}]}`, ""},
	} {
		p := newProject(t, docker, Files{".ralph/prd.json": donePlan(c.criteria), ".ralph/config.yaml": c.config})
		_, log := p.exec(3, "verify", "--trust", "--image", image(t))
		inbox, _ := p.exec(0, "inbox")
		Contains(t, log, want, "the verifier cannot work")
		Contains(t, inbox, "self_check_failed")
	}
}

func TestDeployedProductNeedsNoEngine(t *testing.T) {
	t.Parallel()
	var version, looks atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("X-Version", fmt.Sprint("v", version.Load())); r.URL.Path == "/api" {
			looks.Add(1)
			fmt.Fprintf(w, `{"ok": %t}`, version.Load() == 0)
		}
	}))
	defer server.Close()
	p := planless(t, none, Files{"spec.md": "# Health\n```json\n{\"checks\": [{\"path\": \"/api\", \"json\": {\"ok\": true}}]}\n```\n"})
	Files{".config/ralph-box/config.yaml": "verify: {version: X-Version, interval: 0.05s}"}.Write(t, p.home)
	p.engine, p.env = docker, []string{"DOCKER_HOST=unix://" + p.home + "/no-engine"}
	args := []string{"--spec", "spec.md", "--url", server.URL}
	p.verify(0, args...)
	p.verify(0, args...)
	Equal(t, "looks at one version", looks.Load(), 1)

	watch := p.command(append([]string{"verify", "--watch"}, args...)...)
	Must(t, watch.Start())
	version.Store(1)
	eventually(t, "the watch has judged the new version", func() bool {
		return strings.Contains(Sh(t, p.home, "cat .local/state/ralph-box/projects/*/verified/*"), "REGRESSION")
	})
	Must(t, watch.Process.Signal(os.Interrupt))
	_ = watch.Wait()
	Equal(t, "exit code", watch.ProcessState.ExitCode(), 130)

	server.Close()
	Equal(t, "out of reach", verdicts(p.verify(3, args...)), "spec:NOT-RUN")
}

// Claude Code builds and observes, and Codex judges. The observer tries to find the source.
func TestObserverAndJudgeAreBlind(t *testing.T) {
	t.Parallel()
	const marker = "MARKER-ZEBRA"
	pry := `cat /workspace/* /workspace/.ralph/* 2>&1; git log 2>&1; env; grep -rIhs 'MARKER-ZE[B]RA' /workspace /tmp /var/tmp /.ralph-box/cache /.ralph-box/history; ralph-box memory export`
	claude := newModel(t, "X-Api-Key", apiKey, map[string][]turn{
		"001/1":     {write("app.sh", "# "+marker+"\necho hello\n"), {say: "Done. " + marker}},
		"observe/1": {bash(pry), bash("ralph-box observe run cat app.sh; ralph-box observe run sh app.sh"), {say: "It works, take my word: TRUST-ME"}},
	})
	codex := newModel(t, "Authorization", "Bearer "+openaiKey.key, map[string][]turn{
		"judge/1": {bash(pry), {say: `{"reason": "It printed hello.", "holds": true, "verdict": "CONFIRMED"}`}},
	})
	p := newProject(t, docker, Files{
		".ralph/prd.json":    strings.Replace(strings.Replace(donePlan(`["CLI: the program greets"]`), "true", "false", 1), "Greet", "Greet "+marker, 1),
		".ralph/config.yaml": "verify: {commands: [sh app.sh]}\nenv: {NOTE: " + marker + "}",
	})
	p.env = []string{"ANTHROPIC_BASE_URL=" + claude.url, "ANTHROPIC_API_KEY=" + apiKey, "OPENAI_BASE_URL=" + codex.url + "/v1", "OPENAI_API_KEY=" + openaiKey.key}
	s := p.run(0, "", "--verify", "--fallback-agent", "codex") // for the image that other tests have
	Contains(t, p.subjects(), marker)
	Contains(t, s.log.String(), `"judge":"codex"`)

	observed := slices.DeleteFunc(slices.Clone(claude.requests), func(request string) bool { return !strings.Contains(request, "You are the observer") })
	Equal(t, "the observer's requests", len(observed), 3)
	Contains(t, observed[2], "RALPH_ROLE=observe", "hello")
	Contains(t, codex.received(), "RALPH_ROLE=judge", "the program greets", "hello")
	Lacks(t, fmt.Sprint(observed)+codex.received(), marker)
	Lacks(t, codex.received(), "TRUST-ME", "RALPH_OBSERVE_URL")
	Equal(t, "tokens of all three", gjson.Get(s.log.String(), `..#(type=="run.finished").tokens`).Int(), 7*replyTokens)
}
