package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/doctor"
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
			o, symptoms, err := doctor.OpenProject(cmd.Context(), cmd.Flags(), trust)
			if err != nil {
				return err
			}
			a.connect(&o)
			if err := a.view.Configure(terminal.Options{Level: o.Config.LogLevel}); err != nil {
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
			return printResult(a, asJSON, diagnosis, diagnosis.String())
		},
	}
	config.AddFlags(cmd.Flags(), config.ForRun)
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().BoolVar(&quick, "quick", false, "leave out the image and the box")
	return cmd
}
