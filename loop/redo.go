package loop

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// featureToJudge returns a task's feature as the verdict is to see it. For a redo, the user's comments are part of what
// was asked. The tests of earlier work that is sent back may change freely.
func featureToJudge(task link.Assignment) plan.Feature {
	f := task.Feature
	if task.Redo == nil && !task.Forge.IsFollowUp() {
		return f
	}
	switch {
	case task.Redo != nil:
		f.Details = strings.Join(append([]string{f.Details}, task.Redo.Comments...), "\n")
	case task.Forge.Origin != link.Review: // a log asks for nothing, whatever words it has
		f.Description = forgeTasks[task.Forge.Origin]
		f.Details = ""
	}
	f.AllowChanges = slices.Concat(f.AllowChanges, ownTestsOf(task))
	// A comment may ask for a change that no test can show, such as a better name, whatever the feature's type is.
	f.Untyped = true
	return f
}

// ownTestsOf returns the test files of the earlier work that a task changes at someone's wish.
func ownTestsOf(task link.Assignment) []string {
	switch {
	case task.Redo != nil:
		return task.Redo.OwnTests
	case task.Forge != nil:
		return task.Forge.OwnTests
	default:
		return nil
	}
}
