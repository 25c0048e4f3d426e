package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/text"
)

// claude is Claude Code, headless, with one JSON event on each line.
type claude struct {
	model, modelURL string
	say             func(event.AgentOutput)

	started   bool
	result    claudeEvent // the last one: a background task can cause a second
	errorKind string
}

type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Error   string `json:"error"`
	Message struct {
		Content []claudeBlock `json:"content"`
	} `json:"message"`

	// Of a retry.
	Attempt     int `json:"attempt"`
	MaxRetries  int `json:"max_retries"`
	ErrorStatus int `json:"error_status"`

	// Of the result. Its subtype is "success" even after an API failure.
	TerminalReason string  `json:"terminal_reason"`
	Result         string  `json:"result"`
	CostUSD        float64 `json:"total_cost_usd"`
}

type claudeBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Content json.RawMessage `json:"content"`
	IsError bool            `json:"is_error"`
}

func (c *claude) command() (args, env []string) {
	// A project's .claude/settings.json outranks the environment, and
	// --settings outranks both.
	settings := fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, c.modelURL)
	args = []string{
		"claude", "-p", "--output-format", "stream-json", "--verbose",
		"--dangerously-skip-permissions", "--no-session-persistence", "--settings", settings,
	}
	if c.model != "" {
		args = append(args, "--model="+c.model)
	}
	return args, []string{
		"IS_SANDBOX=1", // or it refuses to run as root
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // one would keep it alive after its result
		"DISABLE_AUTOUPDATER=1",
	}
}

func (c *claude) line(line []byte) {
	if !json.Valid(line) {
		if len(line) < maxOutput { // else it is a piece of an event too long to read
			c.say(event.AgentOutput{Kind: event.OutputText, Text: string(line)})
		}
		return
	}
	var e claudeEvent
	_ = json.Unmarshal(line, &e) // a field of another type than expected stays empty
	c.started = true
	switch {
	case e.Type == "result":
		c.result = e
	case e.Type == "system" && e.Subtype == "api_retry":
		c.say(event.AgentOutput{Kind: event.OutputStderr, Text: fmt.Sprintf(
			"the model's API answered %d (%s); retry %d of %d", e.ErrorStatus, e.Error, e.Attempt, e.MaxRetries)})
	case e.Type == "assistant" || e.Type == "user":
		c.errorKind = cmp.Or(e.Error, c.errorKind)
		for _, block := range e.Message.Content {
			c.block(e.Type, block)
		}
	}
}

func (c *claude) block(from string, b claudeBlock) {
	switch {
	case b.Type == "text" && from == "assistant":
		c.say(event.AgentOutput{Kind: event.OutputText, Text: b.Text})
	case b.Type == "tool_use":
		c.say(event.AgentOutput{Kind: event.OutputTool, Tool: b.Name, Text: text.Line(subject(b.Input), 300)})
	case b.Type == "tool_result" && b.IsError:
		content := gjson.ParseBytes(b.Content)
		if content.IsArray() {
			content = content.Get("0.text")
		}
		c.say(event.AgentOutput{Kind: event.OutputToolError, Text: text.Line(text.Head(content.String(), maxOutput), 300)})
	}
}

// subject picks the part of a tool's input that says what the call is about.
func subject(input json.RawMessage) string {
	for _, key := range []string{"command", "file_path", "pattern", "url", "query", "description"} {
		if value := gjson.GetBytes(input, key).Str; value != "" {
			return value
		}
	}
	return ""
}

func (c *claude) outcome(o *Outcome) {
	o.Message, o.CostUSD = c.result.Result, c.result.CostUSD
	switch {
	case c.result.TerminalReason == "api_error":
		o.Halt = &event.Ending{
			Reason:  event.AgentFailed,
			Message: "Claude Code could not use its model: " + text.Line(c.result.Result, 500),
			Fix:     cmp.Or(claudeFixes[c.errorKind], "check --model and ANTHROPIC_BASE_URL, and run again when the service answers"),
		}
	case !c.started && !o.TimedOut:
		o.Halt = &event.Ending{
			Reason:  event.AgentFailed,
			Message: strings.TrimSpace(fmt.Sprintf("Claude Code did not start (exit %d) %s", o.ExitCode, o.stderr)),
			Fix:     "try `claude` in `ralph-box shell`; --rebuild installs its latest version",
		}
	}
}

var claudeFixes = map[string]string{
	"authentication_failed": "check the key and what it may use, or store another with `ralph-box login`",
	"billing_error":         "add credit to the account, then run again",
	"rate_limit":            "run again when the limit has reset",
}
