package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	// agentTimeout is for observing or judging one criterion.
	agentTimeout  = 15 * time.Minute
	browserStarts = time.Minute
	maxAnswer     = 16 << 10
)

var chromiumNames = []string{"chromium", "chromium-browser", "google-chrome", "chrome"}

// runErrands returns when the host has no more.
func (l *loop) runErrands(done link.ErrandDone, do func(link.Errand) (link.ErrandDone, error)) error {
	for {
		errand, err := link.NextErrand.Do(l.host, done)
		if err != nil || errand == nil {
			return err
		}
		if done, err = do(*errand); err != nil {
			return err
		}
	}
}

// runBlind is the life of a box that has nothing of the project.
func (l *loop) runBlind(ctx context.Context, gateway string) (err error) {
	if l.env, err = l.environment(); err != nil {
		return err
	}
	if l.Job == link.JobBrowse {
		port, err := l.startChromium(ctx, gateway)
		if err != nil {
			return err
		}
		return l.runErrands(link.ErrandDone{Port: port}, func(link.Errand) (link.ErrandDone, error) { return link.ErrandDone{}, nil })
	}
	err = l.readyAgents(ctx, gateway)
	for _, runner := range l.runners {
		err = cmp.Or(err, runner.Check())
	}
	if err != nil {
		return err
	}
	return l.runErrands(link.ErrandDone{}, func(e link.Errand) (link.ErrandDone, error) { return l.consult(ctx, e, gateway) })
}

// startChromium returns its port for debugging.
func (l *loop) startChromium(ctx context.Context, proxy string) (int, error) {
	args := []string{""}
	for _, name := range chromiumNames {
		if found, err := l.supervisor.LookPath(name); err == nil && args[0] == "" {
			args[0] = found
		}
	}
	if args[0] == "" {
		return 0, problem.Usage("a criterion needs a browser, and there is no Chromium where it would run").
			WithFix("leave out --image and --engine none, and ralph-box installs it; or install it there yourself")
	}
	profile := folder.Dir(l.Dir)
	for _, flag := range l.Verifying.Chromium {
		args = append(args, strings.NewReplacer(link.ProxyMark, proxy, link.ProfileMark, l.Dir).Replace(flag))
	}
	browser, err := l.startServer(args, l.env)
	for began := awake.Now(); err == nil; time.Sleep(20 * time.Millisecond) {
		file, _ := profile.Read("DevToolsActivePort")
		if first, _, whole := strings.Cut(string(file.Data), "\n"); whole {
			return strconv.Atoi(first)
		}
		if state := browser.state(); state.Down != "" || awake.Since(began) > browserStarts {
			return 0, problem.Usage("Chromium did not start: %s", text.Line(state.Output, 600)).WithFix("try --rebuild, or give the box more --memory")
		}
		err = ctx.Err()
	}
	return 0, err
}

// consult runs a fresh agent in an empty folder, and another if the model's service
// cuts it off.
func (l *loop) consult(ctx context.Context, e link.Errand, gateway string) (link.ErrandDone, error) {
	env := []string{"RALPH_ROLE=" + e.Role}
	if e.ToolsPath != "" {
		env = append(env, "RALPH_OBSERVE_URL="+gateway+e.ToolsPath)
	}
	for {
		turn, err := link.BeginTurn.Do(l.host, link.None{})
		if err != nil || turn == nil {
			return link.ErrandDone{}, cmp.Or(err, context.Canceled)
		}
		if err := l.clearDesk(e.Files); err != nil {
			return link.ErrandDone{}, err
		}
		runner := l.runners[turn.Agent]
		outcome, err := runner.Run(ctx, e.Prompt, min(agentTimeout, l.IterationTimeout), env...)
		if err != nil {
			return link.ErrandDone{}, err
		}
		blame, err := link.EndTurn.Do(l.host, link.TurnEnd{Trouble: outcome.Trouble, Finished: !outcome.Failed && runner.Agent.Name != link.AgentCustom})
		switch {
		case err != nil:
			return link.ErrandDone{}, err
		case blame.CutOff:
		case outcome.Halt != nil:
			halt := *outcome.Halt
			if runner.Agent.Name == link.AgentCustom {
				halt.Fix = fmt.Sprintf("as the %s it has none of the project's files, so give the command itself, or choose another agent under verify:", e.Role)
			}
			return link.ErrandDone{}, &halt
		case outcome.Failed: // so its last words are no answer
			return link.ErrandDone{}, nil
		default:
			return link.ErrandDone{Answer: text.Trim(outcome.Message, maxAnswer)}, nil
		}
	}
}

// clearDesk leaves an agent nothing that the last one wrote.
func (l *loop) clearDesk(files []folder.File) error {
	desk := folder.Dir(l.Dir)
	err := desk.Empty()
	if l.Sealed {
		err = errors.Join(err, folder.Dir(proc.Getenv(l.env, "HOME")).Empty())
	}
	for _, file := range files {
		err = errors.Join(err, desk.Write(file))
	}
	return err
}
