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

// keptRuns is how many of the latest runs keep their events, logs and saved work.
const keptRuns = 5

// Options say which project to clean, and how much.
type Options struct {
	Repo      *repo.Repo
	StateRoot folder.Dir
	State     state.Project

	DryRun    bool // Only report what would be removed.
	SavedWork bool // Also remove the work that the old runs saved.
}

// A Report lists what was removed, or would be.
type Report struct {
	DryRun     bool     `json:"dry_run"`
	Containers []string `json:"containers"`
	Volumes    []string `json:"volumes"`
	Images     []string `json:"images"`
	Runs       []string `json:"runs"`
	Logs       []string `json:"gate_logs"`
	Evidence   []string `json:"evidence"` // the runs whose evidence from the verifier went
	SavedWork  []string `json:"saved_work"`
	Left       []string `json:"left"` // what stays, and why
}

// newReport returns an empty report. Its lists are not nil, so that its JSON has no null.
func newReport(dryRun bool) Report {
	return Report{
		DryRun:     dryRun,
		Containers: []string{},
		Volumes:    []string{},
		Images:     []string{},
		Runs:       []string{},
		Logs:       []string{},
		Evidence:   []string{},
		SavedWork:  []string{},
		Left:       []string{},
	}
}

type cleaner struct {
	Options
	report Report
	ledger *ledger.Ledger
	// keepsWorkspaces is set after a crash, when a workspace may hold work that is saved nowhere else.
	keepsWorkspaces bool
}

// Clean removes what it can, and goes on past a failure. The report is nil only if it has not begun.
func Clean(ctx context.Context, o Options) (*Report, error) {
	unlock, err := o.State.Lock(ctx, o.Repo.GitDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	defer o.Repo.RestoreOwner()
	c := cleaner{Options: o, report: newReport(o.DryRun)}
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
	crashed, ledgerErr := c.ledger.OpenRun()
	if crashed != nil {
		c.keepsWorkspaces = true
		c.leave("the boxes' workspaces, since the last run may have left work there that the next one saves")
	}
	engineErr := c.cleanEngine(ctx)
	foldersErr := c.cleanWorkspaceFolders(workspaces)
	evidenceErr := c.cleanEvidence()
	runsErr := c.cleanRuns(ctx)
	return &c.report, errors.Join(ledgerErr, engineErr, foldersErr, evidenceErr, runsErr)
}

// takeWorkspaces locks all workspaces, to keep other commands out of them. Beside an error it returns those that it
// has locked.
func takeWorkspaces(project state.Project) (all []*state.Workspace, err error) {
	for _, number := range project.Workspaces() {
		w, err := project.TryWorkspace(number)
		if err != nil {
			return all, err
		}
		if w == nil {
			return all, problem.Usage("another command has a box in this project").
				WithFix("wait for it, or stop it with Ctrl-C")
		}
		all = append(all, w)
	}
	return all, nil
}

// cleanWorkspaceFolders empties the checkouts that boxes keep under --engine none, and the folders that versions of
// ralph-box with a ledger of format 3 had in their place.
func (c *cleaner) cleanWorkspaceFolders(workspaces []*state.Workspace) error {
	if c.keepsWorkspaces {
		return nil
	}
	dirs := []folder.Dir{folder.Dir(c.State.Path("history")), folder.Dir(c.State.Path("box"))}
	for _, w := range workspaces {
		if len(w.Dir.Entries(".")) > 1 { // A single entry is only the record of a volume.
			dirs = append(dirs, w.Dir)
		}
	}
	var errs []error
	for _, dir := range dirs {
		if len(dir.Entries(".")) > 0 {
			errs = append(errs, c.remove(&c.report.Volumes, string(dir), dir.Empty))
		}
	}
	return errors.Join(errs...)
}

// remove calls remove, unless this is a dry run, and adds name to a list of the report if that succeeds.
func (c *cleaner) remove(list *[]string, name string, remove func() error) error {
	if !c.DryRun {
		if err := remove(); err != nil {
			return fmt.Errorf("remove %s: %w", name, err)
		}
	}
	*list = append(*list, name)
	return nil
}

// leave adds to the report something that stays, and why.
func (c *cleaner) leave(format string, args ...any) {
	c.report.Left = append(c.report.Left, fmt.Sprintf(format, args...))
}

// cleanRuns removes the logs and events of the old runs, and their saved work if asked. The files go first: on a full
// disk, the ledger needs room to shrink.
func (c *cleaner) cleanRuns(ctx context.Context) error {
	old, err := c.ledger.Old(keptRuns)
	if err != nil {
		return err
	}
	var errs []error
	for _, dir := range []folder.Dir{c.State.Logs(), c.State.CommandLogs()} {
		for _, name := range oldEntries(dir, old) {
			remove := func() error { return dir.Delete(name) }
			errs = append(errs, c.remove(&c.report.Logs, name, remove))
		}
	}
	if c.SavedWork {
		errs = append(errs, c.cleanSavedWork(ctx, old))
	}
	if !c.DryRun {
		if err := c.ledger.DropRuns(keptRuns); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	c.report.Runs = append(c.report.Runs, old.Runs...)
	return errors.Join(errs...)
}

// cleanSavedWork removes the refs and the backups of files that the old runs made. It goes on past a failure, and
// returns the first.
func (c *cleaner) cleanSavedWork(ctx context.Context, old ledger.Old) error {
	all, err := c.Repo.ListSaved(ctx)
	errs := []error{err}
	for _, saved := range all {
		// Only the refs that this ledger knows may go, since linked worktrees share refs/ralph/.
		if slices.Contains(old.Refs, saved.Ref) {
			remove := func() error { return c.Repo.DeleteSaved(ctx, saved.Ref) }
			errs = append(errs, c.remove(&c.report.SavedWork, saved.Ref, remove))
		}
	}
	for _, kind := range []string{"undone", "deleted", "displaced"} {
		dir := folder.Dir(c.State.Path(kind))
		for _, name := range oldEntries(dir, old) {
			remove := func() error { return dir.Delete(name) }
			errs = append(errs, c.remove(&c.report.SavedWork, dir.Path(name), remove))
		}
	}
	return cmp.Or(errs...)
}

// oldEntries returns the entries of a folder that belong to old runs. Each name starts with a run's id, and so with
// its time. For those from the second in which the oldest recent run began, the ledger decides.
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
