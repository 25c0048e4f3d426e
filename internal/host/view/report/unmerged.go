package report

import (
	"context"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// coverUnmerged turns the report of the latest run into that of all unmerged work. Its features then have the unmerged
// commits of all runs, and the latest run's tries that gave no commit. p may be nil.
func (d *Document) coverUnmerged(commits []unmerged.Commit, runs []*collector, p *plan.Plan) {
	d.Scope = allUnmerged
	ofLatestRun := d.Features
	d.Features = nil
	byKey := map[string]*Feature{}
	// list returns the report's entry for a feature, with the state that it has in from.
	list := func(from *Feature) *Feature {
		named := plan.Feature{ID: from.ID, Type: from.Type, Description: from.Description}
		f := byKey[named.Key()]
		if f == nil {
			f = newFeature(named)
			byKey[named.Key()] = f
			d.Features = append(d.Features, f)
		}
		f.State = from.State
		f.Reason = from.Reason
		f.Proof = from.Proof
		return f
	}

	for _, c := range commits {
		it := findIteration(c, runs, p)
		it.Commit = c.ID
		f := list(it.feature)
		f.Iterations = append(f.Iterations, it)
		d.Runs = appendNew(d.Runs, c.Run)
		d.Branches = appendNew(d.Branches, c.Accepted.Branch)
	}
	for _, tried := range ofLatestRun {
		isUnmerged := byKey[plan.Feature{ID: tried.ID, Description: tried.Description}.Key()] != nil
		if tried.State == done && !isUnmerged {
			continue
		}
		f := list(tried)
		for _, it := range tried.Iterations {
			if it.Outcome != accepted && !slices.Contains(f.Iterations, it) {
				f.Iterations = append(f.Iterations, it)
			}
		}
	}
}

// addLastTries gives each blocked feature its last rejected iteration, if that was before the latest run. It shows why
// the feature is blocked. p may be nil.
func (s *Source) addLastTries(ctx context.Context, l *ledger.Ledger, d *Document, p *plan.Plan) error {
	if p == nil || p.Counts().Blocked == 0 {
		return nil
	}
	rejections, err := l.All(event.IterationRejected{})
	if err != nil {
		return err
	}
	kept, err := l.Runs()
	if err != nil {
		return err
	}
	last := map[string]event.Event{} // by the feature's id
	for _, e := range rejections {
		last[e.Feature] = e.Event
	}
	runs := map[string]*collector{}
	for _, f := range p.Features {
		e := last[f.ID]
		if !f.Blocked() || e.Run == d.Run || !slices.Contains(kept, e.Run) {
			continue
		}
		if runs[e.Run] == nil {
			if runs[e.Run], err = s.replay(ctx, e.Run); err != nil {
				return err
			}
		}
		if it := runs[e.Run].iterations[e.Iteration]; it != nil && it.feature.Description == f.Description {
			tried := newFeature(f)
			tried.Iterations = []*Iteration{it}
			d.Features = append(d.Features, tried)
		}
	}
	return nil
}

func appendNew(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// findIteration returns the iteration that made a commit. If its run no longer tells of it, as after `clean`, it has
// only what the commit's own event says.
func findIteration(c unmerged.Commit, runs []*collector, p *plan.Plan) *Iteration {
	for _, run := range runs {
		if it := run.iterations[c.Iteration]; run.Run == c.Run && it != nil && it.Commit == c.Accepted.Commit {
			return it
		}
	}
	built := plan.Feature{ID: c.Feature, Description: c.Accepted.Subject}
	if p != nil {
		if listed, found := p.Find(plan.Feature{ID: c.Feature}); found && repo.Subject(listed) == c.Accepted.Subject {
			built = listed
		}
	}
	it := newIteration(c.Event)
	it.feature = newFeature(built)
	it.add(c.Event)
	it.feature.add(c.Event)
	return it
}

// markDropped marks the commits that have been reverted, and the features that were taken out so.
func (s *Source) markDropped(ctx context.Context, d *Document, commits []unmerged.Commit) error {
	isDropped := map[string]bool{} // by the commit's id, then and now
	for _, c := range commits {
		isDropped[c.ID] = c.IsDropped
		isDropped[c.Accepted.Commit] = c.IsDropped
	}
	onBranches, err := s.Repo.CommitsOnBranches(ctx)
	hasRevert := map[string]bool{} // by the feature's id
	for _, c := range onBranches {
		hasRevert[c.Dropped] = true
	}
	for _, f := range d.Features {
		for _, it := range f.Iterations {
			it.IsDropped = it.Outcome == accepted && (isDropped[it.Commit] || it.Reverted != nil)
			f.IsDropped = it.IsDropped
		}
		if f.isInPlan {
			f.IsDropped = f.State == skipped && (hasRevert[f.ID] || f.hasRevert())
		}
		if !f.IsDropped {
			continue
		}
		f.Proof = event.Proof{}
		for _, it := range f.Iterations { // its commit may have been merged before it was dropped
			it.IsDropped = true
		}
	}
	return err
}
