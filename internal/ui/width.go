package ui

import "github.com/clipperhouse/displaywidth"

// cells measures text as a terminal does, in which colours take no room.
var cells = displaywidth.Options{ControlSequences: true}

func truncate(line string, columns int) string { return cells.TruncateString(line, columns, "…") }

// height counts the rows that lines take once a terminal has wrapped them.
func height(columns int, lines ...string) (rows int) {
	for _, line := range lines {
		rows++
		for used, each := 0, cells.StringGraphemes(line); each.Next(); {
			if used += each.Width(); used > columns || each.Value() == "\n" {
				rows, used = rows+1, each.Width()
			}
		}
	}
	return rows
}
