package verdict

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// An installKey identifies an install step.
type installKey struct{ dir, command string }

// An installation is an install step that has succeeded.
type installation struct {
	step  toolchains.Install
	stamp string // of the files as it left them
}

// stampOf returns a value that changes when an install step has to run again: when its manifests or
// lock files change, or its folder is emptied.
func stampOf(project folder.Dir, step toolchains.Install) string {
	names := slices.Concat(step.Inputs, step.Locks)
	slices.Sort(names)
	sum := sha256.New()
	for _, name := range slices.Compact(names) {
		if f, err := project.Open(name, os.O_RDONLY); err == nil {
			fmt.Fprintln(sum, name)
			_, _ = io.Copy(sum, f)
			f.Close()
		}
	}
	entries, _ := os.ReadDir(project.Path(step.Folder))
	return fmt.Sprintf("%x %t", sum.Sum(nil), len(entries) > 0)
}

// Prepare installs the dependencies of files that no agent has changed, unless that has been done.
// The files stay as they are. The verdict has results only if a step blocks.
func (j *Judge) Prepare(ctx context.Context, stage event.Stage, files *worktree.Snapshot) (Verdict, error) {
	e := j.newEvaluation(ctx, stage, files)
	if err := e.detectAndInstall(); err != nil || e.isFailing() {
		return e.conclude(err)
	}
	return e.verdict, nil
}

// ForgetChangedInstalls must be called just before a rollback. If the agent has changed a manifest
// it may have installed for it, so that step has to run again.
func (j *Judge) ForgetChangedInstalls() {
	maps.DeleteFunc(j.installed, func(_ installKey, done installation) bool {
		return done.stamp != stampOf(j.Checkout.Workspace.Dir, done.step)
	})
}

// ForgetInstalls has every install step run again.
func (j *Judge) ForgetInstalls() { j.installed = nil }

// detectAndInstall finds the work's gates and install steps, and runs the steps that are due.
func (e *evaluation) detectAndInstall() error {
	if _, err := e.detectProject(); err != nil {
		return err
	}
	failed, err := e.install(e.stage, e.work())
	e.addResults(failed...)
	return err
}

// install runs the install steps that are due, and returns the results of those that failed.
func (e *evaluation) install(stage event.Stage, files *worktree.Snapshot) (failed []gaterun.Result, err error) {
	j := e.judge
	dir := e.checkout.Workspace.Dir
	if j.installed == nil {
		j.installed = map[installKey]installation{}
	}
	for _, step := range j.project.Installs {
		key := installKey{dir: step.Dir, command: step.Command}
		if j.installed[key].stamp == stampOf(dir, step) {
			continue
		}
		delete(j.installed, key)
		result, err := e.runJob(j.installJob(stage, step), files)
		if err != nil {
			return nil, err
		}
		j.Emit(result.GateFinished)

		if stage == event.StageAttempt {
			err = e.keepLockFiles(step)
			files = e.work()
		} else {
			err = e.putBackInstall(files)
		}
		switch {
		case err != nil:
			return nil, err
		case result.Passed:
			j.installed[key] = installation{step: step, stamp: stampOf(dir, step)}
		default:
			failed = append(failed, result)
		}
	}
	return failed, nil
}

func (j *Judge) installJob(stage event.Stage, step toolchains.Install) gaterun.Job {
	g := gate.Gate{Name: gate.Install, Dir: step.Dir, Command: step.Command, Optional: j.Checks.Skip}
	if step.Setup {
		g.Name = gate.Setup
		g.Bin = j.project.Bin
	}
	if stage == event.StageClean {
		g.Command = step.Frozen
	}
	return gaterun.Job{Gate: g, Stage: stage, OwnHome: !j.Runner.Sealed}
}

// keepLockFiles adds the lock files that a step has written to an attempt that changed the step's
// manifests. It puts back all else that the step wrote.
func (e *evaluation) keepLockFiles(step toolchains.Install) error {
	hasNewInputs := slices.ContainsFunc(step.Inputs, func(name string) bool { return slices.Contains(e.changed, name) })
	_, err := e.keepOnly(func(name string) bool { return hasNewInputs && slices.Contains(step.Locks, name) })
	return err
}

func (e *evaluation) putBackInstall(files *worktree.Snapshot) error {
	written, err := e.putBack(files)
	if e.judge.installWrites == nil {
		e.judge.installWrites = map[string]bool{}
	}
	for _, name := range written {
		e.judge.installWrites[name] = true
	}
	if len(written) > 0 {
		e.noticef(event.Info, "Written by the install step, and put back: %s", text.List(written))
	}
	return err
}
