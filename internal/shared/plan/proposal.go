package plan

import (
	"bytes"
	"reflect"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Proposal is an agent's edit of the plan, divided into what the host may accept and what it drops.
type Proposal struct {
	BlockedReason string    // why the agent has blocked its own feature
	New           []Feature // the added features, as the agent wrote them
	Dropped       []string  // a description of each other edit
}

// Compare returns the differences between p, which an agent was given to work on the feature own, and the plan as the
// agent left it.
func (p *Plan) Compare(edited *Plan, own Feature) Proposal {
	var proposal Proposal
	matched := map[int]bool{}
	for _, before := range p.Features {
		after, ok := edited.Find(before)
		if !ok {
			proposal.Dropped = append(proposal.Dropped, "removed feature "+before.ID)
			continue
		}
		matched[after.Position] = true
		if before.Position == own.Position {
			proposal.BlockedReason = text.Line(after.BlockedReason, 500)
			after.BlockedReason = before.BlockedReason
		}
		if after.Unnamed {
			after.ID = before.ID
		}
		after.Position = before.Position
		switch {
		case after.Done && !before.Done:
			proposal.Dropped = append(proposal.Dropped, "marked feature "+before.ID+" done")
		case !reflect.DeepEqual(after, before):
			proposal.Dropped = append(proposal.Dropped, "changed feature "+before.ID)
		}
	}
	for _, f := range edited.Features {
		if !matched[f.Position] {
			proposal.New = append(proposal.New, f)
		}
	}
	isEmpty := proposal.BlockedReason == "" && proposal.New == nil && proposal.Dropped == nil
	if isEmpty && !bytes.Equal(edited.data, p.data) {
		proposal.Dropped = []string{"changed other parts of the plan"}
	}
	return proposal
}

// AddProposed appends the features that an agent has proposed, and returns them as they are read back. It takes only
// their text, steps and dependencies, and gives each an id and the lowest priority. It skips a feature whose
// description is already in the plan. It keeps only dependencies on earlier features, which rules out cycles.
func (p *Plan) AddProposed(proposed []Feature) (*Plan, []Feature, error) {
	const maxItems, maxText = 30, 1000
	priority := p.priorityScale().lowest()
	nextID := p.idGenerator()
	ids := map[string]string{} // from the agent's ids to the plan's
	for id := range p.byID {
		ids[id] = id
	}

	var adopted []Feature
	described := map[string]bool{}
	for _, f := range proposed {
		feature := Feature{Description: text.Line(f.Description, maxText), Priority: priority}
		if feature.Description == "" || described[feature.Description] || p.byDescription[feature.Description] != nil {
			continue
		}
		described[feature.Description] = true
		feature.Details = text.Line(f.Details, maxText)
		for _, step := range f.Steps[:min(len(f.Steps), maxItems)] {
			step = text.Line(step, maxText)
			if step != "" {
				feature.Steps = append(feature.Steps, step)
			}
		}
		for _, id := range f.DependsOn[:min(len(f.DependsOn), maxItems)] {
			if known, ok := ids[id]; ok {
				feature.DependsOn = append(feature.DependsOn, known)
			}
		}
		feature.ID, feature.Unnamed = nextID()
		if _, known := ids[f.ID]; !known {
			ids[f.ID] = feature.ID
		}
		adopted = append(adopted, feature)
	}
	return p.add(adopted)
}
