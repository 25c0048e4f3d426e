package plan

import (
	"reflect"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Proposal is what an agent's edit of the plan comes to.
type Proposal struct {
	BlockedReason string    // for its own feature
	New           []Feature // as the agent wrote them
	Dropped       []string  // the other edits, in words
}

// Compare sorts the differences between the plan that an agent was given for
// feature own and the plan that it left.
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
	if proposal.BlockedReason == "" && proposal.New == nil && proposal.Dropped == nil && edited.source != p.source {
		proposal.Dropped = []string{"changed other parts of the plan"}
	}
	return proposal
}

// Adopt appends proposed features. It takes their text, steps and
// dependencies, and gives them an id, a type and the lowest priority. One that
// the plan already describes is passed over, and so is a dependency on
// anything but an earlier feature, which rules out circles.
func (p *Plan) Adopt(proposed []Feature) (*Plan, []Feature, error) {
	const maxItems, maxText = 30, 1000
	priority, nextID := p.scale().lowest(), p.namer()
	ids := map[string]string{} // from the agent's ids to the plan's
	for id := range p.byID {
		ids[id] = id
	}

	var adopted []Feature
	described := map[string]bool{}
	for _, f := range proposed {
		taken := Feature{Description: text.Line(f.Description, maxText), Priority: priority}
		if taken.Description == "" || described[taken.Description] || p.byDescription[taken.Description] != nil {
			continue
		}
		described[taken.Description] = true
		taken.Details = text.Line(f.Details, maxText)
		for _, step := range f.Steps[:min(len(f.Steps), maxItems)] {
			if step = text.Line(step, maxText); step != "" {
				taken.Steps = append(taken.Steps, step)
			}
		}
		for _, id := range f.DependsOn[:min(len(f.DependsOn), maxItems)] {
			if known, ok := ids[id]; ok {
				taken.DependsOn = append(taken.DependsOn, known)
			}
		}
		taken.ID, taken.Unnamed = nextID()
		if _, known := ids[f.ID]; !known {
			ids[f.ID] = taken.ID
		}
		adopted = append(adopted, taken)
	}
	return p.add(adopted)
}
