package terminal

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/attempts"
)

// Attempts lists the saved attempts, for `ralph-box attempts`.
func Attempts(all []attempts.Attempt) string {
	if len(all) == 0 {
		return "No work has been saved.\n"
	}
	var p page
	for _, a := range all {
		fmt.Fprintf(&p, "%s  %s  %s\n", a.ID, dateTime(a.Time), cmp.Or(string(a.Why), a.Ref))
		p.section("Feature", text.Line(a.Feature, 100))
		p.section("Cause", text.Line(a.Cause, 300))
		p.section("Files", text.Line(text.List(a.Files), 300))
	}
	return text.Clean(p.String())
}

// Restored says which files an attempt has changed in the working tree.
func Restored(a attempts.Attempt) string {
	if len(a.Files) == 0 {
		return "The branch already has all of " + a.ID + ".\n"
	}
	return fmt.Sprintf("Restored %s, unchecked and not committed: %s\n", a.ID, text.Line(text.List(a.Files), 600))
}
