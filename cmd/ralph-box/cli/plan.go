package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// planApp is what the plan's commands share.
type planApp struct {
	*app
	asJSON, trust bool

	here project.PlanLocation // set by load
}

func (a *app) planCommand() *cobra.Command {
	p := &planApp{app: a}
	var all bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the plan's progress, what is next and why the rest wait",
		Long: `Plan reads the plan, in JSON, YAML, Markdown or a planning tool's format, and its commands
edit it so that every other byte stays. They need no engine, and work during a run.`,
		Example: `  ralph-box plan
  ralph-box plan --plan fix_plan.md --json | jq .next
  ralph-box plan add "Export as CSV" --depends-on 003`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.show(cmd, func(view terminal.Plan) string { return view.Text(all) })
		},
	}
	p.addFlags(cmd.PersistentFlags())
	cmd.Flags().BoolVar(&all, "all", false, "list every feature, those that are done too")
	cmd.AddCommand(p.checkCommand(), p.addCommand(), p.blockCommand(), p.unblockCommand(), p.reopenCommand(),
		p.doneCommand(), p.skipCommand(), p.mergedCommand(), p.convertCommand(), p.pushCommand(), p.pullCommand())
	return cmd
}

// addFlags defines the flags of a command that reads or edits the plan.
func (p *planApp) addFlags(flags *pflag.FlagSet) {
	config.AddFlags(flags, config.ForStatus)
	flags.BoolVar(&p.asJSON, "json", false, jsonUsage)
	flags.BoolVar(&p.trust, "trust", false, trustUsage)
}

func (p *planApp) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Say whether the plan can be run, and what in it may be misread",
		Example: "  ralph-box plan check --plan tasks.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.show(cmd, describeCheck)
		},
	}
}

func describeCheck(view terminal.Plan) string {
	var words strings.Builder
	if view.Problem == "" {
		total := text.Count(view.Total, "feature")
		fmt.Fprintf(&words, "%s can be run: %s, %d of them open.\n", view.File, total, view.Remaining())
	}
	for _, choice := range view.Reading {
		words.WriteString("Reading: " + choice + "\n")
	}
	for _, warning := range view.Warnings {
		words.WriteString("Warning: " + warning + "\n")
	}
	return words.String()
}

// show prints a plan even if it cannot be run, and then says why not.
func (p *planApp) show(cmd *cobra.Command, words func(terminal.Plan) string) error {
	setGCPercent(shortCommandGCPercent)
	editor, err := p.openEditor(cmd)
	if err != nil {
		return err
	}
	defer editor.Close()
	read, err := editor.Read(cmd.Context())
	if errors.Is(err, plan.ErrNoTasks) {
		empty := terminal.Plan{File: editor.Name(), Features: []terminal.Feature{}, Problem: err.Error()}
		printErr := printResult(p.app, p.asJSON, empty, "")
		return cmp.Or(printErr, err)
	}
	if err != nil {
		return err
	}
	view := terminal.NewPlan(editor.Name(), read)
	evidence, err := status.EvidenceOf(p.here.State, read)
	if err != nil {
		return err
	}
	view.SetEvidence(evidence)
	view.SetAnswers(editor.Answers(read))
	if found := p.here.Config.FoundPlans; len(found) > 1 && found[0] == editor.File() {
		warning := "this is the plan, and not " + text.List(found[1:]) + "; --plan chooses another"
		view.Warnings = append(view.Warnings, warning)
	}
	if open := p.here.Config.OpenPlans; len(open) > 0 {
		view.Warnings = append(view.Warnings, "there is open work in "+text.List(open)+"; --plan chooses that")
	}
	checkErr := cmp.Or(read.CheckDependencies(), editor.CheckUnderstood(read))
	if checkErr == nil {
		checkErr = criterion.Check(read)
	}
	if checkErr != nil {
		view.Problem = checkErr.Error()
		view.Next = nil
	}
	printErr := printResult(p.app, p.asJSON, view, words(view))
	return cmp.Or(printErr, checkErr)
}

// load finds the project and its settings. It needs trust only if those say to reach outside the project for the plan.
func (p *planApp) load(cmd *cobra.Command) error {
	here, err := project.LocatePlan(cmd.Context(), cmd.Flags(), planNeedOf(cmd))
	if err != nil {
		return err
	}
	p.here = here
	if !here.Config.PlanNeedsTrust() {
		return nil
	}
	dockerfile, err := project.Dockerfile(here.Dir, here.Config)
	if err != nil {
		return err
	}
	return p.ensureTrust(command.Options{Config: here.Config, State: here.State, Dockerfile: dockerfile}, p.trust)
}

func (p *planApp) openEditor(cmd *cobra.Command) (*planstore.Editor, error) {
	if err := p.load(cmd); err != nil {
		return nil, err
	}
	chosen := cmd.Flags().Changed("plan")
	here := p.here
	return planstore.OpenEditor(cmd.Context(), here.Dir, here.Repo, here.Config, chosen, here.State, p.view.Warn)
}
