package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/doctor"
	"github.com/ralph-box/ralph-box/internal/host/notify"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/run"
	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

func (a *app) runCommand() *cobra.Command {
	var asJSON, trust, dryRun, detached bool
	var feature string
	cmd := &cobra.Command{
		Use:   `run ["one task"]`,
		Short: "Build the plan's features, one verified commit each",
		Long: `Run takes the next feature of the plan, gives it to a fresh agent in a sealed box,
and runs the gates. Work that passes becomes one commit. Work that fails gets up to
three fix attempts, and is then saved under refs/ralph/ and rolled back. Given a task,
it builds only that, and needs no plan. With --issues, its plan is the labelled issues
on GitHub or GitLab.

The box has a checkout of its own, so you may go on working. Yours follows the run's
branch at the end, if that overwrites nothing.

Exit codes: 0 done, 1 ralph-box or its engine failed, 2 wrong use, 3 a person is
needed, 4 a limit was reached, 128+n stopped by signal n.`,
		Example: `  ralph-box run
  ralph-box run "Add a --version flag"
  ralph-box run --feature 003
  ralph-box run --issues ralph --watch 5m --max-cost 100
  ralph-box run --once --gate test='go test ./...'
  ralph-box run --detach --notify-url https://ntfy.sh/my-topic
  ralph-box run --agent-cmd './my-agent' --json`,
		Args: checkTaskArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && cmd.Flags().Changed("plan"):
				return problem.Usage("there is both a task and a --plan").
					WithFix("leave out one of the two, or use `ralph-box plan add`")
			case len(args) > 0 && cmd.Flags().Changed("feature"):
				return problem.Usage("there is both a task and a --feature").WithFix("leave out one of the two")
			case cmd.Flags().Changed("feature") && strings.TrimSpace(feature) == "":
				return problem.Usage("--feature is empty").WithFix("give an id that `ralph-box plan` shows")
			case dryRun && detached:
				return problem.Usage("--dry-run starts nothing, so there is nothing to --detach").
					WithFix("leave out one of the two")
			case dryRun:
				return a.preview(cmd, asJSON)
			case !detached:
				return a.run(cmd, trust, asJSON, func(string) {})
			}
			child := control.DetachedSelf()
			if child == nil {
				return a.detach(cmd, trust, asJSON)
			}
			// This is the process that detach has started.
			a.view = terminal.New(child.Output, child.Output)
			return a.run(cmd, trust, asJSON, child.AnnounceRun)
		},
	}
	config.AddFlags(cmd.Flags(), config.ForRun)
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonEventsUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	cmd.Flags().StringVar(&feature, "feature", "", "build only the feature with this `id`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print all that the box would see and reach, and start nothing")
	cmd.Flags().BoolVar(&detached, "detach", false,
		"go on in the background once the run has begun, whatever becomes of the terminal")
	return cmd
}

// run carries out a run in this process. It calls begun with the run's id, once nothing can keep it from starting.
func (a *app) run(cmd *cobra.Command, trust, asJSON bool, begun func(run string)) error {
	ctx, o, err := a.prepare(cmd, trust, asJSON)
	if err != nil {
		return err
	}
	o.Task = cmd.Flags().Arg(0)
	o.Feature = cmd.Flag("feature").Value.String()
	allowSleep := control.PreventSleep()
	defer allowSleep()

	a.addCIReports(&o)
	closeNotifiers := a.addNotifiers(ctx, &o)
	defer closeNotifiers()
	show := o.View
	o.View = func(e event.Event) {
		if _, isStart := e.Payload.(event.RunStarted); isStart {
			begun(e.Run)
		}
		show(e)
	}
	o.State = o.State.ForRun()
	finished, err := run.Run(ctx, o)
	a.exitCode = finished.ExitCode
	return err
}

