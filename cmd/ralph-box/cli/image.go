package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
)

func (a *app) imageCommand() *cobra.Command {
	const example = `  ralph-box image build
  ralph-box image build --push registry.example.com/team/my-project:1`
	var trust, asJSON bool
	var push string
	build := &cobra.Command{
		Use:   "build",
		Short: "Build the project's image, and push it for a cluster",
		Long: `Build makes the image that a run would, adds ralph-box to it, and prints its name.
It uses Docker, whichever engine the runs do.`,
		Example: example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, o, err := a.prepare(cmd, trust, false)
			if err != nil {
				return err
			}
			var built struct {
				Image string `json:"image"`
			}
			built.Image, err = task.BuildImage(ctx, o, push)
			if err != nil {
				return err
			}
			return printResult(a, asJSON, built, built.Image+"\n")
		},
	}
	config.AddFlags(build.Flags(), config.ForImage)
	build.Flags().StringVar(&push, "push", "", "push the image under this `name`")
	build.Flags().BoolVar(&trust, "trust", false, trustUsage)
	build.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd := &cobra.Command{
		Use:     "image",
		Short:   "Build the project's image ahead of a run",
		Example: example,
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(build)
	return cmd
}
