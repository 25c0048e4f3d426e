package agents

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/loop/internal/crlf"
)

// finalLines is how much of a custom agent's output counts as its last message.
const finalLines = 20

// custom is any shell command that reads a prompt on standard input.
type custom struct {
	script, model string
	dir           string
	say           func(event.AgentOutput)
	last          []string
}

func (c *custom) command() (args, env []string) {
	if c.model != "" {
		env = []string{"RALPH_MODEL=" + c.model}
	}
	return []string{"sh", "-c", c.script}, env
}

func (c *custom) line(line []byte) {
	kept := text.Head(string(line[:min(len(line), maxOutput+1)]), maxOutput)
	c.last = append(c.last[max(len(c.last)-finalLines+1, 0):], kept)
	c.say(event.AgentOutput{Kind: event.OutputText, Text: kept})
}

func (c *custom) outcome(o *Outcome) {
	o.Message = strings.Join(c.last, "\n")
	halt := func(cause, fix string) {
		o.Halt = &event.Ending{Reason: event.WrongUse, Message: fmt.Sprintf("the agent's command could not run (exit %d): %s", o.ExitCode, cause), Fix: fix}
	}
	// By these the shell says that it could not run a program, and by 2 that it
	// could not read a script.
	notStarted := o.ExitCode == 126 || o.ExitCode == 127
	if !notStarted && o.ExitCode != 2 {
		return
	}
	// Not by its output, which may tell of any script that the agent tried.
	if cause := crlf.Cause(c.dir, c.script, "", o.ExitCode); cause != "" {
		halt(cause, crlf.Fix)
	} else if notStarted && strings.TrimSpace(o.Message) == "" {
		halt(o.stderr, "correct --agent-cmd, or add its program with image.packages or .ralph/Dockerfile")
	}
}
