package plan

import (
	"slices"
	"strconv"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// orderedGroups are the names of the lists whose items follow each other. Epics and categories need not.
	orderedGroups = []string{"phases", "stages", "milestones", "sprints", "waves", "iterations"}
	phaseKey      = lazy.Regexp(`^(phase|stage|milestone|sprint|wave)\d`)
	// phaseNumber captures the number in a value such as 2 or "Phase 2: Reminders".
	phaseNumber = lazy.Regexp(`(?i)^(?:phase|wave)?[ _-]?(\d{1,6})\b`)
)

// readOrder gives the features their phases: from a field of their own if any has one, or else from the groups that
// they are in.
func (t *tree) readOrder(features []Feature) {
	switch {
	case t.readParallelGroups(features):
	case t.readPhaseFields(features):
	default:
		t.readPhaseGroups(features)
	}
}

// numberOf returns the number of a phase or a group that a task gives in a field.
func (t task) numberOf(f field) (n int, ok bool) {
	match := phaseNumber.FindStringSubmatch(t.textOf(f))
	if match == nil {
		return 0, false
	}
	n, _ = strconv.Atoi(match[1])
	return n, true
}

// readParallelGroups reports whether any task is in such a group. One that is in none is built alone, where it stands.
func (t *tree) readParallelGroups(features []Feature) bool {
	isInGroup := func(task task) bool {
		n, _ := task.numberOf(parallelField)
		return n > 0
	}
	if !slices.ContainsFunc(t.tasks, isInGroup) {
		return false
	}
	previous := 0
	for i, task := range t.tasks {
		if isInGroup(task) {
			previous, _ = task.numberOf(parallelField)
		} else {
			features[i].Alone = true
		}
		features[i].Phase = previous
	}
	return true
}

// readPhaseFields reports whether any task names its phase. A plan may count its phases from 0.
func (t *tree) readPhaseFields(features []Feature) bool {
	numbers := map[int]int{} // by the task's index
	shift := 0
	for i, task := range t.tasks {
		if n, ok := task.numberOf(phaseField); ok {
			numbers[i] = n
			shift = max(shift, 1-n)
		}
	}
	for i, n := range numbers {
		features[i].Phase = n + shift
	}
	return len(numbers) > 0
}

func (t *tree) readPhaseGroups(features []Feature) {
	indexOf := t.indexesByNode()
	phases := 0
	var walk func(n *node, isInPhase bool)
	walk = func(n *node, isInPhase bool) {
		if i, isTask := indexOf[n]; isTask {
			if isInPhase {
				features[i].Phase = phases
			}
			return
		}
		holdsPhases := slices.Contains(orderedGroups, normalize(n.key))
		for _, child := range n.children {
			isPhase := holdsPhases || !child.isScalar() && child.key != "" && phaseKey.MatchString(normalize(child.key))
			if isPhase {
				phases++
			}
			walk(child, isInPhase || isPhase)
		}
	}
	walk(t.root, false)
}

func (t *tree) indexesByNode() map[*node]int {
	indexOf := make(map[*node]int, len(t.tasks))
	for i, task := range t.tasks {
		indexOf[task.node] = i
	}
	return indexOf
}
