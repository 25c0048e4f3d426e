package scenario

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var logLine = regexp.MustCompile(`^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\] \[(DEBUG|INFO|SUCCESS|WARN|ERROR)\] `)

func TestEachMistakeGetsACauseAndAFix(t *testing.T) {
	t.Parallel()
	const run = "run --engine none --agent-cmd true"
	for name, c := range map[string]struct {
		prepare, env, args string
		exit               int
		cause, fix         string
	}{
		"no engine": {
			env:   "DOCKER_HOST=unix:///nonexistent.sock",
			args:  "run --agent-cmd true",
			exit:  1,
			cause: "no container engine answers at unix:///nonexistent.sock",
			fix:   "--engine none",
		},
		"no such context": {
			env:   "DOCKER_HOST= DOCKER_CONTEXT=gone",
			args:  "run --agent-cmd true",
			exit:  1,
			cause: `"gone"`,
			fix:   "docker context use",
		},
		"no key": {
			args:  "run",
			exit:  2,
			cause: "ANTHROPIC_API_KEY",
			fix:   "`ralph-box login`; for Claude Code on a subscription",
		},
		"bad endpoint": {
			env:   "ANTHROPIC_API_KEY=sk-of-the-test ANTHROPIC_BASE_URL=localhost:4000",
			args:  run,
			exit:  2,
			cause: "ANTHROPIC_BASE_URL",
			fix:   "https://",
		},
		"bad webhook": {
			env:   "RALPH_NOTIFY_URL=hooks.example/s3cret",
			args:  run,
			exit:  2,
			cause: "RALPH_NOTIFY_URL=... is",
			fix:   "https",
		},
		"no key for Codex": {args: "run --agent codex", exit: 2, cause: "OPENAI_API_KEY", fix: "login"},
		"no other agent": {
			args: run + " --fallback-agent custom", exit: 2, cause: "the same as the first", fix: "--fallback-model",
		},
		"bad budget": {args: run + " --max-cost 0", exit: 2, cause: "--max-cost", fix: "above zero"},
		"no repository": {
			prepare: "rm -rf .git", args: run, exit: 2, cause: "not in a usable git repository", fix: "git init",
		},
		"no commit": {
			prepare: "git update-ref -d HEAD", args: run, exit: 2, cause: "no commit", fix: "git commit",
		},
		"no plan": {
			prepare: "rm -r .ralph", args: run, exit: 2, cause: "no plan at .ralph/prd.json", fix: "--plan",
		},
		"empty plan": {prepare: ": > .ralph/prd.json", args: run, exit: 2, cause: "empty", fix: `"features"`},
		"no features": {
			prepare: `echo '{"features": []}' > .ralph/prd.json`,
			args:    run,
			exit:    2,
			cause:   "no tasks were found",
			fix:     "add one",
		},
		"broken plan": {
			prepare: `printf '{\n  "features": [x]}' > .ralph/prd.json`,
			args:    run,
			exit:    2,
			cause:   ".ralph/prd.json: line 2, column 16",
			fix:     "correct the JSON",
		},
		"unknown key": {
			prepare: `printf 'model: x\nmax_iteration: 3' > .ralph/config.yaml`,
			args:    run,
			exit:    2,
			cause:   `line 2: unknown key "max_iteration"`,
			fix:     `"max_iterations"`,
		},
		"untrusted": {
			prepare: "echo 'engine: none' > .ralph/config.yaml",
			args:    "run --agent-cmd true",
			exit:    2,
			cause:   "not trusted: engine",
			fix:     "ralph-box trust",
		},
		"bad variable": {
			env: "MAX_ITERATIONS=many", args: run, exit: 2, cause: "MAX_ITERATIONS=many", fix: "a whole number",
		},
		"unknown flag":    {args: "run --onse", exit: 2, cause: "--onse", fix: "ralph-box run --help"},
		"unknown command": {args: "rnu", exit: 2, cause: "Did you mean this? run", fix: "ralph-box --help"},
		"bad gate":        {args: run + " --gate test", exit: 2, cause: "NAME=COMMAND", fix: "--gate test="},
		"no prompt file":  {env: "AGENT_PROMPT_FILE=gone.md", args: run, exit: 2, cause: "gone.md", fix: "create it"},
		"dirty": {
			prepare: "echo edit > README; touch new", args: run, exit: 2, cause: "README, new", fix: "git stash",
		},
		"mid-merge": {
			prepare: "git rev-parse HEAD > .git/MERGE_HEAD",
			args:    run,
			exit:    2,
			cause:   "merge is under way",
			fix:     "--abort",
		},
		"protected": {
			env: "AUTO_CREATE_BRANCH=false", args: run, exit: 2, cause: "main is protected", fix: "--branch-name",
		},
		"protected name": {
			args: run + " --branch-name master", exit: 2, cause: "master is protected", fix: "another name",
		},
		"state inside": {
			env: "RALPH_STATE_DIR=state", args: run, exit: 2, cause: "inside the project", fix: "RALPH_STATE_DIR",
		},
		"key as argument": {args: "login sk-ant-secret", exit: 2, cause: "no argument", fix: "pipe it in"},
		"empty key":       {args: "login", exit: 2, cause: "empty", fix: "copy the key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, nil)
			p.Env = strings.Fields(c.env)
			const everything = "find . -type f -exec cksum {} + | sort; find . | sort"
			before := p.Sh(c.prepare + "\n" + everything)
			stdout, stderr := p.Exec(c.exit, strings.Fields(c.args)...)

			lines := strings.Split(strings.TrimSpace(stderr), "\n")
			if len(lines) != 2 || stdout != "" {
				t.Fatalf("want two lines on stderr, got:\n%s%s", stderr, stdout)
			}
			Contains(t, lines[0], "[ERROR] ", c.cause)
			Contains(t, lines[1], "Fix: ", c.fix)
			Lacks(t, stderr, "sk-ant-secret")
			Equal(t, "the project", p.Sh(everything), before)
		})
	}
}

