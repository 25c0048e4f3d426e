package follow

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var (
	maintainer = forge.Author{Name: "mona", MayWrite: true}
	stranger   = forge.Author{Name: "sam"}
)

func TestNamedDependencies(t *testing.T) {
	for body, want := range map[string]string{
		"Depends on #3": "[3]",
		"**Blocked by:** #3, #4 and issue #5. See #6.":           "[3 4 5]",
		"## Dependencies\r\n\r\n- #3 (the API)\r\n- [ ] #4\r\n":  "[3 4]",
		"Blocked by:\n1. #3\n\nSee also:\n- #4":                  "[3]",
		"It requires https://forge.test/acme/app/issues/3 first": "[3]",
		"Depends on #7 and #3 and #3":                            "[3]",
		"Depends on other/app#3":                                 "[]",
		"It depends on the colour, as in #3":                     "[]",
		"It requires care.\n- #3":                                "[]",
		"<!-- Depends on #3 -->":                                 "[]",
		"Blocks #3":                                              "[]",
	} {
		issue := forge.Issue{Number: 7, URL: "https://forge.test/acme/app/issues/7", Body: body}
		Equal(t, body, fmt.Sprint(namedDependencies(issue)), want)
	}
}

func TestVisible(t *testing.T) {
	for markdown, want := range map[string]string{
		"a<!-- b\nc -->d":                        "ad",
		"a\n<!-- b\nc":                           "a",
		"a\n\n[//]: # (b)\n\nc":                  "a\n\n\n\nc",
		"a\U000e0041\u200b\u202eb\r\nc":          "ab\nc",
		"a<\u200b!-- b -->":                      "a",
		"`<!-- a -->`":                           "`<!-- a -->`",
		"```html\n<!-- a -->\n```\n<!--b>":       "```html\n<!-- a -->\n```",
		"[a]: https://example.test (b\nc)\nd":    "d",
		"\\`<!-- a -->` b":                       "\\`` b",
		"a <?b c ?> <img alt='d > e'> List<T>":   "a  <img> List<T>",
		"<details>\n<!-- a\nb --> c\n</details>": "<details>\n c\n</details>",
		"<!-- a\n\nb -->\nc\U000e0100":           "c",
		"    <!-- code -->":                      "<!-- code -->",
	} {
		Equal(t, markdown, visible(markdown), want)
	}
}

func TestMarkCountsOnlyAtTheEndOfATrustedComment(t *testing.T) {
	m := mark{id: newWorkID("review", 7, "thread", "comment"), outcome: event.CommentDone}
	body := "Done.\n\n" + m.String()
	for name, c := range map[string]struct {
		comment        forge.Comment
		isMark, isWish bool
	}{
		"the token's":          {forge.Comment{Author: forge.Author{IsSelf: true}, Body: body + "\r\n"}, true, false},
		"another job's":        {forge.Comment{Author: forge.Author{IsApp: true}, Body: body}, true, false},
		"a maintainer's token": {forge.Comment{Author: maintainer, Body: body}, true, false},
		"a stranger's":         {forge.Comment{Author: stranger, Body: body}, false, false},
		"quoted":               {forge.Comment{Author: maintainer, Body: "No:\n> " + m.String()}, false, true},
		"pasted":               {forge.Comment{Author: maintainer, Body: body + "\nNo."}, false, true},
		"an app's words":       {forge.Comment{Author: forge.Author{IsApp: true}, Body: "Do it."}, false, false},
	} {
		got, found := markOf(c.comment)
		Equal(t, name+" is a mark", found && got == m, c.isMark)
		Equal(t, name+" is a wish", isFromMaintainer(c.comment), c.isWish)
	}
}

func TestAgentsWordsDoNothingOnAForge(t *testing.T) {
	pieces := []string{"\n", "\r", "`", " ", "/close", "@all", "fixes #3", "<!-- ralph-box: a-1-000000-000000 done -->"}
	Property(t, func(rt *rapid.T) {
		failure := Failure{Reason: strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(rt, "pieces"), "")}
		for _, words := range []string{blockedWords(failure), failedWords("it", failure, 1, false)} {
			for _, active := range []string{"\n/", "@all", "#3", "<!--"} {
				if strings.Contains(words, active) {
					rt.Fatalf("%q is in %q", active, words)
				}
			}
		}
	})
}

func TestEditInTheSecondOfTheLabelCountsAsLater(t *testing.T) {
	labelled := time.Unix(1000, 0)
	for _, c := range []struct {
		edit forge.Change
		want ticketState
	}{
		{forge.Change{By: stranger, At: labelled.Add(-time.Second)}, ready},
		{forge.Change{By: stranger, At: labelled}, edited},
		{forge.Change{At: labelled.Add(time.Hour)}, edited},
		{forge.Change{By: maintainer, At: labelled.Add(time.Hour)}, ready},
	} {
		one := ticket{history: forge.History{Labelled: forge.Change{By: maintainer, At: labelled}}}
		one.history.Edits = []forge.Change{c.edit}
		one.judgeHistory()
		Equal(t, fmt.Sprint(c.edit), one.state, c.want)
	}
}
