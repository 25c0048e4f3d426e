package terminal

import (
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/cleanup"
)

// Cleaned writes out what `ralph-box clean` did.
func Cleaned(r cleanup.Report) string {
	var p page
	p.section("Container", r.Containers...)
	p.section("Volumes", r.Volumes...)
	p.section("Images", r.Images...)
	p.section("Runs", text.List(r.Runs))
	p.section("Gate logs", text.List(r.Logs))
	p.section("Evidence", text.List(r.Evidence))
	p.section("Saved", r.SavedWork...)
	words := "Removed:\n" + p.String()
	if p.Len() == 0 {
		words = "Nothing to remove.\n"
	} else if r.DryRun {
		words = "Would remove:\n" + p.String()
	}
	for _, left := range r.Left {
		words += "Left: " + text.Line(left, 500) + "\n"
	}
	return text.Clean(words)
}
