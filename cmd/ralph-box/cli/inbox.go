package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// inboxApp is what the inbox's commands share.
type inboxApp struct {
	planApp
	editor *planstore.Editor
	inbox  verify.Inbox
}

func (a *app) inboxCommand() *cobra.Command {
	in := &inboxApp{planApp: planApp{app: a}}
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "List all that needs a person: escalations, blocked features, unproven work, open points",
		Long: `Inbox lists what the verifier has escalated, the features that are blocked or wait to be dropped,
the work that was accepted as unproven, and the points that an agent has left open in accepted
work. The last two stay until you resolve them, or until the work is sent back, dropped, merged
or deleted. The inbox's commands need no engine, and work during a run.`,
		Example: "  ralph-box inbox\n  ralph-box inbox --json | jq '.[].id'",
		Args:    cobra.NoArgs,
		RunE: in.withInbox(func(*cobra.Command, []string) error {
			items, err := in.inbox.Items()
			if err != nil {
				return err
			}
			return printResult(a, in.asJSON, items, terminal.Inbox(items))
		}),
	}
	config.AddFlags(cmd.PersistentFlags(), config.ForStatus)
	cmd.PersistentFlags().BoolVar(&in.asJSON, "json", false, jsonUsage)
	cmd.PersistentFlags().BoolVar(&in.trust, "trust", false, trustUsage)
	cmd.AddCommand(in.showCommand(), in.resolveCommand())
	return cmd
}

func (in *inboxApp) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show an item with its evidence",
		Example: "  ralph-box inbox show 3fa85f64",
		Args:    cobra.ExactArgs(1),
		RunE: in.withInbox(func(_ *cobra.Command, args []string) error {
			item, err := in.inbox.Find(args[0])
			if err != nil {
				return err
			}
			return printResult(in.app, in.asJSON, item, terminal.InboxItem(item))
		}),
	}
}

func (in *inboxApp) resolveCommand() *cobra.Command {
	var note string
	var accept bool
	cmd := &cobra.Command{
		Use:   "resolve ID",
		Short: "Close an item",
		Long: `Resolve closes an item. A blocked feature is unblocked, and a BOUNCED criterion gets its
3 tries again. Only --accept confirms anything.`,
		Example: `  ralph-box inbox resolve 3fa85f64
  ralph-box inbox resolve 3fa85f64 --accept --note "looks right to me"`,
		Args: cobra.ExactArgs(1),
		RunE: in.withInbox(func(cmd *cobra.Command, args []string) error {
			item, err := in.inbox.Find(args[0])
			if err != nil {
				return err
			}
			if item.Closed != nil && !accept {
				return printResult(in.app, in.asJSON, item, item.ID+" is closed already\n")
			}
			item, err = in.inbox.Resolve(item, note, accept)
			if err != nil {
				return err
			}
			if item.Feature != nil {
				if err := in.unblock(cmd, *item.Feature, note); err != nil {
					return err
				}
			}
			return printResult(in.app, in.asJSON, item, terminal.Resolved(item))
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "a `text` to keep with an escalation, or the answer for a blocked feature")
	cmd.Flags().BoolVar(&accept, "accept", false, "take a TASTE or UNCLEAR criterion as confirmed, on your word")
	return cmd
}

// unblock gives the note, if there is one, as the answer.
func (in *inboxApp) unblock(cmd *cobra.Command, f plan.Feature, note string) error {
	edited, err := in.editor.UnblockFeature(cmd.Context(), f, note)
	in.warnIfUnsent(in.editor, edited.Unsent)
	return err
}

// withInbox returns a RunE that calls run with the inbox open.
func (in *inboxApp) withInbox(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		editor, err := in.openEditor(cmd)
		if err != nil {
			return err
		}
		defer editor.Close()
		in.editor = editor
		in.inbox = verify.Inbox{State: in.here.State}
		in.inbox.Ledger, err = ledger.OpenExisting(in.here.State.Ledger())
		if err == nil {
			defer in.inbox.Ledger.Close()
		} else if !errors.Is(err, ledger.ErrNone) {
			return err
		}
		if in.inbox.Unmerged, err = unmerged.Find(cmd.Context(), in.here.Repo, in.inbox.Ledger); err != nil {
			return err
		}
		in.inbox.Plan = in.readPlan(cmd)
		in.inbox.Answers = editor.Answers(in.inbox.Plan)
		return run(cmd, args)
	}
}

// readPlan only warns if the plan cannot be read, because the escalations do not depend on it. It does not even warn if
// there is simply no plan.
func (in *inboxApp) readPlan(cmd *cobra.Command) *plan.Plan {
	read, err := in.editor.Read(cmd.Context())
	if err == nil || errors.Is(err, plan.ErrNoTasks) {
		return read
	}
	_, fileErr := hostfiles.Read(in.here.Dir, in.editor.File())
	if !errors.Is(fileErr, os.ErrNotExist) || cmd.Flags().Changed("plan") {
		in.view.Warn("Blocked features are left out: " + err.Error())
	}
	return read
}
