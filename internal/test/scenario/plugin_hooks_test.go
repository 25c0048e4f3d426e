package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/memory"
	events "github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newHookedProject returns a project in which the plugin's hooks are on.
func newHookedProject(t *testing.T, files Files) *Project {
	t.Helper()
	p := NewProject(t, files)
	p.Exec(0, "plugin", "install")
	return p
}

var hookNames = map[string]string{
	"SessionStart":       "session-start",
	"PostToolUse":        "post-tool-use",
	"PostToolUseFailure": "post-tool-use",
	"Stop":               "stop",
}

// callHook returns the answer to an event, which must come without a complaint.
func callHook(p *Project, event, members string, args ...string) gjson.Result {
	p.Helper()
	cmd := p.Command(append([]string{"hook", hookNames[event]}, args...)...)
	cmd.Dir = "/"
	cmd.Stdin = HookInput(p.Dir, event, members)
	stdout, stderr := p.ExecCommand(0, cmd)
	Equal(p, "stderr", stderr, "")
	return gjson.Parse(stdout)
}

func additionalContext(answer gjson.Result) string {
	return answer.Get("hookSpecificOutput.additionalContext").Str
}

// writeAsAgent writes a file as the Write tool does, and returns what the agent hears.
func writeAsAgent(p *Project, name, content string, args ...string) string {
	p.Helper()
	p.WriteFile(name, content)
	members := fmt.Sprintf(`"tool_name": "Write", "tool_input": {"file_path": %q}`, filepath.Join(p.Dir, name))
	return additionalContext(callHook(p, "PostToolUse", members, args...))
}

// stopBlockReason returns why a stop is blocked, or "".
func stopBlockReason(p *Project, message string, args ...string) string {
	p.Helper()
	answer := callHook(p, "Stop", fmt.Sprintf(`"last_assistant_message": %q`, message), args...)
	Equal(p, "a reason comes with a block", answer.Get("reason").Exists(), answer.Get("decision").Str == "block")
	return answer.Get("reason").Str
}

func gateRuns(p *Project) int {
	runs, _ := os.ReadFile(filepath.Join(p.Home, "runs"))
	return len(runs)
}

// hookDecisions returns the hooks' decisions in the ledger, a line each.
func hookDecisions(p *Project) string {
	p.Helper()
	return p.QueryLedger(`SELECT group_concat((json ->> 'decision') || ': ' || (json ->> 'reason'), char(10))
		FROM events WHERE type = 'hook.decided'`)
}

func TestHookNeverBreaksASession(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{".ralph/config.yaml": "gates: ["})
	gone := httptest.NewServer(http.NotFoundHandler())
	defer gone.Close()
	for name, c := range map[string]struct{ args, input, complaint string }{
		"no input":       {"stop", "", "input"},
		"no JSON":        {"stop", "hello", "input"},
		"a wrong type":   {"stop", `{"cwd": 1}`, "input"},
		"no repository":  {"stop", fmt.Sprintf(`{"cwd": %q}`, p.Home), ""},
		"broken config":  {"stop", `{"cwd": "."}`, "config.yaml"},
		"a refusal":      {"stop --box " + gone.URL, "{}", "404"},
		"an unknown one": {"pre-compact", "{}", "no hook"},
		"a wrong flag":   {"stop --fast", "{}", "--fast"},
	} {
		cmd := p.Command(strings.Fields("hook " + c.args)...)
		cmd.Stdin = strings.NewReader(c.input)
		stdout, stderr := p.ExecCommand(0, cmd)
		Equal(t, name+": stdout", stdout, "")
		Equal(t, name+": lines on stderr", strings.Count(stderr, "\n"), min(len(c.complaint), 1))
		Contains(t, stderr, c.complaint)
	}
}

