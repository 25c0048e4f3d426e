package plan

import "slices"

// dropType is the type of the work that takes a feature off a branch.
const dropType = "revert"

// DropOf returns the work that takes a feature off a branch, as a feature that is in no plan.
func DropOf(f Feature) Feature {
	return Feature{
		ID:          f.ID,
		Type:        dropType,
		Description: "Remove the feature " + f.Description,
		Details: "The user has dropped this feature, and its commits have been reverted in the working tree. " +
			"Its code and its tests are to be gone, and every other feature is to work as before.",
	}
}

// IsDrop reports whether the feature comes from DropOf.
func (f Feature) IsDrop() bool { return !f.InPlan() && f.Type == dropType }

// Drop returns the plan with f skipped, even if it was done or blocked.
func (p *Plan) Drop(f Feature) (*Plan, error) {
	if current, found := p.Find(f); !found || current.Skipped {
		return p, nil
	}
	p, err := p.Reopen(f)
	if err != nil {
		return nil, err
	}
	if p, err = p.Unblock(f); err != nil {
		return nil, err
	}
	return p.Skip(f)
}

// Dependents returns the ids of the features that depend on f, directly or through others, and are not skipped.
func (p *Plan) Dependents(f Feature) []string {
	ids := []string{f.ID}
	for i := 0; i < len(ids); i++ {
		for _, other := range p.Features {
			if !other.Skipped && slices.Contains(other.DependsOn, ids[i]) && !slices.Contains(ids, other.ID) {
				ids = append(ids, other.ID)
			}
		}
	}
	return ids[1:]
}
