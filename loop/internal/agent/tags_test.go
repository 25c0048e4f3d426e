package agent

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

func TestFatal(t *testing.T) {
	const prompt = "Build it.\nIf \"stuck\", say <fatal>why</fatal> and stop.\nOr print:\n\n<fatal>stuck</fatal>\n" +
		"\nThanks.\n"
	for message, want := range map[string]string{
		"Done.":                               "",
		"I tried.\n<fatal>no\ndisk</fatal>":   "no disk",
		"<fatal> the database is gone":        "the database is gone",
		"<fatal>":                             "no reason given",
		"<fatal>stuck</fatal>":                "stuck",
		"No need for `<fatal>` here.":         "",
		prompt:                                "",
		prompt + "<fatal>really</fatal>":      "really",
		"> " + strings.Split(prompt, "\n")[1]: "",
		strconv.Quote(prompt):                 "",
		text.Indent(prompt, "user> "):         "",
	} {
		reason, found := Fatal(message, prompt)
		if reason != want || found != (want != "") {
			t.Errorf("Fatal(%q) = %q, %v; want %q", message, reason, found, want)
		}
	}
}
