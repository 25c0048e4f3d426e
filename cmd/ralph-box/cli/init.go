package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/mounts"
)

// maxRequirements is about a third of the smallest context that an agent has.
const maxRequirements = 256 << 10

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
		Args: oneSentence,
		RunE: func(cmd *cobra.Command, args []string) error {
			requirements, err := a.readRequirements(from, args)
			if err == nil {
				err = a.ensureRepository(cmd)
			}
			if err != nil {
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

// oneSentence refuses what is likelier a slip than words for an agent, which cost money.
func oneSentence(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	flag := map[string]string{"init": "--from", "run": "--plan"}[cmd.Name()]
	info, err := os.Stat(args[0])
	switch other, _, _ := cmd.Root().Find(args); {
	case len(args) > 1:
		return problem.Usage("%s takes one argument, and got %d", cmd.Name(), len(args)).WithFix("put the words in quotes: %s %q", cmd.CommandPath(), strings.Join(args, " "))
	case strings.TrimSpace(args[0]) == "":
		return problem.Usage("the argument is empty").WithFix("say what is to be built, or leave it out")
	case err == nil && info.IsDir():
		return problem.Usage("%s is a folder, and not something to build", args[0]).WithFix("go there first: cd %s && %s", args[0], cmd.CommandPath())
	case err == nil || !strings.ContainsAny(args[0], " \n") && filepath.Ext(args[0]) != "":
		return problem.Usage("%s is a file's name, and not something to build", args[0]).WithFix("to read it: %s %s %s", cmd.CommandPath(), flag, args[0])
	case other != cmd.Root():
		return problem.Usage("%s is a command, and not something to build", args[0]).WithFix("write `ralph-box %s`", args[0])
	default:
		return nil
	}
}

func (a *app) readRequirements(from string, args []string) (string, error) {
	switch {
	case from != "" && len(args) > 0:
		return "", problem.Usage("there are requirements both in --from and as an argument").WithFix("leave out one of the two")
	case from == "":
		return strings.TrimSpace(text.Clean(strings.Join(args, ""))), nil
	}
	source := a.stdin
	if from != "-" {
		f, err := os.Open(from)
		if err != nil {
			return "", problem.Usage("the requirements cannot be read: %v", err).WithFix("correct --from")
		}
		defer f.Close()
		source = f
	}
	data, err := io.ReadAll(io.LimitReader(source, maxRequirements+1))
	decoded, _ := text.Decode(data)
	switch requirements := strings.TrimSpace(text.Clean(decoded)); {
	case err != nil:
		return "", problem.Usage("the requirements cannot be read: %v", err).WithFix("correct --from")
	case len(data) > maxRequirements:
		return "", problem.Usage("the requirements are over %d KB", maxRequirements>>10).WithFix("give a summary, and put the details into specs/*.md, where agents find them")
	case strings.Contains(decoded, "\x00"):
		return "", problem.Usage("the requirements are not text").WithFix("save them as Markdown or plain text")
	case requirements == "":
		return "", problem.Usage("the requirements are empty").WithFix("say in them what is to be built")
	default:
		return requirements, nil
	}
}

func (a *app) ensureRepository(cmd *cobra.Command) error {
	cwd, err := os.Getwd()
	if err != nil || !repo.IsOutside(cmd.Context(), cwd) {
		return err
	}
	if (mounts.Policy{Project: cwd}).HoldsHome() {
		return problem.Usage("%s holds your home folder, which a box must not see", cwd).WithFix("make a folder for the project, and run this there")
	}
	if err := repo.Create(cmd.Context(), cwd); err != nil {
		return err
	}
	a.view.Tell("Started a git repository in " + cwd)
	return nil
}

func (a *app) initialise(cmd *cobra.Command, requirements string, trust, asJSON bool) error {
	ctx := cmd.Context()
	o, err := a.openProject(cmd)
	if err == nil && requirements != "" { // only a box needs trust
		ctx, o, err = a.prepare(cmd, trust, false)
		a.view.KeepStdout()
	}
	if err != nil {
		return err
	}
	// Only what a project may set without trust, so that the config needs none.
	var choices scaffold.Choices
	if c := o.Config; cmd.Flags().Changed("agent") && agents.Named(c.Agent).Direct == nil && c.Agent != link.AgentCustom {
		choices.Agent = c.Agent
	}
	if cmd.Flags().Changed("model") {
		choices.Model = o.Config.Model
	}
	if cmd.Flags().Changed("plan") && !filepath.IsAbs(o.Config.Plan) {
		choices.Plan = o.Config.Plan
	}
	done, err := task.Init(ctx, o, task.Setup{Requirements: requirements, Choices: choices})
	if done.Plan == nil {
		return err
	}
	a.view.Close(a.signals.stopped) // so that the result comes last
	return cmp.Or(err, result(a, asJSON, done, done.String()))
}
