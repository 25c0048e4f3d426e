package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// neverFormatted returns the changed files that the project does not format: those that tools write, and those whose
// last committed version the formatter, as it was set up then, would rewrite.
// Formatting them would bury the work in unrelated changes.
func (e *evaluation) neverFormatted(job gaterun.Job) ([]string, error) {
	generated := filter(e.changed, toolchains.IsGenerated)
	if job.Fix == "" || len(e.changed) == 0 {
		return generated, nil
	}
	committed, err := e.checkout.Tree(e.checkout.Base())
	if err != nil {
		return nil, err
	}
	edited := filter(e.changed, func(name string) bool {
		return committed.Has(name) && !slices.Contains(generated, name) && job.SelectFiles([]string{name}) != nil
	})
	if edited == nil {
		return generated, nil
	}

	job.Script = job.Fix
	job.Names = job.SelectFiles(edited)
	var rewritten []string
	base := e.checkout.Base()
	err = e.withFiles(base, func() error {
		rewritten, err = e.tryFormatter(job, base)
		return err
	})
	isEdited := func(name string) bool { return slices.Contains(edited, name) }
	return append(generated, filter(rewritten, isEdited)...), err
}

// tryFormatter names the files of a variant that a job rewrites, and undoes that. The user hears nothing of it.
func (e *evaluation) tryFormatter(job gaterun.Job, variant *worktree.Snapshot) ([]string, error) {
	if err := e.judge.Runner.Run(e.ctx, []gaterun.Job{job}, func(int, gaterun.Result) {}); err != nil {
		return nil, err
	}
	found, err := e.checkout.SnapshotToSave()
	if err != nil {
		return nil, err
	}
	defer found.Close()
	rewritten, err := e.checkout.Diff(variant, found)
	if err != nil {
		return nil, err
	}
	return rewritten, e.swap(found, variant)
}
