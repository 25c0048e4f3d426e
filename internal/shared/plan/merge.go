package plan

import (
	"slices"
	"strings"
)

// MergeProgress is a three-way merge. It returns p with the progress that other has made since base: the features that
// were finished, skipped, reopened, blocked, unblocked or added. The text of the features in p stays. base may be
// nil.
func (p *Plan) MergeProgress(base, other *Plan) (*Plan, error) {
	merged := p
	ids := map[string]string{} // from the ids in other to those in merged
	for _, theirs := range other.Features {
		var original, ours Feature
		var isInBase, found bool
		var err error
		if base != nil {
			original, isInBase = base.Find(theirs)
		}
		if isInBase {
			ours, found = merged.Find(theirs)
			if !found {
				continue // it has been removed from p
			}
		} else {
			// Both plans may have added a feature under the same id, so only the description identifies it.
			ours, found = merged.Find(Feature{Unnamed: true, Description: theirs.Description})
			if !found {
				merged, ours, err = merged.Add(merged.adapt(theirs, ids))
				if err != nil {
					return nil, err
				}
			}
		}
		ids[theirs.ID] = ours.ID
		merged, err = merged.mergeState(original, theirs, ours)
		if err != nil {
			return nil, err
		}
	}
	return merged.mergeSteps(base, other)
}

// adapt gives another plan's feature an id and dependencies that are valid in p.
func (p *Plan) adapt(f Feature, ids map[string]string) Feature {
	if f.Unnamed || p.byID[f.ID] != nil {
		f.ID = ""
	}
	wanted := f.DependsOn
	f.DependsOn = nil
	for _, id := range wanted {
		if own, known := ids[id]; known {
			f.DependsOn = append(f.DependsOn, own)
		}
	}
	return f
}

// mergeState gives ours the change of state from original to theirs.
func (p *Plan) mergeState(original, theirs, ours Feature) (*Plan, error) {
	// A person who has rewritten a feature has dealt with the reason for which it was blocked.
	isRewritten := ours.Description != theirs.Description ||
		ours.Details != theirs.Details ||
		!slices.Equal(ours.Steps, theirs.Steps)
	switch {
	case theirs.Done && !original.Done && !ours.Done && isRewording(theirs.Description, ours.Description):
		return p.MarkDone(ours, theirs.IterationsTaken)
	case theirs.Skipped && !original.Skipped && !isRewritten:
		return p.Skip(ours)
	case !original.IsOpen() && theirs.IsOpen() && !ours.IsOpen():
		return p.Reopen(ours)
	case theirs.Blocked() && !original.Blocked() && !ours.Blocked() && !isRewritten:
		return p.Block(ours, theirs.BlockedReason, theirs.IterationsTaken)
	case original.Blocked() && !theirs.Blocked() && ours.Blocked():
		return p.Unblock(ours)
	default:
		return p, nil
	}
}

// isRewording reports whether a description keeps half of an earlier one's words. If not, it
// is another feature under the same id.
func isRewording(before, after string) bool {
	words := strings.Fields(strings.ToLower(before))
	newWords := strings.Fields(strings.ToLower(after))
	kept := 0
	for _, word := range words {
		if slices.Contains(newWords, word) {
			kept++
		}
	}
	return 2*kept >= len(words)
}

// SharesFeatureWith reports whether two plans have a feature with the same description. If not, they are not versions
// of one plan, whatever their ids.
func (p *Plan) SharesFeatureWith(other *Plan) bool {
	return slices.ContainsFunc(other.Features, func(f Feature) bool { return p.byDescription[f.Description] != nil })
}

// WithDescription returns the features that have exactly this description.
func (p *Plan) WithDescription(description string) (features []Feature) {
	for _, i := range p.byDescription[description] {
		features = append(features, p.Features[i])
	}
	return features
}
