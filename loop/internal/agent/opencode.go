package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// opencode works with the models of any vendor that it has a key for.
type opencode struct{ *turn }

type opencodeConfig struct {
	Permission string                            `json:"permission"`
	Share      string                            `json:"share"`
	Snapshot   bool                              `json:"snapshot"` // a copy of the project at each step
	Enabled    []model.Vendor                    `json:"enabled_providers"`
	Providers  map[model.Vendor]opencodeProvider `json:"provider"`
}

type opencodeProvider struct {
	Options struct {
		BaseURL string `json:"baseURL"`
		APIKey  string `json:"apiKey"`
	} `json:"options"`
	Blacklist []string `json:"blacklist,omitempty"`
}

func (c opencode) command() (args, env []string, err error) {
	// No other provider is enabled, so none is reached past the gateway.
	config := opencodeConfig{Permission: "allow", Share: "disabled", Enabled: []model.Vendor{}, Providers: map[model.Vendor]opencodeProvider{}}
	for _, key := range c.Agent.Keys {
		var provider opencodeProvider
		provider.Options.BaseURL, provider.Options.APIKey = c.ModelURL+"/v1", key.Value
		if key.Vendor == model.Google {
			provider.Options.BaseURL += "beta"
			provider.Blacklist = []string{"gemini-3-pro-image-preview", "gemini-3-pro-image"} // or a painter is the default
		}
		config.Enabled, config.Providers[key.Vendor] = append(config.Enabled, key.Vendor), provider
	}
	content, err := json.Marshal(config)
	// With a title it asks no model for one.
	return c.arguments("run", "--format", "json", "--title=ralph-box"), []string{
		"OPENCODE_CONFIG_CONTENT=" + string(content), // outranks the project's opencode.json
		"PWD=" + c.Dir, // it trusts this over its working directory
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
	}, err
}

func (c opencode) read(e gjson.Result) {
	// A tool call shows only once it has ended, so the step around it stands for it.
	const step = "step"
	switch part := e.Get("part"); e.Get("type").Str {
	case "step_start":
		c.finished, c.failure = false, nil
		c.begin(step)
	case "text":
		if part.Get("synthetic").Bool() { // it tells the model to go on, after a summary that ended in "stop"
			c.finished = false
		} else {
			c.reply(part.Get("text").Str)
		}
	case "tool_use":
		c.call(part.Get("tool").Str, part.Get("state.input"))
		if part.Get("state.status").Str == "error" {
			c.callFailed(part.Get("state.error").Str)
		}
	case "step_finish":
		c.end(step)
		c.costUSD += part.Get("cost").Float()
		if part.Get("reason").Str == "stop" { // the nearest that it has to a result
			c.finish()
		}
	case "error":
		c.end(step)
		c.failed(e.Get("error.name").Str, e.Get("error.data"))
	}
}

func (c opencode) failed(name string, data gjson.Result) {
	status, message := int(data.Get("statusCode").Int()), cmp.Or(data.Get("message").Str, name)
	switch {
	case gjson.Get(data.Get("responseBody").Str, "error.code").Str == "insufficient_quota": // OpenAI's, with 429
		status = http.StatusPaymentRequired
	case name == "ContextOverflowError":
		message = "the context window is full: " + message
	}
	c.warn(message)
	c.fail(status, message)
	if wait := data.Get("responseHeaders.retry-after").Int(); wait > 0 && c.failure.trouble != nil {
		c.failure.trouble.Reset = time.Now().Add(time.Duration(wait) * time.Second)
	}
}
