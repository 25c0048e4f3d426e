package state

import (
	"encoding/json"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

const branchesFile = "branches.json"

// A PlanBranch is the branch to which the last run of a plan committed, with the versions of the plan and the progress
// file that the checkout does not have.
type PlanBranch struct {
	Branch string `json:"branch"`
	// StandsFor is the user's own branch, if Branch is only a temporary substitute for it. Branch is then deleted once
	// the user's branch has its commits.
	StandsFor string `json:"stands_for,omitempty"`
	// From is the commit of the user's branch at which the substitute started.
	From string `json:"from,omitempty"`
	// Held are the current versions of the files that the checkout has only in an older version.
	Held []hostfiles.Held `json:"held,omitempty"`
	// Tip is the commit on which the held files are based.
	Tip string `json:"tip,omitempty"`
	// Checkout is the branch on which the user's versions of the held files were last seen.
	Checkout string `json:"checkout,omitempty"`
	// ArchivedAs is where the branch has the plan, if its last task has moved it.
	ArchivedAs string `json:"archived_as,omitempty"`
	// FoundIn is the folder in which a search found the plan. It is empty for one that the user has named.
	FoundIn string `json:"found_in,omitempty"`
}

// PlanLock returns the file that is locked while the plan is written.
func (p Project) PlanLock() string { return p.Path("plan.lock") }

// PlanBranch returns the record for a plan file. It is empty for a plan that no run has worked on.
func (p Project) PlanBranch(plan string) PlanBranch { return p.planBranches()[plan] }

// SetPlanBranch replaces the record for a plan file. The caller holds the PlanLock.
func (p Project) SetPlanBranch(plan string, b PlanBranch) error {
	byPlan := p.planBranches()
	byPlan[plan] = b
	data, err := json.Marshal(byPlan)
	if err != nil {
		return err
	}
	return p.Write(folder.File{Name: branchesFile, Data: data})
}

func (p Project) planBranches() map[string]PlanBranch {
	var stored map[string]struct {
		PlanBranch
		// Seen is where versions of ralph-box with a ledger of format 3 stored the plan's Held.Seen.
		Seen []byte `json:"seen"`
	}
	data, _ := os.ReadFile(p.Path(branchesFile))
	_ = json.Unmarshal(data, &stored)
	byPlan := map[string]PlanBranch{}
	for plan, b := range stored {
		for i, held := range b.Held {
			if held.Name == plan && held.Seen == nil {
				b.Held[i].Seen = b.Seen
			}
		}
		byPlan[plan] = b.PlanBranch
	}
	return byPlan
}
