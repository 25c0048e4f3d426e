package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// listedFailures returns a failed gate's failures if they are all that is wrong
// with it. Only then can a later run be compared with this one.
func listedFailures(r gaterun.Result) []string {
	if r.Passed || r.Fault != gaterun.NoFault || r.Report.Partial || r.Gate == gate.Install {
		return nil
	}
	return r.Report.Failures()
}

// isKnown reports whether a gate has only failures that the work did not bring.
func (h *hearing) isKnown(r gaterun.Result) bool {
	failures := listedFailures(r)
	if !h.AllowKnown || len(failures) == 0 {
		return false
	}
	if r.Stage == event.StageBaseline {
		return true
	}
	known := h.KnownBefore[r.Gate]
	if before, ok := h.standingOf(r.Def); ok {
		known = listedFailures(before)
	}
	left := map[string]int{}
	for _, name := range known {
		left[h.unmoved(r.Def, name)]++
	}
	return !slices.ContainsFunc(failures, func(name string) bool {
		name = h.unmoved(r.Def, name)
		left[name]--
		return left[name] < 0
	})
}

// unmoved lets a failure follow its file to a new name.
func (h *hearing) unmoved(g gate.Gate, failure string) string {
	if file, rest, found := strings.Cut(failure, ": "); found && h.comeAndGone[path.Join(g.Dir, file)] {
		return rest
	}
	return failure
}

func (h *hearing) knownFailures() map[string][]string {
	known := map[string][]string{}
	for _, r := range h.results {
		if r.Known && r.Stage == h.stage {
			known[r.Gate] = listedFailures(r)
		}
	}
	return known
}

// standingOf returns how a gate ended on the last accepted files.
func (j *Judge) standingOf(g gate.Gate) (gaterun.Result, bool) {
	for _, same := range []func(gate.Gate) bool{g.SameCheck, func(other gate.Gate) bool { return other.Name == g.Name }} {
		if i := slices.IndexFunc(j.standing, func(r gaterun.Result) bool { return r.Stage != event.StagePinned && same(r.Def) }); i >= 0 {
			return j.standing[i], true
		}
	}
	return gaterun.Result{}, false
}

// wasMissing reports a gate that could not run at all before the work, and so
// has no version worth holding the work to.
func (j *Judge) wasMissing(g gate.Gate) bool {
	before, ok := j.standingOf(g)
	return ok && before.Fault == gaterun.Missing
}
