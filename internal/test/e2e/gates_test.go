package e2e

import (
	"os"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestGateThatCannotRunHasFailed(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	for gate, want := range map[string]string{
		"no-such-linter .":   "no-such-linter was not found | image.packages",
		"sh scripts/gone.sh": "scripts/gone.sh was not found | image.packages",
		"sleep 1000":         "timed out after 5s | --gate-timeout",
		// The shell outlives the process that is killed, and hides its status.
		"tail /dev/zero; true": "killed for lack of memory | --memory",
	} {
		s := p.Run(3, "echo ran", "--gate=lint="+gate, "--gate-timeout=5s", "--memory=256m")
		cause, fix, _ := strings.Cut(want, " | ")
		Contains(t, s.One("run.finished").Message, "gate lint failed", cause)
		Contains(t, s.One("run.finished").Fix, fix)
		Equal(t, "agent's output", s.Text("agent.output"), "")
	}
}

func TestFeedbackIsShortAndLogsAreWhole(t *testing.T) {
	t.Parallel()
	const tests = `const test = require('node:test'), assert = require('node:assert')
const broken = require('node:fs').existsSync('broken')
for (let n = 1; n <= 138; n++) test('case ' + n, () =>
  assert.ok(!broken, 'wrong in case ' + n + '\n' + 'padding\n'.repeat(1500)))`
	p := newFixture(t, "node", Files{
		"test/sum.test.js":     tests,
		"test/product.test.js": "",
		".ralph/config.yaml":   "gates: {test: node --test test/sum.test.js, lint: off}",
	})
	stdout, stderr := p.Exec(0, "gates", "--agent=custom")
	Contains(t, stdout, "138 passed")
	if lines := strings.Count(stdout+stderr, "\n"); lines >= 10 {
		t.Errorf("%d lines:\n%s%s", lines, stderr, stdout)
	}

	s := p.Run(0,
		`if [ $RALPH_ATTEMPT = 1 ]; then touch broken; else mv broken mended; sed -n '/^# Fix this/,/^# How/p'; fi`)
	section := s.Text("agent.output")
	failure := s.LastFailure("test")
	Contains(t, section, "138 failed", "wrong in case 1\n", "wrong in case 2\n")
	log, err := os.ReadFile(failure.Log)
	Must(t, err)
	Contains(t, string(log[len(log)-100_000:]), "wrong in case 138")
	if len(section) >= 8000 || len(log) < 2<<20 {
		t.Errorf("%d bytes in the prompt, of %d", len(section), len(log))
	}
}
