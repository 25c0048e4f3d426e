package branch

import (
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// configuredGates returns the commands of the required gates that the user has set, by name. Unlike the detected
// gates, a later command cannot find those in the project.
func configuredGates(cmd *command.Command) map[string]string {
	if !cmd.Config.RunGates {
		return nil
	}
	commands := map[string]string{}
	for _, g := range gate.Apply(nil, cmd.Config.Gates, nil) {
		if !g.Optional && g.Command != "" {
			commands[g.Name] = cmd.Secrets.MaskString(g.Command)
		}
	}
	return commands
}

// CheckGatesForDrop refuses to drop a feature without a gate that has accepted it, unless the user has turned that
// gate off by name.
func (b *Branch) CheckGatesForDrop(f plan.Feature) error {
	entries, err := b.cmd.Ledger.All(event.IterationAccepted{})
	if err != nil {
		return err
	}
	var last event.IterationAccepted
	for _, e := range entries {
		accepted, _ := e.Payload.(event.IterationAccepted)
		// A rebase changes the commit, and the id of an unnamed feature is its position, which shifts.
		if accepted.Subject == repo.Subject(f) && (f.Unnamed || e.Feature == f.ID) {
			last = accepted
		}
	}
	if !b.cmd.Config.RunGates && len(last.Gates) > 0 {
		return problem.Usage("gates have accepted feature %s, and the settings skip them", f.ID).
			WithFix("drop it with VERIFY_BEFORE_COMPLETE=true")
	}

	var missing, flags []string
	for _, name := range slices.Sorted(maps.Keys(last.ConfiguredGates)) {
		isSet := func(s gate.Setting) bool { return s.AppliesTo(name) && (s.IsGate() || s.Off) }
		if !slices.ContainsFunc(b.cmd.Config.Gates, isSet) {
			missing = append(missing, name)
			flags = append(flags, "--gate "+name+"="+gate.Quote(last.ConfiguredGates[name]))
		}
	}
	if missing == nil {
		return nil
	}
	return problem.Usage("feature %s was accepted with %s (%s) that the revert would go without",
		f.ID, text.Count(len(missing), "gate"), text.List(missing)).
		WithFix("add %s; a gate that no longer applies can be turned off with --gate %s=off",
			strings.Join(flags, " "), missing[0])
}
