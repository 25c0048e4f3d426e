package plan

import (
	"slices"
)

// A taskState holds the members of a task that give its state.
type taskState struct {
	doneFlags  []*node // true when the task is done
	status     *node   // a word such as "pending"
	skipFlags  []*node
	blockFlags []*node // each is true, false or a reason
	reasons    []*node
}

// taskStateOf sorts the members by their value as well as their name, since plans have such things as
// "passes": "skipped" and "status": true.
func taskStateOf(n *node) taskState {
	s := taskState{
		skipFlags:  n.members(skippedField),
		blockFlags: n.members(blockedField),
		reasons:    n.members(reasonField),
	}
	for _, m := range n.members(statusField) {
		switch {
		case m.isBool() && m.kind != numberKind:
			s.doneFlags = append(s.doneFlags, m)
		case m.isScalar() && s.status == nil:
			s.status = m
		}
	}
	for _, m := range n.members(doneField) {
		switch {
		case m.isBool():
			s.doneFlags = append(s.doneFlags, m)
		case stateOf(m.text) != stateUnknown:
			s.status = m
		}
	}
	if s.doneFlags == nil && s.status == nil {
		for _, m := range n.members(weakDoneField) {
			if m.isBool() {
				s.doneFlags = append(s.doneFlags, m)
			}
		}
	}
	return s
}

func (s taskState) hasStatus(want state) bool {
	return s.status != nil && stateOf(s.status.text) == want
}

// isDone goes by the status word only if there is no flag. If there are flags, all must be true.
func (s taskState) isDone() bool {
	if s.doneFlags == nil {
		return s.hasStatus(stateDone)
	}
	return !slices.ContainsFunc(s.doneFlags, func(flag *node) bool { return !isSet(flag) })
}

func (s taskState) isSkipped() bool {
	return s.hasStatus(stateSkipped) || slices.ContainsFunc(s.skipFlags, isSet)
}

func (s taskState) isOpen() bool { return !s.isDone() && !s.isSkipped() }

// blockedReason returns why the task is blocked, or "" if it is not.
func (s taskState) blockedReason() string {
	isBlocked := s.hasStatus(stateBlocked)
	for _, m := range slices.Concat(s.reasons, s.blockFlags) {
		if !isSet(m) {
			continue
		}
		if !m.isBool() {
			return m.text
		}
		isBlocked = true
	}
	if isBlocked {
		return noReason
	}
	return ""
}

// isSet reports whether a flag is true, or holds a reason in place of true.
func isSet(n *node) bool {
	if value, ok := n.boolValue(); ok {
		return value
	}
	return !meansNone(n.text)
}
