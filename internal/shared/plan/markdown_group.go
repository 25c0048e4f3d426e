package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// pointsToRequirements matches a line such as Kiro's "_Requirements: 1.2_", which is no work.
var pointsToRequirements = lazy.Regexp(`^[*_]*(Requirements?|Validates|Depends on|Goal|Purpose)[*_]*:`)

// hasOwnSteps reports whether the item asks for work of its own before any subtask.
func (it *item) hasOwnSteps() bool {
	return it.subtasks == nil &&
		slices.ContainsFunc(it.steps, func(step []string) bool { return !pointsToRequirements.MatchString(step[0]) })
}

// heads reports whether a box's number makes it a subtask of the item, as "2.1" is of "2.". An item with steps of its
// own heads nothing, since that work would be lost.
func (it *item) heads(box checkbox) bool {
	number := cmp.Or(box.label, strings.TrimPrefix(strings.TrimLeft(box.text, "*~"), "Task "))
	rest, isBelow := strings.CutPrefix(number, it.id()+".")
	const deepest = 4 // as in "1.2.3.4"
	mayHead := it.id() != "" && strings.Count(it.id(), ".")+1 < deepest
	return mayHead && isBelow && rest != "" && rest[0] >= '0' && rest[0] <= '9' && !it.hasOwnSteps()
}

// groupFor returns the item that heads a box which follows this one: the item itself, one of its groups, or nil.
func (it *item) groupFor(box checkbox) *item {
	for it != nil && !it.heads(box) {
		it = it.group
	}
	return it
}

// leaves returns the subtasks at any depth that head no others.
func (it *item) leaves() (found []*item) {
	for _, sub := range it.subtasks {
		if sub.subtasks == nil {
			found = append(found, sub)
		}
		found = append(found, sub.leaves()...)
	}
	return found
}

// enclosing returns the groups in which the item is indented, the nearest first. What is marked on such a line holds
// for all that is in it. A group that is level with its subtasks only stands before them.
func (it *item) enclosing() (groups []*item) {
	for g := it.group; g != nil; g = g.group {
		if g.indent < it.indent || g.isHeading() {
			groups = append(groups, g)
		}
	}
	return groups
}

// feature reads the item with what it takes from its groups.
func (it *item) feature() Feature {
	f := it.ownFeature()
	for g := it.group; g != nil; g = g.group {
		above := g.ownFeature()
		f.DependsOn = append(f.DependsOn, above.DependsOn...)
		if above.IsOptional() || f.Priority == "" {
			f.Priority = above.Priority
		}
	}
	for _, g := range it.enclosing() {
		above := g.ownFeature()
		if !f.IsOpen() {
			break
		}
		// Kiro ticks a group once its required subtasks are ticked, and so says nothing of the optional ones.
		f.Done = above.Done && (!it.isOptional || g.hasUntickedSubtask)
		f.Skipped = above.Skipped
		f.BlockedReason = cmp.Or(f.BlockedReason, above.BlockedReason)
	}
	return f
}

// edit changes the state of the item alone. If a group's mark stands in the way, that is first handed down to the
// other subtasks.
func (it *item) edit(c *checklist, change stateChange) []splice {
	splices := it.editOwn(c, change)
	var outermost *item
	for _, g := range it.enclosing() {
		above := g.ownFeature()
		if change.action == reopen && !above.IsOpen() || change.action == unblock && above.BlockedReason != "" {
			splices = append(splices, g.editOwn(c, change)...)
			outermost = g
		}
	}
	if outermost == nil {
		return splices
	}
	for _, other := range outermost.leaves() {
		if other != it {
			splices = append(splices, other.writeInheritedState(c, change.action)...)
		}
	}
	return splices
}

// writeInheritedState gives the item, as its own, the state that an action is about to take from its group.
func (it *item) writeInheritedState(c *checklist, undoing action) []splice {
	own, f := it.ownFeature(), it.feature()
	switch {
	case undoing == unblock && own.BlockedReason != f.BlockedReason:
		return it.editOwn(c, stateChange{action: block, reason: f.BlockedReason})
	case undoing == reopen && own.IsOpen() && f.Done:
		return it.editOwn(c, stateChange{action: markDone})
	case undoing == reopen && own.IsOpen() && f.Skipped:
		return it.editOwn(c, stateChange{action: skip})
	default:
		return nil
	}
}

// settleGroups notes what each group needs to know of its subtasks.
func settleGroups(items []*item) {
	for _, it := range items {
		it.hasUntickedSubtask = slices.ContainsFunc(it.leaves(), func(sub *item) bool {
			return !sub.isOptional && sub.state != stateDone
		})
	}
}
