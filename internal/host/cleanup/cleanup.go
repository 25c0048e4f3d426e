// Package cleanup removes what a project's runs have left behind. It touches
// nothing that recovery needs, so it is safe after a crash.
package cleanup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
)

const keptRuns = 5

// Options say which project, and how much.
type Options struct {
	Repo      *repo.Repo
	StateRoot folder.Dir
	State     state.Project

	DryRun    bool
	SavedWork bool // of the old runs goes too
}

// A Report lists what was removed, or would be.
type Report struct {
	DryRun     bool     `json:"dry_run"`
	Containers []string `json:"containers"`
	Volumes    []string `json:"volumes"`
	Images     []string `json:"images"`
	Runs       []string `json:"runs"`
	Logs       []string `json:"gate_logs"`
	Evidence   []string `json:"evidence"` // the verifier's, by run
	SavedWork  []string `json:"saved_work"`
	Left       []string `json:"left"` // what stays, and why
}

type cleaner struct {
	Options
	report          Report
	ledger          *ledger.Ledger
	keepsWorkspaces bool
}

// Clean goes on past a failure. With no report, it has not begun.
func Clean(ctx context.Context, o Options) (*Report, error) {
	unlock, err := o.State.Lock(ctx, o.Repo.GitDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	defer o.Repo.HandBack()
	none := []string{} // so that JSON has lists
	c := cleaner{Options: o, report: Report{o.DryRun, none, none, none, none, none, none, none, none}}
	if c.ledger, err = ledger.Open(o.State.Ledger()); err != nil {
		return nil, err
	}
	defer c.ledger.Close()
	workspaces, err := takeWorkspaces(o.State)
	for _, w := range workspaces {
		defer w.Release()
	}
	if err != nil {
		return nil, err
	}
	crashed, err := c.ledger.OpenRun()
	if c.keepsWorkspaces = crashed != nil; c.keepsWorkspaces {
		c.leave("the boxes' workspaces, since the last run may have left work there that the next one saves")
	}
	return &c.report, errors.Join(err, c.engine(ctx), c.folders(workspaces), c.verified(), c.runs(ctx))
}

// takeWorkspaces keeps other commands out of them.
func takeWorkspaces(project state.Project) (all []*state.Workspace, err error) {
	for _, number := range project.Workspaces() {
		w, err := project.TryWorkspace(number)
		if w == nil {
			return all, cmp.Or[error](err, problem.Usage("another command has a box in this project").WithFix("wait for it, or stop it with Ctrl-C"))
		}
		all = append(all, w)
	}
	return all, nil
}

// folders removes the checkouts that boxes keep under --engine none, and what a state folder
// of format 3 had in their place.
func (c *cleaner) folders(workspaces []*state.Workspace) (err error) {
	if c.keepsWorkspaces {
		return nil
	}
	dirs := []folder.Dir{folder.Dir(c.State.Path("history")), folder.Dir(c.State.Path("box"))}
	for _, w := range workspaces {
		if len(w.Dir.Entries(".")) > 1 { // or it has only the record of a volume
			dirs = append(dirs, w.Dir)
		}
	}
	for _, dir := range dirs {
		if len(dir.Entries(".")) > 0 {
			err = errors.Join(err, c.remove(&c.report.Volumes, string(dir), dir.Empty))
		}
	}
	return err
}

// remove lists a thing once it is gone, or at once in a dry run.
func (c *cleaner) remove(list *[]string, name string, remove func() error) error {
	if !c.DryRun {
		if err := remove(); err != nil {
			return fmt.Errorf("remove %s: %w", name, err)
		}
	}
	*list = append(*list, name)
	return nil
}

func (c *cleaner) leave(format string, args ...any) {
	c.report.Left = append(c.report.Left, fmt.Sprintf(format, args...))
}

// runs takes the files first: on a full disk, the ledger needs room to shrink.
func (c *cleaner) runs(ctx context.Context) error {
	old, err := c.ledger.Old(keptRuns)
	if err != nil {
		return err
	}
	for _, dir := range []folder.Dir{c.State.Logs(), c.State.CommandLogs()} {
		for _, name := range oldEntries(dir, old) {
			err = errors.Join(err, c.remove(&c.report.Logs, name, func() error { return dir.Delete(name) }))
		}
	}
	if c.SavedWork {
		err = errors.Join(err, c.savedWork(ctx, old))
	}
	if !c.DryRun {
		if dropErr := c.ledger.DropRuns(keptRuns); dropErr != nil {
			return errors.Join(err, dropErr)
		}
	}
	c.report.Runs = append(c.report.Runs, old.Runs...)
	return err
}

func (c *cleaner) savedWork(ctx context.Context, old ledger.Old) error {
	// Only the refs that this ledger knows: linked worktrees share refs/ralph/.
	all, err := c.Repo.Saved(ctx)
	for _, saved := range all {
		if slices.Contains(old.Refs, saved.Ref) {
			err = cmp.Or(err, c.remove(&c.report.SavedWork, saved.Ref, func() error { return c.Repo.Drop(ctx, saved.Ref) }))
		}
	}
	for _, kind := range []string{"undone", "deleted", "displaced"} {
		dir := folder.Dir(c.State.Path(kind))
		for _, name := range oldEntries(dir, old) {
			err = cmp.Or(err, c.remove(&c.report.SavedWork, dir.Path(name), func() error { return dir.Delete(name) }))
		}
	}
	return err
}

// oldEntries is for a folder whose names start with a run's id, and so with its
// time. Those from the second in which the oldest recent run began go by the ledger.
func oldEntries(dir folder.Dir, old ledger.Old) (names []string) {
	entries, _ := os.ReadDir(string(dir))
	for _, entry := range entries {
		name := entry.Name()
		isOf := func(run string) bool { return strings.HasPrefix(name, run) }
		if len(old.Recent) > 0 && (name < old.Recent[0] || slices.ContainsFunc(old.Earlier, isOf)) {
			names = append(names, name)
		}
	}
	return names
}
