package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// planApp is what the plan's commands share.
type planApp struct {
	*app
	asJSON, trust bool

	dir      folder.Dir
	repo     *repo.Repo // nil outside one
	state    state.Project
	settings config.Config
}

func (a *app) planCommand() *cobra.Command {
	p := &planApp{app: a}
	var all bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the plan's progress, what is next and why the rest wait",
		Long: `Plan reads the plan, in JSON, YAML or Markdown, and its commands edit it so that every
other byte stays. They need no engine, and work during a run.`,
		Example: "  ralph-box plan\n  ralph-box plan --plan fix_plan.md --json | jq .next\n  ralph-box plan add \"Export as CSV\" --depends-on 003",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.show(cmd, func(view terminal.Plan) string { return view.Text(all) })
		},
	}
	config.AddFlags(cmd.PersistentFlags(), config.ForStatus)
	cmd.PersistentFlags().BoolVar(&p.asJSON, "json", false, jsonUsage)
	cmd.PersistentFlags().BoolVar(&p.trust, "trust", false, trustUsage)
	cmd.Flags().BoolVar(&all, "all", false, "list every feature, those that are done too")
	cmd.AddCommand(p.checkCommand(), p.addCommand(), p.blockCommand(), p.unblockCommand(), p.reopenCommand(), p.mergedCommand(),
		p.convertCommand(), p.pushCommand(), p.pullCommand())
	return cmd
}

func (p *planApp) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Say whether the plan can be run, and what in it may be misread",
		Example: "  ralph-box plan check --plan tasks.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.show(cmd, func(view terminal.Plan) (words string) {
				if view.Problem == "" {
					words = fmt.Sprintf("%s can be run: %s, %d of them open.\n", view.File, text.Count(view.Total, "feature"), view.Remaining())
				}
				for _, warning := range view.Warnings {
					words += "Warning: " + warning + "\n"
				}
				return words
			})
		},
	}
}

// show prints a plan even if it cannot be run, and then says why not.
func (p *planApp) show(cmd *cobra.Command, words func(terminal.Plan) string) error {
	letHeapGrow(glanceGrowth)
	desk, err := p.openDesk(cmd)
	if err != nil {
		return err
	}
	defer desk.Close()
	read, err := desk.Read(cmd.Context())
	if errors.Is(err, plan.ErrNoTasks) {
		return cmp.Or(result(p.app, p.asJSON, terminal.Plan{File: desk.Name(), Features: []terminal.Feature{}, Problem: err.Error()}, ""), err)
	}
	if err != nil {
		return err
	}
	view := terminal.NewPlan(desk.Name(), read)
	tally, err := status.Tally(p.state, read)
	if err != nil {
		return err
	}
	view.SetTally(tally)
	if found := p.settings.FoundPlans; len(found) > 1 && found[0] == desk.File() {
		view.Warnings = append(view.Warnings, "this is the plan, and not "+text.List(found[1:])+"; --plan chooses another")
	}
	if err = cmp.Or(read.Check(), criterion.Check(read)); err != nil {
		view.Problem, view.Next = err.Error(), nil
	}
	return cmp.Or(result(p.app, p.asJSON, view, words(view)), err)
}

// load also works outside a repository, where the current folder is the project.
func (p *planApp) load(cmd *cobra.Command) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	if r, err := repo.Open(cmd.Context(), cwd); err == nil {
		p.dir, p.repo = r.Dir, r
	} else if resolved, linkErr := filepath.EvalSymlinks(cwd); linkErr == nil && repo.IsOutside(cmd.Context(), cwd) {
		p.dir = folder.Dir(resolved)
	} else {
		return err
	}
	root, err := state.Root()
	if err != nil {
		return err
	}
	p.state = state.ForProject(root, string(p.dir))
	if p.repo != nil {
		p.state = state.Find(root, string(p.dir), p.repo.GitDir)
	}
	if p.settings, err = config.Load(p.dir, cwd, cmd.Flags()); err != nil {
		return err
	}
	if err := planstore.Choose(&p.settings, p.dir, p.state); err != nil {
		return err
	}
	if !p.settings.ReachesOutForPlan() {
		return nil
	}
	o := command.Options{Config: p.settings, State: p.state}
	if o.Dockerfile, err = dockerfileOf(p.dir, p.settings); err != nil {
		return err
	}
	return p.ensureTrust(o, p.trust)
}

func (p *planApp) openDesk(cmd *cobra.Command) (*planstore.Desk, error) {
	if err := p.load(cmd); err != nil {
		return nil, err
	}
	return planstore.OpenDesk(cmd.Context(), p.dir, p.repo, p.settings, cmd.Flags().Changed("plan"), p.state, p.view.Warn)
}
