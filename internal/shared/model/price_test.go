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
	} {
		price, _ := own.Of(name)
		Equal(t, name, price.Input, want)
	}
}

func TestNoPriceIsGuessed(t *testing.T) {
	for _, name := range []string{
		"", "opus", "gpt-5-maxi", "gpt-5.99", "claude-opus-5-99", "claude-opus", "reseller/gpt-5",
		"gemini-2.5-pro-ultra",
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

func TestAliases(t *testing.T) {
	for name, want := range map[string]bool{
		"opus": true, "Sonnet[1m]": true, "auto-gemini-3": true, "flash": true, "claude-opus-5": false,
		"o3-pro": false,
	} {
		Equal(t, name, model.IsAlias(name), want)
	}
}
