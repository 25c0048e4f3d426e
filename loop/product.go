package loop

import (
	"context"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	commandTimeout = 2 * time.Minute
	// maxEvidence is how many bytes are kept of each of a command's streams.
	maxEvidence = 16 << 10
)

// A product is the project, running in a box for the verifier to try.
type product struct {
	supervisor *proc.Supervisor
	initScript *initScript
	dir        string
	env        []string
	serve      string        // the command that starts it; if empty, init.sh does
	timeout    time.Duration // for each of the verifier's commands
	server     *server
}

// serveProduct installs and starts the project, and runs the verifier's commands beside it.
func (b *box) serveProduct(ctx context.Context) error {
	files, err := b.checkout.Snapshot()
	if err != nil {
		return err
	}
	defer files.Close()
	installed, err := b.judge.Prepare(ctx, event.StageClean, files)
	if err != nil {
		return err
	}
	p := &product{
		supervisor: b.supervisor,
		initScript: b.initScript,
		dir:        b.settings.Dir,
		env:        b.dependencies.commandEnv(),
		serve:      b.settings.Verifier.Serve,
		timeout:    min(commandTimeout, b.settings.Checks.Timeout),
		server:     &server{},
	}
	if failed := installed.Results.Blocking(); failed != nil {
		p.server.down = failed.Describe(2000)
	} else if err := p.start(ctx); err != nil {
		return err
	}
	return serveVerifier(ctx, b.host, p.server.state(), p.handle)
}

func (p *product) start(ctx context.Context) (err error) {
	if p.serve == "" {
		return p.initScript.start(ctx, p.env)
	}
	p.server, err = startServer(p.supervisor, proc.Command{Args: []string{"sh", "-c", p.serve}, Dir: p.dir, Env: p.env})
	return err
}

// handle restarts the product, runs a command, or only says how the product's server is.
func (p *product) handle(ctx context.Context, request link.VerifierTask) (result link.VerifierResult, err error) {
	if request.Restart {
		if err := p.supervisor.EndAll(); err != nil { // a server that hangs still has the port
			return result, err
		}
		return result, p.start(ctx)
	}
	result = p.server.state()
	if request.Command != "" {
		result.Run, err = p.run(ctx, request.Command, request.Stdin)
	}
	return result, err
}

func (p *product) run(ctx context.Context, command, stdin string) (evidence.Run, error) {
	stdout := text.NewExcerpt(maxEvidence)
	stderr := text.NewExcerpt(maxEvidence)
	result, err := p.supervisor.Run(ctx, proc.Command{
		Args:    []string{"sh", "-c", command},
		Dir:     p.dir,
		Env:     p.env,
		Stdin:   stdin,
		Stdout:  stdout,
		Stderr:  stderr,
		Timeout: p.timeout,
	})
	return evidence.Run{
		Command:  command,
		Stdin:    stdin,
		ExitCode: result.ExitCode,
		TimedOut: result.TimedOut,
		Stdout:   stdout.String(),
		Stderr:   stderr.String(),
	}, err
}
