package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestReaderThatStallsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WriteOne + `; yes "$(printf %0999d 0)" | head -n 6000`)
	Eventually(t, "both features are done", func() bool {
		return !strings.Contains(p.Read(".ralph/prd.json"), "false")
	})
	s.Wait(0) // which checks that each line is a whole event
	Equal(t, "accepted", len(s.All("iteration.accepted")), 2)
	Equal(t, "the last event", s.Last().Type, "run.finished")
	Contains(t, s.Text("notice"), "read too slowly")
}

func TestClosedOutputDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	cmd := p.Command("run", "--json", "--engine=none", "--agent-cmd", WriteOne)
	stdout, err := cmd.StdoutPipe()
	Must(t, err, stdout.Close(), cmd.Run())
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2")
}

func TestControlSequencesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	const noise = `printf 'a\033[2Jb\033]0;title\007c\rd\010e\302\23331mf\033Pq\n'`
	stdout, stderr := p.Exec(3, "run", "--engine=none",
		"--agent-cmd", noise+"; "+noise+" >&2; printf '<fatal>'; "+noise)
	Contains(t, stderr, "agent | abcde", "agent ! abcde")
	Lacks(t, stdout+stderr, "\x1b", "\r", "\b", "\a", "\u009b")
}
