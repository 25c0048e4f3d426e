package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/host"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON, trust bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try the box and the install step, and say what they lack",
		Long: `Doctor starts the box that a run would get and installs the project's dependencies in it.
It offers the hosts that were refused, and the services of the project's compose file.`,
		Example: "  ralph-box doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, options, err := a.prepare(cmd, trust, false)
			if err != nil {
				return err
			}
			diagnosis, err := host.Doctor(ctx, options)
			if asJSON {
				return cmp.Or(err, json.NewEncoder(a.stdout).Encode(diagnosis))
			}
			fmt.Fprint(a.stdout, diagnosis)
			return err
		},
	}
	config.AddFlags(cmd.Flags(), config.ForShell)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	return cmd
}
