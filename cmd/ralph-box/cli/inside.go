package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/loop"
)

// insideCommand runs the loop, as the box's first process. Only ralph-box itself starts it.
func (a *app) insideCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "inside",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return loop.Main(a.version, args) },
	}
}
