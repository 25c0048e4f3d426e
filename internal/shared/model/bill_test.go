package model

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// chargesOf describes each charge on a bill, with a question mark after a model that has no price.
func chargesOf(bill Bill) string {
	var all []string
	for _, charge := range Prices(nil).Charges(bill) {
		if charge.IsUnpriced {
			charge.Model += "?"
		}
		all = append(all, fmt.Sprintf("%s %.7g", charge.Model, charge.CostUSD))
	}
	return strings.Join(all, ", ")
}

type costCase struct {
	model  string
	usage  Usage
	extras Extras
	want   float64
}

func (c costCase) check(t *testing.T) {
	t.Helper()
	bill := Bill{Asked: c.model, Model: c.model, Usage: c.usage, Extras: c.extras}
	Equal(t, fmt.Sprintf("%+v", bill), chargesOf(bill), fmt.Sprintf("%s %.7g", c.model, c.want))
}

func withInput(tokens int64) Usage {
	return Usage{Input: tokens, Output: 100, CacheRead: 10_000, CacheWrite: 4000}
}

// Each figure is the total_cost_usd that Claude Code 2.1.358 reported for one scripted reply with that usage.
func TestCostIsWhatClaudeCodeReports(t *testing.T) {
	small := withInput(1000)
	hour := Extras{HourCacheWrite: 3000}
	fast := Extras{Tier: Fast}
	for _, c := range []costCase{
		{"claude-opus-5-6", small, Extras{}, 0.028},
		{"claude-opus-5-6", small, hour, 0.037},
		{"claude-opus-5-6", small, Extras{HourCacheWrite: 3000, Tier: Fast}, 0.074},
		{"claude-opus-5-6", small, Extras{IsRegional: true, Tools: ToolUse{WebSearches: 2}}, 0.0508},
		{"claude-opus-5-6", withInput(300_000), Extras{}, 1.224},
		{"claude-opus-4-6", small, fast, 0.225},
		{"claude-opus-4-7", small, fast, 0.225},
		{"claude-opus-4-8", small, fast, 0.075},
		{"claude-sonnet-4-6", withInput(300_000), Extras{}, 0.9195},
		{"claude-fable-5-2", withInput(300_000), Extras{}, 2.446},
		{"claude-mythos-5-1", withInput(300_000), Extras{}, 3.0575},
		{"claude-haiku-5-5", withInput(86_000), hour, 0.009475},
		{"claude-haiku-5-5", withInput(86_001), hour, 0.0473755},
	} {
		c.check(t)
	}
}

func TestCostIsWhatTheVendorsList(t *testing.T) {
	output := Usage{Output: 1e6}
	for _, c := range []costCase{
		{"gpt-5.5", Usage{Input: 272_000, Output: 1e6}, Extras{}, 1.36 + 30},
		{"gpt-5.5", Usage{Input: 200_000, CacheRead: 100_000, Output: 1e6}, Extras{}, 2 + 0.1 + 45},
		{"gpt-4.1", Usage{Input: 1e6}, Extras{}, 2},
		{"gemini-2.5-pro", Usage{Input: 1e6, Output: 1e6}, Extras{}, 2.5 + 15},
		{"gemini-2.5-flash", Usage{Input: 1e6}, Extras{}, 0.3},
		{"claude-sonnet-4-5@20250929", Usage{Input: 1e6, Output: 1e6}, Extras{}, 6 + 22.5},

		{"gpt-5.5", output, Extras{Tier: Fast}, 75},
		{"gpt-6-astra", output, Extras{Tier: Fast}, 100},
		{"gpt-6-astra", output, Extras{Tier: Ultrafast}, 300},
		{"gpt-5", output, Extras{Tier: Flex}, 5},
		{"gemini-3.1-pro-preview", output, Extras{Tier: Fast}, 21.6},

		{"us.anthropic.claude-opus-5-5", output, Extras{}, 22},
		{"global.anthropic.claude-opus-5-5", output, Extras{}, 20},
		{"us.anthropic.claude-opus-4-1-20250805-v1:0", output, Extras{}, 75},

		{"gpt-5", Usage{}, Extras{Tier: Fast, Tools: ToolUse{WebSearches: 1000, FileSearches: 1000}}, 12.5},
		{"gpt-5", Usage{}, Extras{Tools: ToolUse{Containers: 1, ImageInput: 1e6, ImageOutput: 1e6}}, 50.03},
		{"gemini-2.5-flash", Usage{}, Extras{Tools: ToolUse{GoogleSearches: 3}}, 0.035},
		{"gemini-3.5-flash", Usage{}, Extras{Tools: ToolUse{GoogleSearches: 3}}, 0.042},
	} {
		c.check(t)
	}
}

func TestUnknownModelCostsItsVendorsHighestPrice(t *testing.T) {
	for _, c := range []struct {
		vendor             Vendor
		asked, model, want string
	}{
		{OpenAI, "", "anthropic/claude-opus-9", "anthropic/claude-opus-9? 75"},
		{Anthropic, "", "gemini-9", "gemini-9? 12"},
		{Google, "gpt-9", "in-house", "in-house? 180"},
		{Anthropic, "", "qwen/qwen3-coder", "qwen/qwen3-coder? 75"},
		{Google, "", "qwen/qwen3-coder", "qwen/qwen3-coder? 12"},
		{"a reseller", "", "qwen/qwen3-coder", "qwen/qwen3-coder? 180"},
		{Anthropic, "claude-haiku-4-5", "in-house", "in-house 5"},
		{Anthropic, "claude-haiku-4-5", "claude-opus-9", "claude-opus-9? 75"},
	} {
		bill := Bill{Vendor: c.vendor, Asked: c.asked, Model: c.model, Usage: Usage{Output: 1e6}}
		Equal(t, c.model, chargesOf(bill), c.want)
	}
	cached := Bill{Model: "gpt-9", Usage: Usage{CacheRead: 100_000}}
	Equal(t, "at the price of a model that has a cache", chargesOf(cached), "gpt-9? 0.125")
}

func TestEachCallHasItsOwnModelsPrice(t *testing.T) {
	advice := Call{Model: "claude-opus-5-6", Usage: Usage{Input: 20_000, Output: 500}, IsAdvice: true}
	bill := Bill{Model: "claude-sonnet-5-6", Usage: withInput(1000), Extras: Extras{OtherCalls: []Call{advice}}}
	Equal(t, "as Claude Code reports", chargesOf(bill), "claude-opus-5-6 0.09, claude-sonnet-5-6 0.014")

	bill.Extras.Tier = Fast
	bill.Extras.OtherCalls = append(bill.Extras.OtherCalls, Call{Usage: Usage{Output: 1000}})
	Equal(t, "fast", chargesOf(bill), "claude-opus-5-6 0.09, claude-sonnet-5-6 0.02, claude-sonnet-5-6 0.028")
}

func TestStatedCostIsTheWholeCost(t *testing.T) {
	for _, stated := range []float64{0, 0.25} {
		bill := Bill{Model: "qwen/qwen3-coder", Usage: withInput(1000), Extras: Extras{
			StatedCost: &stated,
			Tools:      ToolUse{WebSearches: 1},
			OtherCalls: []Call{{Model: "other", Usage: withInput(1000)}},
		}}
		Equal(t, "charges", chargesOf(bill), fmt.Sprint("other 0, qwen/qwen3-coder ", stated))
	}
}