func TestTheWayOutOfADirtyTreeWorks(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("echo edit > README; touch new")
	p.Sh(regexp.MustCompile("`(git stash.*)`").FindStringSubmatch(p.Run(2, WriteOne).Stderr.String())[1])
	p.Run(0, WriteOne)
	Equal(t, "after the stash is back", p.Sh("git stash pop -q; cat README; ls new"), "edit\nnew")
}

func TestOutputForPeople(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(4)})
	p.Env = []string{"LOG_FILE=" + p.Home + "/run.log"}
	args := []string{
		"run", "--once", "--engine=none", "--gate", "test=true", "--agent-cmd",
		WriteOne + `; printf '\033[2Jhello\n\033]0;title\007'`,
	}

	stdout, stderr := p.Exec(0, args...)
	for line := range strings.Lines(stderr) {
		if !logLine.MatchString(line) {
			t.Errorf("not a log line: %q", line)
		}
	}
	Contains(t, stderr, "no cost cap", "[WARN] This run is unsealed", "[INFO]   agent | hello",
		"[SUCCESS] Gate test passed", "[SUCCESS] Accepted as")
	Lacks(t, stderr, "\x1b", "[DEBUG]")
	Contains(t, stdout, "exit code 0: the iteration was accepted", "1 of 4 done", "feature/001-write-file-1",
		"feat: Write file 1")
	Equal(t, "log file", Sh(t, p.Home, "cat run.log")+"\n", stderr)

	_, stderr = p.Exec(0, append(args, "--verbose")...)
	Contains(t, stderr, "[DEBUG] Gate test: running true")
	stdout, stderr = p.Exec(0, append(args, "--quiet")...)
	Equal(t, "stderr of --quiet", stderr, "")
	Contains(t, stdout, "3 of 4 done")
	p.Env = []string{"LOG_LEVEL=WARN"}
	_, stderr = p.Exec(0, args...)
	Contains(t, stderr, "[WARN]")
	Lacks(t, stderr, "[INFO]", "[SUCCESS]")
}

func TestTrust(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json":    PlanOf(3),
		".ralph/config.yaml": "engine: none\nmax_iterations: 60\nmodel: x\n",
	})
	run := []string{"run", "--once", "--agent-cmd", WriteOne}
	p.Exec(2, run...)
	stdout := p.OutputOf("trust")
	Equal(t, "shown", stdout, "Trusted until it changes:\n  max_iterations: 60\n  engine: none\n")
	p.Exec(0, run...)

	p.WriteFile(".ralph/config.yaml", "engine: none\nmax_iterations: 70\n")
	p.Exec(2, run...)
	for _, c := range []struct {
		answer string
		exit   int
	}{{"\n", 2}, {"y\n", 0}} {
		s := NewScreen(t)
		_, wait := s.Start(p, run...)
		s.Await("max_iterations: 70\r\n  engine: none\r\nTrust them?")
		s.Press(c.answer)
		Equal(t, "exit code", wait(), c.exit)
	}
}

func TestLoginInATerminal(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	s := NewScreen(t)
	before := s.Modes()
	_, wait := s.Start(p, "login")
	s.Await("Paste")
	s.Press(APIKey + "\n")
	Equal(t, "exit code", wait(), 0)
	s.Await("ANTHROPIC_API_KEY")
	Lacks(t, s.Text(), APIKey)
	Equal(t, "terminal modes", s.Modes(), before)

	stored := p.Home + "/.local/state/ralph-box/credentials.json"
	info, err := os.Stat(stored)
	Must(t, err)
	Equal(t, "mode", info.Mode(), 0o600)
	p.Exec(0, "login", "--forget")
	p.Sh("! test -e " + stored)

	s = NewScreen(t)
	_, wait = s.Start(p, "login")
	s.Await("Paste")
	s.Press("\x03")
	Equal(t, "exit code after Ctrl-C", wait(), 130)
	Equal(t, "terminal modes after Ctrl-C", s.Modes(), before)
}

func TestUnsealedAgentGetsAPlaceholderToo(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{
		"ANTHROPIC_API_KEY=" + APIKey, "CLAUDE_CODE_OAUTH_TOKEN=" + OAuthToken,
		"ANTHROPIC_BASE_URL=http://127.0.0.1:9", "MINE=kept",
	}
	seen := p.Run(0, "env; "+WriteOne).Text("agent.output")
	Contains(t, seen, "ANTHROPIC_API_KEY=ralph-box-placeholder-", "MINE=kept")
	Lacks(t, seen, APIKey, OAuthToken)
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": ".env\n", "package.json": `{"scripts": {"test": "x"}}`,
		".ralph/config.yaml": "allow_hosts: [docs.example]\nservices: {db: 'postgres:17'}"})
	p.WriteFile(".env", "")
	p.Env = []string{"DOCKER_HOST=unix://" + p.Home + "/none.sock", "API_TOKEN=" + SecretToken}
	before := p.Sh("ls -A; git branch")
	stdout := p.OutputOf("run", "--dry-run", "--env=API_TOKEN", "--publish=8080:3000")
	Contains(t, stdout, "a run would ask for it", "/workspace (writable): a volume that lasts",
		"Hidden    .env", "API_TOKEN", "docs.example", "db: postgres:17", "127.0.0.1:8080 to 3000",
		"test: npm run test")
	Lacks(t, stdout, SecretToken)
	Equal(t, "the project", p.Sh("ls -A; git branch"), before)
}
