package agent

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

// codex is OpenAI's Codex.
type codex struct{ *turn }

func (c codex) command() (args, env []string, err error) {
	args = []string{"exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check", "--ephemeral"}
	// These outrank the user's config.toml and the project's.
	for _, setting := range []string{
		// The built-in provider would try a WebSocket, and another variable.
		"model_provider=ralph-box",
		fmt.Sprintf(`model_providers.ralph-box={name="ralph-box",base_url=%q,env_key="OPENAI_API_KEY",wire_api="responses"}`, c.ModelURL+"/v1"),
		"allow_login_shell=false", // /etc/profile would take the project's toolchains out of PATH
		"check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false",
	} {
		args = append(args, "-c", setting)
	}
	return append(c.arguments(args...), "-"), nil, nil
}

func (c codex) read(e gjson.Result) {
	switch e.Get("type").Str {
	case "item.started":
		// A list of things to do is also an item, and stays open for the whole turn.
		if item := e.Get("item"); item.Get("type").Str != "todo_list" {
			c.begin(item.Get("id").Str)
			if kind := item.Get("type").Str; kind != "file_change" {
				c.call(cmp.Or(codexTools[kind], kind), item)
			}
		}
	case "item.completed":
		c.completed(e.Get("item"))
	case "error": // a retry, or what turn.failed will repeat
		c.warn(e.Get("message").Str)
	case "turn.completed":
		c.finish()
	case "turn.failed":
		c.finish()
		c.fail(0, e.Get("error.message").Str)
	}
}

var codexTools = map[string]string{"command_execution": "shell", "mcp_tool_call": "mcp"}

func (c codex) completed(item gjson.Result) {
	c.end(item.Get("id").Str)
	switch item.Get("type").Str {
	case "agent_message":
		c.reply(item.Get("text").Str)
	case "file_change":
		for _, change := range item.Get("changes").ForEach {
			c.call("edit", change)
		}
	case "error": // only a warning
		c.warn(item.Get("message").Str)
	}
	if item.Get("status").Str == "failed" {
		c.callFailed(cmp.Or(item.Get("aggregated_output").Str, item.Get("error.message").Str))
	}
}
