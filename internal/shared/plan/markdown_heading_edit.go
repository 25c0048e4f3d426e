package plan

import (
	"slices"
	"strings"
)

func (h *taskHeading) edit(c *checklist, change stateChange) (splices []splice) {
	switch change.action {
	case markDone:
		return h.markDone(c)
	case reopen:
		return h.reopen(c)
	case skip:
		return h.writeState(c, stateSkipped)
	case block:
		note := insert(h.section.titleSpan.end, formatBlockedNote(change.reason))
		return append(appendDeletions(nil, h.name.title.blockedNote), note)
	default:
		return h.unblock(c)
	}
}

// markDone ticks the boxes, apart from those that a person has to check, and brings any status up to date.
func (h *taskHeading) markDone(c *checklist) (splices []splice) {
	for _, it := range h.boxes {
		if h.purposeOf(it) != forPerson && !it.isOptional && !it.ownFeature().Skipped {
			splices = append(splices, it.editOwn(c, stateChange{action: markDone})...)
		}
	}
	hasBoxToTick := slices.ContainsFunc(h.stateBoxes(), func(it *item) bool { return !it.feature().Skipped })
	isWritten := h.statusLine != nil || h.name.marks != nil
	splices = appendDeletions(splices, h.name.title.skipMarks...)
	if isWritten || !hasBoxToTick && h.summary == nil {
		splices = append(splices, h.writeState(c, stateDone)...)
	}
	return splices
}

func (h *taskHeading) reopen(c *checklist) (splices []splice) {
	if h.feature().IsOpen() {
		return nil
	}
	for _, it := range h.boxes {
		if it.state == stateDone && h.purposeOf(it) != forPerson || it == h.summary {
			splices = append(splices, it.editOwn(c, stateChange{action: reopen})...)
		}
	}
	splices = appendDeletions(splices, h.name.title.skipMarks...)
	isOnlyByHeadings := len(h.boxes) == 0 && (h.isUnderDoneHeading() || !h.name.isTask())
	if h.statusLine == nil && !isOnlyByHeadings {
		return h.appendMarkDeletions(splices)
	}
	return append(splices, h.writeState(c, stateTodo)...)
}

func (h *taskHeading) unblock(c *checklist) (splices []splice) {
	lines, _ := h.attributes()
	splices = appendDeletions(splices, lines.reasonLines...)
	splices = appendDeletions(splices, h.name.title.blockedNote)
	for _, it := range h.boxes {
		splices = append(splices, it.editOwn(c, stateChange{action: unblock})...)
	}
	if h.writtenState() != stateBlocked {
		return splices
	}
	if h.statusLine != nil {
		splices = appendDeletions(splices, h.statusLine.remark)
	}
	return append(splices, h.writeState(c, stateTodo)...)
}

func (h *taskHeading) appendMarkDeletions(splices []splice) []splice {
	for _, mark := range h.name.marks {
		splices = appendDeletions(splices, mark.span)
	}
	return splices
}

// writeState writes a state in the words that the file has for it: in the status line, or else in the title if that is
// where the file has its states, or else in a new status line.
func (h *taskHeading) writeState(c *checklist, to state) []splice {
	splices := h.appendMarkDeletions(nil)
	mark, isLeading := c.titleMarkFor(to)
	if !isLeading && h.losesWordsTo(mark) {
		mark = ""
	}
	if mark != "" && (h.statusLine == nil || h.name.marks != nil) {
		at := h.name.end
		if isLeading {
			at = h.section.titleSpan.start
		}
		splices = slices.Insert(splices, 0, insert(at, mark))
	}
	switch eol := newline(h.source); {
	case h.statusLine != nil && h.statusLine.status.state != to:
		return append(splices, splice{h.statusLine.status.span, c.statusFor(to)})
	case h.statusLine == nil && mark == "":
		return append(splices, insert(lineEnd(h.source, h.section.bodyStart), eol+eol+"**Status:** "+c.statusFor(to)))
	default:
		return splices
	}
}

// losesWordsTo reports whether the end of the title would be read as part of a mark after it, as in "Filter - Done ✅".
func (h *taskHeading) losesWordsTo(mark string) bool {
	title := h.source[h.section.titleSpan.start:h.name.end]
	read, found := findTrailingMark(title + mark)
	return found && read.start < len(title)
}

// taskHeadings returns the features that are headings.
func (c *checklist) taskHeadings() (headings []*taskHeading) {
	for _, e := range c.entries {
		if h, isHeading := e.(*taskHeading); isHeading {
			headings = append(headings, h)
		}
	}
	return headings
}

// statusFor returns the words with which the file's status lines give a state, or else usual ones.
func (c *checklist) statusFor(wanted state) string {
	for _, h := range c.taskHeadings() {
		if h.statusLine != nil && h.statusLine.status.state == wanted {
			return c.source[h.statusLine.status.start:h.statusLine.status.end]
		}
	}
	return map[state]string{stateTodo: "Not started", stateDone: "Done", stateSkipped: "Skipped"}[wanted]
}

// titleMarkFor returns the mark with which the file's titles give a state, or "". It passes over one with a date or a
// remark in it.
func (c *checklist) titleMarkFor(wanted state) (mark string, isLeading bool) {
	for _, h := range c.taskHeadings() {
		for _, m := range h.name.marks {
			mark = c.source[m.start:m.end]
			isLeading = m.start == h.section.titleSpan.start
			isPlain := !strings.ContainsAny(mark, "0123456789") && len(strings.Fields(mark)) <= 3
			if m.state == wanted && isPlain && (isLeading || m.start == h.name.end) {
				return mark, isLeading
			}
		}
	}
	return "", false
}
