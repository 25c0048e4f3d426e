package cli

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
)

func (m *memoryApp) searchCommand() *cobra.Command {
	var q memory.Query
	var kind string
	cmd := &cobra.Command{
		Use:   "search [WORDS]",
		Short: "List the observations that match, or the latest",
		Long: `Search finds what has all of the words, or else any of them. Any text is a valid search;
put -- before one that begins with a dash.`,
		Example: `  ralph-box memory search flaky login --type bugfix --limit 5
  ralph-box memory search -- --no-cache`,
		RunE: m.withStore(func(args []string) error {
			if q.Limit < 1 {
				return problem.Usage("--limit is %d", q.Limit).WithFix("give 1 or more")
			}
			q.Text = strings.Join(args, " ")
			q.Type = typeNamed(kind)
			found, err := m.store.Search(q)
			if err != nil {
				return err
			}
			return printResult(m.app, m.asJSON, found, terminal.MemoryIndex(found, 0))
		}),
	}
	cmd.Flags().StringVar(&kind, "type", "", "only this `type` of observation")
	cmd.Flags().IntVar(&q.Limit, "limit", memory.DefaultLimit, "how many to list, up to 500")
	return cmd
}

func (m *memoryApp) getCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get ID...",
		Short:   "Show observations in full",
		Example: "  ralph-box memory get 12 15",
		Args:    cobra.MinimumNArgs(1),
		RunE: m.withStore(func(args []string) error {
			var ids []int64
			for arg := range strings.SplitSeq(strings.Join(args, ","), ",") {
				id, err := observationID(arg)
				if err != nil {
					return err
				}
				ids = append(ids, id)
			}
			found, err := m.store.Get(ids...)
			if err != nil {
				return err
			}
			return printResult(m.app, m.asJSON, found, terminal.MemoryDetails(found))
		}),
	}
}

func observationID(arg string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
	if err != nil || id < 1 {
		return 0, problem.Usage("%.40q is no observation's id", arg).
			WithFix("give a number that `ralph-box memory search` shows")
	}
	return id, nil
}

func (m *memoryApp) timelineCommand() *cobra.Command {
	var span memory.Span
	var anchor string
	var depth int
	cmd := &cobra.Command{
		Use:   "timeline [ID]",
		Short: "List what came before and after an observation, or the latest",
		Example: `  ralph-box memory timeline 12 --before 3 --after 10
  ralph-box memory timeline --anchor 12 --depth 2`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	cmd.RunE = m.withStore(func(args []string) (err error) {
		if len(args) > 0 && args[0] != "" {
			anchor = args[0]
		}
		if anchor != "" {
			span.Anchor, err = observationID(anchor)
			if err != nil {
				return err
			}
		}
		if !flags.Changed("before") {
			span.Before = depth
		}
		if !flags.Changed("after") {
			span.After = depth
		}
		if min(span.Before, span.After) < 0 {
			return problem.Usage("a timeline's depth cannot be negative").WithFix("give 0 or more")
		}
		found, err := m.store.Timeline(span)
		if err != nil {
			return err
		}
		return printResult(m.app, m.asJSON, found, terminal.MemoryIndex(found, span.Anchor))
	})
	flags.StringVar(&anchor, "anchor", "", "the observation's `id`")
	flags.IntVar(&depth, "depth", 5, "how many to list on each side")
	flags.IntVar(&span.Before, "before", 0, "how many to list before it, in place of --depth")
	flags.IntVar(&span.After, "after", 0, "how many to list after it, in place of --depth")
	return cmd
}

func (m *memoryApp) contextCommand() *cobra.Command {
	var r memory.Request
	var format string
	cmd := &cobra.Command{
		Use:   "context [WORDS]",
		Short: "Print what a prompt would get of the memory",
		Long: `Context prints an index within a budget: the feature's earlier failures, then the lessons
that match the words, then the rest. The first few entries carry their text.`,
		Example: `  ralph-box memory context --feature 003 export as CSV
  ralph-box memory context --budget 500 --format markdown`,
		RunE: m.withStore(func(args []string) error {
			if r.Budget < 0 {
				return problem.Usage("--budget is %d", r.Budget).WithFix("give a number of tokens, such as 1500")
			}
			r.About = strings.Join(args, " ")
			r.Format = memory.Format(format)
			if m.asJSON {
				r.Format = memory.JSON
			}
			context, err := m.store.Context(r)
			if err != nil {
				return err
			}
			if r.Format == memory.JSON && r.Budget > 0 {
				context = cmp.Or(context, "[]\n")
			}
			_, err = io.WriteString(m.stdout, context)
			return err
		}),
	}
	cmd.Flags().IntVar(&r.Budget, "budget", 1500, "the most to print, in `tokens` of four bytes")
	cmd.Flags().StringVar(&format, "format", string(memory.Inject), "inject, markdown or json")
	cmd.Flags().StringVar(&r.Feature, "feature", "", "the `id` of the feature whose failures come first")
	return cmd
}
