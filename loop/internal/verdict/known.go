package verdict

import (
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// acceptedResults are how the gates ended on the last accepted files.
type acceptedResults []gaterun.Result

// find returns the result of the same check as a gate, or else of one with the same name.
func (a acceptedResults) find(g gate.Gate) (gaterun.Result, bool) {
	sameName := func(other gate.Gate) bool { return other.Name == g.Name }
	for _, matches := range []func(gate.Gate) bool{g.SameCheck, sameName} {
		for _, r := range a {
			if r.Stage != event.StagePinned && matches(r.Def) {
				return r, true
			}
		}
	}
	return gaterun.Result{}, false
}

// wasMissing reports whether a gate could not run at all, so that there is no use in pinning it.
func (a acceptedResults) wasMissing(g gate.Gate) bool {
	r, found := a.find(g)
	return found && r.Fault == gaterun.Missing
}

// listedFailures returns a failed gate's failures if they are all that is wrong
// with it. Only then can a later run be compared with this one.
func listedFailures(r gaterun.Result) []string {
	if r.Passed || r.Fault != gaterun.NoFault || r.Report.Partial || r.Gate == gate.Install {
		return nil
	}
	return r.Report.Failures()
}

// isKnown reports whether a gate has only failures that were there before the work.
func (e *evaluation) isKnown(r gaterun.Result) bool {
	failures := listedFailures(r)
	if !e.judge.Checks.AllowKnown || len(failures) == 0 {
		return false
	}
	if r.Stage == event.StageBaseline {
		return true
	}
	known := e.judge.Checks.KnownBefore[r.Gate]
	if before, found := e.judge.accepted.find(r.Def); found {
		known = listedFailures(before)
	}
	// Each known failure excuses one failure of the same name.
	unused := map[string]int{}
	for _, failure := range known {
		unused[e.withoutMovedFile(r.Def, failure)]++
	}
	for _, failure := range failures {
		key := e.withoutMovedFile(r.Def, failure)
		if unused[key] == 0 {
			return false
		}
		unused[key]--
	}
	return true
}

// withoutMovedFile drops the file from a failure's name if the work adds or removes that file. A
// known failure then stays known when its file is renamed.
func (e *evaluation) withoutMovedFile(g gate.Gate, failure string) string {
	if file, rest, found := strings.Cut(failure, ": "); found && e.addedOrRemoved[path.Join(g.Dir, file)] {
		return rest
	}
	return failure
}

// knownFailures returns, by gate, the failures that this verdict has let pass.
func (e *evaluation) knownFailures() map[string][]string {
	known := map[string][]string{}
	for _, r := range e.verdict.results {
		if r.Known && r.Stage == e.stage {
			known[r.Gate] = listedFailures(r)
		}
	}
	return known
}
