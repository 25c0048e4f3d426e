package cli

import (
	"path"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
)

// maxLearnCommits is more commits than fit into the prompt.
const maxLearnCommits = 1000

func (a *app) learnCommand() *cobra.Command {
	var asJSON, trust bool
	var since string
	options := task.LearnOptions{Warn: a.view.Warn}
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Draw lessons from recent work into CLAUDE.md or AGENTS.md, on a branch for review",
		Long: `Learn has an agent in a box read the recent commits, rollbacks and memory for what recurs.
It rewrites the "Project-Learned Patterns" section of the committed CLAUDE.md or AGENTS.md
with those lessons and their commits, on a new branch. It merges and pushes nothing, and
your checkout stays as it is.`,
		Example: `  ralph-box learn
  ralph-box learn --since 2w --dry-run
  ralph-box learn --commits 100 --file AGENTS.md`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			flags := cmd.Flags()
			switch {
			case flags.Changed("since") && flags.Changed("commits"):
				return problem.Usage("--since and --commits both say how far to look back").
					WithFix("leave out one of the two")
			case options.Commits < 1 || options.Commits > maxLearnCommits:
				return problem.Usage("--commits %d is not valid", options.Commits).
					WithFix("it must be from 1 to %d", maxLearnCommits)
			case flags.Changed("since"):
				options.Commits = maxLearnCommits
				options.Since, err = parseSince(since)
				if err != nil {
					return err
				}
			}
			if options.File != "" {
				options.File = path.Clean(options.File)
			}
			ctx, o, err := a.prepare(cmd, trust, false)
			if err != nil {
				return err
			}
			a.view.KeepStdout()
			done, err := task.Learn(ctx, o, options)
			if err != nil {
				return err
			}
			a.view.Close(a.signals.stopped) // so that the result comes last
			return printResult(a, asJSON, done, done.String())
		},
	}
	config.AddFlags(cmd.Flags(), config.ForGates)
	cmd.Flags().StringVar(&since, "since", "", "look back this `time`, such as 36h, 7d or 2w, or to a date")
	cmd.Flags().IntVar(&options.Commits, "commits", 50, "look back this `number` of commits")
	cmd.Flags().StringVar(&options.File, "file", "",
		"the `file` to write, from the project's top folder (default CLAUDE.md or AGENTS.md)")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "run the agent and show the lessons, but make no branch")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd.Flags().BoolVar(&trust, "trust", false, trustUsage)
	return cmd
}

var daysOrWeeks = lazy.Regexp(`^([1-9]\d{0,3})([dw])$`)

// parseSince returns the time that a value of --since stands for.
func parseSince(since string) (time.Time, error) {
	if match := daysOrWeeks.FindStringSubmatch(since); match != nil {
		days, _ := strconv.Atoi(match[1])
		if match[2] == "w" {
			days *= 7
		}
		return time.Now().AddDate(0, 0, -days), nil
	}
	if d, err := time.ParseDuration(since); err == nil && d > 0 {
		return time.Now().Add(-d), nil
	}
	if date, err := time.ParseInLocation(time.DateOnly, since, time.Local); err == nil {
		return date, nil
	}
	return time.Time{}, problem.Usage("--since %q is not valid", since).
		WithFix("it must be a time such as 36h, 7d or 2w, or a date such as 2026-01-31")
}
