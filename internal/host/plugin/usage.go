package plugin

import "github.com/tidwall/gjson"

// RequestTokens returns the context that a request's usage stands for.
func RequestTokens(usage gjson.Result) int64 {
	return usage.Get("input_tokens").Int() + usage.Get("cache_read_input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int()
}
