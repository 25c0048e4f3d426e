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

// moved is the result of a command that copies a plan.
type moved struct {
	From string `json:"from"`
	To   string `json:"to"`
	plan.Counts
}

func (p *planApp) tellMoved(m moved, next string) error {
	return result(p.app, p.asJSON, m, fmt.Sprintf("Copied %s from %s to %s. %s\n", text.Count(m.Total, "feature"), m.From, m.To, next))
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
				return problem.Usage("%q names no format", cmp.Or(to, target)).WithFix("give --to json, yaml or markdown")
			}
			return p.convert(cmd, target, format)
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `format`: json, yaml or markdown (default: by the file's name, or json)")
	return cmd
}

func (p *planApp) convert(cmd *cobra.Command, target string, format plan.Format) error {
	desk, err := p.openDesk(cmd)
	if err != nil {
		return err
	}
	defer desk.Close()
	read, err := desk.Read(cmd.Context())
	if err != nil {
		return err
	}
	data, err := plan.Render(read.Features, format)
	if err != nil {
		return err
	}
	if lost := plan.Lost(read.Features, format); lost != nil {
		p.view.Warn(fmt.Sprintf("As %s, some features lose their %s", format, text.List(lost)))
	}
	if target == "" {
		_, err := p.stdout.Write(data)
		return err
	}
	if err := planstore.Create(target, data); errors.Is(err, fs.ErrExist) {
		return problem.Usage("%s exists, and convert overwrites nothing", target).WithFix("name another file, or remove that one")
	} else if err != nil {
		return problem.Usage("%s cannot be written: %v", target, err).WithFix("name another file")
	}
	return p.tellMoved(moved{desk.Name(), target, read.Counts()}, "Name it with --plan, or remove the old one.")
}

func (p *planApp) pushCommand() *cobra.Command {
	return p.migration("push", "Copy the plan file into Sanity", "replace the features that Sanity has", func(cmd *cobra.Command, m *planstore.Migration, force bool) error {
		counts, err := m.Push(cmd.Context(), force)
		if err != nil {
			return err
		}
		return p.tellMoved(moved{p.settings.Plan, m.Name(), counts}, "PRD_STORAGE="+config.StorageSanity+" runs it from there.")
	})
}

func (p *planApp) pullCommand() *cobra.Command {
	return p.migration("pull", "Copy the plan in Sanity to the plan file", "replace the plan file", func(cmd *cobra.Command, m *planstore.Migration, force bool) error {
		counts, kept, err := m.Pull(cmd.Context(), force)
		if err != nil {
			return err
		}
		if kept != "" {
			p.view.Tell("The file that it replaces is kept as " + kept)
		}
		return p.tellMoved(moved{m.Name(), p.settings.Plan, counts}, "PRD_STORAGE="+config.StorageFile+" runs it from there.")
	})
}

func (p *planApp) migration(name, short, forceUsage string, do func(*cobra.Command, *planstore.Migration, bool) error) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  SANITY_PROJECT_ID=abc123 SANITY_TOKEN=... ralph-box plan " + name,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.load(cmd); err != nil {
				return err
			}
			m, err := planstore.OpenMigration(p.dir, p.settings, p.state)
			if err != nil {
				return err
			}
			return do(cmd, m, force)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}
