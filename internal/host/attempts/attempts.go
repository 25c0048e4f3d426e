// Package attempts lists and restores the work that runs have saved under refs/ralph/, with what the ledger
// knows of it.
package attempts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
)

// minPrefix is the fewest digits by which a commit can be named, as in git.
const minPrefix = 4

// An Attempt is saved work. The fields that only the ledger knows are empty if it does not.
type Attempt struct {
	ID string `json:"id"`
	repo.Saved
	Run     string           `json:"run,omitempty"`
	Feature string           `json:"feature,omitempty"`
	Why     event.SaveReason `json:"why,omitempty"`
	Cause   string           `json:"cause,omitempty"`
	Diff    string           `json:"diff,omitempty"` // Only `attempts show` sets it.

	// planFiles are those in which a commit that was set back calls its feature done.
	planFiles []string
}

// List returns all attempts, the newest first.
func List(ctx context.Context, r *repo.Repo, project state.Project, warn func(string)) ([]Attempt, error) {
	saved, err := r.ListSaved(ctx)
	if err != nil {
		return nil, err
	}
	known, err := readLedger(project)
	if err != nil && !errors.Is(err, ledger.ErrNone) {
		warn("Features and causes are missing: " + err.Error())
	}
	all := []Attempt{}
	for _, s := range saved {
		a := known[s.Ref]
		s.Time = cmp.Or(a.Time, s.Time) // Git's time is only to the second.
		a.ID = git.Short(s.Commit)
		a.Saved = s
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b Attempt) int { return b.Time.Compare(a.Time) })
	return all, nil
}

// readLedger returns what the ledger says of each attempt, by its ref.
func readLedger(project state.Project) (map[string]Attempt, error) {
	l, err := ledger.OpenExisting(project.Ledger())
	if err != nil {
		return nil, err
	}
	defer l.Close()
	entries, err := l.All(event.WorkSaved{}, event.IterationRejected{}, event.BranchSetBack{}, event.RunFinished{})
	known := map[string]Attempt{}
	unfinished := map[string]string{} // the ref of the work that each run left unfinished
	setCause := func(ref, cause string) {
		a := known[ref]
		a.Cause = cause
		known[ref] = a
	}
	for _, e := range entries {
		switch p := e.Payload.(type) {
		case event.WorkSaved:
			known[p.Ref] = Attempt{Saved: repo.Saved{Time: e.Time}, Run: e.Run, Feature: e.Feature, Why: p.Why}
			if p.Why == event.SaveUnfinished {
				unfinished[e.Run] = p.Ref
			}
		case event.IterationRejected:
			setCause(p.Ref, p.Cause)
		case event.BranchSetBack:
			for _, c := range p.Commits {
				a := known[c.Ref]
				a.Cause = git.Short(p.Commits[0].Commit) + " fails in a clean box: " + p.Cause
				a.planFiles = p.PlanFiles
				known[c.Ref] = a
			}
		case event.RunFinished:
			setCause(unfinished[e.Run], p.Message)
		}
	}
	return known, err
}

// hasID reports whether id is the attempt's ref, with or without refs/ralph/, or the start of its commit.
func (a Attempt) hasID(id string) bool {
	if a.Ref == id || a.Ref == "refs/ralph/"+id {
		return true
	}
	return len(id) >= minPrefix && strings.HasPrefix(a.Commit, id)
}

// Find returns the attempt that id names: by its ref, or by the start of its commit.
func Find(all []Attempt, id string) (Attempt, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(a Attempt) bool { return !a.hasID(id) })
	switch {
	case len(found) == 0:
		return Attempt{}, problem.Usage("there is no attempt %q", id).WithFix("take an id from `ralph-box attempts`")
	case slices.ContainsFunc(found, func(a Attempt) bool { return a.Commit != found[0].Commit }):
		return Attempt{}, problem.Usage("more than one attempt starts with %s", id).WithFix("give more of the id")
	default:
		return found[0], nil
	}
}

// Restore brings an attempt's changes into the working tree, and names the files. It refuses one that changes a
// protected file, such as a git hook. The feature of a commit that was set back stays open.
func Restore(ctx context.Context, r *repo.Repo, a Attempt) (names []string, err error) {
	defer r.RestoreOwner()
	hooks, err := r.HookPaths(ctx)
	if err != nil {
		return nil, err
	}
	names, err = r.Restore(ctx, a.Saved, a.planFiles, guard.Policy{Paths: hooks}.Protects)
	r.Dir.ChownToOwner(names)
	return names, err
}
