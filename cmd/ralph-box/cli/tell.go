package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

func (a *app) tellCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "tell TEXT",
		Short: "Add a note to the agent's next prompt",
		Long: `Tell leaves a note of up to 4 KB for the next prompt, of this run or the next.
With - it reads the note from standard input.`,
		Example: `  ralph-box tell "use the parser in lib/, and add no dependency"
  ralph-box tell - < review.txt`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			here, err := project.Locate(cmd.Context())
			if err != nil {
				return err
			}
			note := strings.Join(args, " ")
			if note == "-" {
				data, err := io.ReadAll(io.LimitReader(a.stdin, control.MaxNote+1))
				if err != nil {
					return err
				}
				note = string(data)
			}
			told, err := control.Tell(here.State, note)
			if err != nil {
				return err
			}
			return printResult(a, asJSON, told, told.String())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}