func TestHookRunsNothingUninvited(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": CountedGate})
	idle := func() {
		t.Helper()
		runs := gateRuns(p)
		Equal(t, "heard", writeAsAgent(p, "a.go", UntidyGo), "")
		p.Sh("echo > broken")
		Equal(t, "blocked", stopBlockReason(p, "Done."), "")
		Equal(t, "gate runs", gateRuns(p), runs)
	}

	p.Run(0, WriteOne, "--once") // which is no invitation
	Contains(t, callHook(p, "SessionStart", `"source": "startup"`).Get("systemMessage").Str, "ralph-box plugin install")
	Equal(t, "after a compaction", callHook(p, "SessionStart", `"source": "compact"`).Raw, "")
	idle()

	p.Exec(0, "plugin", "install")
	p.Sh("rm a.go broken")
	p.WriteFile(".ralph/prd.json", PlanOf(2))
	s := p.Start("echo waiting; while kill -0 $PPID; do sleep 0.1; done").Until("waiting")
	Contains(t, statusLine(p, `"context_window": null`), "iteration 1 (001)", "gates passed")
	Contains(t, writeAsAgent(p, "a.go", UntidyGo), "rewritten a.go") // the checkout stays the user's during a run
	s.Signal(syscall.SIGINT).Wait(130)
}

func TestHookFormats(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{"go.mod": "module a\n", ".gitignore": "ignored.go\n"})
	Contains(t, writeAsAgent(p, "pkg/-a b.go", UntidyGo), "rewritten pkg/-a b.go")
	Equal(t, "formatted", p.Read("pkg/-a b.go"), TidyGo)
	Equal(t, "decisions", hookDecisions(p), "formatted: pkg/-a b.go")
	Equal(t, "of a tidy file", writeAsAgent(p, "tidy.go", TidyGo), "")
	Equal(t, "of a broken file", writeAsAgent(p, "broken.go", "package a\nfunc {"), "")

	outside, err := filepath.Rel(p.Dir, t.TempDir())
	Must(t, err)
	p.Sh("git init -q nested; echo > target.go; ln -s target.go link.go; ln -s " + outside + " out")
	for _, name := range []string{
		"ignored.go", "vendor/a.go", "node_modules/a.go", "testdata/a.go", ".ralph/a.go", "nested/a.go", "link.go",
		"out/a.go", outside + "/b.go",
	} {
		writeAsAgent(p, name, UntidyGo)
		Equal(t, name, p.Read(name), UntidyGo)
	}
	for _, config := range []string{"autofix: false\n", "gates:\n  format: off\n"} {
		p.WriteFile(".ralph/config.yaml", config)
		Equal(t, config, writeAsAgent(p, "a.go", UntidyGo), "")
	}
}

func TestHookChoosesTheFormatter(t *testing.T) {
	t.Parallel()
	const signs = "#!/bin/sh\nfor last; do :; done\necho \"${0##*/} $*\" > \"$last\"\n"
	bin := t.TempDir()
	Files{"prettier": signs, "black": signs, "ruff": signs, "shfmt": signs, "own": signs, "gofmt": signs}.Write(t, bin)
	wholesale := "format:\n\ttrue\n"
	own := "gates:\n  format:\n    fix: own {files}\n"
	for _, c := range []struct {
		files               Files
		name, content, want string
	}{
		{
			Files{"web/package.json": "{}", "web/.prettierrc": "{}"},
			"web/src/a.ts", "", "prettier --write --ignore-unknown src/a.ts",
		},
		{Files{"package.json": `{"scripts": {"format": "prettier --write src"}, "prettier": {}}`}, "docs/a.md", "", ""},
		{Files{"package.json": `{"prettier": {}}`}, "a.go", "", "gofmt -w a.go"},
		{Files{"package.json": "{}"}, "a.js", "", ""},
		{Files{".prettierrc": "{}"}, "a.md", "", "prettier --write --ignore-unknown a.md"},
		{Files{"pyproject.toml": "[tool.black]\n", "Makefile": wholesale}, "a.py", "", "black --quiet a.py"},
		{Files{"ruff.toml": ""}, "a.py", "", "ruff format --force-exclude a.py"},
		{Files{"pyproject.toml": ""}, "a.py", "", ""},
		{Files{".editorconfig": "[*.sh]\nswitch_case_indent = true\n"}, "a.sh", "", "shfmt -w a.sh"},
		{Files{}, "a.sh", "", ""},
		{Files{".ralph/config.yaml": own}, "a.go", "", "own a.go"},
		{Files{".ralph/config.yaml": own}, "a.png", "\x00", "\x00"},
	} {
		p := newHookedProject(t, c.files)
		p.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
		writeAsAgent(p, c.name, c.content)
		Equal(t, fmt.Sprint(c.name, " with ", c.files), strings.TrimSpace(p.Read(c.name)), c.want)
	}
}

