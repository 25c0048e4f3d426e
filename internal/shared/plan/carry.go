package plan

import (
	"slices"
	"strings"
)

// CarryOver returns p with what has become of base in other: its marks, its blocks
// and its new features. The words stay p's. base may be nil.
func (p *Plan) CarryOver(base, other *Plan) (_ *Plan, err error) {
	ids := map[string]string{} // p's for other's
	for _, theirs := range other.Features {
		var then, now Feature
		var inBase, found bool
		if base != nil {
			then, inBase = base.Find(theirs)
		}
		if inBase {
			now, found = p.Find(theirs)
		} else if now, found = p.Find(Feature{Unnamed: true, Description: theirs.Description}); !found {
			// Both may have added a feature under the same id.
			if p, now, err = p.Add(p.fitted(theirs, ids)); err != nil {
				return nil, err
			}
			found = true
		}
		if !found {
			continue
		}
		ids[theirs.ID] = now.ID
		if p, err = p.carryState(then, theirs, now); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// fitted gives another plan's feature an id and dependencies that are valid in p.
func (p *Plan) fitted(f Feature, ids map[string]string) Feature {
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

func (p *Plan) carryState(then, theirs, now Feature) (*Plan, error) {
	// A person who rewrites a feature has answered its block.
	rewritten := now.Description != theirs.Description || now.Details != theirs.Details || !slices.Equal(now.Steps, theirs.Steps)
	switch {
	case theirs.Done && !then.Done && !now.Done && isRewording(theirs.Description, now.Description):
		return p.MarkDone(now, theirs.IterationsTaken)
	case then.Done && !theirs.Done && now.Done:
		return p.Reopen(now)
	case theirs.Blocked() && !then.Blocked() && !now.Blocked() && !rewritten:
		return p.Block(now, theirs.BlockedReason, theirs.IterationsTaken)
	case then.Blocked() && !theirs.Blocked() && now.Blocked():
		return p.Unblock(now)
	default:
		return p, nil
	}
}

// isRewording reports whether a description keeps half of an earlier one's words. If not, it
// is another feature under the same id.
func isRewording(before, after string) bool {
	words, now := strings.Fields(strings.ToLower(before)), strings.Fields(strings.ToLower(after))
	kept := 0
	for _, word := range words {
		if slices.Contains(now, word) {
			kept++
		}
	}
	return 2*kept >= len(words)
}

// Overlaps reports whether two plans have a feature with the same words. If not, one is
// no version of the other, whatever their ids.
func (p *Plan) Overlaps(other *Plan) bool {
	return slices.ContainsFunc(other.Features, func(f Feature) bool { return p.byDescription[f.Description] != nil })
}

// Described returns the features that have these words.
func (p *Plan) Described(description string) (features []Feature) {
	for _, i := range p.byDescription[description] {
		features = append(features, p.Features[i])
	}
	return features
}
