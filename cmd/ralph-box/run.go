package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/host"
)

func (a *app) runCommand() *cobra.Command {
	var asJSON, trust, dryRun bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build the plan's features, one verified commit each",
		Long: `Run takes the next feature of the plan, gives it to a fresh agent in a sealed box,
and runs the gates. Work that passes becomes one commit. Work that fails gets up to
three fix attempts, and is then saved under refs/ralph/ and rolled back.

Exit codes: 0 done, 1 ralph-box or its engine failed, 2 wrong use, 3 a person is
needed, 4 a limit was reached, 128+n stopped by signal n.`,
		Example: `  ralph-box run
  ralph-box run --once --gate test='go test ./...'
  ralph-box run --agent-cmd './my-agent' --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dryRun {
				return a.preview(cmd, asJSON)
			}
			ctx, options, err := a.prepare(cmd, trust, asJSON)
			if err != nil {
				return err
			}
			finished, err := host.Run(ctx, options)
			a.exitCode = finished.ExitCode
			return err
		},
	}
	config.AddFlags(cmd.Flags(), config.ForRun)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each event as a line of JSON")
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print all that the box would see and reach, and start nothing")
	return cmd
}

// preview needs no trust, so that it can help to decide on that.
func (a *app) preview(cmd *cobra.Command, asJSON bool) error {
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	preview, err := host.Preview(cmd.Context(), o)
	if err != nil {
		return err
	}
	if preview.Untrusted = !o.State.Trusts(requests(o)); asJSON {
		return json.NewEncoder(a.stdout).Encode(preview)
	}
	_, err = fmt.Fprint(a.stdout, preview)
	return err
}
