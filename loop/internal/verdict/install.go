package verdict

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// An installation is an install step that has succeeded.
type installation struct {
	toolchains.Install
	stamp string // of the files as it left them
}

// stamp changes when an install step has to run again.
func (j *Judge) stamp(step toolchains.Install) string {
	sum := sha256.New()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(step.Inputs, step.Locks)))) {
		if f, err := j.Workspace.Dir.Open(name, os.O_RDONLY); err == nil {
			fmt.Fprintln(sum, name)
			_, _ = io.Copy(sum, f)
			f.Close()
		}
	}
	entries, _ := os.ReadDir(j.Workspace.Dir.Path(step.Folder))
	return fmt.Sprintf("%x %t", sum.Sum(nil), len(entries) > 0)
}

// Prepare installs the dependencies of files that no agent has changed, unless
// that has been done. The files stay as they are.
func (j *Judge) Prepare(ctx context.Context, stage event.Stage, files *worktree.Snapshot) (Verdict, error) {
	h := j.hear(ctx, stage, files)
	if err := h.prepare(); err != nil || h.failing() {
		return h.conclude(err)
	}
	return h.Verdict, nil
}

// prepare looks at the work and installs for it. A lock file that the install
// step brings up to date is part of an attempt, and of nothing else.
func (h *hearing) prepare() error {
	if _, err := h.look(h.Work); err != nil {
		return err
	}
	failed, err := h.install(h.stage, h.project.Installs, h.Work)
	h.results = append(h.results, failed...)
	return err
}

// install returns the steps that failed.
func (h *hearing) install(stage event.Stage, steps []toolchains.Install, files *worktree.Snapshot) (failed []gaterun.Result, err error) {
	for _, step := range steps {
		key := step.Dir + "\x00" + step.Command
		if h.installed[key].stamp == h.stamp(step) {
			continue
		}
		delete(h.installed, key)
		job := gaterun.Job{Gate: gate.Gate{Name: gate.Install, Dir: step.Dir, Command: step.Command, Optional: h.Skip}, Stage: stage, OwnHome: !h.Runner.Sealed}
		if step.Setup {
			job.Name, job.Bin = gate.Setup, h.project.Bin
		}
		if stage == event.StageClean {
			job.Command = step.Frozen
		}
		var result gaterun.Result
		if err := h.start([]gaterun.Job{job}, files, func(r gaterun.Result) { result = r }); err != nil {
			return nil, err
		}
		h.Box.Emit(result.GateFinished)

		if stage == event.StageAttempt {
			touched := slices.ContainsFunc(step.Inputs, func(name string) bool { return slices.Contains(h.changed, name) })
			_, err = h.keepOnly(func(name string) bool { return touched && slices.Contains(step.Locks, name) })
			files = h.Work
		} else {
			var written []string
			if written, err = h.putBack(files); len(written) > 0 {
				h.noticef(event.Info, "Written by the install step, and put back: %s", text.List(written))
			}
		}
		switch {
		case err != nil:
			return nil, err
		case !result.Passed:
			failed = append(failed, result)
		case h.installed == nil:
			h.installed = map[string]installation{key: {step, h.stamp(step)}}
		default:
			h.installed[key] = installation{step, h.stamp(step)}
		}
	}
	return failed, nil
}

// NoteManifests is for just before a rollback. Where the agent has changed a
// manifest it may have installed for it, and the step has to run again.
func (j *Judge) NoteManifests() {
	for key, done := range j.installed {
		if done.stamp != j.stamp(done.Install) {
			delete(j.installed, key)
		}
	}
}

// ForgetInstalls has every install step run again.
func (j *Judge) ForgetInstalls() { j.installed = nil }
