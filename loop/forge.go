package loop

import (
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// forgeTasks say in ralph-box's own words what each origin asks for. A reviewer gets that as the requirement.
var forgeTasks = map[link.Origin]string{
	link.Ticket:   "Build what the ticket asks for.",
	link.Review:   "Change this branch's work as its review asks.",
	link.Check:    "Mend the cause of the checks that have failed on this branch, and do not hide it.",
	link.Conflict: "Resolve the conflicts of the merge so that the work of both sides is kept, and do nothing else.",
}

// mergeOf returns nil unless a task is to resolve a request's conflicts.
func mergeOf(task link.Assignment) *link.Merge {
	if task.Forge == nil {
		return nil
	}
	return task.Forge.Merge
}

// isSettledMerge reports whether this attempt only judges a merge whose conflicts the host has all settled.
func (it *iteration) isSettledMerge() bool {
	merge := mergeOf(it.task)
	return merge != nil && len(merge.Conflicts.Files) == 0 && it.attempt.number == 1
}

// layOutConflicts gives the files the markers of the merge that the task is to resolve, if it is.
func (it *iteration) layOutConflicts() error {
	merge := mergeOf(it.task)
	if merge == nil {
		return nil
	}
	it.merging.conflicts = merge.Conflicts
	if err := it.checkout.TakeFilesOf(merge.Marked); err != nil {
		return err
	}
	return it.hostFiles.Restore()
}
