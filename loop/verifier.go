package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// verifierTimeout is how long an agent has to observe or to judge one criterion.
	verifierTimeout = 15 * time.Minute
	// maxAnswer is how many bytes of that agent's last message the host gets.
	maxAnswer = 16 << 10
)

// A requestHandler does one thing that the verifier asks of a box.
type requestHandler func(context.Context, link.VerifierTask) (link.VerifierResult, error)

// serveVerifier tells the host how the box has started, and then handles the verifier's requests
// until there are no more.
func serveVerifier(ctx context.Context, host *link.Client, started link.VerifierResult, handle requestHandler) error {
	result := started
	for {
		request, err := link.NextVerifierTask.Do(host, result)
		if err != nil || request == nil {
			return err
		}
		if result, err = handle(ctx, *request); err != nil {
			return err
		}
	}
}

// runBlind does the job of a box that has nothing of the project: it runs the verifier's browser,
// or its agents.
func (b *box) runBlind(ctx context.Context, gateway string) (err error) {
	if err := b.env.setBasics(b.settings); err != nil {
		return err
	}
	if b.settings.Job == link.JobBrowse {
		return b.serveBrowser(ctx, gateway)
	}
	if b.agents, err = b.newAgentPool(ctx, gateway); err != nil {
		return err
	}
	if err := b.agents.check(); err != nil {
		return err
	}
	blind := blindAgents{
		host:    b.host,
		agents:  b.agents,
		env:     b.env,
		dir:     folder.Dir(b.settings.Dir),
		gateway: gateway,
		timeout: min(verifierTimeout, b.settings.IterationTimeout),
	}
	return serveVerifier(ctx, b.host, link.VerifierResult{}, blind.ask)
}

// blindAgents are the verifier's observers and judges, which see none of the project's files.
type blindAgents struct {
	host    *link.Client
	agents  *agentPool
	env     *environment
	dir     folder.Dir
	gateway string // a URL
	timeout time.Duration
}

// ask gives a prompt to a fresh agent, and to another each time that the model's service cuts one off.
func (a blindAgents) ask(ctx context.Context, request link.VerifierTask) (link.VerifierResult, error) {
	variables := []string{"RALPH_ROLE=" + request.Role}
	if request.ToolsPath != "" {
		variables = append(variables, "RALPH_OBSERVE_URL="+a.gateway+request.ToolsPath)
	}
	for {
		runner, _, err := a.agents.next(link.BeginTurn)
		if err != nil {
			return link.VerifierResult{}, err
		}
		if err := a.resetFolders(request.Files); err != nil {
			return link.VerifierResult{}, err
		}
		outcome, err := runner.Run(ctx, request.Prompt, a.timeout, variables...)
		if err != nil {
			return link.VerifierResult{}, err
		}
		end := link.TurnEnd{Trouble: outcome.Trouble, Finished: saidFinished(runner.Agent.Name, outcome)}
		blame, err := link.EndTurn.Do(a.host, end)
		switch {
		case err != nil:
			return link.VerifierResult{}, err
		case blame.ServiceFailed:
			continue
		case outcome.Halt != nil:
			halt := *outcome.Halt
			if runner.Agent.Name == link.AgentCustom {
				halt.Fix = fmt.Sprintf("as the %s it has none of the project's files, "+
					"so give the command itself, or choose another agent under verify:", request.Role)
			}
			return link.VerifierResult{}, &halt
		case outcome.Failed: // its last message is then no answer
			return link.VerifierResult{}, nil
		default:
			return link.VerifierResult{Answer: text.TrimMiddle(outcome.Message, maxAnswer)}, nil
		}
	}
}

// resetFolders removes all that the last agent wrote, and writes the files for the next.
func (a blindAgents) resetFolders(files []folder.File) error {
	err := a.dir.Empty()
	if a.env.sealed { // otherwise the home is the user's
		err = errors.Join(err, a.env.home().Empty())
	}
	for _, file := range files {
		err = errors.Join(err, a.dir.Write(file))
	}
	return err
}
