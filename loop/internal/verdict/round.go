package verdict

import (
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// runGates runs all but the formatters. Those that are named go first, and the
// others only if these pass.
func (h *hearing) runGates(named []string) error {
	var first, rest []gate.Gate
	for _, g := range h.project.Gates {
		switch {
		case g.Kind() == gate.Format:
		case slices.Contains(named, g.Name):
			first = append(first, g)
		default:
			rest = append(rest, g)
		}
	}
	results, err := h.round(h.stage, first, h.Work)
	if err == nil && gaterun.Events(results).Blocking() == nil {
		var more []gaterun.Result
		more, err = h.round(h.stage, rest, h.Work)
		results = append(results, more...)
	}
	for _, g := range h.project.Gates {
		if i := slices.IndexFunc(results, func(r gaterun.Result) bool { return r.Gate == g.Name }); i >= 0 {
			h.results = append(h.results, results[i])
		}
	}
	return err
}

// round runs gates on files that match a snapshot, and leaves them so.
func (h *hearing) round(stage event.Stage, list []gate.Gate, files *worktree.Snapshot) ([]gaterun.Result, error) {
	results := make([]gaterun.Result, len(list))
	together := slices.DeleteFunc(slices.Clone(list), func(g gate.Gate) bool { return g.Serial || h.Checks.Serial })
	shared, err := h.runTogether(stage, together, files)
	for i, g := range list {
		if err != nil {
			return nil, err
		}
		first, inCompany := shared[g.Name]
		if !inCompany {
			first, err = h.runAlone(stage, g, files, false)
		}
		if results[i] = first; err == nil {
			results[i], err = h.confirm(first, inCompany, files)
		}
	}
	return results, err
}

// runTogether returns the results that count, by name. None do if a gate wrote
// a file, since the others may then have seen what is never committed.
func (h *hearing) runTogether(stage event.Stage, list []gate.Gate, files *worktree.Snapshot) (map[string]gaterun.Result, error) {
	if len(list) < 2 {
		return nil, nil
	}
	results := map[string]gaterun.Result{}
	var jobs []gaterun.Job
	for _, g := range list {
		if job, needed := h.job(stage, g); needed {
			jobs = append(jobs, job)
		}
	}
	if err := h.start(jobs, files, func(r gaterun.Result) {
		results[r.Gate] = r
		h.Box.Emit(r.GateFinished)
	}); err != nil {
		return nil, err
	}
	written, err := h.putBack(files)
	if err != nil || len(written) == 0 {
		return results, err
	}
	h.noteRewritten(written)
	h.Checks.Serial = true
	h.noticef(event.Warning, "A gate wrote %s, which the others could see, so from now on they run one at a time; "+
		"have git ignore what gates write", text.List(written))
	return nil, nil
}

func (h *hearing) runAlone(stage event.Stage, g gate.Gate, files *worktree.Snapshot, rerun bool) (result gaterun.Result, err error) {
	job, needed := h.job(stage, g)
	if !needed {
		return h.skip(stage, g), nil
	}
	if err := h.start([]gaterun.Job{job}, files, func(r gaterun.Result) { result = r }); err != nil {
		return result, err
	}
	written, err := h.putBack(files)
	if err != nil {
		return result, err
	}
	if len(written) > 0 {
		h.noticef(event.Warning, "Written while the gate %s ran, and put back: %s", g.Name, text.List(written))
	}
	h.noteRewritten(written)
	h.checkRewrites(&result, written)
	result.Rerun = rerun
	h.Box.Emit(result.GateFinished)
	return result, nil
}

// noteRewritten is given names that have been put back, so those that are still
// there belong to the snapshot.
func (h *hearing) noteRewritten(written []string) {
	for _, name := range written {
		if _, err := os.Lstat(h.Workspace.Dir.Path(name)); err == nil && h.stage == event.StageCheck {
			h.Seen.Rewritten = append(h.Seen.Rewritten, name)
		}
	}
}

// checkRewrites fails a gate that passed only after it had mended the work, as
// a linter does that fixes what it finds.
func (h *hearing) checkRewrites(result *gaterun.Result, written []string) {
	if h.stage != event.StageAttempt {
		if h.habits == nil {
			h.habits = map[string]bool{}
		}
		for _, name := range written {
			h.habits[name] = true
		}
		return
	}
	mended := slices.DeleteFunc(written, func(name string) bool { return h.habits[name] || !slices.Contains(h.changed, name) })
	if len(mended) > 0 && !result.Blocks() && result.Stage == event.StageAttempt {
		result.Passed, result.Known = false, false
		result.Cause = "it rewrote " + text.List(mended) + ", so what it passed is not the work"
		result.Output = "Run its command and keep what it writes. If it writes that file anew each time, have git ignore the file."
	}
}

// confirm runs a failed gate once more if it may have been disturbed by the
// others, or be flaky.
func (h *hearing) confirm(first gaterun.Result, inCompany bool, files *worktree.Snapshot) (gaterun.Result, error) {
	isTest := first.Def.Kind() == gate.Test
	rewrote := first.ExitCode == 0 && first.Fault == gaterun.NoFault
	if !first.Blocks() || first.Fault == gaterun.Missing || rewrote || first.Stage == event.StageOldCode || !isTest && !inCompany {
		return first, nil
	}
	second, err := h.runAlone(first.Stage, first.Def, files, true)
	if err != nil || second.Blocks() {
		return second, err
	}
	if isTest && first.Fault != gaterun.OutOfMemory {
		h.Box.Emit(event.GateFlaky{Gate: first.Gate, Tests: first.Failures})
	}
	if inCompany && !h.Checks.Serial {
		h.Checks.Serial = true
		h.noticef(event.Warning, "The gate %s failed beside the others and passed alone, so from now on they run one at a time", first.Gate)
	}
	return second, nil
}

// job is not needed for a gate that checks the changed files when none is for it.
func (h *hearing) job(stage event.Stage, g gate.Gate) (job gaterun.Job, needed bool) {
	job = gaterun.Job{Gate: g, Stage: stage}
	if !strings.Contains(g.Command+g.Fix, gate.FilesMark) {
		return job, true
	}
	job.Names = g.Select(slices.DeleteFunc(slices.Clone(h.changed), func(name string) bool {
		info, err := os.Lstat(h.Workspace.Dir.Path(name))
		return err != nil || !info.Mode().IsRegular()
	}))
	return job, len(job.Names) > 0
}

func (h *hearing) skip(stage event.Stage, g gate.Gate) gaterun.Result {
	result := gaterun.Result{Def: g, GateFinished: event.GateFinished{
		Gate: g.Name, Stage: stage, Command: g.Shown(), Passed: true, Skipped: true, Optional: g.Optional, Summary: noFiles,
	}}
	h.Box.Emit(result.GateFinished)
	return result
}

const noFiles = "no changed file is for it"

// start runs jobs at once, and leaves what they write in place.
func (h *hearing) start(jobs []gaterun.Job, files *worktree.Snapshot, done func(gaterun.Result)) error {
	if err := h.Box.ResetGitDir(files); err != nil {
		return err
	}
	for _, job := range jobs {
		h.Box.Emit(event.GateStarted{Gate: job.Name, Stage: job.Stage, Command: job.Shown()})
	}
	err := h.Runner.Run(h.ctx, jobs, func(_ int, r gaterun.Result) {
		r.Known = h.isKnown(r)
		done(r)
	})
	if err != nil {
		return err
	}
	return h.Box.CleanUp()
}

// putBack makes the files match a snapshot again, and names those that did
// not. It saves what it undoes.
func (h *hearing) putBack(files *worktree.Snapshot) (written []string, err error) {
	err = h.Workspace.PutBack(h.Lasting, h.Box.Base(), files, func(found *worktree.Snapshot) error {
		names, err := h.Workspace.Diff(h.Lasting, files, found)
		if err != nil {
			return err
		}
		written = append(written, names...)
		return h.Box.Saver(event.WhyGateWrites)(found)
	})
	slices.Sort(written)
	return slices.Compact(written), err
}

// keepOnly takes into the work those of a command's changes that are wanted,
// and puts the others back.
func (h *hearing) keepOnly(wanted func(name string) bool) (written []string, err error) {
	found, err := h.Workspace.TakeToKeep(h.Lasting, h.Box.Base())
	if err != nil {
		return nil, err
	}
	defer found.Close()
	if found.Tree == h.Work.Tree {
		return nil, nil
	}
	if written, err = h.Workspace.Diff(h.Lasting, h.Work, found); err != nil {
		return nil, err
	}
	if kept := slices.DeleteFunc(slices.Clone(written), func(name string) bool { return !wanted(name) }); len(kept) > 0 {
		work, err := h.Workspace.Graft(h.Lasting, h.Box.Base(), worktree.Graft{Onto: h.Work, From: found, Take: kept})
		if err != nil {
			return nil, err
		}
		h.replaceWork(work)
		h.changed = work.Changed
	}
	_, err = h.putBack(h.Work)
	return written, err
}

// onVariant lays other files in the work's place for as long as do runs. They
// stay in the project's own folder, since that is where installed dependencies
// look for them. The host holds the work meanwhile.
func (h *hearing) onVariant(graft worktree.Graft, do func(variant *worktree.Snapshot) error) error {
	base := h.Box.Base()
	variant, err := h.Workspace.Graft(h.Lasting, base, graft)
	if err != nil {
		return err
	}
	defer variant.Close()
	if variant.Tree == h.Work.Tree {
		return do(h.Work)
	}
	swap := func(from, to *worktree.Snapshot) error {
		return h.Workspace.PutBack(h.Lasting, base, to, func(found *worktree.Snapshot) error {
			if found.Tree == from.Tree {
				return nil
			}
			return h.Box.Saver(event.WhyGateWrites)(found)
		})
	}
	if err := h.Box.Saver(event.WhySetAside)(h.Work); err != nil {
		return err
	}
	if err = swap(h.Work, variant); err == nil {
		err = do(variant)
	}
	if back := swap(variant, h.Work); back != nil {
		return back
	}
	return err
}
