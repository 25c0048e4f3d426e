package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// copied is the result of a command that copies a plan.
type copied struct {
	From string `json:"from"`
	To   string `json:"to"`
	plan.Counts
}

// printCopied prints the result, and then next, which says what the user can do now.
func (p *planApp) printCopied(c copied, next string) error {
	words := fmt.Sprintf("Copied %s from %s to %s. %s\n", text.Count(c.Total, "feature"), c.From, c.To, next)
	return printResult(p.app, p.asJSON, c, words)
}

func (p *planApp) convertCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "convert [NEW-FILE]",
		Short: "Write the plan in another format",
		Long: `Convert writes the plan's features to a new file, or to stdout: in the shell kit's
schema as JSON or YAML, or as a Markdown checklist. The plan itself stays as it is.`,
		Example: "  ralph-box plan convert --plan fix_plan.md .ralph/prd.json\n  ralph-box plan convert --to markdown",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target := strings.Join(args, "")
			format, known := plan.FormatOf(target)
			if to != "" || target == "" {
				format, known = plan.FormatOf("." + cmp.Or(to, "json"))
			}
			if !known {
				return problem.Usage("%q names no format", cmp.Or(to, target)).
					WithFix("give --to json, yaml or markdown")
			}
			return p.convert(cmd, target, format)
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `format`: json, yaml or markdown (default: by the file's name, or json)")
	return cmd
}

func (p *planApp) convert(cmd *cobra.Command, target string, format plan.Format) error {
	editor, err := p.openEditor(cmd)
	if err != nil {
		return err
	}
	defer editor.Close()
	read, err := editor.Read(cmd.Context())
	if err != nil {
		return err
	}
	data, err := plan.Render(read.Features, format)
	if err != nil {
		return err
	}
	if lost := plan.LostFields(read.Features, format); lost != nil {
		p.view.Warn(fmt.Sprintf("As %s, some features lose their %s", format, text.List(lost)))
	}
	if target == "" {
		_, err := p.stdout.Write(data)
		return err
	}
	err = planstore.Create(target, data)
	if errors.Is(err, fs.ErrExist) {
		return problem.Usage("%s exists, and convert overwrites nothing", target).
			WithFix("name another file, or remove that one")
	}
	if err != nil {
		return problem.Usage("%s cannot be written: %v", target, err).WithFix("name another file")
	}
	result := copied{From: editor.Name(), To: target, Counts: read.Counts()}
	return p.printCopied(result, "Name it with --plan, or remove the old one.")
}

func (p *planApp) pushCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "push",
		Short:   "Copy the plan file into Sanity",
		Example: "  SANITY_PROJECT_ID=abc123 SANITY_TOKEN=... ralph-box plan push",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			migration, err := p.openMigration(cmd)
			if err != nil {
				return err
			}
			counts, err := migration.Push(cmd.Context(), force)
			if err != nil {
				return err
			}
			result := copied{From: p.here.Config.Plan, To: migration.Name(), Counts: counts}
			return p.printCopied(result, "PRD_STORAGE="+config.StorageSanity+" runs it from there.")
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the features that Sanity has")
	return cmd
}

func (p *planApp) pullCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "pull",
		Short:   "Copy the plan in Sanity to the plan file",
		Example: "  SANITY_PROJECT_ID=abc123 SANITY_TOKEN=... ralph-box plan pull",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			migration, err := p.openMigration(cmd)
			if err != nil {
				return err
			}
			counts, kept, err := migration.Pull(cmd.Context(), force)
			if err != nil {
				return err
			}
			if kept != "" {
				p.view.Info("The file that it replaces is kept as " + kept)
			}
			result := copied{From: migration.Name(), To: p.here.Config.Plan, Counts: counts}
			return p.printCopied(result, "PRD_STORAGE="+config.StorageFile+" runs it from there.")
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the plan file")
	return cmd
}

func (p *planApp) openMigration(cmd *cobra.Command) (*planstore.Migration, error) {
	if err := p.load(cmd); err != nil {
		return nil, err
	}
	return planstore.OpenMigration(p.here.Dir, p.here.Config, p.here.State)
}
