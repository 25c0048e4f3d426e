package terminal

import (
	"fmt"
	"strings"
)

// A page is lines under labels.
type page struct {
	strings.Builder
	columns int // to wrap at, if it is not 0
}

func (p *page) section(label string, lines ...string) {
	const margin = "            "
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(p, "  %-9s %s\n", label, wrap(line, p.columns-len(margin)-2, "\n  "+margin))
			label = ""
		}
	}
}

// wrap breaks only at spaces, so that a ref or a path can still be copied.
func wrap(line string, width int, newline string) string {
	if width <= 0 {
		return line
	}
	words := strings.Split(line, " ")
	used := cells.String(words[0])
	for i := 1; i < len(words); i++ {
		gap := " "
		if used += 1 + cells.String(words[i]); used > width {
			gap, used = newline, cells.String(words[i])
		}
		words[i] = gap + words[i]
	}
	return strings.Join(words, "")
}
