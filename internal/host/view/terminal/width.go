package terminal

import (
	"io"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"github.com/moby/term"
)

// display measures text as a terminal does, in which colours take no room.
var display = displaywidth.Options{ControlSequences: true}

func truncate(line string, columns int) string { return display.TruncateString(line, columns, "…") }

// splitRows returns the rows that a terminal makes of a text.
func splitRows(lines string, columns int) []string {
	var out strings.Builder
	used := 0
	graphemes := display.StringGraphemes(lines)
	for graphemes.Next() {
		used += graphemes.Width()
		switch {
		case graphemes.Value() == "\n":
			used = 0
		case used > columns:
			used = graphemes.Width()
			out.WriteByte('\n')
		}
		out.WriteString(graphemes.Value())
	}
	return strings.Split(out.String(), "\n")
}

func height(columns int, lines ...string) int {
	return len(splitRows(strings.Join(lines, "\n"), columns))
}

type size struct{ columns, rows int }

// sizeOf returns the size of a terminal, and zero for anything else.
func sizeOf(out io.Writer) size {
	if s, ok := out.(*screen); ok {
		out = s.tty
	}
	if fd, isTerminal := term.GetFdInfo(out); isTerminal {
		if window, err := term.GetWinsize(fd); err == nil {
			return size{int(window.Width), int(window.Height)}
		}
	}
	return size{}
}
