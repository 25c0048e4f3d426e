package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// inboxApp is what the inbox's commands share.
type inboxApp struct {
	planApp
	desk  *planstore.Desk
	inbox verify.Inbox
}

func (a *app) inboxCommand() *cobra.Command {
	in := &inboxApp{planApp: planApp{app: a}}
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "List all that needs a person: escalations and blocked features",
		Long: `Inbox lists what the verifier has escalated and the features that are blocked. Its commands
need no engine, and work during a run.`,
		Example: "  ralph-box inbox\n  ralph-box inbox --json | jq '.[].id'",
		Args:    cobra.NoArgs,
		RunE: in.opened(func(*cobra.Command, []string) error {
			items, err := in.inbox.Items()
			if err != nil {
				return err
			}
			return result(a, in.asJSON, items, terminal.Inbox(items))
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
		RunE: in.opened(func(_ *cobra.Command, args []string) error {
			item, err := in.inbox.Find(args[0])
			if err != nil {
				return err
			}
			return result(in.app, in.asJSON, item, terminal.InboxItem(item))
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
		Example: "  ralph-box inbox resolve 3fa85f64\n  ralph-box inbox resolve 3fa85f64 --accept --note \"looks right to me\"",
		Args:    cobra.ExactArgs(1),
		RunE: in.opened(func(cmd *cobra.Command, args []string) error {
			item, err := in.inbox.Find(args[0])
			if err != nil {
				return err
			}
			if item.Closed != nil && !accept {
				return result(in.app, in.asJSON, item, item.ID+" is closed already\n")
			}
			if item, err = in.inbox.Resolve(item, note, accept); err == nil && item.Feature != nil {
				err = in.unblock(cmd, *item.Feature)
			}
			if err != nil {
				return err
			}
			return result(in.app, in.asJSON, item, terminal.Resolved(item))
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "a `text` to keep with an escalation")
	cmd.Flags().BoolVar(&accept, "accept", false, "take a TASTE or UNCLEAR criterion as confirmed, on your word")
	return cmd
}

func (in *inboxApp) unblock(cmd *cobra.Command, f plan.Feature) error {
	unsent, err := in.desk.Edit(cmd.Context(), func(before *plan.Plan, err error) (*plan.Plan, error) {
		if err != nil {
			return nil, err
		}
		return before.Unblock(f)
	})
	if unsent != nil {
		in.view.Warn(fmt.Sprintf("%s gets this with the next `ralph-box plan` or `ralph-box run`: %v", in.desk.Name(), unsent))
	}
	return err
}

// opened gives a command the inbox. Escalations do not depend on a plan that can be read.
func (in *inboxApp) opened(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if in.desk, err = in.openDesk(cmd); err != nil {
			return err
		}
		defer in.desk.Close()
		in.inbox = verify.Inbox{State: in.state}
		if in.inbox.Ledger, err = ledger.OpenExisting(in.state.Ledger()); err == nil {
			defer in.inbox.Ledger.Close()
		} else if !errors.Is(err, ledger.ErrNone) {
			return err
		}
		if in.inbox.Plan, err = in.desk.Read(cmd.Context()); err != nil && !errors.Is(err, plan.ErrNoTasks) {
			if _, readErr := hostfiles.Read(in.dir, in.desk.File()); !errors.Is(readErr, os.ErrNotExist) || cmd.Flags().Changed("plan") {
				in.view.Warn("Blocked features are left out: " + err.Error())
			}
		}
		return run(cmd, args)
	}
}
