package plan

import (
	"cmp"
	"strings"
)

func (c *checklist) edit(index int, change stateChange) ([]byte, error) {
	return c.with(c.entries[index].edit(c, change)), nil
}

// editOwn changes the marks in the item's own lines.
func (it *item) editOwn(c *checklist, change stateChange) (splices []splice) {
	switch change.action {
	case markDone:
		for _, box := range append([]checkbox{it.checkbox}, it.stepBoxes...) {
			if box.state != stateDone && (box.markSpan == it.markSpan || !box.state.isSetAside()) {
				splices = append(splices, box.setMark(c.doneMark(box.isWord))...)
			}
		}
	case reopen:
		for _, box := range it.stepBoxes {
			if box.state == stateDone && it.state == stateDone {
				splices = append(splices, box.setMark(" ")...)
			}
		}
		if it.state == stateDone || it.state == stateSkipped {
			splices = append(splices, it.setMark(" ")...)
		}
		splices = appendDeletions(splices, it.strike...)
		splices = appendDeletions(splices, it.title.skipMarks...)
	case block:
		// Any other mark stays, since unblocking could not bring it back. The note alone blocks the task.
		mark := c.markFor(stateBlocked, "!")
		if it.state == stateTodo && !it.isWord && !it.isBare && mark != "" {
			splices = it.setMark(mark)
		}
		splices = appendDeletions(splices, it.title.blockedNote)
		splices = append(splices, insert(it.line.end, formatBlockedNote(change.reason)))
	case unblock:
		if it.state == stateBlocked {
			splices = it.setMark(" ")
		}
		splices = appendDeletions(splices, it.reasonLines...)
		splices = appendDeletions(splices, it.title.blockedNote)
	case skip:
		return it.skip(c)
	}
	return splices
}

// skip gives the item the legend's mark for that, or else strikes it out.
func (it *item) skip(c *checklist) []splice {
	if mark := c.legend.markFor(stateSkipped); mark != "" && !it.isBare {
		return it.setMark(mark)
	}
	if it.text == "" || strings.Contains(it.text, "~") { // tildes around that would not read as they should
		return it.setMark("skip")
	}
	splices := it.editOwn(c, stateChange{action: unblock})
	return append([]splice{insert(it.textStart, "~~")}, append(splices, insert(it.line.end, "~~"))...)
}

// markFor returns the usual mark for a state, unless the legend gives that another meaning. It then returns the
// legend's mark for the state, which may be "".
func (c *checklist) markFor(wanted state, usual string) string {
	if meaning, isDefined := c.legend[usual]; !isDefined || meaning == wanted {
		return usual
	}
	return c.legend.markFor(wanted)
}

// setMark returns the splices that change the mark of a checkbox.
func (b checkbox) setMark(mark string) []splice {
	switch {
	case b.isBare && mark == " ":
		mark = "☐"
	case b.isBare:
		mark = "☑"
	}
	splices := []splice{{b.markSpan, mark}}
	if b.isLikeLink {
		splices = append(splices, insert(b.textStart, " "))
	}
	return splices
}

// doneMark returns the mark that the file already uses for done tasks, as a word or as a sign, or else "x".
func (c *checklist) doneMark(isWord bool) string {
	for _, it := range c.items {
		if it.state == stateDone && it.isWord == isWord && !it.isBare {
			return strings.TrimSpace(c.source[it.markSpan.start:it.markSpan.end])
		}
	}
	return cmp.Or(c.markFor(stateDone, "x"), "✓")
}
