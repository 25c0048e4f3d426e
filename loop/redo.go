package loop

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// featureToJudge returns a task's feature as the verdict is to see it. For a redo, the user's comments are part of what
// was asked, and the feature's own earlier tests may change freely.
func featureToJudge(task link.Assignment) plan.Feature {
	f := task.Feature
	if task.Redo == nil {
		return f
	}
	f.Details = strings.Join(append([]string{f.Details}, task.Redo.Comments...), "\n")
	f.AllowChanges = slices.Concat(f.AllowChanges, task.Redo.OwnTests)
	// A comment may ask for a change that no test can show, such as a better name, whatever the feature's type is.
	f.Untyped = true
	return f
}
