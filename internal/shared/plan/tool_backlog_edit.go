package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// cardTime is the layout of Backlog.md's times, which are in UTC.
const cardTime = "2006-01-02 15:04"

// edit moves a task to another column. If the board has none for blocked or skipped tasks, a field says that.
func (b *backlog) edit(index int, change stateChange) ([]byte, error) {
	c := b.cards[index]
	f := b.feature(c)
	e := c.writer().begin(c.tasks[0])
	moveTo := func(to state) (hasColumn bool) {
		column := b.column(to)
		if column != "" && !strings.EqualFold(column, c.field("status")) {
			e.setOrAdd(nil, "status", c.formatString(column, c.root.member("status")))
		}
		return column != ""
	}
	tick := func(from func(state) bool, mark string) {
		for _, it := range c.criteria {
			if from(it.state) {
				e.splices = append(e.splices, it.setMark(mark)...)
			}
		}
	}
	remove := func(members []*node) {
		for _, m := range members {
			e.splices = appendDeletions(e.splices, c.wholeLines(span{m.keySpan.start, m.end}))
		}
	}
	switch status := b.stateOf(c.field("status")); {
	case change.action == markDone && !f.Done:
		moveTo(stateDone)
		tick(state.isToDo, "x")
	case change.action == reopen && !f.IsOpen():
		if status == stateDone || status == stateSkipped {
			moveTo(stateTodo)
		}
		tick(func(s state) bool { return s == stateDone && f.Done }, " ")
		remove(e.state.skipFlags)
	case change.action == block:
		moveTo(stateBlocked)
		e.setOrAdd(nil, "blocked_reason", quote(change.reason))
	case change.action == unblock && f.BlockedReason != "":
		if status == stateBlocked {
			moveTo(stateTodo)
		}
		remove(slices.Concat(e.state.reasons, e.state.blockFlags))
	case change.action == skip:
		if !moveTo(stateSkipped) {
			e.setOrAdd(nil, "skipped", "true")
		}
	}
	if len(e.splices)+len(e.added) > 0 {
		e.setTime(c.root.member("updateddate"), time.Now().UTC())
	}
	files := slices.Clone(b.files)
	files[c.index].Data = c.with(e.finish())
	return folder.Pack("", files).Data, e.err
}

var notInFileName = lazy.Regexp(`[^\pL\pN]+`)

// add writes a file for each task, as Backlog.md would.
func (b *backlog) add(features []Feature) ([]byte, error) {
	files := slices.Clone(b.files)
	slug := func(s string) string { return strings.Trim(notInFileName.ReplaceAllString(text.Head(s, 80), "-"), "-") }
	for _, f := range features {
		name := strings.ToLower(slug(f.ID)) + " - " + slug(f.Description) + ".md"
		files = append(files, folder.File{Name: name, Data: []byte(b.formatCard(f))})
	}
	return folder.Pack("", files).Data, nil
}

func (b *backlog) formatCard(f Feature) string {
	yaml := &tree{format: YAML}
	var dependencies []string
	for _, id := range f.DependsOn {
		dependencies = append(dependencies, yaml.formatString(id, nil))
	}
	lines := []string{
		"---",
		"id: " + yaml.formatString(f.ID, nil),
		"title: " + yaml.formatString(f.Description, nil),
		"status: " + yaml.formatString(cmp.Or(b.column(stateTodo), "To Do"), nil),
		"assignee: []",
		"created_date: '" + time.Now().UTC().Format(cardTime) + "'",
		"labels: []",
		"dependencies: " + inlineList.join(dependencies),
	}
	if f.Priority != "" {
		lines = append(lines, "priority: "+f.Priority)
	}
	if given := f.givenType(); given != "" {
		lines = append(lines, "type: "+yaml.formatString(given, nil))
	}
	lines = append(lines, "---", "", "## Description", "",
		"<!-- SECTION:DESCRIPTION:BEGIN -->", text.Clean(detailsWithSteps(f)), "<!-- SECTION:DESCRIPTION:END -->")
	if len(f.Criteria) > 0 {
		lines = append(lines, "", "## Acceptance Criteria", "<!-- AC:BEGIN -->")
		for i, criterion := range f.Criteria {
			lines = append(lines, fmt.Sprintf("- [ ] #%d %s", i+1, escapeLine(criterion)))
		}
		lines = append(lines, "<!-- AC:END -->")
	}
	return strings.Join(lines, "\n") + "\n"
}

// newID counts on from the highest id, that of a completed or archived task too.
func (b *backlog) newID(n int) string {
	prefix, width, highest := "task-", 0, 0
	ids := slices.Clone(b.reading.Closed)
	for _, c := range b.cards {
		ids = append(ids, c.field("id"))
	}
	for _, id := range ids {
		if match := taskNumber.FindStringSubmatch(id); match != nil {
			digits, _, _ := strings.Cut(match[2], ".")
			prefix, width, highest = match[1], len(digits), max(highest, numberOfTask(id)[0])
		}
	}
	return fmt.Sprintf("%s%0*d", prefix, width, highest+n)
}

// nearestPriority returns one of Backlog.md's three, or none.
func (*backlog) nearestPriority(priority string) string {
	switch r := rank(priority); {
	case r >= noRank:
		return ""
	case r <= rank("high"):
		return "high"
	case r <= rank("medium"):
		return "medium"
	default:
		return "low"
	}
}