func TestHookFormatsOneRustFile(t *testing.T) {
	t.Parallel()
	if exec.Command("rustfmt", "--version").Run() != nil {
		t.Skip("there is no rustfmt")
	}
	p := newHookedProject(t, Files{"Cargo.toml": "[package]\nedition = \"2021\"\n", "src/other.rs": "fn  g(){}\n"})
	p.Env = []string{"RUSTUP_HOME=" + Sh(t, "/", "rustup show home || true")}
	writeAsAgent(p, "src/lib.rs", "mod other;\nasync fn  f(){}\n")
	Equal(t, "files", p.Read("src/lib.rs")+p.Read("src/other.rs"), "mod other;\nasync fn f() {}\nfn  g(){}\n")
	writeAsAgent(p, "src/lib.rs", "fn {")
	Equal(t, "a broken file", p.Read("src/lib.rs"), "fn {")
}

func TestHookStop(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{".ralph/config.yaml": CountedGate +
		"  lint: {run: 'false', optional: true}\n  format: {run: 'false', fix: 'touch rewritten'}\n" +
		"install: touch installed\n"})
	Equal(t, "on a clean tree", stopBlockReason(p, "Hello."), "")
	p.Sh("echo old > broken")
	callHook(p, "SessionStart", `"source": "startup"`)
	Equal(t, "after a question", stopBlockReason(p, "It is 4."), "")
	Equal(t, "gate runs", gateRuns(p), 0)

	p.Sh("echo cracked > broken")
	for range 3 {
		Contains(t, stopBlockReason(p, "I could say `<fatal>`."), "Required gates fail: test.", "it is cracked")
	}
	Contains(t, statusLine(p, `"context_window": {}`), "gates failed: test")
	Equal(t, "the fourth time, and after it", stopBlockReason(p, "Done.")+stopBlockReason(p, "It is 5."), "")
	Equal(t, "gate runs", gateRuns(p), 3)

	for _, c := range []struct{ message, env string }{
		{"<fatal>no disk</fatal>", ""}, {"<handoff>next</handoff>", ""},
		{"Done.", "ANVIL_FORCE_EXIT=true"}, {"Done.", "ANVIL_REQUIRE_VERIFICATION=false"},
	} {
		p.Sh("echo more >> broken")
		p.Env = strings.Fields(c.env)
		Equal(t, c.message+c.env, stopBlockReason(p, c.message), "")
	}
	p.Env = nil
	p.Sh("echo more >> broken")
	p.Exec(0, "force-exit")
	Equal(t, "after force-exit", stopBlockReason(p, "Done."), "")
	p.Sh("seq 100000 > broken")
	if reason := stopBlockReason(p, "Done."); len(reason) < 1000 || len(reason) > 4<<10 {
		t.Errorf("the reason has %d bytes", len(reason))
	}

	p.Sh("mv broken mended")
	Equal(t, "when mended, and after it", stopBlockReason(p, "Mended it.")+stopBlockReason(p, ""), "")
	Equal(t, "gate runs", gateRuns(p), 5)
	Equal(t, "files", p.Sh("echo *"), "README mended")
	Contains(t, statusLine(p, `"context_window": {}`), "gates passed")
	Contains(t, hookDecisions(p), "blocked: gate test failed (exit 1)", "allowed: it has been blocked 3 times",
		"<handoff>", "force-exit", "allowed: the gates pass: test")
	exported := p.OutputOf("memory", "export")
	Equal(t, "summary", gjson.Get(exported, "sessions.0.summary").Str, "Mended it.")
	status := p.OutputOf("status")
	Contains(t, status, "none yet", "no result yet")
}

