package run

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// needsPaths starts the reason of a feature that is blocked only until the user allows some paths. The flags that
// allow them follow. The reason is all that records this, so that it holds in any store and on any machine.
const needsPaths = "it needs a protected file; run again with "

// agentsWords follows the flags if the agent has given a reason of its own.
const agentsWords = " (the agent says: "

// maxFlagsLength is how long those flags may be if every view is to show them whole.
const maxFlagsLength = 100

var allowFlag = lazy.Regexp(`--allow-path (?:'([^']*)'|(\S+))`)

// whyItWaits returns the reason for blocking a feature that has these needs, or "" if it has none.
func whyItWaits(needs link.Needs) string {
	switch {
	case len(needs.Submodules) > 0:
		return "it needs a change in the submodule " + text.Line(text.List(needs.Submodules), 200) +
			", which no flag allows; commit that change yourself, and unblock it"
	case len(needs.Paths) == 0:
		return ""
	}
	flags := allowFlags(needs.Paths)
	if len(flags) > maxFlagsLength {
		flags = allowFlags(groupByFolder(needs.Paths))
	}
	return text.Line(needsPaths+flags, maxCause)
}

func allowFlags(paths []string) string {
	var flags []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		flags = append(flags, "--allow-path "+gate.Quote(name))
	}
	return strings.Join(flags, " ")
}

// groupByFolder puts a folder in the place of several paths that are in it.
func groupByFolder(paths []string) (grouped []string) {
	inFolder := map[string]int{}
	for _, name := range paths {
		inFolder[path.Dir(name)]++
	}
	for _, name := range paths {
		if dir := path.Dir(name); dir != "." && inFolder[dir] > 1 {
			name = dir
		}
		grouped = append(grouped, name)
	}
	return grouped
}

// awaitedPaths returns the paths for which a feature is blocked, or nil if that is not its reason.
func awaitedPaths(f plan.Feature) (paths []string) {
	flags, waits := strings.CutPrefix(f.BlockedReason, needsPaths)
	if !waits || !f.Blocked() {
		return nil
	}
	flags, _, _ = strings.Cut(flags, agentsWords)
	for _, match := range allowFlag().FindAllStringSubmatch(flags, -1) {
		paths = append(paths, match[1]+match[2])
	}
	return paths
}

// UnblockAllowed returns the plan without the blocks that only wait for paths which these patterns allow, and the ids
// of the features that had them.
func UnblockAllowed(p *plan.Plan, allowed []string) (_ *plan.Plan, ids []string, err error) {
	isForbidden := func(name string) bool { return !guard.Policy{Allowed: allowed}.Allows(name) }
	for _, f := range p.Features {
		if paths := awaitedPaths(f); len(paths) == 0 || slices.ContainsFunc(paths, isForbidden) {
			continue
		}
		if p, err = p.Unblock(f); err != nil {
			return nil, nil, err
		}
		ids = append(ids, f.ID)
	}
	return p, ids, nil
}

// writeUnblocked writes what UnblockAllowed makes of the plan.
func (r *run) writeUnblocked() error {
	return r.cmd.Files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		p, ids, err := UnblockAllowed(p, r.cmd.Config.AllowPaths)
		for _, id := range ids {
			r.cmd.Infof("Feature %s is no longer blocked, since the paths that it needs are allowed", id)
		}
		return p, err
	})
}
