package model

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// This file has what the vendors charge beside their standard prices. Its patterns match a model's PlainName, and
// the first match in a list applies.
//
// The figures are those of 31 December 2026. They come from these sources:
//   - Anthropic's one-hour cache, fast mode, US-only inference, web search and the tier of claude-haiku-5-5: the cost
//     that Claude Code 2.1.358 reports for scripted usage. The tests have its figures.
//   - The tier of Sonnet 4 and 4.5, which Claude Code leaves out: Anthropic's page on service tiers.
//   - The other long-context tiers, OpenAI's service tiers and Bedrock's regional profiles: the catalogue in
//     opencode 1.19.5. A GPT model that is newer than that is taken to have the factors of GPT-6.
//   - OpenAI's tools, and Google's service tiers and search: public copies and quotations of the vendors'
//     pricing pages. Free allowances are ignored.
//
// Anthropic's priority tier is paid for in advance, and has no factor.

// hourCacheFactor times the price of input is the price of a cache write that is kept for an hour.
const hourCacheFactor = 2

// longContextTiers raise the price of all tokens of a call whose prompt, cached or not, is above some size.
var longContextTiers = []struct {
	models        lazy.Pattern
	above         int64
	input, output float64 // factors; that for input applies to the cache too
}{
	{lazy.Regexp(`^claude-haiku-5-5$`), 100_000, 5, 5},
	{lazy.Regexp(`^claude-sonnet-4(-5)?$`), 200_000, 2, 1.5},
	{lazy.Regexp(`^gemini-.*\bpro\b`), 200_000, 2, 1.5},
	{lazy.Regexp(`^gpt-(5\.[4-9]|[6-9]|daybreak-blue)`), 272_000, 2, 1.5},
}

// forPromptOf returns a model's price for a prompt of some size.
func (p Price) forPromptOf(tokens int64, name string) Price {
	for _, tier := range longContextTiers {
		if tokens > tier.above && tier.models.MatchString(name) {
			return Price{
				Input:      p.Input * tier.input,
				Output:     p.Output * tier.output,
				CacheRead:  p.CacheRead * tier.input,
				CacheWrite: p.CacheWrite * tier.input,
			}
		}
	}
	return p
}

const (
	flexFactor      = 0.5
	usualFastFactor = 2
	ultrafastFactor = 6
)

// fastFactors has the models whose fast tier does not have the usual factor.
var fastFactors = []struct {
	models lazy.Pattern
	factor float64
}{
	{lazy.Regexp(`^claude-opus-4-[67]$`), 6},
	{lazy.Regexp(`^gpt-5\.5$`), 2.5},
	{lazy.Regexp(`^o4-mini$`), 20.0 / 11},
	{lazy.Regexp(`^gemini-|^gpt-5-mini$`), 1.8},
	{lazy.Regexp(`^(gpt-4\.1|gpt-4\.1-mini|o3)$`), 1.75},
	{lazy.Regexp(`^gpt-4o$`), 1.7},
	{lazy.Regexp(`^gpt-4o-mini$`), 5.0 / 3},
}

// factor returns what a model's price is multiplied by in this tier.
func (t Tier) factor(name string) float64 {
	switch t {
	case Flex:
		return flexFactor
	case Ultrafast:
		return ultrafastFactor
	case Fast:
		for _, fast := range fastFactors {
			if fast.models.MatchString(name) {
				return fast.factor
			}
		}
		return usualFastFactor
	default:
		return 1
	}
}

var (
	// bedrockProfile matches the name of an inference profile on Bedrock. Its group says where requests may go.
	bedrockProfile = lazy.Regexp(`(?:^|/)([a-z-]+)\.anthropic\.`)
	// onePriceEverywhere matches the models that are older than the regional surcharge.
	onePriceEverywhere = lazy.Regexp(`^claude-(3|[a-z]+-4(-1)?$)`)
)

func isRegionalProfile(name string) bool {
	profile := bedrockProfile.FindStringSubmatch(name)
	return profile != nil && profile[1] != "global"
}

// regionalFactor returns what a model's price is multiplied by for a request that is kept within one region.
func regionalFactor(name string) float64 {
	if onePriceEverywhere.MatchString(name) {
		return 1
	}
	return 1.1
}

// The tools' fees, in US dollars for one use.
const (
	webSearchFee  = 0.01
	fileSearchFee = 0.0025
	containerFee  = 0.03 // of the default size, for 20 minutes
	// Gemini 2 charges once for a prompt that searched, and later models charge for each query.
	googlePromptFee = 0.035
	googleQueryFee  = 0.014
	// A reply does not name the model behind the image tool, so these are the dearest one's, for a token.
	imageInputFee  = 10 / 1e6
	imageOutputFee = 40 / 1e6
)

// fees returns what a model's use of tools costs, in US dollars.
func (u ToolUse) fees(name string) float64 {
	sum := webSearchFee * float64(u.WebSearches)
	sum += fileSearchFee * float64(u.FileSearches)
	sum += containerFee * float64(u.Containers)
	sum += imageInputFee * float64(u.ImageInput)
	sum += imageOutputFee * float64(u.ImageOutput)
	if strings.HasPrefix(name, "gemini-2") {
		return sum + googlePromptFee*float64(min(u.GoogleSearches, 1))
	}
	return sum + googleQueryFee*float64(u.GoogleSearches)
}
