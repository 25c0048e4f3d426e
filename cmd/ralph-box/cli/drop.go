package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/run"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// dropResult is the output of `ralph-box drop --json`.
type dropResult struct {
	Feature string `json:"feature"`
	Dropped bool   `json:"dropped"`
	// Queued means that the run which is under way is to do it.
	Queued     bool     `json:"queued"`
	Commit     string   `json:"commit,omitempty"` // the revert, if this command has made it
	Dependents []string `json:"dependents"`
	Message    string   `json:"message"`
	Fix        string   `json:"fix,omitempty"`
}

func (a *app) dropCommand() *cobra.Command {
	p := &planApp{app: a}
	cmd := &cobra.Command{
		Use:   "drop ID",
		Short: "Take a feature off the branch, by a revert that passes the gates",
		Long: `Drop reverts a feature's commits in a box, runs the gates, and commits the result. The
feature is then skipped in the plan. It needs no agent and no key, and it names the
features that depend on this one. A run that is under way does it before its next feature.

If the revert conflicts or fails a gate, nothing is committed and the exit code is 3.
An agent then resolves that in the next run.`,
		Example: `  ralph-box drop 003
  ralph-box drop 003 --workspace copy --json`,
		Args:    cobra.ExactArgs(1),
		PreRunE: refuseAgents,
		RunE:    func(cmd *cobra.Command, args []string) error { return p.drop(cmd, args[0]) },
	}
	config.AddFlags(cmd.Flags(), config.ForDrop)
	cmd.Flags().BoolVar(&p.asJSON, "json", false, jsonUsage)
	cmd.Flags().BoolVar(&p.trust, "trust", false, trustUsage)
	return cmd
}

func (p *planApp) drop(cmd *cobra.Command, name string) error {
	drop, isQueued, err := p.findOrQueueDrop(cmd, name)
	if err != nil {
		return err
	}
	id := text.Line(drop.Feature.ID, 100)
	result := dropResult{Feature: drop.Feature.ID, Queued: isQueued, Dependents: drop.Dependents}
	switch {
	case drop.Commits == nil:
		result.Dropped = true
		result.Message = fmt.Sprintf("Feature %s is skipped, and not on the branch", id)
	case isQueued:
		result.Message = fmt.Sprintf("Feature %s will be dropped by the run under way, or else by the next", id)
	default:
		if err := p.runDrop(cmd, name, &result); err != nil {
			return err
		}
		return printResult(p.app, p.asJSON, result, "") // the run has said it all
	}
	words := result.Message + "\n"
	if len(drop.Dependents) > 0 {
		words += "These features depend on it: " + text.Line(text.List(drop.Dependents), 1000) + "\n"
	}
	return printResult(p.app, p.asJSON, result, words)
}

// findOrQueueDrop finds what there is to revert. If a run is under way, it leaves the wish for that run.
func (p *planApp) findOrQueueDrop(cmd *cobra.Command, name string) (_ planstore.Drop, isQueued bool, _ error) {
	editor, err := p.openEditor(cmd)
	if err != nil {
		return planstore.Drop{}, false, err
	}
	defer editor.Close()
	if p.here.Repo == nil {
		return planstore.Drop{}, false, problem.Usage("this folder is in no git repository, so it has no branch").
			WithFix("to give the feature up, run `ralph-box plan skip %s`", name)
	}
	drop, err := editor.FindDrop(cmd.Context(), p.here.Repo, name)
	if _, isRunning := p.here.State.LockHolder(); err != nil || drop.Commits == nil || !isRunning {
		return drop, false, err
	}
	return drop, true, editor.AskDrop(drop.Feature)
}

// runDrop starts a run that does nothing but the drop, and fills in how that has ended.
func (p *planApp) runDrop(cmd *cobra.Command, name string, result *dropResult) error {
	ctx, o, err := p.prepare(cmd, p.trust, false)
	if err != nil {
		return err
	}
	show := o.View
	o.View = func(e event.Event) {
		switch payload := e.Payload.(type) {
		case event.IterationAccepted:
			result.Commit = payload.Commit
		case event.BranchSetBack:
			result.Commit = ""
		}
		if !p.asJSON {
			show(e)
		}
	}
	o.State = o.State.ForRun()
	finished, err := run.Run(ctx, run.ForDrop(o, name))
	p.exitCode = finished.ExitCode
	result.Dropped = result.Commit != ""
	result.Message = finished.Message
	result.Fix = finished.Fix
	return err
}
