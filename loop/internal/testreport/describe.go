package testreport

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Describe lists the first failures for a prompt, in at most budget bytes. It
// is empty if no failure was parsed, or if the budget is too small to name one.
func (r Report) Describe(budget int) string {
	const moreRoom, leastRoom = len("and 1000000000 more"), 16
	room := budget - moreRoom
	if room < leastRoom {
		return ""
	}

	var out strings.Builder
	shown, full := 0, false
	add := func(title, detail string) {
		if full = full || shown > 0 && out.Len()+len(title) >= room; full {
			return
		}
		shown++
		out.WriteString(text.Head(title, room-1) + "\n")
		// No detail crowds out the next, and the last quarter is kept for names.
		if size := min(room/3, room*3/4-out.Len()); detail != "" && size >= 4*leastRoom {
			out.WriteString(text.Head(text.Indent(detail, "    "), size) + "\n")
		}
	}

	failing := r.failing()
	for _, t := range failing {
		add("FAIL "+join(t.File, ": ", t.Name), t.Detail)
	}
	for _, f := range r.Findings {
		place := f.File
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		add(join(place, ": ", f.complaint()), "")
	}
	if more := len(failing) + len(r.Findings) - shown; more > 0 {
		fmt.Fprintf(&out, "and %d more", more)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
