package state

import (
	"encoding/json"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

const branchesFile = "branches.json"

// A PlanBranch is the branch to which the last run of a plan committed, with the versions
// of the plan and the progress file that the checkout does not have.
type PlanBranch struct {
	Branch string `json:"branch"`
	// StandsFor is the user's own branch, if this one only stands in for that, and goes once
	// that has its commits. From is where the two parted.
	StandsFor string           `json:"stands_for,omitempty"`
	From      string           `json:"from,omitempty"`
	Held      []hostfiles.Held `json:"held,omitempty"`
	// Tip is the commit that the held files go on from.
	Tip string `json:"tip,omitempty"`
	// Checkout is the branch on which the user's versions of them were seen.
	Checkout string `json:"checkout,omitempty"`
}

// PlanBranch is empty for a plan that no run has worked on.
func (p Project) PlanBranch(plan string) PlanBranch { return p.planBranches()[plan] }

// SetPlanBranch replaces it. The caller holds the PlanLock.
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
		Seen []byte `json:"seen"` // beside a ledger of format 3, the plan's Held.Seen stands here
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
