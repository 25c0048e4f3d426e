package plan

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/ralph-box/ralph-box/internal/text"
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

// Adopt appends proposed features. It takes their description, steps and
// dependencies, and gives them an id, a type and the lowest priority. One that
// the plan already describes is passed over, and so is a dependency on
// anything but an earlier feature, which rules out circles.
func (p *Plan) Adopt(proposed []Feature) (*Plan, []Feature, error) {
	const maxItems, maxText = 30, 1000
	priority := p.lowestPriority()
	ids := map[string]string{} // from the agent's ids to the plan's
	for _, f := range p.Features {
		ids[f.ID] = f.ID
	}

	first := len(p.Features)
	for _, f := range proposed {
		description := text.Line(f.Description, maxText)
		if description == "" || slices.ContainsFunc(p.Features, func(g Feature) bool { return g.Description == description }) {
			continue
		}
		var steps, dependsOn []string
		for _, step := range f.Steps[:min(len(f.Steps), maxItems)] {
			steps = append(steps, text.Line(step, maxText))
		}
		for _, id := range f.DependsOn[:min(len(f.DependsOn), maxItems)] {
			if known, ok := ids[id]; ok {
				dependsOn = append(dependsOn, known)
			}
		}
		id := p.unusedID()
		if _, taken := ids[f.ID]; !taken {
			ids[f.ID] = id
		}

		var err error
		p, err = p.add([]member{
			{"id", quote(id)}, {"type", `"feature"`}, {"priority", priority}, {"description", quote(description)},
			{"steps", quoteAll(steps)}, {"depends_on", quoteAll(dependsOn)},
			{"passes", "false"}, {"iterations_taken", "0"}, {"blocked_reason", "null"},
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return p, p.Features[first:], nil
}

// lowestPriority returns, as JSON, a priority that outranks no feature.
func (p *Plan) lowestPriority() string {
	lowest, words := math.Inf(-1), false
	for _, f := range p.Features {
		_, word := priorityWords[f.Priority]
		lowest, words = max(lowest, f.rank()), words || word
	}
	switch {
	case math.IsInf(lowest, 0):
		return "null"
	case words && lowest <= priorityWords["low"]:
		return `"low"`
	default:
		return strconv.FormatFloat(lowest+1, 'f', -1, 64)
	}
}

// unusedID goes on from the highest number in use.
func (p *Plan) unusedID() string {
	highest := uint64(0)
	for _, f := range p.Features {
		if n, err := strconv.ParseUint(f.ID, 10, 63); err == nil {
			highest = max(highest, n)
		}
	}
	return fmt.Sprintf("%03d", highest+1)
}
