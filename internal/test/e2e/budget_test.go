package e2e

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// pricedProject pays $0.50 for each answer of its service.
func pricedProject(t *testing.T, engine string, features int) *project {
	t.Helper()
	p := newProject(t, engine, Files{".ralph/prd.json": planOf(features)})
	Files{".config/ralph-box/config.yaml": "prices:\n  test-model: {input: 250, output: 2500}\n"}.Write(t, p.home)
	return p
}

func TestCapHoldsInTheMiddleOfAnIteration(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for flag, reason := range map[string]string{"--max-cost=1.25": "max_cost", "--max-tokens=3k": "max_tokens"} {
			p := pricedProject(t, engine, 1)
			requests := p.withService(answer{})
			s := p.run(4, writeOne+"; while :; do "+ask+"; done", flag)
			Equal(t, "reason", s.reason(), reason)
			Equal(t, "requests", requests.Load(), 3)
			Equal(t, "cost", s.one("run.finished").CostUSD, 1.5)
			Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
		}
	})
}

func TestWorkThatCrossesACapIsStillGated(t *testing.T) {
	t.Parallel()
	p := pricedProject(t, none, 4)
	p.withService(answer{})
	const agent = writeOne + "; " + ask + "; [ $RALPH_FEATURE_ID != 002 ] || " + ask
	accepted := p.run(4, agent, "--max-cost", "1.2").all("iteration.accepted")
	Equal(t, "features", len(accepted), 2)
	Equal(t, "their costs", [2]float64{accepted[0].CostUSD, accepted[1].CostUSD}, [2]float64{0.5, 1})

	// Finishing on the last of everything is success.
	summary, log := p.exec(0, "run", "--engine", "none", "--agent-cmd", agent, "--max-cost", "1", "--max-iterations", "2")
	Contains(t, log, "2 iterations, 2h an iteration", "$1.00")
	Contains(t, summary, "Write file 4 ($0.50)", "$1.00 for 2200 tokens")
}

func TestCostCapNeedsAPrice(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, nil)
	requests := p.withService(answer{})
	Contains(t, p.run(2, writeOne, "--max-cost", "5", "--model", "home-made").stderr.String(), `"home-made" is not known`, "prices:")
	Contains(t, p.run(2, ask, "--max-cost", "5").one("run.finished").Message, `"test-model" is not known`)
	Equal(t, "requests", requests.Load(), 0)

	summary, _ := p.exec(0, "run", "--engine", "none", "--agent-cmd", writeOne+"; "+ask)
	Contains(t, summary, "1100 tokens of unknown price")

	p = newProject(t, none, nil)
	p.env = []string{"CURSOR_API_KEY=key_of_the_test"}
	Contains(t, p.run(2, "", "--agent", "cursor", "--max-tokens", "1m").stderr.String(), "do not pass the gateway")
}

func TestTimeLimitOfARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, nil)
	Equal(t, "reason", p.run(4, "while :; do echo busy; sleep 0.1; done", "--max-time", "1s").reason(), "max_time")
	p.assertClean()
}
