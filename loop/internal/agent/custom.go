package agent

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/loop/internal/crlf"
)

// custom is any shell command that reads a prompt on standard input.
type custom struct{ *turn }

func (c custom) outcome(o *Outcome) {
	o.Message = c.prose.last(finalLines)
	if o.ExitCode != 0 && !c.wasEnded(o) {
		o.Trouble = cmp.Or(limitIn(c.stderr.lastBeside(c.prose)), limitIn(c.prose.lastBeside(c.stderr)))
	}
	// Its exit code says nothing of its work, unless a signal has ended it.
	o.Unfinished = o.ExitCode > 128 && o.ExitCode < 160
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
	if cause := crlf.Cause(c.Dir, c.Agent.Command, "", o.ExitCode); cause != "" {
		halt(cause, crlf.Fix)
	} else if notStarted && o.Message == "" {
		halt(c.stderr.excerpt(), "correct --agent-cmd, or add its program with image.packages or .ralph/Dockerfile")
	}
}
