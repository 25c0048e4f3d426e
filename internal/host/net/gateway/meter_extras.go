package gateway

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// maxStatedCost, in US dollars, keeps the sum of what providers state a number that JSON can hold.
const maxStatedCost = 1e6

// tiers has the vendors' words for the tiers that do not have the standard price.
var tiers = map[string]model.Tier{
	"flex":               model.Flex,
	"on_demand_flex":     model.Flex,
	"fast":               model.Fast,
	"priority":           model.Fast,
	"on_demand_priority": model.Fast,
	"ultrafast":          model.Ultrafast,
}

// tierPaths are where Anthropic, OpenAI and Google name a reply's tier. Anthropic's usage.service_tier is not among
// them, since it does not change the price.
var tierPaths = []string{
	"usage.speed", "message.usage.speed",
	"service_tier", "response.service_tier",
	"usageMetadata.serviceTier", "usageMetadata.trafficType",
}

// readTier goes by the latest object that names a tier, since a stream may open with the one that was only asked for.
func (m *meter) readTier(object gjson.Result) {
	if name := firstField(object, tierPaths...).Str; name != "" {
		m.extras.Tier = tiers[strings.ToLower(name)]
	}
}

// readUsageExtras takes what a usage object has beside its tokens.
func (m *meter) readUsageExtras(usage gjson.Result) {
	extras := &m.extras
	extras.HourCacheWrite = max(extras.HourCacheWrite, hourCacheWrite(usage))
	extras.Tools.WebSearches = max(extras.Tools.WebSearches, sumOf(usage, "server_tool_use.web_search_requests"))
	if usage.Get("inference_geo").Str == "us" {
		extras.IsRegional = true
	}
	if m.final {
		extras.StatedCost = statedCost(usage)
		m.readIterations(usage.Get("iterations").Array())
	}
}

func hourCacheWrite(usage gjson.Result) int64 {
	return sumOf(usage, "cache_creation.ephemeral_1h_input_tokens")
}

// statedCost returns the cost that OpenRouter and its like put in a usage object, or nil if there is none.
func statedCost(usage gjson.Result) *float64 {
	parts := []gjson.Result{usage.Get("cost")}
	// With the user's own key for the vendor, that is only OpenRouter's fee, and the vendor bills the rest.
	if usage.Get("is_byok").Bool() {
		parts = append(parts, usage.Get("cost_details.upstream_inference_cost"))
	}
	var cost float64
	for _, part := range parts {
		if part.Type != gjson.Number || part.Num < 0 {
			return nil
		}
		cost += min(part.Num, maxStatedCost)
	}
	return &cost
}

// readIterations takes Anthropic's list of the calls behind one reply. The figures beside that list leave out the
// calls that advised, compacted or declined, and so the list replaces them.
func (m *meter) readIterations(iterations []gjson.Result) {
	if len(iterations) == 0 {
		return
	}
	var calls []model.Call
	answer := -1
	for i, iteration := range iterations {
		kind := iteration.Get("type").Str
		call := model.Call{
			Model:          text.Line(iteration.Get("model").Str, maxName),
			HourCacheWrite: hourCacheWrite(iteration),
			IsAdvice:       kind == "advisor_message",
		}
		addTokens(&call.Usage, iteration)
		calls = append(calls, call)
		if kind == "message" || kind == "fallback_message" {
			answer = i
		}
	}
	if answer >= 0 {
		m.answeredBy(calls[answer], iterations[answer].Get("cache_creation").IsObject())
		calls = slices.Delete(calls, answer, answer+1)
	}
	m.extras.OtherCalls = calls
}

// answeredBy takes the figures of the call that wrote the answer.
func (m *meter) answeredBy(call model.Call, hasCacheLifetimes bool) {
	m.reported = call.Usage
	if call.Model != "" {
		m.model = call.Model
	}
	if hasCacheLifetimes {
		m.extras.HourCacheWrite = call.HourCacheWrite
	}
}

// readToolUse counts the uses of OpenAI's and Google's own tools.
func (m *meter) readToolUse(object gjson.Result) {
	for _, item := range object.Get("output").Array() { // of a reply that is not streamed
		m.countItem(item)
	}
	if object.Get("type").Str == "response.output_item.done" {
		m.countItem(object.Get("item"))
	}

	tools := &m.extras.Tools
	if totals := firstField(object, "tool_usage", "response.tool_usage"); totals.IsObject() {
		tools.WebSearches = max(tools.WebSearches, sumOf(totals, "web_search.num_requests"))
		tools.ImageInput = sumOf(totals, "image_gen.input_tokens")
		tools.ImageOutput = sumOf(totals, "image_gen.output_tokens")
	}
	queries := object.Get("candidates.0.groundingMetadata.webSearchQueries").Array()
	tools.GoogleSearches = max(tools.GoogleSearches, countDistinct(queries))
}

// countItem takes an item of the output of OpenAI's Responses API.
func (m *meter) countItem(item gjson.Result) {
	tools := &m.extras.Tools
	switch item.Get("type").Str {
	case "web_search_call":
		if action := item.Get("action.type").Str; action != "open_page" && action != "find_in_page" { // those are free
			tools.WebSearches++
		}
	case "file_search_call":
		tools.FileSearches++
	case "code_interpreter_call":
		tools.Containers = 1 // a reply's calls share it
	}
}

// countDistinct counts search queries as Google bills them: each once, and none that is empty.
func countDistinct(queries []gjson.Result) int64 {
	seen := map[string]bool{}
	for _, query := range queries {
		if query.Str != "" {
			seen[query.Str] = true
		}
	}
	return int64(len(seen))
}
