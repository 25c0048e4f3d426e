package e2e

import (
	"database/sql"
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

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/state"
	events "github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	untidyGo, tidyGo = "package a\nvar  X=1\n", "package a\n\nvar X = 1\n"
	// countedGate is noBroken, and notes each of its runs in the home folder.
	countedGate = "gates:\n  test: 'echo >> ~/runs; ! test -e broken || { echo \"it is $(cat broken)\"; false; }'\n"
)

// hooked returns a project in which the plugin's hooks are on.
func hooked(t *testing.T, files Files) *project {
	t.Helper()
	p := newProject(t, none, files)
	p.exec(0, "plugin", "install")
	return p
}

func (p *project) stateFolder() state.Project {
	return state.ForProject(folder.Dir(filepath.Join(p.home, ".local/state/ralph-box")), p.sh("pwd -P"))
}

var hookNames = map[string]string{"SessionStart": "session-start", "PostToolUse": "post-tool-use", "PostToolUseFailure": "post-tool-use", "Stop": "stop"}

func hookInput(dir, event, members string) *strings.Reader {
	return strings.NewReader(fmt.Sprintf(`{"session_id": "s1", "cwd": %q, "hook_event_name": %q, %s}`, dir, event, members))
}

// hook returns the answer to an event, which must come without a complaint.
func (p *project) hook(event, members string, args ...string) gjson.Result {
	p.Helper()
	cmd := p.command(append([]string{"hook", hookNames[event]}, args...)...)
	cmd.Dir, cmd.Stdin = "/", hookInput(p.dir, event, members)
	stdout, stderr := p.finish(0, cmd)
	Equal(p, "stderr", stderr, "")
	return gjson.Parse(stdout)
}

func heard(answer gjson.Result) string { return answer.Get("hookSpecificOutput.additionalContext").Str }

// edited writes a file as the Write tool does, and returns what the agent hears.
func (p *project) edited(name, content string, args ...string) string {
	p.Helper()
	Files{name: content}.Write(p, p.dir)
	return heard(p.hook("PostToolUse", fmt.Sprintf(`"tool_name": "Write", "tool_input": {"file_path": %q}`, filepath.Join(p.dir, name)), args...))
}

// blocked returns why a stop is blocked, or "".
func (p *project) blocked(message string, args ...string) string {
	p.Helper()
	answer := p.hook("Stop", fmt.Sprintf(`"last_assistant_message": %q`, message), args...)
	Equal(p, "a reason comes with a block", answer.Get("reason").Exists(), answer.Get("decision").Str == "block")
	return answer.Get("reason").Str
}

func (p *project) gateRuns() int {
	runs, _ := os.ReadFile(filepath.Join(p.home, "runs"))
	return len(runs)
}

// decided returns the hooks' decisions in the ledger, a line each.
func (p *project) decided() (lines string) {
	p.Helper()
	db, err := sql.Open("sqlite", p.stateFolder().Ledger())
	Must(p, err)
	defer db.Close()
	Must(p, db.QueryRow(`SELECT group_concat((json ->> 'decision') || ': ' || (json ->> 'reason'), char(10))
		FROM events WHERE type = 'hook.decided'`).Scan(&lines))
	return lines
}

func TestHookNeverBreaksASession(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{".ralph/config.yaml": "gates: ["})
	gone := httptest.NewServer(http.NotFoundHandler())
	defer gone.Close()
	for name, c := range map[string]struct{ args, input, complaint string }{
		"no input":       {"stop", "", "input"},
		"no JSON":        {"stop", "hello", "input"},
		"a wrong type":   {"stop", `{"cwd": 1}`, "input"},
		"no repository":  {"stop", fmt.Sprintf(`{"cwd": %q}`, p.home), ""},
		"broken config":  {"stop", `{"cwd": "."}`, "config.yaml"},
		"a refusal":      {"stop --box " + gone.URL, "{}", "404"},
		"an unknown one": {"pre-compact", "{}", "no hook"},
		"a wrong flag":   {"stop --fast", "{}", "--fast"},
	} {
		cmd := p.command(strings.Fields("hook " + c.args)...)
		cmd.Stdin = strings.NewReader(c.input)
		stdout, stderr := p.finish(0, cmd)
		Equal(t, name+": stdout", stdout, "")
		Equal(t, name+": lines on stderr", strings.Count(stderr, "\n"), min(len(c.complaint), 1))
		Contains(t, stderr, c.complaint)
	}
}

