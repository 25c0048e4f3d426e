package agent

import "github.com/tidwall/gjson"

// copilot parses the events of GitHub Copilot CLI.
type copilot struct{ *turn }

func (c copilot) read(e gjson.Result) {
	// The main agent goes on after a subagent's last message or failure.
	isSubagents := e.Get("agentId").Exists()
	switch data := e.Get("data"); e.Get("type").Str {
	case "assistant.message":
		if content := data.Get("content").Str; content != "" && !isSubagents {
			c.reply(content)
		}
	case "tool.execution_start":
		c.beginCall(data.Get("toolCallId").Str)
		c.showCall(data.Get("toolName").Str, data.Get("arguments"))
	case "tool.execution_complete":
		c.endCall(data.Get("toolCallId").Str)
		if !data.Get("success").Bool() {
			c.showCallError(data.Get("error.message").Str)
		}
	case "session.warning":
		// Every start has one on its built-in MCP servers, which it turns off without GitHub's registry.
		if message := data.Get("message").Str; message != copilotBuiltInWarning {
			c.warn(message)
		}
	case "session.error":
		c.warn(data.Get("message").Str)
		if !isSubagents {
			c.fail(int(data.Get("statusCode").Int()), data.Get("message").Str)
		}
	case "result":
		if e.Get("exitCode").Int() == 0 { // it has got over any error
			c.resume()
		}
		c.finish()
	}
}

const copilotBuiltInWarning = "1 MCP server was blocked by policy: 'browser-use'"
