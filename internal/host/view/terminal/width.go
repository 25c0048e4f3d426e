package terminal

import (
	"io"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"github.com/moby/term"
)

// cells measures text as a terminal does, in which colours take no room.
var cells = displaywidth.Options{ControlSequences: true}

func truncate(line string, columns int) string { return cells.TruncateString(line, columns, "…") }

// breakUp returns the rows that a terminal makes of a text.
func breakUp(lines string, columns int) []string {
	var out strings.Builder
	for used, each := 0, cells.StringGraphemes(lines); each.Next(); out.WriteString(each.Value()) {
		switch used += each.Width(); {
		case each.Value() == "\n":
			used = 0
		case used > columns:
			used = each.Width()
			out.WriteByte('\n')
		}
	}
	return strings.Split(out.String(), "\n")
}

func height(columns int, lines ...string) int {
	return len(breakUp(strings.Join(lines, "\n"), columns))
}

type size struct{ columns, rows int }

// sizeOf is zero for what is no terminal.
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