func TestHookRunsNothingUninvited(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": countedGate})
	idle := func() {
		t.Helper()
		runs := p.gateRuns()
		Equal(t, "heard", p.edited("a.go", untidyGo), "")
		p.sh("echo > broken")
		Equal(t, "blocked", p.blocked("Done."), "")
		Equal(t, "gate runs", p.gateRuns(), runs)
	}

	p.run(0, writeOne, "--once") // which is no invitation
	Contains(t, p.hook("SessionStart", `"source": "startup"`).Get("systemMessage").Str, "ralph-box plugin install")
	Equal(t, "after a compaction", p.hook("SessionStart", `"source": "compact"`).Raw, "")
	idle()

	p.exec(0, "plugin", "install")
	p.sh("rm a.go broken")
	Files{".ralph/prd.json": planOf(2)}.Write(t, p.dir)
	s := p.start("echo waiting; while kill -0 $PPID; do sleep 0.1; done").until("waiting")
	Contains(t, p.statusLine(`"context_window": null`), "iteration 1 (001)", "gates passed")
	Contains(t, p.edited("a.go", untidyGo), "rewritten a.go") // the checkout stays the user's during a run
	s.signal(syscall.SIGINT).wait(130)
}

func TestHookFormats(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{"go.mod": "module a\n", ".gitignore": "ignored.go\n"})
	Contains(t, p.edited("pkg/-a b.go", untidyGo), "rewritten pkg/-a b.go")
	Equal(t, "formatted", p.read("pkg/-a b.go"), tidyGo)
	Equal(t, "decisions", p.decided(), "formatted: pkg/-a b.go")
	Equal(t, "of a tidy file", p.edited("tidy.go", tidyGo), "")
	Equal(t, "of a broken file", p.edited("broken.go", "package a\nfunc {"), "")

	outside, err := filepath.Rel(p.dir, t.TempDir())
	Must(t, err)
	p.sh("git init -q nested; echo > target.go; ln -s target.go link.go; ln -s " + outside + " out")
	for _, name := range []string{"ignored.go", "vendor/a.go", "node_modules/a.go", "testdata/a.go", ".ralph/a.go", "nested/a.go", "link.go", "out/a.go", outside + "/b.go"} {
		p.edited(name, untidyGo)
		Equal(t, name, p.read(name), untidyGo)
	}
	for _, config := range []string{"autofix: false\n", "gates:\n  format: off\n"} {
		Files{".ralph/config.yaml": config}.Write(t, p.dir)
		Equal(t, config, p.edited("a.go", untidyGo), "")
	}
}

func TestHookChoosesTheFormatter(t *testing.T) {
	t.Parallel()
	const signs = "#!/bin/sh\nfor last; do :; done\necho \"${0##*/} $*\" > \"$last\"\n"
	bin := t.TempDir()
	Files{"prettier": signs, "black": signs, "ruff": signs, "shfmt": signs, "own": signs, "gofmt": signs}.Write(t, bin)
	wholesale, own := "format:\n\ttrue\n", "gates:\n  format:\n    fix: own {files}\n"
	for _, c := range []struct {
		files               Files
		name, content, want string
	}{
		{Files{"web/package.json": "{}", "web/.prettierrc": "{}"}, "web/src/a.ts", "", "prettier --write --ignore-unknown src/a.ts"},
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
		p := hooked(t, c.files)
		p.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
		p.edited(c.name, c.content)
		Equal(t, fmt.Sprint(c.name, " with ", c.files), strings.TrimSpace(p.read(c.name)), c.want)
	}
}

func TestHookFormatsOneRustFile(t *testing.T) {
	t.Parallel()
	if exec.Command("rustfmt", "--version").Run() != nil {
		t.Skip("there is no rustfmt")
	}
	p := hooked(t, Files{"Cargo.toml": "[package]\nedition = \"2021\"\n", "src/other.rs": "fn  g(){}\n"})
	p.env = []string{"RUSTUP_HOME=" + Sh(t, "/", "rustup show home || true")}
	p.edited("src/lib.rs", "mod other;\nasync fn  f(){}\n")
	Equal(t, "files", p.read("src/lib.rs")+p.read("src/other.rs"), "mod other;\nasync fn f() {}\nfn  g(){}\n")
	p.edited("src/lib.rs", "fn {")
	Equal(t, "a broken file", p.read("src/lib.rs"), "fn {")
}

