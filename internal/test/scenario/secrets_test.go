package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestKnownSecretIsMaskedAndNeverCommitted(t *testing.T) {
	t.Parallel()
	const committed = "public-0123456789abcdef"
	p := NewProject(t, Files{"fixture": committed})
	p.Env = []string{"API_TOKEN=" + SecretToken, "LOG_FILE=" + p.Home + "/run.log"}
	s := p.Run(0, `echo "$API_TOKEN $TEST_TOKEN" | tee -a .ralph/progress.txt; echo $TEST_TOKEN > copy
		if grep -q 'secret is in leak'; then rm leak; else echo $API_TOKEN > leak; fi`,
		"--env=API_TOKEN", "--env=TEST_TOKEN="+committed, `--gate=lint=echo $API_TOKEN`)

	Equal(t, "attempts", s.One("iteration.accepted").Attempts, 2)
	Equal(t, "commit", p.Changes("HEAD"), "A copy")
	Contains(t, s.Text("agent.output"), "[secret] "+committed)
	Contains(t, p.Read(".ralph/progress.txt"), "[secret] "+committed)
	Equal(t, "a gate's log", p.Sh("cat "+s.All("gate.finished")[0].Log), "[secret]")
	Lacks(t, s.Stdout.String()+p.Read(".ralph/progress.txt"), SecretToken)
	Equal(t, "files that hold it", Sh(t, p.Home, "grep -rl --exclude-dir=workspaces "+SecretToken+" . || true"), "")
}
