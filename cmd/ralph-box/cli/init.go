package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

func (a *app) initCommand() *cobra.Command {
	var asJSON, trust bool
	var from string
	cmd := &cobra.Command{
		Use:   `init ["what to build"]`,
		Short: "Prepare a project, and have an agent write its plan if you like",
		Long: `Init writes .ralph/ with a config that shows the detected gates, a starter plan and
progress.txt. It asks nothing and overwrites nothing.

Given requirements, it runs an agent in a box to turn them into a plan of small features.
An empty folder also gets a git repository, a skeleton whose gates pass, and init.sh.`,
		Example: `  ralph-box init
  ralph-box init "A command-line calculator in Go, with + - * / and brackets"
  ralph-box init --from requirements.md`,
		Args: checkTaskArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			requirements, err := a.readRequirements(from, args)
			if err != nil {
				return err
			}
			if err := task.EnsureRepository(cmd.Context(), a.view.Info); err != nil {
				return err
			}
			return a.initialise(cmd, requirements, trust, asJSON)
		},
	}
	config.AddFlags(cmd.Flags(), config.ForGates)
	cmd.Flags().StringVar(&from, "from", "", "read the requirements from this `file`, or - for stdin")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	return cmd
}

// readRequirements returns the requirements from --from or from the argument. They may be empty.
func (a *app) readRequirements(from string, args []string) (string, error) {
	if from == "" {
		return strings.TrimSpace(text.Clean(strings.Join(args, ""))), nil
	}
	if len(args) > 0 {
		return "", problem.Usage("there are requirements both in --from and as an argument").
			WithFix("leave out one of the two")
	}
	return task.ReadRequirements(from, a.stdin)
}

func (a *app) initialise(cmd *cobra.Command, requirements string, trust, asJSON bool) error {
	ctx := cmd.Context()
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	if requirements != "" { // an agent will run in a box, and only that needs trust
		ctx, o, err = a.prepare(cmd, trust, false)
		a.view.KeepStdout()
		if err != nil {
			return err
		}
	}
	done, err := task.Init(ctx, o, task.Setup{Requirements: requirements, Choices: choicesOf(cmd, o.Config)})
	if done.Plan == nil {
		return err
	}
	a.view.Close(a.signals.stopped) // so that the result comes last
	printErr := printResult(a, asJSON, done, done.String())
	return cmp.Or(err, printErr)
}

// choicesOf returns the flags that init writes into the new config. It leaves out any value that would make the config
// need trust.
func choicesOf(cmd *cobra.Command, c config.Config) scaffold.Choices {
	var choices scaffold.Choices
	if cmd.Flags().Changed("agent") && agents.Named(c.Agent).Direct == nil && c.Agent != link.AgentCustom {
		choices.Agent = c.Agent
	}
	if cmd.Flags().Changed("model") {
		choices.Model = c.Model
	}
	if cmd.Flags().Changed("plan") && !filepath.IsAbs(c.Plan) {
		choices.Plan = c.Plan
	}
	return choices
}
