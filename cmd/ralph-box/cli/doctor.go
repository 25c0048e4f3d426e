package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/doctor"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON, trust, quick, fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check all that a run needs, and say how to mend what it lacks",
		Long: `Doctor answers whether a run with these flags would start. It checks git, the config, the
plan, the prompt, the credentials, the engine, the gates and the disk, and says where each
gate, version and setting came from. Then it builds the image and tries the install step in
a box. It exits 0 if no check fails, and else as a run would at the first failure.

With --fix it runs the gates in a clean box instead. If there are none or they fail, an agent
proposes settings, in up to four rounds. Those under which the gates pass, run tests and
change no source are added to .ralph/config.yaml. Doctor changes no other file of the project.`,
		Example: `  ralph-box doctor
  ralph-box doctor --quick --agent codex --max-cost 20
  ralph-box doctor --json
  ralph-box doctor --fix`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if fix && quick {
				return problem.Usage("--fix needs the box that --quick leaves out").WithFix("leave out one of the two")
			}
			if fix {
				return a.fixSettings(cmd, trust, asJSON)
			}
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
			show := func(check terminal.Check) {
				if !asJSON {
					fmt.Fprint(a.stdout, check)
				}
			}
			diagnosis, failure := doctor.Run(ctx, o, symptoms, quick, show)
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
	cmd.Flags().BoolVar(&fix, "fix", false, "have an agent find settings under which the gates pass, and save them")
	return cmd
}

func (a *app) fixSettings(cmd *cobra.Command, trust, asJSON bool) error {
	ctx, o, err := a.prepare(cmd, trust, false)
	if err != nil {
		return err
	}
	a.view.KeepStdout()
	approve := func(requests []string) bool { return a.approves(requests, trust) }
	fixer := doctor.Fixer{Options: o, Flags: cmd.Flags(), Approve: approve}
	done, err := fixer.Fix(ctx)
	if err != nil {
		return err
	}
	a.view.Close(a.signals.stopped) // so that the result comes last
	return printResult(a, asJSON, done, done.String())
}
