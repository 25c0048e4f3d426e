package terminal

import (
	"io"
	"os"

	"github.com/moby/term"
)

// A colour is an SGR code. Only the terminal's basic colours are used, so that any theme stays readable.
type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	blue   colour = "34"
)

// A palette colours text, unless colour is off.
type palette struct{ isOn bool }

func paletteOf(out io.Writer) palette {
	_, terminal := term.GetFdInfo(out)
	return palette{isOn: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p palette) paint(c colour, s string) string {
	if !p.isOn || c == "" || s == "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}
