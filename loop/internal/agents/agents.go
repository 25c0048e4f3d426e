// Package agents starts coding agents and turns their output into events.
package agents

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/model"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	maxLine   = 8 << 20  // of an agent's standard output
	maxOutput = 16 << 10 // of the text in one event
)

// A cli is how one agent is started and read. A value serves one turn.
type cli interface {
	command() (args, env []string)
	// line takes the next line of standard output.
	line(line []byte)
	// outcome fills in what the output says of the turn as a whole.
	outcome(*Outcome)
}

// An Outcome is how an agent's turn ended. Nothing in it says that the work is
// good; only the gates do.
type Outcome struct {
	proc.Result
	Message string // the agent's last words
	CostUSD float64
	// Halt is set if the agent could not work at all, so that trying again, or
	// trying another feature, would be of no use.
	Halt *event.Ending
	// Failed means that the turn did not end as the agent meant it to.
	Failed bool
	// Trouble is what the agent's own error events say of its model's service.
	Trouble *model.Trouble
	// Silent means that it was ended at the idle timeout.
	Silent bool

	stderr string
}

// A Runner starts an agent.
type Runner struct {
	Agent       link.Agent
	Supervisor  *proc.Supervisor
	Dir         string
	Env         []string // what every command in the box starts from
	ModelURL    string   // the gateway
	IdleTimeout time.Duration
	Pulse       func() link.Traffic
	Emit        func(event.Payload)
}

// Variables returns Env with what leads the agent to its model.
func (r Runner) Variables() []string {
	env := slices.Clone(r.Env)
	for _, key := range r.Agent.Keys {
		// Claude Code sends even a loopback address to a proxy, unless told not to.
		direct := strings.TrimPrefix(cmp.Or(proc.Getenv(env, "NO_PROXY"), proc.Getenv(env, "no_proxy"))+",127.0.0.1", ",")
		env = append(env, "ANTHROPIC_BASE_URL="+r.ModelURL, key.Variable+"="+key.Value, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return env
}

// Check reports an agent that is not installed.
func (r Runner) Check() error {
	args, _ := r.newCLI().command()
	if _, err := exec.LookPath(args[0]); err != nil {
		return problem.Usage("the agent's program %q is not installed where the loop runs", args[0]).
			WithFix("leave out --image and --engine none, and ralph-box installs it; or install it there yourself")
	}
	return nil
}

func (r Runner) newCLI() cli {
	if r.Agent.Name == link.AgentClaude {
		return &claude{model: r.Agent.Model, modelURL: r.ModelURL, say: r.say}
	}
	return &custom{script: r.Agent.Command, model: r.Agent.Model, dir: r.Dir, say: r.say}
}

// Run gives a fresh agent one prompt, with more variables.
func (r Runner) Run(ctx context.Context, prompt string, timeout time.Duration, env ...string) (Outcome, error) {
	agent := r.newCLI()
	args, ownEnv := agent.command()
	lastErrors := text.NewExcerpt(1 << 10)
	stdout := text.NewLines(maxLine, agent.line)
	stderr := text.NewLines(maxOutput, func(line []byte) {
		fmt.Fprintf(lastErrors, "%s\n", line)
		r.say(event.AgentOutput{Kind: event.OutputStderr, Text: string(line)})
	})

	began := time.Now()
	result, err := r.Supervisor.Run(ctx, proc.Command{
		Args: args, Dir: r.Dir, Env: slices.Concat(r.Variables(), ownEnv, env),
		Stdin: prompt, Stdout: stdout, Stderr: stderr, Timeout: timeout,
	})
	stdout.Flush()
	stderr.Flush()
	if err != nil {
		return Outcome{}, fmt.Errorf("run the agent: %w", err)
	}
	outcome := Outcome{Result: result, stderr: text.Line(lastErrors.String(), 500)}
	agent.outcome(&outcome)
	r.Emit(event.AgentFinished{ExitCode: result.ExitCode, CostUSD: outcome.CostUSD, Duration: event.Since(began)})
	return outcome, nil
}

func (r Runner) say(output event.AgentOutput) {
	output.Tool = text.Line(output.Tool, 100)
	if output.Text = text.Clean(text.Head(output.Text, maxOutput)); strings.TrimSpace(output.Text) != "" || output.Tool != "" {
		r.Emit(output)
	}
}
