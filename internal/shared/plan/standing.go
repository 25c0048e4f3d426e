package plan

import "slices"

// A standing is the members of a task that give its state.
type standing struct {
	flags   []*node // true when it is done
	status  *node
	skips   []*node
	blocks  []*node // true, or a reason
	reasons []*node
}

// standingOf goes by the value as well as the name, for there are such things
// as "passes": "skipped" and "status": true.
func standingOf(n *node) standing {
	s := standing{skips: n.all(skippedField), blocks: n.all(blockedField), reasons: n.all(reasonField)}
	for _, m := range append(n.all(statusField), n.all(doneField)...) {
		_, isTruth := m.truth()
		switch {
		case isTruth && (m.field == doneField || m.kind != number):
			s.flags = append(s.flags, m)
		case m.field == doneField && stateOf(m.text) != unknown, m.field == statusField && m.kind < list && s.status == nil:
			s.status = m
		}
	}
	if s.flags == nil && s.status == nil {
		for _, m := range n.all(weakDoneField) {
			if _, ok := m.truth(); ok {
				s.flags = append(s.flags, m)
			}
		}
	}
	return s
}

func (s standing) says(want state) bool { return s.status != nil && stateOf(s.status.text) == want }

// isDone lets a flag beat a status word, and a false flag beat a true one.
func (s standing) isDone() bool {
	if s.flags == nil {
		return s.says(done)
	}
	return !slices.ContainsFunc(s.flags, func(flag *node) bool { return !isSet(flag) })
}

func (s standing) isSkipped() bool { return s.says(skipped) || slices.ContainsFunc(s.skips, isSet) }

func (s standing) isOpen() bool { return !s.isDone() && !s.isSkipped() }

func (s standing) reason() string {
	isBlocked := s.says(blocked)
	for _, m := range slices.Concat(s.reasons, s.blocks) {
		if _, isTruth := m.truth(); isSet(m) && !isTruth {
			return m.text
		}
		isBlocked = isBlocked || isSet(m)
	}
	if isBlocked {
		return noReason
	}
	return ""
}

// isSet is true of true, and of a text that gives the reason for it.
func isSet(n *node) bool {
	if value, ok := n.truth(); ok {
		return value
	}
	return !isNothing(n.text)
}
