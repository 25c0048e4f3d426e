package terminal

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Fix is the output of `ralph-box doctor --fix`.
type Fix struct {
	File       string        `json:"file"`
	Changed    bool          `json:"changed"`
	Added      string        `json:"added"`         // the settings, as YAML
	Dropped    []string      `json:"dropped_gates"` // those that no longer hold work back
	NeedsTrust bool          `json:"needs_trust"`
	Results    event.Results `json:"gates"` // in the clean box
}

func (f Fix) String() string {
	var p page
	if f.Changed {
		fmt.Fprintf(&p, "Added to %s:\n\n%s\n\n", f.File, text.Indent(strings.TrimSpace(f.Added), "  "))
	}
	p.section("In a clean box", gateLines(f.Results)...)
	p.section("No longer required", f.Dropped...)
	switch {
	case !f.Changed:
		p.WriteString("\nThe gates pass and run tests, so there is nothing to fix.\n")
	case f.NeedsTrust:
		p.WriteString("\nRead the settings, run `ralph-box trust`, and commit the file.\n")
	default:
		p.WriteString("\nRead the settings, and commit the file.\n")
	}
	return text.Clean(p.String())
}
