package text

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Wrap breaks a line at its spaces into rows of at most so many columns. A longer word gets a row of its own.
func Wrap(line string, columns int) []string {
	if displaywidth.String(line) <= columns {
		return []string{line}
	}
	var rows []string
	for word := range strings.FieldsSeq(line) {
		last := len(rows) - 1
		if last >= 0 && displaywidth.String(rows[last]+" "+word) <= columns {
			rows[last] += " " + word
		} else {
			rows = append(rows, word)
		}
	}
	return rows
}
