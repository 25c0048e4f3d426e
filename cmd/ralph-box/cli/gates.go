package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
)

func (a *app) gatesCommand() *cobra.Command {
	var selection task.Selection
	var asJSON, trust bool
	cmd := &cobra.Command{
		Use:   "gates",
		Short: "Run the gates on the working tree as it is",
		Long: `Gates runs a run's gates, in the same kind of box, on the working tree with its
uncommitted changes. It needs no plan and commits nothing. Only --fix changes files.

Exit codes: 0 the gates pass, 3 one fails or there is none, and the others as for run.`,
		Example: `  ralph-box gates
  ralph-box gates --quick
  ralph-box gates --test-only --fix`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, options, err := a.prepare(cmd, trust, asJSON)
			if err != nil {
				return err
			}
			return task.Gates(ctx, options, selection)
		},
	}
	config.AddFlags(cmd.Flags(), config.ForGates)
	cmd.Flags().BoolVar(&selection.TestOnly, "test-only", false, "run only the test gates")
	cmd.Flags().BoolVar(&selection.Quick, "quick", false, "skip the type checks")
	cmd.Flags().BoolVar(&selection.Fix, "fix", false,
		"format, and let the agent make up to 3 attempts at what still fails")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonEventsUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	return cmd
}
