package cli

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/doctor"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON, trust, quick bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check all that a run needs, and say how to mend what it lacks",
		Long: `Doctor answers whether a run with these flags would start. It shows each setting with
where it came from, and checks git, the config, the plan, the prompt, the credentials,
the engine, the gates and the disk. Then it builds the image and tries the install step
in a box. It changes none of the project's files.

It exits 0 if no check fails, and else as a run would at the first failure.`,
		Example: `  ralph-box doctor
  ralph-box doctor --quick --agent codex --max-cost 20
  ralph-box doctor --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, symptoms, err := a.openAilingProject(cmd, trust)
			if err == nil {
				err = a.view.Configure(terminal.Options{Level: o.Config.LogLevel})
			}
			if err != nil {
				return err
			}
			ctx, kill := a.signals.watch()
			o.Kill = kill
			diagnosis, failure := doctor.Run(ctx, o, symptoms, quick)
			if failure != nil {
				a.exitCode = a.exitCodeFor(failure.Reason)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return result(a, asJSON, diagnosis, diagnosis.String())
		},
	}
	config.AddFlags(cmd.Flags(), config.ForRun)
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().BoolVar(&quick, "quick", false, "leave out the image and the box")
	return cmd
}

// openAilingProject is openProject that goes on after each mistake.
func (a *app) openAilingProject(cmd *cobra.Command, trust bool) (o command.Options, s doctor.Symptoms, err error) {
	cwd, err := os.Getwd()
	if err != nil {
		return o, s, err
	}
	if o.Repo, s.Repo = repo.Open(cmd.Context(), cwd); s.Repo != nil {
		o.Repo = &repo.Repo{Dir: folder.Dir(cwd)}
	}
	o.StateRoot, s.State = state.Root()
	o.State = state.Find(o.StateRoot, string(o.Repo.Dir), o.Repo.GitDir)
	o.Version, o.View, o.ExitCode = a.version, a.view.Show, a.exitCodeFor
	o.StartProcess = a.startProcess
	o.Config, s.Config = config.Load(o.Repo.Dir, cwd, cmd.Flags())
	_ = planstore.Choose(&o.Config, o.Repo.Dir, o.State) // a ledger that cannot be opened has a check of its own
	if s.Config == nil {
		o.Dockerfile, s.Config = dockerfileOf(o.Repo.Dir, o.Config)
	}
	if s.Trust = s.State; cmp.Or(s.Config, s.State) == nil {
		// With no terminal it asks nothing, and prints no setting that may be a secret.
		s.Trust = (&app{stderr: io.Discard}).ensureTrust(o, trust)
	}
	return o, s, nil
}
