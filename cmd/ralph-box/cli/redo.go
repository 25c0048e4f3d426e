package cli

import (
	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/planstore"
)

func (a *app) redoCommand() *cobra.Command {
	p := &planApp{app: a}
	cmd := &cobra.Command{
		Use:   `redo ID "comment"`,
		Short: "Send a feature that is done back, with a comment",
		Long: `Redo opens a feature again, for this run or the next. Its work stays on the branch.
The agent gets your comment and the earlier commit, and its change becomes a further
commit, which says what you asked for. With - it reads the comment from standard input.`,
		Example: `  ralph-box redo 003 "round half up, and not to even"
  ralph-box run --feature 003`,
		Args:    cobra.MinimumNArgs(1),
		PreRunE: refuseAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			comment, err := a.readNote(args[1:])
			if err != nil {
				return err
			}
			return p.edit(cmd, "Sent back", func(editor *planstore.Editor) (planstore.Edited, error) {
				edited, err := editor.Redo(cmd.Context(), args[0], comment)
				edited.Changed = true // the comment is new, even if the feature was open
				return edited, err
			})
		},
	}
	p.addFlags(cmd.Flags())
	return cmd
}
