package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

func (c *checklist) edit(index int, change stateChange) ([]splice, error) {
	it := c.items[index]
	var splices []splice
	switch change.action {
	case markDone:
		if it.state != stateDone {
			splices = it.setMark(c.doneMark(it.isWord))
		}
	case reopen:
		if it.state == stateDone || it.state == stateSkipped {
			splices = it.setMark(" ")
		}
		splices = appendDeletions(splices, it.strike...)
		splices = appendDeletions(splices, it.title.tildes...)
	case block:
		// Any other mark stays, since unblocking could not bring it back. The note alone blocks the task.
		if it.state == stateTodo && !it.isWord && !it.isBare {
			splices = it.setMark("!")
		}
		splices = appendDeletions(splices, it.title.blockedNote)
		splices = append(splices, insert(it.line.end, formatBlockedNote(change.reason)))
	case unblock:
		if it.state == stateBlocked {
			splices = it.setMark(" ")
		}
		splices = appendDeletions(splices, it.reasonLines...)
		splices = appendDeletions(splices, it.title.blockedNote)
	}
	return splices, nil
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

func appendDeletions(splices []splice, spans ...span) []splice {
	for _, s := range spans {
		splices = append(splices, splice{span: s})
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
	return "x"
}

// add writes new tasks after the last one, and in its style. They get a section of their own if the heading of the
// last task does not fit them, or if there is no task yet.
func (c *checklist) add(features []Feature) ([]splice, error) {
	if len(c.items) == 0 {
		return c.addSection(features, ""), nil
	}
	last := c.items[len(c.items)-1]
	bullet := bulletPattern.FindString(c.source[last.line.start:last.line.end])
	hasNoPriority := func(f Feature) bool { return f.Priority == "" }
	wouldInheritPriority := last.section.priority != "" && slices.ContainsFunc(features, hasNoPriority)
	if last.section.isClosed || wouldInheritPriority {
		return c.addSection(features, bullet), nil
	}

	indent := c.source[lineStart(c.source, last.line.start):last.line.start]
	lines := []string{""}
	for i, f := range features {
		if f.Priority == last.section.priority {
			f.Priority = "" // the heading gives it
		}
		if last.isHeading() {
			lines = append(lines, "")
			lines = append(lines, formatItem(f, strings.Repeat("#", last.headingLevel)+" ", "")...)
		} else {
			lines = append(lines, formatListItem(f, indent, nextBullet(bullet, i+1))...)
		}
	}
	return []splice{insert(last.end, strings.Join(lines, newline(c.source)))}, nil
}

// addSection writes new tasks at the end of the file, under a heading of their own.
func (c *checklist) addSection(features []Feature, lastBullet string) []splice {
	heading := "## Added tasks"
	if len(c.sections) > 0 && c.sections[0].level == 1 && c.sections[0].priority != "" {
		heading = "# Added tasks" // a subsection would inherit that priority
	}
	lines := []string{"", "", heading, ""}
	for i, f := range features {
		lines = append(lines, formatListItem(f, "", nextBullet(lastBullet, i+1))...)
	}
	endOfText := len(strings.TrimRight(c.source[:c.end], " \t\r\n"))
	return []splice{insert(lineEnd(c.source, endOfText), strings.Join(lines, newline(c.source)))}
}

// nextBullet returns the bullet of the item that comes n places after one with the given bullet, which may be empty.
func nextBullet(bullet string, n int) string {
	var number int
	if _, err := fmt.Sscanf(bullet, "%d", &number); err == nil {
		return strconv.Itoa(number+n) + strings.TrimLeft(bullet, "0123456789")
	}
	return cmp.Or(bullet, "- ")
}

func formatListItem(f Feature, indent, bullet string) []string {
	return formatItem(f, indent+bullet, indent+strings.Repeat(" ", widthOf(bullet)))
}

// formatItem returns the lines of a task. The first starts with prefix, and the others with indent.
func formatItem(f Feature, prefix, indent string) []string {
	box, stepBox := "[ ]", "[ ]"
	switch {
	case f.Done:
		box, stepBox = "[x]", "[x]"
	case f.Blocked():
		box = "[!]"
	}
	first := prefix + box + " " + formatTitle(f)
	if f.BlockedReason != "" {
		first += formatBlockedNote(f.BlockedReason)
	}
	lines := []string{first}
	for line := range strings.Lines(text.Clean(f.Details)) {
		lines = append(lines, strings.TrimRight(indent+"> "+escape(line, "<["), " \n"))
	}
	addBullet := func(label, value string) {
		if value != "" {
			lines = append(lines, indent+"- "+label+" "+value)
		}
	}
	switch given := f.givenType(); {
	case given == "" || given == ReadHeadline(f.Description).Type:
	case isKnownType(given):
		addBullet("Type:", escapeLine(given))
	default: // an unknown word would be read as a step
		addBullet("Type:", f.StandardType())
	}
	if rank(f.Priority) != noRank {
		addBullet("Priority:", escapeLine(f.Priority))
	}
	addBullet("Depends on:", formatIDs(f.DependsOn))
	for _, step := range f.Steps {
		addBullet(stepBox, escapeLine(step))
	}
	for _, criterion := range f.Criteria {
		addBullet("Acceptance:", escapeLine(criterion))
	}
	return lines
}

// formatIDs writes a list that splitIDs reads back.
func formatIDs(ids []string) string {
	escaped := make([]string, len(ids))
	for i, id := range ids {
		escaped[i] = escapeLine(id)
		if !slices.Equal(splitIDs(escaped[i]), []string{id}) {
			escaped[i] = escapeAll(id)
		}
	}
	return strings.Join(escaped, ", ")
}

// formatTitle writes the id and the description of a feature, in the plainest form that reads back as they are.
func formatTitle(f Feature) string {
	description := oneLine(f.Description)
	id := f.ID
	if f.Unnamed {
		id = ""
	}
	var written string
	for _, escaped := range []string{escapeLine(description), escapeAll(description)} {
		if f.Skipped {
			escaped = "~~" + escaped + "~~"
		}
		for _, written = range titleForms(escape(id, "<>"), escaped) {
			t := readTitle(written, 0)
			hasExtras := t.blockedReason != "" || t.dependsOn != nil || t.priority != ""
			if t.text == description && t.id == id && (t.tildes != nil) == f.Skipped && !hasExtras {
				return written
			}
		}
	}
	return written
}

// titleForms returns the ways of writing an id with a description, the plainest first.
func titleForms(id, description string) []string {
	if id == "" {
		return []string{description}
	}
	return []string{
		id + " " + description,
		"**" + id + "** " + description,
		description + " <!-- id: " + id + " -->",
	}
}

func formatBlockedNote(reason string) string { return " - BLOCKED: " + escapeLine(reason) }
