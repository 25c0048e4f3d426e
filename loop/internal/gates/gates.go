// Package gates runs the checks that decide whether work is accepted. A gate
// passes by exiting 0 and in no other way.
package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// keptOutput is how much of a failing gate's output is passed on.
const keptOutput = 8 << 10

// A Runner runs gates in a project.
type Runner struct {
	Supervisor *proc.Supervisor
	Dir        string
	Env        []string      // as it was before any agent ran
	Timeout    time.Duration // for gates without one of their own
	Emit       func(event.Payload)
}

// Run runs a gate and reports it.
func (r Runner) Run(ctx context.Context, gate link.Gate) (event.GateFinished, error) {
	r.Emit(event.GateStarted{Gate: gate.Name, Command: gate.Command})
	result, err := r.run(ctx, gate)
	if err != nil {
		return result, fmt.Errorf("run the gate %s: %w", gate.Name, err)
	}
	r.Emit(result)
	return result, nil
}

func (r Runner) run(ctx context.Context, gate link.Gate) (event.GateFinished, error) {
	// In the agent's HOME, one line of a tool's settings could pass any test.
	path, err := os.MkdirTemp("", "gate-")
	if err != nil {
		return event.GateFinished{}, err
	}
	scratch := folder.Dir(path)
	defer func() { _ = scratch.Remove() }()
	if err := errors.Join(scratch.Mkdir("home"), scratch.Mkdir("tmp")); err != nil {
		return event.GateFinished{}, err
	}
	env := slices.DeleteFunc(slices.Clone(r.Env), func(entry string) bool { return strings.HasPrefix(entry, "XDG_") })
	env = append(env, "HOME="+scratch.Path("home"), "TMPDIR="+scratch.Path("tmp"), "CI=true", "NO_COLOR=1")

	output, began, timeout := text.NewExcerpt(keptOutput), time.Now(), cmp.Or(gate.Timeout, r.Timeout)
	ended, err := r.Supervisor.Run(ctx, proc.Command{
		Args: []string{"sh", "-c", gate.Command}, Dir: r.Dir, Env: env, Stdout: output, Timeout: timeout,
	})
	result := event.GateFinished{Gate: gate.Name, Command: gate.Command, ExitCode: ended.ExitCode, Duration: event.Since(began)}
	switch {
	case err != nil:
		return result, err
	case ended.TimedOut: // even if it answered SIGTERM with exit 0
		result.Cause = fmt.Sprintf("timed out after %v", timeout)
	case ended.ExitCode == 0:
		result.Passed = true
		return result, nil
	case ended.ExitCode == 127:
		result.Cause = "exit 127, a command was not found"
	default:
		result.Cause = fmt.Sprintf("exit %d", ended.ExitCode)
	}
	result.Output = output.String()
	return result, nil
}
