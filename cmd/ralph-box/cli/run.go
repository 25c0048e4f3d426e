package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/doctor"
	"github.com/ralph-box/ralph-box/internal/host/notify"
	"github.com/ralph-box/ralph-box/internal/host/run"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

func (a *app) runCommand() *cobra.Command {
	var asJSON, trust, dryRun, detached bool
	cmd := &cobra.Command{
		Use:   `run ["one task"]`,
		Short: "Build the plan's features, one verified commit each",
		Long: `Run takes the next feature of the plan, gives it to a fresh agent in a sealed box,
and runs the gates. Work that passes becomes one commit. Work that fails gets up to
three fix attempts, and is then saved under refs/ralph/ and rolled back. Given a task,
it builds only that, and needs no plan.

The box has a checkout of its own, so you may go on working. Yours follows the run's
branch at the end, if that overwrites nothing.

Exit codes: 0 done, 1 ralph-box or its engine failed, 2 wrong use, 3 a person is
needed, 4 a limit was reached, 128+n stopped by signal n.`,
		Example: `  ralph-box run
  ralph-box run "Add a --version flag"
  ralph-box run --once --gate test='go test ./...'
  ralph-box run --detach --notify-url https://ntfy.sh/my-topic
  ralph-box run --agent-cmd './my-agent' --json`,
		Args: oneSentence,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && cmd.Flags().Changed("plan"):
				return problem.Usage("there is both a task and a --plan").WithFix("leave out one of the two, or use `ralph-box plan add`")
			case dryRun && detached:
				return problem.Usage("--dry-run starts nothing, so there is nothing to --detach").WithFix("leave out one of the two")
			case dryRun:
				return a.preview(cmd, asJSON)
			case !detached:
				return a.run(cmd, trust, asJSON, func(string) {})
			}
			child := control.DetachedSelf()
			if child == nil {
				return a.detach(cmd, trust, asJSON)
			}
			a.view = terminal.New(child.Output, child.Output)
			return a.run(cmd, trust, asJSON, child.Begun)
		},
	}
	config.AddFlags(cmd.Flags(), config.ForRun)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each event as a line of JSON")
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print all that the box would see and reach, and start nothing")
	cmd.Flags().BoolVar(&detached, "detach", false, "go on in the background once the run has begun, whatever becomes of the terminal")
	return cmd
}

// run calls begun with the run's id, once nothing can keep it from starting.
func (a *app) run(cmd *cobra.Command, trust, asJSON bool, begun func(run string)) error {
	ctx, o, err := a.prepare(cmd, trust, asJSON)
	if err != nil {
		return err
	}
	o.Task = cmd.Flags().Arg(0)
	defer control.PreventSleep()()

	a.reportToJob(&o)
	defer a.notifyOf(ctx, &o)()
	show := o.View
	o.State, o.View = o.State.ForRun(), func(e event.Event) {
		if _, first := e.Payload.(event.RunStarted); first {
			begun(e.Run)
		}
		show(e)
	}
	finished, err := run.Run(ctx, o)
	a.exitCode = finished.ExitCode
	return err
}

// notifyOf passes the events on to the user's notifiers too, until done is called.
func (a *app) notifyOf(ctx context.Context, o *command.Options) (done func()) {
	var viewing sync.Mutex // the notifier warns in its own time
	notifier := notify.New(o.Config.Notify, string(o.State.Dir), func(warning string) {
		viewing.Lock()
		defer viewing.Unlock()
		a.view.Warn(warning)
	})
	show := o.View
	o.View = func(e event.Event) {
		notifier.Hear(e)
		viewing.Lock()
		defer viewing.Unlock()
		show(e)
	}
	return func() { notifier.Close(ctx) }
}

// detach settles all that needs the terminal, and leaves the rest to a new process.
func (a *app) detach(cmd *cobra.Command, trust, asJSON bool) error {
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	if run.HasManualAgent(o.Config) {
		return problem.Usage("the manual agent needs the terminal that --detach gives up").WithFix("leave out --detach, or choose another agent")
	}
	if err := a.ensureTrust(o, trust); err != nil {
		return err
	}
	ctx, _ := a.signals.watch()
	started, exitCode, err := control.Detach(ctx, o.State, a.args, a.stderr)
	if a.exitCode = exitCode; started == nil || err != nil {
		return err
	}
	return result(a, asJSON, started, fmt.Sprintf(`Run %s goes on in the background, as process %d.
  ralph-box status   says where it stands
  ralph-box attach   follows it
  ralph-box stop     ends it
`, started.Run, started.PID))
}

// preview needs no trust, so that it can help to decide on that.
func (a *app) preview(cmd *cobra.Command, asJSON bool) error {
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	preview, err := doctor.Preview(cmd.Context(), o)
	if err != nil {
		return err
	}
	if preview.Untrusted = !o.State.Trusts(requests(o)); asJSON {
		return json.NewEncoder(a.stdout).Encode(preview)
	}
	_, err = fmt.Fprint(a.stdout, preview)
	return err
}
