package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// add writes new tasks after the last one, and in its style. They get a section of their own if the heading of the
// last task does not fit them, or if there is no task yet.
func (c *checklist) add(features []Feature) ([]byte, error) {
	var addition splice
	switch last := c.lastEntry().(type) {
	case *item:
		addition = c.addAfterItem(last, features)
	case *taskHeading:
		addition = c.addAfterHeading(last, features)
	default:
		addition = c.addSection(features, "")
	}
	return c.with([]splice{addition}), nil
}

func (c *checklist) lastEntry() entry {
	if len(c.entries) == 0 {
		return nil
	}
	return c.entries[len(c.entries)-1]
}

// suits reports whether new features would be read as they are meant under a section. One with a priority must not
// have to wait for the last phase.
func (s *section) suits(features []Feature) bool {
	return !s.isClosed && !slices.ContainsFunc(features, func(f Feature) bool {
		return f.Priority == "" && s.priority != "" || f.Priority != "" && s.phase > 1
	})
}

func (c *checklist) addAfterItem(last *item, features []Feature) splice {
	bullet := bulletPattern.FindString(c.source[last.line.start:last.line.end])
	if !last.section.suits(features) || last.group != nil {
		return c.addSection(features, bullet)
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
	return insert(last.end, strings.Join(lines, newline(c.source)))
}

func (c *checklist) addAfterHeading(last *taskHeading, features []Feature) splice {
	var lines []string
	for _, f := range features {
		start := strings.Repeat("#", last.section.level) + " " + last.name.prefix + f.ID + ": "
		heading := start + escapeLine(f.Description)
		if !readsAsTask(heading, f) || !last.section.parent.suits(features) || last.section.level >= boldTaskLevel {
			return c.addSection(features, "")
		}
		lines = append(lines, "", "", heading)
		if body := formatBody(f, ""); body != nil {
			lines = append(append(lines, ""), body...)
		}
	}
	before := strings.TrimRight(c.source[:min(last.section.end, c.end)], " \t\r\n")
	return insert(lineEnd(c.source, len(before)), strings.Join(lines, newline(c.source)))
}

// readsAsTask reports whether a heading is read as an open task with the id and the description of f, and no more.
func readsAsTask(heading string, f Feature) bool {
	name, _ := readTaskName(strings.TrimLeft(heading, "# "), 0)
	return name.isTask() && name.id == f.ID && name.marks == nil && name.title.isPlain() &&
		name.title.text == f.Description && priorityIn(headingWords(heading)) == "" &&
		purposeOf(headingWords(heading)) == forWork
}

const addedTasksTitle = "Added tasks"

// addSection writes new tasks at the end of the file, under a heading of their own.
func (c *checklist) addSection(features []Feature, lastBullet string) splice {
	heading := "## " + addedTasksTitle
	if titles := c.outline.root.children; len(titles) > 0 {
		last := titles[len(titles)-1]
		if last.level == 1 && (last.priority != "" || len(titles) > 1) {
			heading = "# " + addedTasksTitle // a subsection would be taken for a part of the last one
		}
	}
	lines := []string{"", "", heading, ""}
	for i, f := range features {
		lines = append(lines, formatListItem(f, "", nextBullet(lastBullet, i+1))...)
	}
	endOfText := len(strings.TrimRight(c.source[:c.end], " \t\r\n"))
	return insert(lineEnd(c.source, endOfText), strings.Join(lines, newline(c.source)))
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
	box := "[ ]"
	switch {
	case f.Done:
		box = "[x]"
	case f.Blocked():
		box = "[!]"
	}
	first := prefix + box + " " + formatTitle(f)
	if f.BlockedReason != "" {
		first += formatBlockedNote(f.BlockedReason)
	}
	return append([]string{first}, formatBody(f, indent)...)
}

// formatBody returns the lines of a task after its first.
func formatBody(f Feature, indent string) (lines []string) {
	stepBox := "[ ]"
	if f.Done {
		stepBox = "[x]"
	}
	for line := range strings.Lines(text.Clean(f.Details)) {
		special := "<["
		if statusLabel.MatchString("> " + strings.TrimSpace(line)) {
			special += ":"
		}
		lines = append(lines, strings.TrimRight(indent+"> "+escape(line, special), " \n"))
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
	addBullet("Agent model:", escapeLine(f.Model))
	addBullet("Depends on:", formatIDs(f.DependsOn))
	for _, step := range f.Steps {
		addBullet(stepBox, formatStep(step))
	}
	for _, criterion := range f.Criteria {
		addBullet("Acceptance:", escapeLine(criterion))
	}
	return lines
}

// formatStep escapes a step that would be read as a subtask, or would say something of its task's state.
func formatStep(step string) string {
	written := escapeLine(step)
	if !readTitle(written, 0).isPlain() || subtaskNumber.MatchString(written) || explanation.MatchString(written) {
		return escapeAll(oneLine(step))
	}
	return written
}

var subtaskNumber = lazy.Regexp(`^\S*( \S*)?\d\.\d`)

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
			isStruck := t.skipMarks != nil
			t.skipMarks = nil
			if t.text == description && t.id == id && isStruck == f.Skipped && t.isPlain() {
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
