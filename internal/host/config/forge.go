package config

import (
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// checkForgeFlags refuses --issues and --watch where they could not do what they say.
func (l *loader) checkForgeFlags(flags *pflag.FlagSet) error {
	if l.Issues == "" && l.Watch == 0 {
		return nil
	}
	if slices.Contains(l.AgentNames(), link.AgentManual) {
		return problem.Usage("the manual agent works in your checkout, which --issues and --watch leave alone").
			WithFix("choose another agent")
	}
	if l.Issues != "" {
		if flags.NArg() > 0 {
			return problem.Usage("there is both a task and --issues").WithFix("leave out one of the two")
		}
		if flags.Changed("pr") && !l.PR {
			return problem.Usage("--issues opens requests, and --pr=false forbids that").
				WithFix("leave out one of the two")
		}
		for _, name := range []string{"plan", "feature", "branch-name", "parallel", "once"} {
			if flags.Changed(name) {
				return problem.Usage("--%s does not go with --issues, which builds every ticket in turn, "+
					"each on a branch of its own", name).WithFix("leave out one of the two")
			}
		}
	}
	switch {
	case l.Watch == 0:
		return nil
	case l.Issues == "" && !l.PR:
		return problem.Usage("--watch looks at a forge, and so is for --issues or --pr").WithFix("add one of them")
	case l.Watch < time.Second:
		return problem.Usage("--watch %s is less than a second", l.Watch).WithFix("give an interval such as 5m")
	case l.MaxCost == 0 && l.MaxTokens == 0:
		return problem.Usage("--watch has no cap on what it spends").WithFix("add --max-cost or --max-tokens")
	case l.Once || flags.Changed("feature"):
		return problem.Usage("--watch goes on, while --once and --feature stop after one piece of work").
			WithFix("leave out one of them")
	default:
		return nil
	}
}
