package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/verify/examine"
)

func (a *app) observeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "observe open|click|fill|press|read|screenshot|http|run [ARGUMENT]...",
		Short: "Look at the product, as the verifier's observer",
		Long: `These are the tools of the observer that verify starts. The host carries each out, records
it as evidence, and prints what it recorded.`,
		Example: `  ralph-box observe open /
  ralph-box observe fill Name Ada
  ralph-box observe http POST /api/items '{"name": "milk"}'`,
		Hidden: true,
		// An argument that looks like a flag is meant for the product under test.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "--help" || args[0] == "-h" {
				return cmd.Help()
			}
			url := os.Getenv(examine.EnvURL)
			if url == "" {
				return problem.Usage("observe works only in an observer's box").
					WithFix("run `ralph-box verify`, which starts one")
			}
			shown, err := examine.UseTool(cmd.Context(), url, args[0], args[1:])
			fmt.Fprint(a.stdout, shown)
			return err
		},
	}
}
