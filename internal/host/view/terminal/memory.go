package terminal

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/memory"
)

const observedLayout = "2006-01-02 15:04"

// MemoryIndex gives a line to each observation, and marks the anchor if there is one.
func MemoryIndex(all []memory.Observation, anchor int64) string {
	if len(all) == 0 {
		return "Nothing found.\n"
	}
	var b strings.Builder
	for _, o := range all {
		mark := " "
		if o.ID == anchor {
			mark = ">"
		}
		if o.Feature != "" {
			o.Title = "[" + o.Feature + "] " + o.Title
		}
		if o.Repeats > 0 {
			o.Title += fmt.Sprintf(" (%d times)", o.Repeats+1)
		}
		observed := o.Time.Local().Format(observedLayout)
		fmt.Fprintf(&b, "%s #%-5d %s  %-15s  %-5s  %s\n", mark, o.ID, observed, o.Type, o.Source, o.Title)
	}
	return text.Clean(b.String())
}

// MemoryDetails shows observations in full.
func MemoryDetails(all []memory.Observation) string {
	var each []string
	for _, o := range all {
		var b strings.Builder
		fmt.Fprintf(&b, "#%d %s: %s\n", o.ID, o.Type, o.Title)
		for _, field := range [][2]string{
			{"Time", o.Time.Local().Format(observedLayout)},
			{"Source", string(o.Source)},
			{"Feature", o.Feature},
			{"Session", o.Session},
			{"Concepts", strings.Join(o.Concepts, ", ")},
			{"Files", strings.Join(o.Files, ", ")},
		} {
			if field[1] != "" {
				fmt.Fprintf(&b, "  %-9s %s\n", field[0]+":", field[1])
			}
		}
		if o.Text != "" {
			b.WriteString(text.Indent(o.Text, "  > ") + "\n")
		}
		each = append(each, b.String())
	}
	return text.Clean(strings.Join(each, "\n"))
}

// MemoryCounts says how much of each kind there is.
func MemoryCounts(c memory.Counts) string {
	return fmt.Sprintf("%s, %s, %s, %s and %s",
		text.Count(c.Observations, "observation"),
		text.Count(c.Sessions, "session"),
		text.Count(c.Prompts, "prompt"),
		text.Count(c.Checkpoints, "checkpoint"),
		text.Count(c.Iterations, "iteration"))
}
