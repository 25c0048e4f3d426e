package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/project"
)

func (a *app) tellCommand() *cobra.Command {
	p := &planApp{app: a}
	var feature string
	cmd := &cobra.Command{
		Use:   "tell TEXT",
		Short: "Add a note to the agent's next prompt",
		Long: `Tell leaves a note of up to 4 KB for the next prompt, of this run or the next.
With --feature, the note is in every prompt of that feature until it is done, and
in no other. With - it reads the note from standard input.`,
		Example: `  ralph-box tell "use the parser in lib/, and add no dependency"
  ralph-box tell --feature 004 "round half up"
  ralph-box tell - < review.txt`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			note, err := a.readNote(args)
			if err != nil {
				return err
			}
			var told control.TellResult
			if cmd.Flags().Changed("feature") {
				told, err = p.tellFeature(cmd, feature, note)
			} else {
				told, err = tellNextPrompt(cmd, note)
			}
			if err != nil {
				return err
			}
			return printResult(a, p.asJSON, told, told.String())
		},
	}
	cmd.Flags().StringVar(&feature, "feature", "", "give the note only to the feature with this `id`")
	p.addFlags(cmd.Flags())
	return cmd
}

// readNote returns the arguments as one text, or standard input if they are a dash.
func (a *app) readNote(args []string) (string, error) {
	if note := strings.Join(args, " "); note != "-" {
		return note, nil
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, control.MaxNote+1))
	return string(data), err
}

func tellNextPrompt(cmd *cobra.Command, note string) (control.TellResult, error) {
	here, err := project.Locate(cmd.Context())
	if err != nil {
		return control.TellResult{}, err
	}
	return control.Tell(here.State, note)
}

func (p *planApp) tellFeature(cmd *cobra.Command, name, note string) (control.TellResult, error) {
	editor, err := p.openEditor(cmd)
	if err != nil {
		return control.TellResult{}, err
	}
	defer editor.Close()
	return editor.Tell(cmd.Context(), name, note)
}
