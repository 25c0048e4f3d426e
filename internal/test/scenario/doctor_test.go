package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDoctorOnAHealthyProject(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		"go.mod": "module m\n", "m.go": "package m\n", "fix_plan.md": "- [ ] Other\n", "PROMPT.md": "Be brief.\n",
		".ralph/config.yml": "maxIterations: 7\nenv: {TOKEN: hush}\nnotify_url: https://hooks.invalid/hush\n" +
			"log_file: logs/run.log\n",
	})
	p.Env = []string{"ANTHROPIC_API_KEY=sk-ant-hush-hush", "CODEX_API_KEY=sk-hush-hush-hush", "SANITY_TOKEN=hush"}
	const everything = `git for-each-ref
		ls -A; find . -type f -not -path './.git/*' | sort | xargs cksum; find .git/objects -type f | sort`
	before := p.Sh(everything)
	stdout, stderr := p.Exec(0, "doctor", "--engine=none", "--fallback-agent=codex", "--trust")
	Contains(t, stdout, "max_iterations = 7  (.ralph/config.yml:1)", "engine = none  (--engine)",
		"plan = .ralph/prd.json  (found)",
		"--plan chooses fix_plan.md): 0 of 1 done, 0 blocked; next is 001, Write file 1", "rules come from PROMPT.md",
		"Claude Code uses ANTHROPIC_API_KEY at api.anthropic.com, with its own default model",
		"as the fallback, Codex uses CODEX_API_KEY", "test: go test",
		"for the state folder", "0 failed")
	Lacks(t, stdout+stderr, "hush", "max_wait")
	Equal(t, "the project", p.Sh(everything), before)
}

func TestDoctorGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": "mdoel: a", ".ralph/prd.json": "{", "PROMPT.md": "\n"})
	p.Sh(`echo more >> README; git rev-parse HEAD > .git/MERGE_HEAD; git config commit.gpgsign true
		git config gpg.program false`)
	Contains(t, p.Doctor(2, "--branch-name=main"),
		"config failed: .ralph/config.yaml: line 1", `did you mean "model"?`, "trust skipped: config failed",
		"plan failed", "checkout failed: a merge", "tree failed", "branch failed: the branch main is protected",
		"prompt failed", "credentials failed: Claude Code needs a key",
		"commits failed: commit.gpgsign", "gates warning", "lock ok")

	p.Dir = t.TempDir()
	p.WriteFile("prd.json", PlanOf(2))
	Contains(t, p.Doctor(2, "--agent-cmd=true"), "git ok: version", "repository failed", "git init",
		"tree skipped: repository failed",
		"plan ok: prd.json (found): 0 of 2", "credentials ok")
}

func TestDoctorExitsAsARunWould(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files Files
		flags []string
		exit  int
		want  string
	}{
		"blocked": {
			files: Files{".ralph/prd.json": strings.Replace(PlanOf(1), "null", `"why"`, 1)},
			exit:  3,
			want:  "plan failed: .ralph/prd.json (found): 1 feature blocked",
		},
		"done": {
			files: Files{".ralph/prd.json": strings.Replace(PlanOf(1), "false", "true", 1)},
			want:  "plan warning",
		},
		"untrusted": {
			files: Files{".ralph/config.yaml": "prompt_file: ../rules"},
			exit:  2,
			want:  "prompt skipped: trust failed",
		},
		"no log": {
			files: Files{".ralph/config.yaml": "log_file: README/run.log"},
			flags: []string{"--trust"},
			exit:  2,
			want:  "files failed: the log file",
		},
		"no engine": {flags: []string{"--engine=docker"}, exit: 1, want: "box skipped: engine failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, c.files)
			p.Env = []string{"DOCKER_HOST=unix://" + p.Home + "/none.sock"}
			flags := append([]string{"--agent-cmd=true"}, c.flags...)
			Contains(t, p.Doctor(c.exit, flags...), c.want)
			p.Exec(c.exit, append([]string{"run", "--engine=none"}, flags...)...)
		})
	}
}

func TestDoctorReadsThePlanFromSanity(t *testing.T) {
	t.Parallel()
	server := sanitytest.New(t)
	server.Put(PlanOf(3))
	p := NewProject(t, nil)
	p.Env = append(server.Env(), "PRD_STORAGE=sanity", "AI_AGENT_CUSTOM_CMD=true")
	Contains(t, p.Doctor(0), "sanity ok", "plan ok: from Sanity: 0 of 3 done")
	Lacks(t, server.Requests(), "mutate")

	p.Env = append(p.Env, "SANITY_TOKEN=sk-not-the-right-one")
	report := p.Doctor(2)
	Contains(t, report, "sanity failed", "SANITY_TOKEN", "plan skipped: sanity failed")
	Lacks(t, report, "sk-not")
}
