package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestRunVerifyConverges(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json":    OpenPlan(`{"checks": [{"type": "cli", "run": "sh app.sh", "expect": "hello"}]}`),
		".ralph/config.yaml": "require_tests: false\n",
	})
	s := p.Run(0, `grep -o 'sh app.sh' | head -n 1
		if [ $RALPH_FEATURE_ID = 001 ]; then echo 'echo TODO' > app.sh
		else echo 'echo hello' > app.sh; fi`, "--verify")
	Equal(t, "the check, in both prompts", s.Text("agent.output"), "sh app.sh\nsh app.sh")
	Equal(t, "ending", s.One("run.finished").Message, "every feature is done, and every criterion confirmed")
	Equal(t, "ticks", len(s.All("verify.finished")), 2)

	// Only what is committed counts.
	p.Sh("echo 'echo TODO' > app.sh")
	before := p.Read(".ralph/prd.json")
	p.Verify(0, "--force", "--agent", "custom")
	p.Sh("git commit -qam broken")
	Equal(t, "a dry run", Verdicts(p.Verify(3, "--dry-run", "--agent", "custom")), "001:REGRESSION")
	Equal(t, "the plan after it", p.Read(".ralph/prd.json"), before)
}

func TestCriterionThatKeepsFailingIsBounced(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": DonePlan(`{"checks": [{"run": "echo no", "expect": "yes"}]}`)})
	s := p.Run(3, WriteOne, "--verify")
	Equal(t, "correctives", len(s.All("iteration.accepted")), 3)
	Contains(t, s.Stdout.String(), "BOUNCED")
}

func TestWhatMakesAVerdictStale(t *testing.T) {
	t.Parallel()
	const check = `{"checks": [{"run": "sh calc.sh 2+3", "expect": "5"%s}]}`
	p := NewProject(t, Files{
		".ralph/prd.json": DonePlan(fmt.Sprintf(check, "")), "calc.sh": "echo 5",
		"specs/a/spec.md": "```yaml\nchecks: [{run: 'false', exit_code: 0}]\n```",
		"specs/b/spec.md": "```yaml\nchecks: [{run: 'true', exit_code: 0}]\n```",
	})
	p.Verify(0)
	p.WriteFile(".ralph/prd.json",
		DonePlan(fmt.Sprintf(check, `, "perturbed": {"run": "sh calc.sh 4+4", "expect": "8"}`)))
	Equal(t, "with another input", Verdicts(p.Verify(3)), "001:SUSPECTED-GAMING")

	Equal(t, "one spec", Verdicts(p.Verify(3, "--spec", "specs/a/spec.md")), "a-spec:HOLLOW")
	Equal(t, "its namesake", Verdicts(p.Verify(0, "--spec", "specs/b/spec.md")), "b-spec:CONFIRMED")
}

func TestDeployedProductNeedsNoEngine(t *testing.T) {
	t.Parallel()
	var version, looks atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Version", fmt.Sprint("v", version.Load()))
		if r.URL.Path == "/api" {
			looks.Add(1)
			fmt.Fprintf(w, `{"ok": %t}`, version.Load() == 0)
		}
	}))
	defer server.Close()
	p := NewPlanlessProject(t, Files{
		"spec.md": "# Health\n```json\n{\"checks\": [{\"path\": \"/api\", \"json\": {\"ok\": true}}]}\n```\n",
	})
	p.WriteHomeFile(".config/ralph-box/config.yaml", "verify: {version: X-Version, interval: 0.05s}")
	p.Engine = Docker
	p.Env = []string{"DOCKER_HOST=unix://" + p.Home + "/no-engine"}
	args := []string{"--spec", "spec.md", "--url", server.URL}
	p.Verify(0, args...)
	p.Verify(0, args...)
	Equal(t, "looks at one version", looks.Load(), 1)

	watch := p.Command(append([]string{"verify", "--watch"}, args...)...)
	Must(t, watch.Start())
	version.Store(1)
	Eventually(t, "the watch has judged the new version", func() bool {
		return strings.Contains(Sh(t, p.Home, "cat .local/state/ralph-box/projects/*/verified/*"), "REGRESSION")
	})
	Must(t, watch.Process.Signal(os.Interrupt))
	_ = watch.Wait()
	Equal(t, "exit code", watch.ProcessState.ExitCode(), 130)

	server.Close()
	Equal(t, "out of reach", Verdicts(p.Verify(3, args...)), "spec:NOT-RUN")
}
