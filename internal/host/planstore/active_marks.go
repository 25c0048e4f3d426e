package planstore

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// marks saves work on a large plan, where marking a feature and comparing with the ledger are slow.
// Files returns the same pointer for as long as the plan file is unchanged.
type marks struct {
	// checked is the latest plan that is known to have the mark of every feature that this run has built.
	checked *plan.Plan
	// after is before with the mark that WithMark has given the feature with this key.
	before, after *plan.Plan
	feature       string
}

// Read returns the plan as it is now. If a stash, a switch of branches or an editor has brought back
// an old version, the features that this run has built are marked done again.
func (a *Active) Read() (*plan.Plan, error) {
	p, err := a.Files.ReadPlan()
	if err != nil || p == a.marks.checked {
		return p, err
	}
	built, err := a.cmd.Ledger.Built(a.Files.Plan)
	if err != nil {
		return nil, err
	}
	built = slices.DeleteFunc(built, func(b ledger.Built) bool {
		isOutdated := !a.begun && (a.IsNewTask || slices.Contains(a.Found.Lost, b))
		return !b.Fresh || isOutdated
	})
	if len(builtButOpen(p, built)) > 0 {
		err = a.Files.EditPlan(func(now *plan.Plan) (*plan.Plan, error) {
			marked, err := a.markAgain(now, built)
			if err == nil {
				p = marked
			}
			return marked, err
		})
	}
	a.marks.checked = p
	return p, err
}

func (a *Active) markAgain(p *plan.Plan, built []ledger.Built) (_ *plan.Plan, err error) {
	for _, f := range builtButOpen(p, built) {
		a.cmd.Infof("The plan had lost the mark of feature %s, which is built; "+
			"`ralph-box plan reopen` has one built again", f.ID)
		if p, err = p.MarkDone(f, max(f.IterationsTaken, 1)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// builtButOpen returns the open features that are built. Of several features with the same words,
// as many are done as were built.
func builtButOpen(p *plan.Plan, built []ledger.Built) (features []plan.Feature) {
	isSettled := func(f plan.Feature) bool {
		isListed := func(other plan.Feature) bool { return other.Position == f.Position }
		return f.Done || slices.ContainsFunc(features, isListed)
	}
	counts := map[string]int{}
	for _, b := range built {
		counts[b.Description]++
		alike := p.WithDescription(b.Description)
		open := slices.DeleteFunc(slices.Clone(alike), isSettled)
		done := len(alike) - len(open)
		if len(open) > 0 && done < counts[b.Description] && open[0].IsOpen() {
			features = append(features, open[0])
		}
	}
	return features
}

// WithMark returns the plan as it will be once MarkDone has marked a feature. It writes no mark itself.
func (a *Active) WithMark(f plan.Feature, iterations int) (*plan.Plan, error) {
	p, err := a.Read()
	if err != nil {
		return nil, err
	}
	if _, found := p.Find(f); !found || !f.InPlan() { // the user may have taken it out meanwhile
		return p, nil
	}
	marked, err := p.MarkDone(f, iterations)
	if err == nil {
		a.marks.before, a.marks.after = p, marked
		a.marks.feature = f.Key()
	}
	return marked, err
}

// MarkDone writes a feature's mark. If the plan file is missing, Read marks the feature once it is back.
func (a *Active) MarkDone(f plan.Feature, iterations int) error {
	if data, err := a.Files.PlanBytes(); err != nil || data == nil {
		return err
	}
	return a.Files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if _, found := p.Find(f); !found {
			return p, nil
		}
		if p == a.marks.before && f.Key() == a.marks.feature {
			a.marks.checked = a.marks.after
			return a.marks.after, nil
		}
		return p.MarkDone(f, iterations)
	})
}

// Block writes why a feature is blocked, unless the user has taken it out of the plan meanwhile.
func (a *Active) Block(f plan.Feature, reason string, iterations int) error {
	return a.Files.EditPlan(func(p *plan.Plan) (*plan.Plan, error) {
		if _, found := p.Find(f); !found {
			return p, nil
		}
		return p.Block(f, reason, iterations)
	})
}

// Reopen takes the marks off features whose commits have left the branch, and forgets that they were built.
func (a *Active) Reopen(features []plan.Feature, commits []string) error {
	// The records go first, or Read would bring the marks back.
	for _, commit := range commits {
		if err := a.cmd.Ledger.DropBuilt(a.Files.Plan, []ledger.Built{{Commit: commit}}); err != nil {
			return err
		}
	}
	if data, err := a.Files.PlanBytes(); err != nil || data == nil {
		return err
	}
	return a.Files.EditPlan(func(p *plan.Plan) (_ *plan.Plan, err error) {
		for _, f := range features {
			if now, _ := p.Find(f); !now.Done { // the user may have taken it out or skipped it meanwhile
				continue
			}
			if p, err = p.Reopen(f); err != nil {
				return nil, err
			}
		}
		return p, nil
	})
}
