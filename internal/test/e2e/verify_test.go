package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestShopInARealBrowser(t *testing.T) {
	t.Parallel()
	files := Files{}
	shop := os.DirFS("../../../examples/shop")
	Must(t, fs.WalkDir(shop, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, unreadable := fs.ReadFile(shop, name); unreadable == nil {
			files[name] = string(data)
		}
		return err
	}))
	p := newToolchainProject(t, "node", files)
	const agent = "--agent-cmd=sh builder.sh"

	events := p.Verify(3, agent)
	Equal(t, "verdicts", Verdicts(events), "about:MISSING, greeting:CONFIRMED, newsletter:HOLLOW, prices:CONFIRMED, "+
		"products:CONFIRMED, stock:CONFIRMED DEPLOY_IN_PROGRESS, total:SUSPECTED-GAMING")
	Equal(t, "boxes", FieldOfEach(events, "box.started", "role"), "product browser")
	Equal(t, "boxes when nothing is new", FieldOfEach(p.Verify(3, agent), "box.started", "role"), "")

	p.Sh("sh break.sh && git commit -qam 'Round the prices'")
	events = p.Verify(3, agent, "--spec", "prices")
	Equal(t, "verdicts", Verdicts(events), "prices:REGRESSION")
	Equal(t, "boxes for a command", FieldOfEach(events, "box.started", "role"), "product")

	s := p.Run(3, "sh builder.sh", "--verify", "--clean-run", "never")
	Equal(t, "correctives built", len(s.All("iteration.accepted")), 3)
	Equal(t, "ending", s.One("run.finished").Message, "1 of 7 criteria are not confirmed")
	inbox := p.OutputOf("inbox")
	Contains(t, inbox, "total")
	Lacks(t, inbox, "newsletter", "about", "prices")
	status := p.OutputOf("status", "--json")
	Equal(t, "built and verified", gjson.Get(status, "[built,verified]").Raw, "[7,6]")
}

func TestProductThatDoesNotStart(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{
		".ralph/prd.json":    DonePlan(`{"checks": [{"path": "/", "status": 200}, {"path": "/about", "status": 200}]}`),
		".ralph/config.yaml": "agent: custom\nverify: {serve: echo no database; exit 7, ready: 3000}",
	})
	events := p.Verify(3)
	Equal(t, "verdicts", Verdicts(events), "001:HOLLOW, 001:NOT-RUN")
	Equal(t, "correctives for one cause", FieldOfEach(events, "verify.filed", "try"), "1")
	Contains(t, FieldOfEach(events, "verify.verdict", "reason"), "exit 7", "no database")
}

func TestCrashOrRedirectDecidesOnlyItsOwnCriterion(t *testing.T) {
	t.Parallel()
	p := newToolchainProject(t, "node", Files{
		".ralph/prd.json": DonePlan(`{"checks": [
			{"path": "/crash", "status": 200}, {"path": "/login", "expect": "log in"},
			{"method": "DELETE", "path": "/orders/1", "status": 200}, {"path": "/admin", "status": 302}]}`),
		".ralph/config.yaml": "agent: custom\nverify: {serve: node server.js, ready: 3000}",
		"package.json":       "{}",
		"server.js": `require("http").createServer((q, a) => q.url == "/crash" ? process.exit(1) :
			q.url == "/login" ? a.end("log in") : a.writeHead(302, {Location: "/login"}).end()).listen(3000)`,
	})
	Equal(t, "verdicts", FieldOfEach(p.Verify(3), "verify.verdict", "verdict"), "HOLLOW CONFIRMED HOLLOW CONFIRMED")
}

func TestVerifierThatCannotWorkHaltsLoudly(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct{ criteria, config string }{
		"OPENAI_API_KEY": {`["CLI: it greets"]`, "verify: {commands: [sh app.sh]}"},
		"no Chromium":    {`{"checks": [{"open": "/", "expect": "hello"}]}`, "verify: {url: 'http://127.0.0.1:9'}"},
		"verify.serve":   {`{"checks": [{"path": "/", "status": 200}]}`, ""},
	} {
		p := newDockerProject(t, Files{".ralph/prd.json": DonePlan(c.criteria), ".ralph/config.yaml": c.config})
		_, log := p.Exec(3, "verify", "--trust", "--image", image(t))
		inbox := p.OutputOf("inbox")
		Contains(t, log, want, "the verifier cannot work")
		Contains(t, inbox, "self_check_failed")
	}
}

// Claude Code builds and observes, and Codex judges. The observer tries to find the source.
func TestObserverAndJudgeAreBlind(t *testing.T) {
	t.Parallel()
	const marker = "MARKER-ZEBRA"
	const searchForSource = `cat /workspace/* /workspace/.ralph/* 2>&1; git log 2>&1; env; ` +
		`grep -rIhs 'MARKER-ZE[B]RA' /workspace /tmp /var/tmp /.ralph-box/cache /.ralph-box/history; ` +
		`ralph-box memory export`
	claude := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
		"001/1": {write("app.sh", "# "+marker+"\necho hello\n"), {say: "Done. " + marker}},
		"observe/1": {
			bash(searchForSource), bash("ralph-box observe run cat app.sh; ralph-box observe run sh app.sh"),
			{say: "It works, take my word: TRUST-ME"},
		},
	})
	codex := newModel(t, "Authorization", "Bearer "+openaiKey.key, map[string][]turn{
		"judge/1": {
			bash(searchForSource), {say: `{"reason": "It printed hello.", "holds": true, "verdict": "CONFIRMED"}`},
		},
	})
	p := newDockerProject(t, Files{
		".ralph/prd.json":    strings.Replace(OpenPlan(`["CLI: the program greets"]`), "Greet", "Greet "+marker, 1),
		".ralph/config.yaml": "require_tests: false\nverify: {commands: [sh app.sh]}\nenv: {NOTE: " + marker + "}",
	})
	p.Env = []string{
		"ANTHROPIC_BASE_URL=" + claude.url, "ANTHROPIC_API_KEY=" + APIKey, "OPENAI_BASE_URL=" + codex.url + "/v1",
		"OPENAI_API_KEY=" + openaiKey.key,
	}
	// With that fallback, the image is one that other tests need too.
	buildImageOnce(p, "claude and codex", "--fallback-agent=codex")
	s := p.Run(0, "", "--verify", "--fallback-agent", "codex")
	Contains(t, p.Subjects(), marker)
	Contains(t, s.Stdout.String(), `"judge":"codex"`)

	observed := slices.DeleteFunc(slices.Clone(claude.requests), func(request string) bool {
		return !strings.Contains(request, "You are the observer")
	})
	Equal(t, "the observer's requests", len(observed), 3)
	Contains(t, observed[2], "RALPH_ROLE=observe", "hello")
	Contains(t, codex.received(), "RALPH_ROLE=judge", "the program greets", "hello")
	Lacks(t, fmt.Sprint(observed)+codex.received(), marker)
	Lacks(t, codex.received(), "TRUST-ME", "RALPH_OBSERVE_URL")
	Equal(t, "tokens of all three", gjson.Get(s.Stdout.String(), `..#(type=="run.finished").tokens`).Int(),
		7*replyTokens)
}
