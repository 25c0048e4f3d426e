package gateway

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// messageStream is one of Anthropic's streams, with the members of its first and its last usage.
func messageStream(first, last string) string {
	return events(
		`{"type":"message_start","message":{"model":"named","usage":{`+first+`}}}`,
		`{"type":"message_delta","usage":{`+last+`}}`,
		`{"type":"message_stop"}`)
}

func itemDone(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

func TestAllThatIsBilledIsRead(t *testing.T) {
	const (
		tokens   = `"input_tokens":10,"output_tokens":20`
		search   = `{"type":"web_search_call","action":{"type":"search","queries":["a","b"]}}`
		openPage = `{"type":"web_search_call","action":{"type":"open_page"}}`
		runCode  = `{"type":"code_interpreter_call"}`
	)
	plain := model.Usage{Input: 10, Output: 20}
	longItem := `{"type":"reasoning","encrypted_content":"` + strings.Repeat("x", 3000) + `"},`
	for name, c := range map[string]struct {
		route, body string
		usage       model.Usage
		extras      model.Extras
	}{
		"Anthropic's options": {
			messages,
			messageStream(
				`"input_tokens":10,"cache_creation_input_tokens":40,"cache_creation":{"ephemeral_1h_input_tokens":30},`+
					`"speed":"fast","inference_geo":"us"`,
				`"output_tokens":20,"server_tool_use":{"web_search_requests":2,"web_fetch_requests":5}`),
			model.Usage{Input: 10, Output: 20, CacheWrite: 40},
			model.Extras{HourCacheWrite: 30, Tier: model.Fast, IsRegional: true, Tools: model.ToolUse{WebSearches: 2}},
		},
		"Anthropic's standard": {
			messages,
			messageStream(`"speed":"standard","inference_geo":"global","service_tier":"priority"`,
				tokens+`,"iterations":[{"type":"message",`+tokens+`}]`),
			plain,
			model.Extras{OtherCalls: []model.Call{}},
		},
		"an advisor between two calls": {
			messages,
			messageStream(`"input_tokens":7`, `"input_tokens":17,"output_tokens":23,"iterations":[`+
				`{"type":"message","input_tokens":7,"output_tokens":3},`+
				`{"type":"advisor_message","model":"wise","input_tokens":900,"cache_creation_input_tokens":5,`+
				`"cache_creation":{"ephemeral_1h_input_tokens":5}},`+
				`{"type":"message",`+tokens+`}]`),
			plain,
			model.Extras{OtherCalls: []model.Call{
				{Usage: model.Usage{Input: 7, Output: 3}},
				{Model: "wise", Usage: model.Usage{Input: 900, CacheWrite: 5}, HourCacheWrite: 5, IsAdvice: true},
			}},
		},
		"a compaction alone in the list": {
			messages,
			messageStream(tokens, `"iterations":[{"type":"compaction","input_tokens":900}]`),
			plain,
			model.Extras{OtherCalls: []model.Call{{Usage: model.Usage{Input: 900}}}},
		},
		"another model answers": {
			messages,
			`{"model":"first","usage":{` + tokens + `,"iterations":[` +
				`{"type":"message","model":"first","input_tokens":9},` +
				`{"type":"fallback_message","model":"named",` + tokens + `}]}}`,
			plain,
			model.Extras{OtherCalls: []model.Call{{Model: "first", Usage: model.Usage{Input: 9}}}},
		},
		"OpenAI's stream": {
			responses,
			events(
				`{"type":"response.created","response":{"service_tier":"auto"}}`,
				`{"type":"response.output_item.added","item":`+search+`}`,
				itemDone(search), itemDone(openPage), itemDone(`{"type":"file_search_call"}`),
				itemDone(runCode), itemDone(runCode),
				`{"type":"response.completed","response":{"model":"named","service_tier":"priority","output":[`+
					search+`],"tool_usage":{"image_gen":{"input_tokens":3,"output_tokens":4},`+
					`"web_search":{"num_requests":1}},"usage":{`+tokens+`}}}`),
			plain,
			model.Extras{
				Tier:  model.Fast,
				Tools: model.ToolUse{WebSearches: 1, FileSearches: 1, Containers: 1, ImageInput: 3, ImageOutput: 4},
			},
		},
		"a tier that was asked for and not given": {
			responses,
			events(
				`{"type":"response.created","response":{"service_tier":"priority"}}`,
				`{"type":"response.completed","response":{"model":"named","service_tier":"default",`+
					`"usage":{`+tokens+`}}}`),
			plain,
			model.Extras{},
		},
		"OpenAI's whole reply, of many items": {
			responses,
			`{"model":"named","service_tier":"flex","output":[` + strings.Repeat(longItem, 200) + search + `,` +
				search + `],"usage":{` + tokens + `}}`,
			plain,
			model.Extras{Tier: model.Flex, Tools: model.ToolUse{WebSearches: 2}},
		},
		"Google's search": {
			generate,
			events(`{"modelVersion":"named","candidates":[{"finishReason":"STOP",` +
				`"groundingMetadata":{"webSearchQueries":["a","","b","a"]}}],` +
				`"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":20,"serviceTier":"priority"}}`),
			plain,
			model.Extras{Tier: model.Fast, Tools: model.ToolUse{GoogleSearches: 2}},
		},
		"OpenRouter's cost": {
			messages,
			messageStream(`"cost":0`,
				tokens+`,"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}`),
			plain,
			model.Extras{StatedCost: new(0.5)},
		},
		"OpenRouter's cost with the user's own key": {
			chat,
			events(`{"model":"named","usage":{`+tokens+`,"cost":0.25,"is_byok":true,`+
				`"cost_details":{"upstream_inference_cost":5}}}`, "[DONE]"),
			plain,
			model.Extras{StatedCost: new(5.25)},
		},
		"only OpenRouter's fee": {
			messages, messageStream("", tokens+`,"cost":0.25,"is_byok":true`), plain, model.Extras{},
		},
		"a free model": {
			messages, messageStream("", tokens+`,"cost":0`), plain, model.Extras{StatedCost: new(0.0)},
		},
		"a negative cost": {messages, messageStream("", tokens+`,"cost":-1`), plain, model.Extras{}},
		"an endless cost": {
			messages, messageStream("", tokens+`,"cost":1e999`), plain,
			model.Extras{StatedCost: new(maxStatedCost)},
		},
	} {
		f := start(t, kindFor[c.route], answer(c.body))
		f.send(c.route, question).all()
		equalReply(t, name, f.reported(), Reply{
			Asked:  "asked",
			Model:  "named",
			Status: http.StatusOK,
			Usage:  c.usage,
			Extras: c.extras,
		})
	}
}

func TestLongContextIsAskedForInAHeaderOrInTheBody(t *testing.T) {
	header := http.Header{"Anthropic-Beta": {"one-2025-02-19", "two-2025-05-14,context-1m-2025-08-07"}}
	Equal(t, "header", asksForLongContext(header, []byte(question)), true)
	for body, want := range map[string]bool{
		`{"model":"asked","anthropic_beta":["context-1m-2025-08-07"]}`: true,
		`{"model":"asked","system":"context-1m-2025-08-07"}`:           false,
	} {
		f := start(t, credential.APIKey, answer(samples["message"].body))
		f.send(messages, body).all()
		Equal(t, body, f.reported().HasLongContext, want)
	}
}
