// Package agent starts coding agents, turns their output into events, and stops those that hang. It holds a bounded
// part of that output, however much there is.
//
// How each agent is started is in the table in internal/shared/agents. This package has the parser of each one's
// output, listed in parsers.go.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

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
	// Unfinished means that it broke off, so that its work may be half of the feature.
	Unfinished bool
	Error      string // the words of the error event that ended it, if one did
	// Trouble is what the agent's own error events say of its model's service.
	Trouble *model.Trouble
	// Silent means that it was ended at the idle timeout.
	Silent bool
}

// A Runner starts an agent.
type Runner struct {
	Agent       link.Agent
	Supervisor  *proc.Supervisor
	Dir         string
	Env         []string // what every command in the box starts from
	ModelURL    string   // the gateway
	MemoryURL   string
	Hooks       string // as JSON, for an agent that calls hooks
	IsReview    bool   // the agent is only to read
	IdleTimeout time.Duration
	Pulse       func() link.Traffic // asks the host what the gateway sees of the agent's requests
	Emit        func(event.Payload)
	// OnInterval, if set, is done at each Interval of a turn.
	OnInterval func()
	Interval   time.Duration
}

// Variables returns Env with the agent's settings and keys, and the addresses of the gateway and the memory.
func (r Runner) Variables() []string {
	env := slices.Concat(r.Env, r.Agent.Env)
	if r.MemoryURL != "" {
		env = append(env, "RALPH_MEMORY_URL="+r.MemoryURL)
	}
	for _, key := range r.Agent.Keys {
		env = append(env, key.Variable+"="+key.Value)
		if vendor := key.Vendor.Info(); vendor.URLVariable != "" {
			env = append(env, vendor.URLVariable+"="+r.ModelURL+vendor.URLPath)
		}
	}
	if len(r.Agent.Keys) > 0 {
		// Claude Code sends even a loopback address to a proxy, unless told not to.
		direct := cmp.Or(proc.Getenv(env, "NO_PROXY"), proc.Getenv(env, "no_proxy"))
		direct = strings.TrimPrefix(direct+",127.0.0.1", ",")
		env = append(env, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return env
}

// Check reports an agent that is not installed.
func (r Runner) Check() error {
	if r.Agent.Name == link.AgentManual {
		return nil
	}
	program := agents.Named(r.Agent.Name).Program
	if _, err := r.Supervisor.LookPath(program); err != nil {
		return problem.Usage("the agent's program %q is not installed where the loop runs", program).
			WithFix("leave out --image and --engine none, and ralph-box installs it; or install it there yourself")
	}
	return nil
}

// Run gives a fresh agent one prompt and waits for it to end. env has further variables for it.
func (r Runner) Run(ctx context.Context, prompt string, timeout time.Duration, env ...string) (Outcome, error) {
	entry := agents.Named(r.Agent.Name)
	args, ownEnv := entry.Command(agents.Turn{
		Agent: r.Agent, Dir: r.Dir, ModelURL: r.ModelURL, MemoryURL: r.MemoryURL, Hooks: r.Hooks, IsReview: r.IsReview,
	})
	home := folder.Dir(proc.Getenv(r.Env, "HOME"))
	if entry.TempHome != nil {
		temp, err := writeTempFolder("ralph-box-"+entry.Name+"-", entry.TempHome.Files)
		if err != nil {
			return Outcome{}, fmt.Errorf("set the agent up: %w", err)
		}
		defer os.RemoveAll(temp)
		ownEnv = append(ownEnv, entry.TempHome.Variable+"="+temp)
		home = folder.Dir(temp)
	}
	if !r.IsReview {
		// The copies go when the turn ends, since a reviewer could read them by their full paths.
		defer removeFiles(home, r.Agent.UserFiles)
		for _, file := range r.Agent.UserFiles {
			if err := home.Restore(file); err != nil {
				return Outcome{}, fmt.Errorf("copy the user's own files for the agent: %w", err)
			}
		}
	}

	t := newTurn(r)
	began := awake.Now()
	stopAgent, stopWatching := t.watch()
	result, err := r.Supervisor.Run(ctx, proc.Command{
		Args:       append([]string{entry.Program}, args...),
		Dir:        r.Dir,
		Env:        slices.Concat(r.Variables(), ownEnv, env),
		Stdin:      prompt,
		Stdout:     watchedWriter{t, t.stdout},
		Stderr:     watchedWriter{t, t.stderr},
		Timeout:    timeout,
		End:        stopAgent,
		OnInterval: r.OnInterval,
		Interval:   r.Interval,
	})
	stopWatching()
	outcome := t.conclude(result)
	if err != nil {
		return Outcome{}, fmt.Errorf("run the agent: %w", err)
	}
	took := event.Seconds(awake.Since(began).Milliseconds()) / 1000
	r.Emit(event.AgentFinished{ExitCode: outcome.ExitCode, CostUSD: outcome.CostUSD, Duration: took})
	return outcome, nil
}

// removeFiles removes as many of the files as it can.
func removeFiles(dir folder.Dir, files []folder.File) {
	for _, file := range files {
		_ = dir.Delete(file.Name)
	}
}

// writeTempFolder makes a temporary folder that holds the files, and returns its path.
func writeTempFolder(prefix string, files []folder.File) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if err := folder.Dir(dir).Write(file); err != nil {
			_ = os.RemoveAll(dir)
			return "", err
		}
	}
	return dir, nil
}
