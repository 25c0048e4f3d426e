package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newPricedProject pays $0.50 for each answer of its service.
func newPricedProject(t *testing.T, features int) *Project {
	t.Helper()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(features)})
	p.WriteHomeFile(".config/ralph-box/config.yaml", "prices:\n  test-model: {input: 250, output: 2500}\n")
	return p
}

func TestCapHoldsInTheMiddleOfAnIteration(t *testing.T) {
	t.Parallel()
	for flag, reason := range map[string]string{"--max-cost=1.25": "max_cost", "--max-tokens=3k": "max_tokens"} {
		p := newPricedProject(t, 1)
		requests := p.ServeModel(Answer{})
		s := p.Run(4, WriteOne+"; while :; do "+AskModel+"; done", flag)
		Equal(t, "reason", s.Reason(), reason)
		Equal(t, "requests", requests.Load(), 3)
		Equal(t, "cost", s.One("run.finished").CostUSD, 1.5)
		Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
	}
}

func TestWorkThatCrossesACapIsStillGated(t *testing.T) {
	t.Parallel()
	p := newPricedProject(t, 4)
	p.ServeModel(Answer{})
	const agent = WriteOne + "; " + AskModel + "; [ $RALPH_FEATURE_ID != 002 ] || " + AskModel
	accepted := p.Run(4, agent, "--max-cost", "1.2").All("iteration.accepted")
	Equal(t, "features", len(accepted), 2)
	Equal(t, "their costs", [2]float64{accepted[0].CostUSD, accepted[1].CostUSD}, [2]float64{0.5, 1})

	// Finishing on the last of everything is success.
	summary, log := p.Exec(0, "run", "--engine=none", "--agent-cmd", agent, "--max-cost", "1", "--max-iterations", "2")
	Contains(t, log, "2 iterations, 2h an iteration", "$1.00")
	Contains(t, summary, "Write file 4 ($0.50)", "$1.00 for 2200 tokens")
}

func TestCostCapHoldsForAModelOfUnknownPrice(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	requests := p.ServeModel(Answer{})
	summary, log := p.Exec(4, "run", "--engine=none", "--max-cost", "0.05", "--model", "home-made",
		"--agent-cmd", "while :; do "+AskModel+"; done")
	Equal(t, "requests", requests.Load(), 3)
	Equal(t, "warnings", strings.Count(log, `"test-model" is not known`), 1)
	Contains(t, summary, "$0.07 for 3300 tokens, with a model of unknown price counted at its vendor's highest")
}

func TestCapNeedsTheGateway(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"CURSOR_API_KEY=key_of_the_test"}
	Contains(t, p.Run(2, "", "--agent", "cursor", "--max-tokens", "1m").Stderr.String(), "do not pass the gateway")
}

func TestTimeLimitOfARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	Equal(t, "reason", p.Run(4, "while :; do echo busy; sleep 0.1; done", "--max-time", "4s").Reason(), "max_time")
	p.AssertClean()
}
