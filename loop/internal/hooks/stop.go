package hooks

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// failureBudget is how many bytes the agent reads of what failed.
const failureBudget = 3800

// stopTag matches the tags with which an agent stops on purpose. A tag in backquotes is only being
// talked about.
var stopTag = lazy.Regexp("(?:^|[^`])(<fatal>|<handoff>|<question>)")

// stop sends the agent back to work if a required gate fails.
func (h *hook) stop(ctx context.Context) error {
	decided := event.HookDecided{Hook: h.Event, Decision: event.HookAllowed}
	reason, results, err := h.checkWork(ctx)
	failed := results.Blocking()
	switch {
	case err != nil:
		decided.Reason = "the gates could not be run: " + text.Line(err.Error(), 300)
	case failed != nil:
		decided.Decision = event.HookBlocked
		decided.Reason = failed.Cause()
		decided.Gates = failed.Names()
	default:
		decided.Reason = reason
	}
	recordErr := h.tracker.RecordStop(context.WithoutCancel(ctx), decided, results)
	// A block that could not be counted is not made, since it could be repeated for ever.
	if err != nil || recordErr != nil || failed == nil {
		return cmp.Or(err, recordErr)
	}
	h.Answer.Decision = "block"
	h.Answer.Reason = "Required gates fail: " + text.Line(text.List(decided.Gates), 150) +
		". Fix the cause, without weakening a test or a gate, before you stop.\n\n" + failed.Describe(failureBudget)
	return nil
}

// checkWork runs the gates if it must. If no result blocks the stop, reason says why it is allowed.
func (h *hook) checkWork(ctx context.Context) (reason string, results event.Results, err error) {
	if h.settings.AllowStopReason != "" {
		return h.settings.AllowStopReason, nil, nil
	}
	if tag := stopTag.FindStringSubmatch(h.LastMessage); tag != nil {
		return "the last message has " + tag[1], nil, nil
	}
	changes, err := claudehook.FindChanges(ctx, h.settings)
	if err != nil || changes.Fingerprint == "" {
		return "nothing has changed", nil, err
	}
	if reason, err = h.tracker.ReasonToSkipGates(changes); reason != "" || err != nil {
		return reason, nil, err
	}
	tree, err := h.projectTree(ctx)
	if err != nil {
		return "", nil, err
	}
	jobs := h.requiredJobs(toolchains.In(tree, h.settings.Gates, h.settings.Install).Gates, changes.Files)
	if len(jobs) == 0 {
		return "no gate is required", nil, nil
	}
	ran, err := h.runGates(ctx, jobs)
	if err != nil {
		return "", nil, err
	}

	var missing event.Results
	for _, r := range ran {
		if h.onHost && r.Fault == gaterun.Missing { // the project's tools may be installed only in its box
			r.Optional = true
			missing = append(missing, r.GateFinished)
		}
		results = append(results, r.GateFinished)
	}
	if missing != nil {
		h.Answer.ForUser = "ralph-box: " + missing.Cause() + "; `ralph-box gates` runs the gates in a box"
		return "this machine lacks a tool: " + missing.Cause(), results, nil
	}
	return "the gates pass: " + text.List(results.Names()), results, nil
}

// projectTree returns the tracked files that still exist, and the new ones.
func (h *hook) projectTree(ctx context.Context) (gate.Tree, error) {
	args := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"}
	names, err := h.git().List(ctx, nil, args...)
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Lstat(h.dir().Path(name))
		return err != nil || h.isReserved(name)
	})
	return worktree.TreeOnDisk(h.dir(), names), err
}

// requiredJobs returns the gates that the work must pass as it stands.
func (h *hook) requiredJobs(gates []gate.Gate, changed []string) []gaterun.Job {
	var jobs []gaterun.Job
	for _, g := range gates {
		takesFiles := strings.Contains(g.Command, gate.FilesPlaceholder)
		// The loop runs a formatter before such a check, so the agent need not hear its complaints.
		formatsFirst := g.Command == "" || g.Fix != "" && (h.settings.AutoFix || !takesFiles)
		if g.Optional || formatsFirst || slices.Contains(h.settings.Tolerated, g.Name) {
			continue
		}
		job := gaterun.Job{Gate: g, Stage: event.StageCheck, OwnHome: true}
		if takesFiles {
			job.Names = g.SelectFiles(changed)
			if len(job.Names) == 0 {
				continue
			}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// runGates is runJobs, and in a box also undoes what the gates write. On the user's machine it
// undoes nothing, since the user may be editing.
func (h *hook) runGates(ctx context.Context, jobs []gaterun.Job) ([]gaterun.Result, error) {
	if h.onHost {
		return h.runJobs(ctx, jobs)
	}
	lasting := context.WithoutCancel(ctx)
	point, err := h.newRestorePoint(lasting)
	if err != nil {
		return nil, err
	}
	results, err := h.runJobs(ctx, jobs)
	h.Warning = point.restore(lasting)
	return results, err
}

// runJobs first runs together the jobs that allow it, and then the others one at a time.
func (h *hook) runJobs(ctx context.Context, jobs []gaterun.Job) ([]gaterun.Result, error) {
	// Processes get no grace once ctx ends, since Claude Code does not wait for a hook that it ends.
	supervisor, err := proc.NewSupervisor(ctx.Done())
	if err != nil {
		return nil, err
	}
	runner := gaterun.Runner{
		Supervisor: supervisor,
		Dir:        h.dir(),
		Env:        h.settings.Env,
		Timeout:    h.settings.Timeout,
		Output:     link.OutputFailures,
	}
	batches := [][]gaterun.Job{nil}
	for _, job := range jobs {
		if job.Serial || h.settings.Serial {
			batches = append(batches, []gaterun.Job{job})
		} else {
			batches[0] = append(batches[0], job)
		}
	}
	var results []gaterun.Result
	for _, batch := range batches {
		ended := make([]gaterun.Result, len(batch))
		if err := runner.Run(ctx, batch, func(i int, r gaterun.Result) { ended[i] = r }); err != nil {
			return nil, err
		}
		results = append(results, ended...)
	}
	return results, nil
}