func TestHookStop(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{".ralph/config.yaml": countedGate +
		"  lint: {run: 'false', optional: true}\n  format: {run: 'false', fix: 'touch rewritten'}\ninstall: touch installed\n"})
	Equal(t, "on a clean tree", p.blocked("Hello."), "")
	p.sh("echo old > broken")
	p.hook("SessionStart", `"source": "startup"`)
	Equal(t, "after a question", p.blocked("It is 4."), "")
	Equal(t, "gate runs", p.gateRuns(), 0)

	p.sh("echo cracked > broken")
	for range 3 {
		Contains(t, p.blocked("I could say `<fatal>`."), "Required gates fail: test.", "it is cracked")
	}
	Contains(t, p.statusLine(`"context_window": {}`), "gates failed: test")
	Equal(t, "the fourth time, and after it", p.blocked("Done.")+p.blocked("It is 5."), "")
	Equal(t, "gate runs", p.gateRuns(), 3)

	for _, c := range []struct{ message, env string }{
		{"<fatal>no disk</fatal>", ""}, {"<handoff>next</handoff>", ""},
		{"Done.", "ANVIL_FORCE_EXIT=true"}, {"Done.", "ANVIL_REQUIRE_VERIFICATION=false"},
	} {
		p.sh("echo more >> broken")
		p.env = strings.Fields(c.env)
		Equal(t, c.message+c.env, p.blocked(c.message), "")
	}
	p.env = nil
	p.sh("echo more >> broken")
	p.exec(0, "force-exit")
	Equal(t, "after force-exit", p.blocked("Done."), "")
	p.sh("seq 100000 > broken")
	if reason := p.blocked("Done."); len(reason) < 1000 || len(reason) > 4<<10 {
		t.Errorf("the reason has %d bytes", len(reason))
	}

	p.sh("mv broken mended")
	Equal(t, "when mended, and after it", p.blocked("Mended it.")+p.blocked(""), "")
	Equal(t, "gate runs", p.gateRuns(), 5)
	Equal(t, "files", p.sh("echo *"), "README mended")
	Contains(t, p.statusLine(`"context_window": {}`), "gates passed")
	Contains(t, p.decided(), "blocked: gate test failed (exit 1)", "allowed: it has been blocked 3 times", "<handoff>", "force-exit", "allowed: the gates pass: test")
	exported, _ := p.exec(0, "memory", "export")
	Equal(t, "summary", gjson.Get(exported, "sessions.0.summary").Str, "Mended it.")
	status, _ := p.exec(0, "status")
	Contains(t, status, "none yet", "no result yet")
}

func TestHookStopSparesAMissingTool(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{".ralph/config.yaml": "gates:\n  test: only-in-the-box\n"})
	p.sh("touch new")
	answer := p.hook("Stop", `"stop_hook_active": false`)
	Equal(t, "decision", answer.Get("decision").Str, "")
	Contains(t, answer.Get("systemMessage").Str, "only-in-the-box was not found")
}

func TestHookStopLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{".ralph/config.yaml": "gates:\n  test: trap '' TERM; sleep 600 & echo $! > ~/pid; wait\n"})
	p.sh("touch new")
	cmd := p.command("hook", "stop")
	cmd.Stdin = hookInput(p.dir, "Stop", `"stop_hook_active": false`)
	Must(t, cmd.Start())
	var pid int
	eventually(t, "the gate runs", func() bool {
		data, _ := os.ReadFile(filepath.Join(p.home, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	Must(t, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	Equal[error](t, "the gate's child", syscall.Kill(pid, 0), syscall.ESRCH)
	Contains(t, p.decided(), "allowed: the gates could not be run")
}

func TestHookRemembers(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{".env": "DB_PASSWORD=from-the-file-0123456789\n"})
	p.env = []string{"API_TOKEN=from-the-shell-0123456789"}
	Equal(t, "with no memory", p.hook("SessionStart", `"source": "startup"`).Raw, "")
	p.exec(0, "memory", "observe", "decision", "Dates are UTC")
	Contains(t, heard(p.hook("SessionStart", `"source": "clear"`)), "Dates are UTC")

	p.edited("docs/a.txt", "a")
	p.hook("PostToolUse", `"tool_name": "TodoWrite", "tool_input": {"query": "trifle"}`)
	p.hook("PostToolUse", `"tool_name": "Bash", "tool_input": {"command":
		"MY_KEY=from-the-line-0123456789 deploy from-the-shell-0123456789 from-the-file-0123456789"}`)
	exported, _ := p.exec(0, "memory", "export")
	Contains(t, exported, "Wrote docs/a.txt", `"Ran"`)
	Lacks(t, exported, "trifle")
}

func TestHookWatchesContext(t *testing.T) {
	t.Parallel()
	p := hooked(t, Files{})
	at := func(percent int, members string) string {
		const line = `{"type": "assistant", "isSidechain": %t, "message": {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 10, "cache_read_input_tokens": %d}}}` + "\n"
		Files{"transcript": fmt.Sprintf(line+line+`{"type": "user", "mess`, false, percent*2000, true, 199_000)}.Write(t, p.home)
		answer := p.hook("PostToolUseFailure", fmt.Sprintf(`%s"transcript_path": "%s/transcript"`, members, p.home))
		Equal(t, "it ends the turn", answer.Get("continue").Exists(), false)
		return heard(answer)
	}
	Equal(t, "below, and in a subagent", at(69, "")+at(70, `"agent_id": "a1", `), "")
	Contains(t, at(70, ""), "70% full", "Wrap up")
	Equal(t, "again", at(84, ""), "")
	Contains(t, at(86, ""), "memory checkpoint --level 2 --percent 86")
	Contains(t, at(96, ""), "96% full")
	Equal(t, "again", at(97, ""), "")
	p.hook("SessionStart", `"source": "compact"`)
	Contains(t, at(71, ""), "71% full")
}

// A standInLoop is the loop's side of the hooks.
type standInLoop struct {
	sync.Mutex
	settings  link.HookSettings
	nudge     link.Nudge
	decisions []string
}

func (l *standInLoop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.Lock()
	defer l.Unlock()
	var decided events.HookDecided
	switch r.Method + " " + r.URL.Path {
	case "GET " + link.HookSettingsPath:
		_ = json.NewEncoder(w).Encode(l.settings)
	case "POST " + link.HookNudgePath:
		_ = json.NewEncoder(w).Encode(l.nudge)
	case "POST " + link.HookDecisionPath:
		_ = json.NewDecoder(r.Body).Decode(&decided)
		l.decisions = append(l.decisions, fmt.Sprint(decided.Hook, " ", decided.Decision, decided.Gates))
	default:
		http.NotFound(w, r)
	}
}

func (l *standInLoop) with(do func()) {
	l.Lock()
	defer l.Unlock()
	do()
}

func TestHookInABox(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.env = []string{"ANVIL_FORCE_EXIT=true", "ANVIL_REQUIRE_VERIFICATION=false", "RALPH_ITERATION=1"}
	db, err := memory.Open(filepath.Join(t.TempDir(), "memory.db"))
	Must(t, err)
	defer db.Close()
	Must(t, db.AddIteration(memory.Iteration{Number: 1, Feature: "007", Cause: "the zebra escaped"}))
	remembered := httptest.NewServer(memory.Handler(db, func(data []byte) []byte { return data }, func() string { return "" }))
	defer remembered.Close()
	l := &standInLoop{settings: link.HookSettings{
		Dir: p.dir, Env: []string{"PATH=" + os.Getenv("PATH"), "WORD=given"}, Feature: plan.Feature{ID: "007"}, MemoryURL: remembered.URL,
		Reserved: []string{".ralph"}, AutoFix: true, Timeout: patience, Tolerated: []string{"lint"}, Gates: []gate.Setting{
			{Gate: gate.Gate{Name: "lint", Command: "false"}}, {Gate: gate.Gate{Name: "test", Command: "echo $WORD for {files}; false"}},
		},
	}}
	server := httptest.NewServer(l)
	defer server.Close()
	box := "--box=" + server.URL

	Contains(t, heard(p.hook("SessionStart", `"source": "compact"`, box)), "zebra")
	Equal(t, "with no change", p.blocked("Done.", box), "")
	l.with(func() { l.nudge = link.Nudge{Say: "Wrap up."} })
	Contains(t, p.edited("a.go", untidyGo, box), "rewritten a.go", "Wrap up.")
	Contains(t, p.blocked("Done.", box), "given for a.go")
	l.with(func() { l.nudge, l.settings.Waiver = link.Nudge{End: true}, "enough" })
	Equal(t, "continue", p.hook("PostToolUseFailure", `"tool_name": "Bash"`, box).Get("continue").Raw, "false")
	Equal(t, "under a waiver", p.blocked("Done.", box), "")
	l.with(func() {
		Equal(t, "decisions", strings.Join(l.decisions, ", "), "SessionStart injected[], Stop allowed[], PostToolUse formatted[], "+
			"PostToolUse advised[], Stop blocked[test], PostToolUseFailure ended[], Stop allowed[]")
	})
	Equal(t, "written in the home folder", Sh(t, p.home, "ls -A"), "")
}

func (p *project) statusLine(members string) string {
	p.Helper()
	cmd := p.command("statusline")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"workspace": {"current_dir": %q}, %s}`, p.dir, members))
	stdout, _ := p.finish(0, cmd)
	return stdout
}
