package agent

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/loop/internal/crlf"
)

// custom reads the plain output of the user's own command.
type custom struct{ *turn }

func (c custom) outcome(o *Outcome) {
	o.Message = c.text.lastLines(finalLines)
	if c.IsReview { // an answer has a line for each requirement
		o.Message = c.text.lastLines(tailSize)
	}
	if o.ExitCode != 0 && !c.wasStopped(o) {
		o.Trouble = cmp.Or(limitInLastLine(c.stderr.finalLine(c.text)), limitInLastLine(c.text.finalLine(c.stderr)))
	}
	// Its exit code says nothing of its work, unless a signal has ended it.
	o.Unfinished = o.ExitCode > 128 && o.ExitCode < 160

	// A shell exits with 126 or 127 if it could not run a program, and with 2 if it could not read a script.
	notStarted := o.ExitCode == 126 || o.ExitCode == 127
	if !notStarted && o.ExitCode != 2 {
		return
	}
	// The output is not searched for the cause, since it may be about any script that the agent tried to run.
	if cause := crlf.Cause(c.Dir, c.Agent.Command, "", o.ExitCode); cause != "" {
		o.Halt = couldNotRun(o.ExitCode, cause, crlf.Fix)
	} else if notStarted && o.Message == "" {
		const fix = "correct --agent-cmd, or add its program with image.packages or .ralph/Dockerfile"
		o.Halt = couldNotRun(o.ExitCode, c.stderr.excerpt(), fix)
	}
}

func couldNotRun(exitCode int, cause, fix string) *event.Ending {
	return &event.Ending{
		Reason:  event.WrongUse,
		Message: fmt.Sprintf("the agent's command could not run (exit %d): %s", exitCode, cause),
		Fix:     fix,
	}
}