func TestHookStopSparesAMissingTool(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{".ralph/config.yaml": "gates:\n  test: only-in-the-box\n"})
	p.Sh("touch new")
	answer := callHook(p, "Stop", `"stop_hook_active": false`)
	Equal(t, "decision", answer.Get("decision").Str, "")
	Contains(t, answer.Get("systemMessage").Str, "only-in-the-box was not found")
}

func TestHookStopLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{
		".ralph/config.yaml": "gates:\n  test: trap '' TERM; sleep 600 & echo $! > ~/pid; wait\n",
	})
	p.Sh("touch new")
	cmd := p.Command("hook", "stop")
	cmd.Stdin = HookInput(p.Dir, "Stop", `"stop_hook_active": false`)
	Must(t, cmd.Start())
	var pid int
	Eventually(t, "the gate runs", func() bool {
		data, _ := os.ReadFile(filepath.Join(p.Home, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	Must(t, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	Equal[error](t, "the gate's child", syscall.Kill(pid, 0), syscall.ESRCH)
	Contains(t, hookDecisions(p), "allowed: the gates could not be run")
}

func TestHookRemembers(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, Files{".env": "DB_PASSWORD=from-the-file-0123456789\n"})
	p.Env = []string{"API_TOKEN=from-the-shell-0123456789"}
	Equal(t, "with no memory", callHook(p, "SessionStart", `"source": "startup"`).Raw, "")
	p.Exec(0, "memory", "observe", "decision", "Dates are UTC")
	Contains(t, additionalContext(callHook(p, "SessionStart", `"source": "clear"`)), "Dates are UTC")

	writeAsAgent(p, "docs/a.txt", "a")
	callHook(p, "PostToolUse", `"tool_name": "TodoWrite", "tool_input": {"query": "trifle"}`)
	callHook(p, "PostToolUse", `"tool_name": "Bash", "tool_input": {"command":
		"MY_KEY=from-the-line-0123456789 deploy from-the-shell-0123456789 from-the-file-0123456789"}`)
	exported := p.OutputOf("memory", "export")
	Contains(t, exported, "Wrote docs/a.txt", `"Ran"`)
	Lacks(t, exported, "trifle")
}

func TestHookWatchesContext(t *testing.T) {
	t.Parallel()
	p := newHookedProject(t, nil)
	at := func(percent int, members string) string {
		const line = `{"type": "assistant", "isSidechain": %t, "message": {"model": "claude-sonnet-4-5", ` +
			`"usage": {"input_tokens": 10, "cache_read_input_tokens": %d}}}` + "\n"
		p.WriteHomeFile("transcript",
			fmt.Sprintf(line+line+`{"type": "user", "mess`, false, percent*2000, true, 199_000))
		answer := callHook(p, "PostToolUseFailure",
			fmt.Sprintf(`%s"transcript_path": "%s/transcript"`, members, p.Home))
		Equal(t, "it ends the turn", answer.Get("continue").Exists(), false)
		return additionalContext(answer)
	}
	Equal(t, "below, and in a subagent", at(69, "")+at(70, `"agent_id": "a1", `), "")
	Contains(t, at(70, ""), "70% full", "Wrap up")
	Equal(t, "again", at(84, ""), "")
	Contains(t, at(86, ""), "memory checkpoint --level 2 --percent 86")
	Contains(t, at(96, ""), "96% full")
	Equal(t, "again", at(97, ""), "")
	callHook(p, "SessionStart", `"source": "compact"`)
	Contains(t, at(71, ""), "71% full")
}

// A fakeLoop is the loop's side of the hooks.
type fakeLoop struct {
	sync.Mutex
	settings  link.HookSettings
	nudge     link.ContextAdvice
	decisions []string
}

func (l *fakeLoop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.Lock()
	defer l.Unlock()
	var decided events.HookDecided
	switch r.Method + " " + r.URL.Path {
	case "GET " + link.HookSettingsPath:
		_ = json.NewEncoder(w).Encode(l.settings)
	case "POST " + link.HookAdvicePath:
		_ = json.NewEncoder(w).Encode(l.nudge)
	case "POST " + link.HookDecisionPath:
		_ = json.NewDecoder(r.Body).Decode(&decided)
		l.decisions = append(l.decisions, fmt.Sprint(decided.Hook, " ", decided.Decision, decided.Gates))
	default:
		http.NotFound(w, r)
	}
}

func (l *fakeLoop) with(do func()) {
	l.Lock()
	defer l.Unlock()
	do()
}

func TestHookInABox(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"ANVIL_FORCE_EXIT=true", "ANVIL_REQUIRE_VERIFICATION=false", "RALPH_ITERATION=1"}
	db, err := memory.Open(filepath.Join(t.TempDir(), "memory.db"))
	Must(t, err)
	defer db.Close()
	Must(t, db.AddIteration(memory.Iteration{Number: 1, Feature: "007", Cause: "the zebra escaped"}))
	maskNothing := func(data []byte) []byte { return data }
	remembered := httptest.NewServer(memory.Handler(db, maskNothing, func() string { return "" }))
	defer remembered.Close()
	l := &fakeLoop{settings: link.HookSettings{
		Dir:       p.Dir,
		Env:       []string{"PATH=" + os.Getenv("PATH"), "WORD=given"},
		Feature:   plan.Feature{ID: "007"},
		MemoryURL: remembered.URL,
		Reserved:  []string{".ralph"},
		AutoFix:   true,
		Timeout:   Patience,
		Tolerated: []string{"lint"},
		Gates: []gate.Setting{
			{Gate: gate.Gate{Name: "lint", Command: "false"}},
			{Gate: gate.Gate{Name: "test", Command: "echo $WORD for {files}; false"}},
		},
	}}
	server := httptest.NewServer(l)
	defer server.Close()
	box := "--box=" + server.URL

	Contains(t, additionalContext(callHook(p, "SessionStart", `"source": "compact"`, box)), "zebra")
	Equal(t, "with no change", stopBlockReason(p, "Done.", box), "")
	l.with(func() { l.nudge = link.ContextAdvice{Message: "Wrap up."} })
	Contains(t, writeAsAgent(p, "a.go", UntidyGo, box), "rewritten a.go", "Wrap up.")
	Contains(t, stopBlockReason(p, "Done.", box), "given for a.go")
	l.with(func() {
		l.nudge = link.ContextAdvice{EndTurn: true}
		l.settings.AllowStopReason = "enough"
	})
	Equal(t, "continue", callHook(p, "PostToolUseFailure", `"tool_name": "Bash"`, box).Get("continue").Raw, "false")
	Equal(t, "under a waiver", stopBlockReason(p, "Done.", box), "")
	l.with(func() {
		Equal(t, "decisions", strings.Join(l.decisions, ", "),
			"SessionStart injected[], Stop allowed[], PostToolUse formatted[], "+
				"PostToolUse advised[], Stop blocked[test], PostToolUseFailure ended[], Stop allowed[]")
	})
	Equal(t, "written in the home folder", Sh(t, p.Home, "ls -A"), "")
}

func statusLine(p *Project, members string) string {
	p.Helper()
	cmd := p.Command("statusline")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"workspace": {"current_dir": %q}, %s}`, p.Dir, members))
	stdout, _ := p.ExecCommand(0, cmd)
	return stdout
}
