package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/status"
	"github.com/ralph-box/ralph-box/internal/ui"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the plan's progress, the last run and the last result of the gates",
		Long:    "Status reads the project's plan and ledger. It needs no engine, and works during a run.",
		Example: "  ralph-box status\n  ralph-box status --json | jq .gates.passed",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := a.openProject(cmd)
			if err != nil {
				return err
			}
			s, err := status.Of(o.Config.Layout(o.Repo.Dir), o.State, o.Repo.GitDir)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(s)
			}
			_, err = fmt.Fprint(a.stdout, ui.Status(s))
			return err
		},
	}
	config.AddFlags(cmd.Flags(), config.ForStatus)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
