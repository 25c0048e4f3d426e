package verdict

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// noFiles is the summary of a gate that was skipped.
const noFiles = "no changed file is for it"

// runGates runs all the gates but the formatters. Those that are named go first, and the others
// run only if these pass.
func (e *evaluation) runGates(named []string) error {
	gates := e.judge.project.Gates
	var first, rest []gate.Gate
	for _, g := range gates {
		switch {
		case g.Kind() == gate.Format:
		case slices.Contains(named, g.Name):
			first = append(first, g)
		default:
			rest = append(rest, g)
		}
	}
	results, err := e.runGroup(e.stage, first, e.work())
	if err == nil && !anyBlocks(results) {
		var more []gaterun.Result
		more, err = e.runGroup(e.stage, rest, e.work())
		results = append(results, more...)
	}
	// The verdict lists the results in the project's order.
	for _, g := range gates {
		if i := slices.IndexFunc(results, func(r gaterun.Result) bool { return r.Gate == g.Name }); i >= 0 {
			e.addResults(results[i])
		}
	}
	return err
}

// runGroup runs gates, at once where they allow it. The disk matches files before and after.
func (e *evaluation) runGroup(
	stage event.Stage, gates []gate.Gate, files *worktree.Snapshot,
) ([]gaterun.Result, error) {
	concurrent := slices.DeleteFunc(slices.Clone(gates), func(g gate.Gate) bool {
		return g.Serial || e.judge.Checks.Serial
	})
	byName, err := e.runTogether(stage, concurrent, files)
	if err != nil {
		return nil, err
	}
	var results []gaterun.Result
	for _, g := range gates {
		result, ranTogether := byName[g.Name]
		if !ranTogether {
			if result, err = e.runAlone(stage, g, files, false); err != nil {
				return nil, err
			}
		}
		if deservesRerun(result, ranTogether) {
			if result, err = e.rerun(result, ranTogether, files); err != nil {
				return nil, err
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// runTogether returns the results that count, by name. None do if a gate wrote a file, since the
// others may then have seen what is never committed.
func (e *evaluation) runTogether(
	stage event.Stage, gates []gate.Gate, files *worktree.Snapshot,
) (map[string]gaterun.Result, error) {
	if len(gates) < 2 {
		return nil, nil
	}
	var jobs []gaterun.Job
	for _, g := range gates {
		if job, needed := e.jobFor(stage, g); needed {
			jobs = append(jobs, job)
		}
	}
	results := map[string]gaterun.Result{}
	err := e.runJobs(jobs, files, func(r gaterun.Result) {
		results[r.Gate] = r
		e.judge.Emit(r.GateFinished)
	})
	if err != nil {
		return nil, err
	}
	written, err := e.putBack(files)
	if err != nil || len(written) == 0 {
		return results, err
	}
	e.noteRewritten(written)
	e.judge.Checks.Serial = true
	e.noticef(event.Warning, "A gate wrote %s, which the others could see, so from now on they run one at a time; "+
		"have git ignore what gates write", text.List(written))
	return nil, nil
}

// runAlone runs one gate, and puts back what it writes.
func (e *evaluation) runAlone(
	stage event.Stage, g gate.Gate, files *worktree.Snapshot, isRerun bool,
) (gaterun.Result, error) {
	job, needed := e.jobFor(stage, g)
	if !needed {
		return e.skip(stage, g, noFiles), nil
	}
	result, err := e.runJob(job, files)
	if err != nil {
		return result, err
	}
	written, err := e.putBack(files)
	if err != nil {
		return result, err
	}
	if len(written) > 0 {
		e.noticef(event.Warning, "Written while the gate %s ran, and put back: %s", g.Name, text.List(written))
	}
	e.noteRewritten(written)
	if e.stage == event.StageAttempt {
		e.failIfRewritten(&result, written)
	} else {
		e.judge.noteAlwaysWritten(written)
	}
	result.Rerun = isRerun
	e.judge.Emit(result.GateFinished)
	return result, nil
}

// noteRewritten tells a check of the user's working tree which of its files a gate has changed. The
// files have been put back, so those that exist now belong to the snapshot.
func (e *evaluation) noteRewritten(written []string) {
	if e.stage != event.StageCheck {
		return
	}
	for _, name := range written {
		if _, err := os.Lstat(e.checkout.Workspace.Dir.Path(name)); err == nil {
			e.verdict.CheckedTree.Rewritten = append(e.verdict.CheckedTree.Rewritten, name)
		}
	}
}

// IsAlwaysWritten reports whether a gate or an install step has written a file when there was no work to judge.
func (j *Judge) IsAlwaysWritten(name string) bool {
	return j.alwaysWritten[name] || j.installWrites[name]
}

func (j *Judge) noteAlwaysWritten(written []string) {
	if j.alwaysWritten == nil {
		j.alwaysWritten = map[string]bool{}
	}
	for _, name := range written {
		j.alwaysWritten[name] = true
	}
}

// failIfRewritten fails a gate that passed only after it had changed the work, as a linter does
// that fixes what it finds.
func (e *evaluation) failIfRewritten(result *gaterun.Result, written []string) {
	rewritten := slices.DeleteFunc(slices.Clone(written), func(name string) bool {
		return e.judge.alwaysWritten[name] || !slices.Contains(e.changed, name)
	})
	if len(rewritten) == 0 || result.Blocks() || result.Stage != event.StageAttempt {
		return
	}
	result.Passed = false
	result.Known = false
	result.Cause = "it rewrote " + text.List(rewritten) + ", so what it passed is not the work"
	result.Output = "Run its command and keep what it writes. " +
		"If it writes that file anew each time, have git ignore the file."
}

// deservesRerun reports whether a failed gate may be a flaky test, or may have been disturbed by
// the gates that ran at the same time.
func deservesRerun(r gaterun.Result, ranTogether bool) bool {
	failedForRewriting := r.ExitCode == 0 && r.Fault == gaterun.NoFault && !r.Masked
	if !r.Blocks() || r.Fault == gaterun.Missing || failedForRewriting {
		return false
	}
	return r.Def.Kind() == gate.Test || ranTogether
}

// rerun runs a failed gate once more, alone, and tells the user if it then passes.
func (e *evaluation) rerun(first gaterun.Result, ranTogether bool, files *worktree.Snapshot) (gaterun.Result, error) {
	second, err := e.runAlone(first.Stage, first.Def, files, true)
	if err != nil || second.Blocks() {
		return second, err
	}
	if first.Def.Kind() == gate.Test && first.Fault != gaterun.OutOfMemory {
		e.judge.Emit(event.GateFlaky{Gate: first.Gate, Tests: first.Failures})
	}
	if ranTogether && !e.judge.Checks.Serial {
		e.judge.Checks.Serial = true
		e.noticef(event.Warning,
			"The gate %s failed beside the others and passed alone, so from now on they run one at a time", first.Gate)
	}
	return second, nil
}

// jobFor returns the job that runs a gate. It is not needed if the gate checks the changed files,
// and none of them is of its kind.
func (e *evaluation) jobFor(stage event.Stage, g gate.Gate) (job gaterun.Job, needed bool) {
	job = gaterun.Job{Gate: g, Stage: stage}
	if !strings.Contains(g.Command+g.Fix, gate.FilesPlaceholder) {
		return job, true
	}
	regular := slices.DeleteFunc(slices.Clone(e.changed), func(name string) bool {
		info, err := os.Lstat(e.checkout.Workspace.Dir.Path(name))
		return err != nil || !info.Mode().IsRegular()
	})
	job.Names = g.SelectFiles(regular)
	return job, len(job.Names) > 0
}

// skip reports a gate whose job is not needed as passed.
func (e *evaluation) skip(stage event.Stage, g gate.Gate, why string) gaterun.Result {
	finished := event.GateFinished{
		Gate:     g.Name,
		Stage:    stage,
		Command:  g.ShellCommand(),
		Passed:   true,
		Skipped:  true,
		Optional: g.Optional,
		Summary:  why,
	}
	e.judge.Emit(finished)
	return gaterun.Result{Def: g, GateFinished: finished}
}

// runJob is runJobs for one.
func (e *evaluation) runJob(job gaterun.Job, files *worktree.Snapshot) (result gaterun.Result, err error) {
	err = e.runJobs([]gaterun.Job{job}, files, func(r gaterun.Result) { result = r })
	return result, err
}

// runJobs runs jobs at once, with files staged in git, and calls done as each ends. What they write
// stays in place if a snapshot can hold it, and is undone if not.
func (e *evaluation) runJobs(jobs []gaterun.Job, files *worktree.Snapshot, done func(gaterun.Result)) error {
	if err := e.checkout.ResetGitDir(files); err != nil {
		return err
	}
	for _, job := range jobs {
		e.judge.Emit(event.GateStarted{Gate: job.Name, Stage: job.Stage, Command: job.ShellCommand()})
	}
	err := e.judge.Runner.Run(e.ctx, jobs, func(_ int, r gaterun.Result) {
		r.Known = e.isKnown(r)
		done(r)
	})
	if err != nil {
		return err
	}
	reportErr := e.judge.HostFiles.ReportGateEdits()
	cleanErr := e.checkout.CleanUp()
	return cmp.Or(reportErr, cleanErr)
}
