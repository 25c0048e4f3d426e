package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // the flaw was Go 1.6's
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A gitLabJob is the template's, with the keys that a runner acts on.
type gitLabJob struct {
	Variables    map[string]string
	BeforeScript []string `yaml:"before_script"`
	Script       []string
	AllowFailure struct {
		ExitCodes []int `yaml:"exit_codes"`
	} `yaml:"allow_failure"`
	Cache     struct{ Paths []string }
	Artifacts struct{ Reports struct{ JUnit string } }
}

// serveGit is acme/app over HTTP, where the job's own token may only fetch.
func serveGit(t *testing.T, bare string) (url string) {
	git, err := exec.LookPath("git")
	Must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/acme/app.git",
		Env: []string{"GIT_PROJECT_ROOT=" + bare, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bot"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		if token == ForgeToken || token == "of-the-job" && !strings.Contains(r.URL.String(), "receive-pack") {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="GitLab"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/acme/app"
}

func TestServerGitLabJobGoesOnNightAfterNight(t *testing.T) {
	skipUnlessAll(t)
	var template map[string]gitLabJob
	Must(t, yaml.Unmarshal([]byte(readExample(t, "gitlab/ralph-box.gitlab-ci.yml")), &template))
	job := template["ralph-box"]
	p := newDockerProject(t, Files{"prd.json": PlanOf(3)})
	f := NewForge(p, GitLab)
	url := serveGit(t, f.Bare)
	runner := t.TempDir()
	checkout := filepath.Join(runner, "app")
	cache := job.Cache.Paths[0]
	Files{
		"go": fmt.Sprintf("#!/bin/sh\n[ $1 = install ] && ln -sf %q %q\n", Binary, runner+"/ralph-box"),
	}.Write(t, runner)
	Sh(t, runner, "chmod +x go; mkdir "+cache)

	// A night has a new shallow checkout, and of the last one only the cache.
	night := func(wantExit int, variables ...string) string {
		t.Helper()
		withToken := strings.Replace(url, "://", "://gitlab-ci-token:of-the-job@", 1)
		Sh(t, runner, fmt.Sprintf(`rm -rf app state; git clone -q --depth 1 --branch main %s.git app
			git -C app checkout -q --detach; git -C app branch -qD main; cp -R %s app`, withToken, cache))
		cmd := p.Command()
		cmd.Path = "/bin/bash"
		cmd.Dir = checkout
		cmd.Args = []string{
			"bash", "-eo", "pipefail", "-c",
			"PATH=" + runner + ":$PATH\n" + strings.Join(slices.Concat(job.BeforeScript, job.Script), "\n"),
		}
		for name, value := range job.Variables {
			if !strings.HasPrefix(name, "DOCKER_") { // the test's engine stands in for the service
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		cmd.Env = slices.Concat(cmd.Env, []string{
			"CI=true", "GITLAB_CI=true", "CI_PROJECT_URL=" + url, "CI_PROJECT_DIR=" + checkout,
			"GITLAB_USER_NAME=Night Shift", "GITLAB_USER_EMAIL=night@example.test",
			"RALPH_STATE_DIR=" + runner + "/state", "RALPH_IMAGE=" + image(t), "PRD_FILE=prd.json",
			"AI_AGENT_CUSTOM_CMD=" + WriteOne, "RALPH_ARGS=--max-iterations 1",
		}, variables)
		stdout, stderr := p.ExecCommand(wantExit, cmd)
		Sh(t, runner, fmt.Sprintf("[ ! -e app/%[1]s ] || { rm -r %[1]s; cp -R app/%[1]s .; }", cache))
		return stdout + stderr
	}

	Contains(t, night(1, "GITLAB_TOKEN=expired"), "Fix:")
	Lacks(t, night(4), ForgeToken)
	Equal(t, "a limit is allowed", slices.Contains(job.AllowFailure.ExitCodes, 4), true)
	Equal(t, "a draft", f.State().Draft, true)
	Contains(t, Sh(t, checkout, "cat "+job.Artifacts.Reports.JUnit), "Write file 1")
	Contains(t, Sh(t, checkout, "cat .ralph-box-report/report.html"), "Write file 1")
	Equal(t, "files with the token", Sh(t, runner, "grep -rl "+ForgeToken+" . || true"), "")
	Sh(t, runner, "ls state/projects/*/ledger.db")
	first := gjson.Get(Sh(t, checkout, "head -n 1 .ralph-box-report/events.jsonl"), "run").Str

	f.RefusePushes("Sign your commits")
	Contains(t, night(1), "was not pushed")
	Contains(t, Sh(t, checkout, "git bundle list-heads .ralph-box-report/work.bundle"), FirstBranch)

	f.AcceptPushes()
	night(0, "RALPH_ARGS=")
	Equal(t, "a draft", f.State().Draft, false)
	Equal(t, "the commits' authors", Sh(t, f.Bare, "git log --format=%an main.."+f.State().Branch),
		"Night Shift\nNight Shift\nNight Shift")
	Contains(t, Sh(t, checkout, "RALPH_STATE_DIR=../state ../ralph-box logs --run "+first), "Write file 1")
}
