package scenario

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	"github.com/ralph-box/ralph-box/internal/test/lineartest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newSmallContextProject has a context window that one answer of its model, of 1,000 tokens, fills
// to this percent.
func newSmallContextProject(t *testing.T, percent int, more string) *Project {
	t.Helper()
	plan := strings.Replace(PlanOf(1), `"type"`, `"linear_issue": "ENG-7", "type"`, 1)
	p := NewProject(t, Files{
		".ralph/prd.json":    plan,
		".ralph/config.yaml": fmt.Sprintf("context_window: %d\n%s", 100_000/percent, more),
	})
	p.ServeModel(Answer{})
	return p
}

// takesOver finishes the feature if its prompt has a handoff.
const takesOver = `if grep 'context_at_checkpoint' >> work; then exit; fi; echo half > work; `

func TestAnyAgentIsEndedForACheckpoint(t *testing.T) {
	t.Parallel()
	for level, c := range map[string]struct {
		percent          int
		agent, inHandoff string
	}{
		"L1": {72, AskModel + "; echo '<handoff>'; seq 30; echo 'the rest is easy</handoff>'", "the rest is easy"},
		"L2": {
			86, "echo 'noted on the way' >> .ralph/progress.txt; while :; do " + AskModel + "; sleep 0.1; done",
			"noted on the way",
		},
		"L3": {96, AskModel + "; sleep 1000", ""},
	} {
		p := newSmallContextProject(t, c.percent, "fix_attempts: 0")
		s := p.Run(0, takesOver+c.agent, "--max-iterations", "1")
		Equal(t, "saved as", p.Sh("git log -1 --format=%s "+p.SavedRefs("checkpoint")[0]),
			fmt.Sprintf("[WIP] 001 Write file 1 - checkpoint (%s at %d%%)", level, c.percent))
		Equal(t, "the work of both", p.Sh("git show HEAD:work | xargs"),
			fmt.Sprintf("half context_at_checkpoint: %d%%", c.percent))
		Contains(t, s.Handoff(), "checkpoint_trigger: "+level, "\n- work\n", c.inHandoff)
		Equal(t, "requests", len(s.All("model.replied")), 1)
	}
}

func TestAgentThatFinishesInAFullContextIsGated(t *testing.T) {
	t.Parallel()
	s := newSmallContextProject(t, 86, "").Run(0, WriteOne+"; "+AskModel)
	Equal(t, "alerts and checkpoints", fmt.Sprint(len(s.All("context.alert")), len(s.All("checkpoint.saved"))), "1 0")
}

func TestCheckpointsAreCapped(t *testing.T) {
	t.Parallel()
	p := newSmallContextProject(t, 86, "max_checkpoints: 2")
	s := p.Run(3, "touch same; "+AskModel+"; "+AskModel)
	Equal(t, "checkpoints", len(s.All("checkpoint.saved")), 2)
	Equal(t, "refs for one tree", len(p.SavedRefs("checkpoint")), 1)
	Contains(t, s.One("feature.blocked").Reason, "split it")
}

func TestHandoffReachesLinear(t *testing.T) {
	t.Parallel()
	linear := lineartest.New(t)
	linear.AddIssue("ENG-7")
	linear.AddLabel("context-checkpointed", "ENG")
	run := func() *Session {
		p := newSmallContextProject(t, 86, "")
		p.Env = append(p.Env, linear.Env()...)
		return p.Run(0, takesOver+`echo "key: $LINEAR_API_KEY."; `+AskModel+"; "+AskModel)
	}
	Equal(t, "the agent's output", run().Text("agent.output"), "key: .")
	Contains(t, strings.Join(linear.Comments("ENG-7"), ""), "Files in progress", "86%")
	Equal(t, "labels", fmt.Sprint(linear.Labels("ENG-7")), "[context-checkpointed]")

	linear.Fail(401)
	Contains(t, run().Text("notice"), "Linear: ")
}

func TestMemoryIsFilledAndRecalledForAnyAgent(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes})
	s := p.Run(0, WriteOne+`; recalled=$(sed -n '/^# Memory/,/^# Recent/p')
		case $RALPH_ITERATION in
		1) ralph-box memory observe discovery 'The port is 8081'; echo on fire > broken ;;
		2) echo "$recalled" | grep -o 'it is on fire' ;;
		3) cd /; ralph-box memory search port; ralph-box memory import - </dev/null || echo no import ;;
		esac`, NoBroken)
	Contains(t, s.Text("agent.output"), "it is on fire", "The port is 8081", "no import")
	found := p.OutputOf("memory", "search", "--type", "ralph_iteration", "--json", "file")
	Contains(t, found, "f002.txt")
}
