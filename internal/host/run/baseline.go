package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// takeBaseline decides what a run does about gates that fail before any agent
// has worked.
func (r *run) takeBaseline(v link.Verdict) {
	r.known, r.serial, r.standing, r.delivery.results = v.Known, v.Serial, v.Standing, v.Results
	for _, result := range v.Results.Where(func(g event.GateFinished) bool { return g.Known }) {
		r.noticef(event.Warning, "The gate %s is red already (%s); work is accepted if it adds no failure", result.Gate, result.Summary)
	}
	switch failed := v.Results.Blocking(); {
	case failed == nil:
	case r.Config.Baseline == config.BaselineRepair:
		r.repair = &link.Repair{Stage: event.StageBaseline, Failed: failed}
	case r.Config.Baseline == config.BaselineAllow:
		r.noticef(event.Warning, "The output of %s gives no full list of failures to compare with, so work is accepted only once that passes",
			text.List(failed.Names()))
	default:
		r.end(r.gatesFailed("the project is red before any work", failed,
			"mend that, or let the agent do it first with --repair, or go on beside these failures with --baseline allow"))
	}
}

// gatesFailed puts what the gates advise before the general fix.
func (r *run) gatesFailed(lead string, failed event.Results, fix string) *event.Ending {
	var fixes []string
	for _, result := range failed {
		if result.Fix != "" {
			fixes = append(fixes, fmt.Sprintf("for %s, %s", result.Gate, text.Line(result.Fix, 300)))
		}
	}
	if missed := r.missedFiles(failed); len(missed) > 0 {
		line, _ := json.Marshal(slices.Concat(r.Config.ShowFiles, missed[:min(len(missed), maxReported)]))
		fixes = append(fixes, fmt.Sprintf("a box gets no ignored file unless you name it; for %s, put this line in .ralph/config.yaml: show_files: %s",
			text.List(missed), line))
	}
	r.mu.Lock()
	if len(r.refused) > 0 {
		fixes = append(fixes, fmt.Sprintf("the box was refused %s, which --allow-host allows", text.List(r.refused)))
	}
	r.mu.Unlock()
	return &event.Ending{
		Reason: event.GatesFailed, Message: lead + ": " + text.Line(failed.Cause(), 800),
		Fix: strings.Join(slices.Compact(append(fixes, fix)), "\n"),
	}
}

// repairFailed ends a run whose features could only be built on a red project.
func (r *run) repairFailed(repair link.Repair) *event.Ending {
	if repair.Stage == event.StageClean {
		return r.failsWhenClean(repair.Failed)
	}
	return r.gatesFailed("the repair was rejected, and the project is still red", repair.Failed,
		"read why in "+r.Config.Progress+"; mend it yourself, or go on beside these failures with --baseline allow")
}
