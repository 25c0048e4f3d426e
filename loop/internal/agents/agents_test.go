package agents

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/event"
	. "github.com/ralph-box/ralph-box/internal/testkit"
	"github.com/ralph-box/ralph-box/internal/text"
)

// replay reads a stream that Claude Code 2.1.358 printed against a scripted model.
func replay(t *testing.T, name string) (said string, outcome Outcome) {
	t.Helper()
	stream, err := os.ReadFile("testdata/claude-" + name + ".jsonl")
	Must(t, err)
	c := &claude{say: func(o event.AgentOutput) { said += fmt.Sprintf("%s %s: %s\n", o.Kind, o.Tool, o.Text) }}
	_, _ = text.NewLines(maxLine, c.line).Write(stream)
	c.outcome(&outcome)
	return said, outcome
}

func TestClaudeStream(t *testing.T) {
	said, outcome := replay(t, "success")
	Equal(t, "output", said, "text : Looking.\ntool Bash: echo hello; id -u\ntool Write: /workspace/a.txt\ntext : Done. <promise>COMPLETE</promise>\n")
	Equal(t, "outcome", outcome, Outcome{Message: "Done. <promise>COMPLETE</promise>", CostUSD: 0.03684})

	said, outcome = replay(t, "sigint")
	Contains(t, said, "tool_error : The user doesn't want to proceed")
	Equal(t, "halt", outcome.Halt, nil)
}

func TestClaudeAPIFailuresHaltTheRun(t *testing.T) {
	for name, fix := range map[string]string{"401": "ralph-box login", "429-usage-limit": "when the limit has reset"} {
		_, outcome := replay(t, name)
		if outcome.Halt == nil {
			t.Fatalf("%s passed for a finished turn", name)
		}
		Contains(t, outcome.Halt.Fix, fix)
	}
}

func TestClaudeThatPrintsNoEventDidNotStart(t *testing.T) {
	c, outcome := &claude{say: func(event.AgentOutput) {}}, Outcome{stderr: "unknown option"}
	c.line([]byte("Usage: claude"))
	c.outcome(&outcome)
	Contains(t, outcome.Halt.Message, "did not start", "unknown option")
}

func TestFatal(t *testing.T) {
	const prompt = "Build it.\nIf \"stuck\", say <fatal>why</fatal> and stop.\nOr print:\n\n<fatal>stuck</fatal>\n\nThanks.\n"
	for message, want := range map[string]string{
		"Done.":                               "",
		"I tried.\n<fatal>no\ndisk</fatal>":   "no disk",
		"<fatal> the database is gone":        "the database is gone",
		"<fatal>":                             "no reason given",
		"<fatal>stuck</fatal>":                "stuck",
		"No need for `<fatal>` here.":         "",
		prompt:                                "",
		prompt + "<fatal>really</fatal>":      "really",
		"> " + strings.Split(prompt, "\n")[1]: "",
		strconv.Quote(prompt):                 "",
		text.Indent(prompt, "user> "):         "",
	} {
		reason, found := Fatal(message, prompt)
		if reason != want || found != (want != "") {
			t.Errorf("Fatal(%q) = %q, %v; want %q", message, reason, found, want)
		}
	}
}
