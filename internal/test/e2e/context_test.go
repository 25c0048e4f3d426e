package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/lineartest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// narrowProject has a context that one answer of its service, of 1,000 tokens, fills to this percent.
func narrowProject(t *testing.T, engine string, percent int, more string) *project {
	t.Helper()
	plan := strings.Replace(planOf(1), `"type"`, `"linear_issue": "ENG-7", "type"`, 1)
	p := newProject(t, engine, Files{".ralph/prd.json": plan, ".ralph/config.yaml": fmt.Sprintf("context_window: %d\n%s", 100_000/percent, more)})
	p.withService(answer{})
	return p
}

func (s *session) handoff() string {
	s.Helper()
	document, err := os.ReadFile(s.all("checkpoint.saved")[0].Handoff)
	Must(s, err)
	return string(document)
}

// takesOver finishes the feature if its prompt has a handoff.
const takesOver = `if grep 'context_at_checkpoint' >> work; then exit; fi; echo half > work; `

func TestAnyAgentIsEndedForACheckpoint(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for level, c := range map[string]struct {
			percent int
			agent   string
		}{
			"L1": {72, ask + "; echo '<handoff>'; seq 30; echo 'the rest is easy</handoff>'"},
			"L2": {86, "echo 'noted on the way' >> .ralph/progress.txt; while :; do " + ask + "; sleep 0.1; done"},
			"L3": {96, ask + "; sleep 1000"},
		} {
			p := narrowProject(t, engine, c.percent, "fix_attempts: 0")
			s := p.run(0, takesOver+c.agent, "--max-iterations", "1")
			Equal(t, "saved as", p.sh("git log -1 --format=%s "+p.saved("checkpoint")[0]), fmt.Sprintf("[WIP] 001 Write file 1 - checkpoint (%s at %d%%)", level, c.percent))
			Equal(t, "the work of both", p.sh("git show HEAD:work | xargs"), fmt.Sprintf("half context_at_checkpoint: %d%%", c.percent))
			Contains(t, s.handoff(), "checkpoint_trigger: "+level, "\n- work\n", map[string]string{"L1": "the rest is easy", "L2": "noted on the way"}[level])
			Equal(t, "requests", len(s.all("model.replied")), 1)
		}
	})
}

func TestAgentThatFinishesInAFullContextIsGated(t *testing.T) {
	t.Parallel()
	s := narrowProject(t, none, 86, "").run(0, writeOne+"; "+ask)
	Equal(t, "alerts and checkpoints", fmt.Sprint(len(s.all("context.alert")), len(s.all("checkpoint.saved"))), "1 0")
}

func TestCheckpointsAreCapped(t *testing.T) {
	t.Parallel()
	p := narrowProject(t, none, 86, "max_checkpoints: 2")
	s := p.run(3, "touch same; "+ask+"; "+ask)
	Equal(t, "checkpoints", len(s.all("checkpoint.saved")), 2)
	Equal(t, "refs for one tree", len(p.saved("checkpoint")), 1)
	Contains(t, s.one("feature.blocked").Reason, "split it")
}

func TestHandoffReachesLinear(t *testing.T) {
	t.Parallel()
	linear := lineartest.New(t)
	linear.AddIssue("ENG-7")
	linear.AddLabel("context-checkpointed", "ENG")
	run := func() *session {
		p := narrowProject(t, none, 86, "")
		p.env = append(p.env, linear.Env()...)
		return p.run(0, takesOver+`echo "key: $LINEAR_API_KEY."; `+ask+"; "+ask)
	}
	Equal(t, "the agent's output", run().text("agent.output"), "key: .")
	Contains(t, strings.Join(linear.Comments("ENG-7"), ""), "Files in progress", "86%")
	Equal(t, "labels", fmt.Sprint(linear.Labels("ENG-7")), "[context-checkpointed]")

	linear.Fail(401)
	Contains(t, run().text("notice"), "Linear: ")
}

func TestMemoryIsFilledAndRecalledForAnyAgent(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": "fix_attempts: 0"})
		s := p.run(0, writeOne+`; recalled=$(sed -n '/^# Memory/,/^# Recent/p')
			case $RALPH_ITERATION in
			1) ralph-box memory observe discovery 'The port is 8081'; echo on fire > broken ;;
			2) echo "$recalled" | grep -o 'it is on fire' ;;
			3) cd /; ralph-box memory search port; ralph-box memory import - </dev/null || echo no import ;;
			esac`, noBroken)
		Contains(t, s.text("agent.output"), "it is on fire", "The port is 8081", "no import")
		found, _ := p.exec(0, "memory", "search", "--type", "ralph_iteration", "--json", "file")
		Contains(t, found, "f002.txt")
	})
}
