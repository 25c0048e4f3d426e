// Package attempts joins the work under refs/ralph/ with what the ledger knows of it.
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

// minPrefix is the shortest id, as in git.
const minPrefix = 4

// An Attempt is saved work. What the ledger does not know of it is empty.
type Attempt struct {
	ID string `json:"id"`
	repo.Saved
	Run     string    `json:"run,omitempty"`
	Feature string    `json:"feature,omitempty"`
	Why     event.Why `json:"why,omitempty"`
	Cause   string    `json:"cause,omitempty"`
	Diff    string    `json:"diff,omitempty"` // for `attempts show`
}

// List returns them all, the newest first.
func List(ctx context.Context, r *repo.Repo, project state.Project, warn func(string)) ([]Attempt, error) {
	saved, err := r.Saved(ctx)
	if err != nil {
		return nil, err
	}
	known, err := recall(project)
	if err != nil && !errors.Is(err, ledger.ErrNone) {
		warn("Features and causes are missing: " + err.Error())
	}
	all := []Attempt{}
	for _, s := range saved {
		a := known[s.Ref]
		s.Time = cmp.Or(a.Time, s.Time) // git's is only to the second
		a.ID, a.Saved = git.Short(s.Commit), s
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b Attempt) int { return b.Time.Compare(a.Time) })
	return all, nil
}

// recall returns what the ledger says, by ref.
func recall(project state.Project) (map[string]Attempt, error) {
	l, err := ledger.OpenExisting(project.Ledger())
	if err != nil {
		return nil, err
	}
	defer l.Close()
	entries, err := l.All(event.WorkSaved{}, event.IterationRejected{}, event.RunFinished{})
	known, unfinished := map[string]Attempt{}, map[string]string{}
	explain := func(ref, cause string) {
		a := known[ref]
		a.Cause = cause
		known[ref] = a
	}
	for _, e := range entries {
		switch p := e.Payload.(type) {
		case event.WorkSaved:
			known[p.Ref] = Attempt{Saved: repo.Saved{Time: e.Time}, Run: e.Run, Feature: e.Feature, Why: p.Why}
			if p.Why == event.WhyUnfinished {
				unfinished[e.Run] = p.Ref
			}
		case event.IterationRejected:
			explain(p.Ref, p.Cause)
		case event.RunFinished:
			explain(unfinished[e.Run], p.Message)
		}
	}
	return known, err
}

// Find returns the attempt with a ref, or with a commit that starts with id.
func Find(all []Attempt, id string) (Attempt, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(a Attempt) bool {
		return a.Ref != id && a.Ref != "refs/ralph/"+id && (len(id) < minPrefix || !strings.HasPrefix(a.Commit, id))
	})
	switch {
	case len(found) == 0:
		return Attempt{}, problem.Usage("there is no attempt %q", id).WithFix("take an id from `ralph-box attempts`")
	case slices.ContainsFunc(found, func(a Attempt) bool { return a.Commit != found[0].Commit }):
		return Attempt{}, problem.Usage("more than one attempt starts with %s", id).WithFix("give more of the id")
	default:
		return found[0], nil
	}
}

// Restore brings an attempt's changes into the working tree.
func Restore(ctx context.Context, r *repo.Repo, a Attempt) (names []string, err error) {
	defer r.HandBack()
	hooks, err := r.HookPaths(ctx)
	if err != nil {
		return nil, err
	}
	names, err = r.Restore(ctx, a.Saved, guard.Policy{Paths: hooks}.Protects)
	r.Dir.Adopt(names)
	return names, err
}
