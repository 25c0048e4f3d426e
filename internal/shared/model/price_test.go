package model_test

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestNamesOfOneModelShareItsPrice(t *testing.T) {
	own := model.Prices{"gpt-5": {Input: 77}, "mine": {Input: 88}}
	for name, want := range map[string]float64{
		"claude-sonnet-4-5": 3, "anthropic/claude-sonnet-4-5-20250929[1m]": 3, "Claude-Sonnet-4-5-latest": 3,
		"models/gemini-2.5-pro": 1.25, "gpt-5-mini-2025-08-07": 0.25, "gpt-4o-2024-05-13": 5, "gpt-4o-2024-08-06": 2.5,
		"gpt-5": 77, "openai/gpt-5-2025-08-07": 77, "mine-latest": 88,
		"anthropic/claude-sonnet-4.5": 3, "openrouter/anthropic/claude-haiku-4.5:nitro": 1,
		"anthropic/claude-4.5-sonnet-20250929": 3, "anthropic/claude-3.5-haiku": 0.8, "openai/gpt-5.5": 5,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "global.anthropic.claude-opus-4-6-v1[1m]": 5,
		"anthropic.claude-opus-5-5": 4, "us-gov.anthropic.claude-opus-4-1-20250805-v1:0": 15,
		"claude-sonnet-4-5@20250929": 3, "publishers/anthropic/models/claude-haiku-4-5@20251001": 1,

		"arn:aws:bedrock:eu-west-1:111122223333:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0": 1,
	} {
		price, _ := own.Of(name)
		Equal(t, name, price.Input, want)
	}
}

func TestNoPriceIsGuessed(t *testing.T) {
	for _, name := range []string{
		"", "opus", "gpt-5-maxi", "gpt-5.99", "claude-opus-5-99", "claude-opus", "reseller/gpt-5",
		"gemini-2.5-pro-ultra", "anthropic/claude-sonnet-4.9", "openai/gpt-5:free",
		"arn:aws:bedrock:eu-west-1:111122223333:application-inference-profile/a1b2c3",
	} {
		_, known := model.Prices(nil).Of(name)
		Equal(t, name, known, false)
	}
}

func TestDefaultModelsHaveAPrice(t *testing.T) {
	const defaults = "claude-opus-5-6 claude-sonnet-5-6 claude-haiku-5-5 gpt-6.3-astra " +
		"gemini-3.1-pro-preview-customtools gemini-3.5-flash-lite"
	for name := range strings.FieldsSeq(defaults) {
		price, _ := model.Prices(nil).Of(name)
		Equal(t, name, 0 < price.CacheRead && price.CacheRead < price.Input && price.Input < price.Output, true)
	}
}
