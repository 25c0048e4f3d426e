package testreport

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Describe lists the first failures for a prompt, in at most budget bytes. It returns "" if no failure was parsed, or
// if the budget is too small to name one.
func (r Report) Describe(budget int) string {
	const lastLineRoom = len("and 1000000000 more")
	const minTitle, minDetail = 16, 64
	room := budget - lastLineRoom
	if room < minTitle {
		return ""
	}

	var out strings.Builder
	items := r.failureItems()
	for i, item := range items {
		if i > 0 && out.Len()+len(item.title) >= room {
			fmt.Fprintf(&out, "and %d more", len(items)-i)
			break
		}
		out.WriteString(text.Head(item.title, room-1) + "\n")
		// One detail gets at most a third of the room, and the last quarter is kept for titles.
		size := min(room/3, room*3/4-out.Len())
		if item.detail != "" && size >= minDetail {
			out.WriteString(text.Head(text.Indent(item.detail, "    "), size) + "\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

type failureItem struct{ title, detail string }

// failureItems returns the failed tests, and then the findings.
func (r Report) failureItems() []failureItem {
	var items []failureItem
	for _, t := range r.failedTests() {
		items = append(items, failureItem{title: "FAIL " + joinNonEmpty(t.File, ": ", t.Name), detail: t.Detail})
	}
	for _, f := range r.Findings {
		place := f.File
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		items = append(items, failureItem{title: joinNonEmpty(place, ": ", f.messageWithRule())})
	}
	return items
}
