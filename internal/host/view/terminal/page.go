package terminal

import (
	"fmt"
	"strings"
)

// A page is a text in two columns: a label, and the lines that belong to it.
type page struct {
	strings.Builder
	columns int // the width at which lines wrap, or 0 for none
}

// section writes lines under a label. It skips empty lines, and so writes nothing if all are empty.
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
	used := display.String(words[0])
	for i := 1; i < len(words); i++ {
		gap := " "
		used += 1 + display.String(words[i])
		if used > width {
			gap = newline
			used = display.String(words[i])
		}
		words[i] = gap + words[i]
	}
	return strings.Join(words, "")
}
