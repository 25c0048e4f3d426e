package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCostCapHoldsForClaudeCodesDefaultModelOfUnknownPrice(t *testing.T) {
	t.Parallel()
	const unlisted = "claude-opus-99"
	m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
		"001/1": {write("a", "a"), {say: "Done."}},
		"002/1": {write("b", "b")},
	})
	p := newNodeProject(t, 2, m)
	// This gives the CLI another default model, as its next release would. The run itself names no model.
	p.WriteFile(".claude/settings.json", `{"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "`+unlisted+`"}}`)
	p.Sh("git commit -qam settings")

	// At Anthropic's highest price, a reply costs $0.0165, so the third crosses the cap.
	s := p.Run(4, "", "--max-cost", "0.04")
	Contains(t, m.received(), `"model":"`+unlisted+`"`)
	Equal(t, "reason", s.Reason(), "max_cost")
	Equal(t, "accepted", len(s.All("iteration.accepted")), 1)
	Equal(t, "replies", len(s.All("model.replied")), 3)
	Equal(t, "a reply's cost", s.All("model.replied")[0].CostUSD, 0.0165)
	Equal(t, "warnings", strings.Count(s.Text("notice"), `"`+unlisted+`" is not known`), 1)
	Contains(t, s.Stdout.String(), `"unpriced":true`, `"cost_at_highest_price":true`)
	Contains(t, p.OutputOf("report", "--json"), `"models":[{"model":"`+unlisted+`"`)
}
