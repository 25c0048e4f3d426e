package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// doctor returns each check as a line of "name status: detail | fix".
func (p *project) doctor(wantExit int, args ...string) string {
	p.Helper()
	stdout, _ := p.exec(wantExit, append([]string{"doctor", "--json", "--engine", p.engine}, args...)...)
	var report struct {
		OK     bool
		Checks []struct{ Name, Status, Detail, Fix string }
	}
	Must(p, json.Unmarshal([]byte(stdout), &report))
	Equal(p, "ok", report.OK, wantExit == 0)
	var lines strings.Builder
	for _, c := range report.Checks {
		Equal(p, c.Name+" has a fix", c.Fix != "", c.Status == "failed" || c.Status == "warning")
		lines.WriteString(c.Name + " " + c.Status + ": " + c.Detail + " | " + c.Fix + "\n")
	}
	return lines.String()
}

func TestDoctorOnAHealthyProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{
		"go.mod": "module m\n", "m.go": "package m\n", "fix_plan.md": "- [ ] Other\n", "PROMPT.md": "Be brief.\n",
		".ralph/config.yml": "maxIterations: 7\nenv: {TOKEN: hush}\nnotify_url: https://hooks.invalid/hush\nlog_file: logs/run.log\n",
	})
	p.env = []string{"ANTHROPIC_API_KEY=sk-ant-hush-hush", "CODEX_API_KEY=sk-hush-hush-hush", "SANITY_TOKEN=hush"}
	const everything = "git for-each-ref; ls -A; find . -type f -not -path './.git/*' | sort | xargs cksum; find .git/objects -type f | sort"
	before := p.sh(everything)
	stdout, stderr := p.exec(0, "doctor", "--engine=none", "--fallback-agent=codex", "--trust")
	Contains(t, stdout, "max_iterations = 7  (.ralph/config.yml:1)", "engine = none  (--engine)", "plan = .ralph/prd.json  (found)", "max_wait=6h",
		"--plan chooses fix_plan.md): 0 of 1 done, 0 blocked; next is 001, Write file 1", "rules come from PROMPT.md",
		"Claude Code uses ANTHROPIC_API_KEY; as the fallback, Codex uses CODEX_API_KEY", "test: go test", "for the state folder", "0 failed")
	Lacks(t, stdout+stderr, "hush")
	Equal(t, "the project", p.sh(everything), before)
}

func TestDoctorGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": "mdoel: a", ".ralph/prd.json": "{", "PROMPT.md": "\n"})
	p.sh("echo more >> README; git rev-parse HEAD > .git/MERGE_HEAD; git config commit.gpgsign true; git config gpg.program false")
	Contains(t, p.doctor(2, "--branch-name=main"),
		"config failed: .ralph/config.yaml: line 1", `did you mean "model"?`, "trust skipped: config failed", "plan failed", "checkout failed: a merge",
		"tree failed", "branch failed: the branch main is protected", "prompt failed", "credentials failed: Claude Code needs a key",
		"commits failed: commit.gpgsign", "gates warning", "lock ok")

	p.dir = t.TempDir()
	Files{"prd.json": planOf(2)}.Write(t, p.dir)
	Contains(t, p.doctor(2, "--agent-cmd=true"), "git ok: version", "repository failed", "git init", "tree skipped: repository failed",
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
		"blocked":   {Files{".ralph/prd.json": strings.Replace(planOf(1), "null", `"why"`, 1)}, nil, 3, "plan failed: .ralph/prd.json (found): 1 feature blocked"},
		"done":      {Files{".ralph/prd.json": strings.Replace(planOf(1), "false", "true", 1)}, nil, 0, "plan warning"},
		"untrusted": {Files{".ralph/config.yaml": "prompt_file: ../rules"}, nil, 2, "prompt skipped: trust failed"},
		"no log":    {Files{".ralph/config.yaml": "log_file: README/run.log"}, []string{"--trust"}, 2, "files failed: the log file"},
		"no price":  {nil, []string{"--max-cost=5", "--model=unheard-of"}, 2, "credentials failed: the price"},
		"no engine": {nil, []string{"--engine=docker"}, 1, "box skipped: engine failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, c.files)
			p.env = []string{"DOCKER_HOST=unix://" + p.home + "/none.sock"}
			flags := append([]string{"--agent-cmd=true"}, c.flags...)
			Contains(t, p.doctor(c.exit, flags...), c.want)
			p.exec(c.exit, append([]string{"run", "--engine=none"}, flags...)...)
		})
	}
}

func TestDoctorReadsThePlanFromSanity(t *testing.T) {
	t.Parallel()
	server := sanitytest.New(t)
	server.Put(planOf(3))
	p := newProject(t, none, Files{})
	p.env = append(server.Env(), "PRD_STORAGE=sanity", "AI_AGENT_CUSTOM_CMD=true")
	Contains(t, p.doctor(0), "sanity ok", "plan ok: from Sanity: 0 of 3 done")
	Lacks(t, server.Requests(), "mutate")

	p.env = append(p.env, "SANITY_TOKEN=sk-not-the-right-one")
	report := p.doctor(2)
	Contains(t, report, "sanity failed", "SANITY_TOKEN", "plan skipped: sanity failed")
	Lacks(t, report, "sk-not")
}

func TestDoctorBesideARunAndAfterItsCrash(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	s := p.start("touch half; echo working; sleep 600").until("working")
	Contains(t, p.doctor(2, "--agent-cmd=true"), "lock failed: another run", "engine ok: version", "box ok")
	Equal(t, "the run keeps its box", s.hasContainer(), true)

	s.signal(syscall.SIGKILL).wait(-1)
	Contains(t, p.doctor(0, "--agent-cmd=true", "--quick"), "last run warning", "box skipped: --quick")
	p.run(0, writeOne)
	Equal(t, "what the crash left", p.changesIn("recovered"), "A half")
}

func TestDoctorTriesTheBox(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	install := "agent_cmd: exit\ninstall: curl -s --noproxy '' " + server.URL + " | grep 404\n"
	p := newProject(t, docker, Files{"compose.yaml": "services: {cache: {image: 'redis:8'}}", ".ralph/config.yaml": install})

	stdout, _ := p.exec(3, "doctor")
	offer := `allow_hosts: ["` + host + `"]`
	Contains(t, stdout, "✗ install", offer, "image: redis:8")
	Files{".ralph/config.yaml": install + offer}.Write(t, p.dir)
	Contains(t, p.doctor(2), "trust failed", "box skipped: trust failed")
	Contains(t, p.doctor(0, "--trust"), " is there", "every install step and setup command passes")
	p.assertClean()
}