// addCIReports has the JUnit file and GitHub's outputs written as the run ends, while it still holds the project.
func (a *app) addCIReports(o *command.Options) {
	dir, junit := o.Repo.Dir, o.Config.JUnit
	if junit == "" && ci.Detect() != ci.GitHub {
		return
	}
	var record ci.Record
	show := o.View
	o.View = func(e event.Event) {
		record.Handle(e)
		if _, isEnd := e.Payload.(event.RunFinished); isEnd {
			if err := record.WriteReports(dir, junit); err != nil {
				a.view.Warn("The job's report cannot be written: " + err.Error())
			}
		}
		show(e)
	}
}

// addNotifiers passes the events on to the user's notifiers too, until done is called.
func (a *app) addNotifiers(ctx context.Context, o *command.Options) (done func()) {
	var viewing sync.Mutex // the notifier warns from other goroutines
	notifier := notify.New(o.Config.Notify, string(o.State.Dir), func(warning string) {
		viewing.Lock()
		defer viewing.Unlock()
		a.view.Warn(warning)
	})
	show := o.View
	o.View = func(e event.Event) {
		notifier.Handle(e)
		viewing.Lock()
		defer viewing.Unlock()
		show(e)
	}
	return func() { notifier.Close(ctx) }
}

// detach does all that needs the terminal, and then starts the run in a new process.
func (a *app) detach(cmd *cobra.Command, trust, asJSON bool) error {
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	if run.HasManualAgent(o.Config) {
		return problem.Usage("the manual agent needs the terminal that --detach gives up").
			WithFix("leave out --detach, or choose another agent")
	}
	project.ReadWorkflow(&o)
	if err := a.ensureTrust(o, trust); err != nil {
		return err
	}
	ctx, _ := a.signals.watch()
	started, exitCode, err := control.Detach(ctx, o.State, a.args, a.stderr)
	a.exitCode = exitCode
	if started == nil || err != nil {
		return err
	}
	return printResult(a, asJSON, started, fmt.Sprintf(`Run %s goes on in the background, as process %d.
  ralph-box status   says where it stands
  ralph-box attach   follows it
  ralph-box stop     ends it
`, started.Run, started.PID))
}

// preview prints what a run would do. It needs no trust, so that it can help the user decide whether to give it.
func (a *app) preview(cmd *cobra.Command, asJSON bool) error {
	o, err := a.openProject(cmd)
	if err != nil {
		return err
	}
	project.ReadWorkflow(&o)
	project.UseTrustedWorkflow(&o)
	o.Feature = cmd.Flag("feature").Value.String()
	preview, err := doctor.Preview(cmd.Context(), o)
	if err != nil {
		return err
	}
	preview.Untrusted = !project.IsTrusted(o)
	return printResult(a, asJSON, preview, fmt.Sprint(preview))
}

// checkTaskArgument checks the argument of init and run that says what to build. It refuses what is more likely a
// mistake than words for an agent, because running an agent costs money.
func checkTaskArgument(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if len(args) > 1 {
		return problem.Usage("%s takes one argument, and got %d", cmd.Name(), len(args)).
			WithFix("put the words in quotes: %s %q", cmd.CommandPath(), strings.Join(args, " "))
	}
	arg := args[0]
	if strings.TrimSpace(arg) == "" {
		return problem.Usage("the argument is empty").WithFix("say what is to be built, or leave it out")
	}
	info, err := os.Stat(arg)
	exists := err == nil
	if exists && info.IsDir() {
		return problem.Usage("%s is a folder, and not something to build", arg).
			WithFix("go there first: cd %s && %s", arg, cmd.CommandPath())
	}
	looksLikeFile := !strings.ContainsAny(arg, " \n") && filepath.Ext(arg) != ""
	if exists || looksLikeFile {
		fileFlag := "--plan"
		if cmd.Name() == "init" {
			fileFlag = "--from"
		}
		return problem.Usage("%s is a file's name, and not something to build", arg).
			WithFix("to read it: %s %s %s", cmd.CommandPath(), fileFlag, arg)
	}
	if named, _, _ := cmd.Root().Find(args); named != cmd.Root() {
		return problem.Usage("%s is a command, and not something to build", arg).WithFix("write `ralph-box %s`", arg)
	}
	return nil
}
