package run

import (
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A baseline is how the gates stand on the branch's last commit, which the next work is measured
// against. The scheduler's lock guards it.
type baseline struct {
	results event.Results
	// known are the failures that later work may keep, by gate.
	known map[string][]string
	// serial means that the gates have turned out to disturb each other.
	serial bool
	// reports lets a box measure work against the commit without running the gates on it.
	reports link.GateBaseline
}

func (b *baseline) set(v link.Verdict) {
	*b = baseline{results: v.Results, known: v.Known, serial: v.Serial, reports: v.GateBaseline}
}

// applyTo tells a box what earlier boxes have learnt of the gates.
func (b *baseline) applyTo(checks *link.Checks) {
	checks.KnownBefore = b.known
	checks.Serial = checks.Serial || b.serial
}

// takeBaseline decides what the run does about gates that fail before any agent has worked.
func (w *worker) takeBaseline(v link.Verdict) {
	w.gates.set(v)
	for _, result := range v.Results {
		if result.Known {
			w.cmd.Warnf("The gate %s is red already (%s); work is accepted if it adds no failure",
				result.Gate, result.Summary)
		}
	}
	switch failed := v.Results.Blocking(); {
	case failed == nil:
	case w.cmd.Job.IsFollowUp():
		w.cmd.Infof("The work starts with %s red, and is accepted only once that passes", text.List(failed.Names()))
	case w.cmd.Config.Baseline == config.BaselineRepair:
		w.scheduler.repair = &link.Repair{Stage: event.StageBaseline, Failed: failed}
	case w.cmd.Config.Baseline == config.BaselineAllow:
		w.cmd.Warnf("The output of %s gives no full list of failures to compare with, "+
			"so work is accepted only once that passes", text.List(failed.Names()))
	case w.cmd.Drop:
		w.cmd.End(w.boxes.Source.GatesFailed("the project is red before the revert", failed,
			"mend that, or drop the feature beside these failures with --baseline allow\n"+
				"the drop waits for the next run; to keep the feature, run `ralph-box plan done "+
				w.scheduler.scope.only.ID+"`"))
	default:
		w.cmd.End(w.boxes.Source.GatesFailed("the project is red before any work", failed,
			"mend that, or let the agent do it first with --repair, "+
				"or go on beside these failures with --baseline allow\n"+gate.HowToSetUp))
	}
}

// repairFailed is the ending of a run whose features could only be built on a red project.
func repairFailed(source *box.Source, progressFile string, repair link.Repair) *event.Ending {
	if repair.Stage == event.StageClean {
		return failsWhenClean(source, repair.Failed)
	}
	return source.GatesFailed("the repair was rejected, and the project is still red", repair.Failed,
		"read why in "+progressFile+"; mend it yourself, or go on beside these failures with --baseline allow\n"+
			gate.HowToSetUp)
}
