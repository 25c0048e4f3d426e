package lessons

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const heading = "## " + Title + "\n"

func parse(source string) (*Document, error) {
	return Parse(folder.File{Name: "CLAUDE.md", Data: []byte(source)})
}

func TestWith(t *testing.T) {
	for source, want := range map[string]string{
		"":                                     heading + "\n- New\n",
		"No newline":                           "No newline\n\n" + heading + "\n- New\n",
		"## " + Title:                          heading + "\n- New\n",
		"```\n" + heading + "```\n":            "```\n" + heading + "```\n\n" + heading + "\n- New\n",
		"# " + Title + " #\n### Part\n## Next": "# " + Title + " #\n\n- New\n\n## Next",
		"### " + Title + "\n### Next\n```":     "### " + Title + "\n\n- New\n\n### Next\n```",
		Title + "\n---\n- Old\n\nA\nB\n===\n":  Title + "\n---\n\n- New\n\nA\nB\n===\n",
	} {
		d, err := parse(source)
		Must(t, err)
		Equal(t, source, string(d.With([]Lesson{{Text: "New"}}).Data), want)
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"```\n":                     "ends inside",
		heading + "<!--\n## Next\n": "ends inside",
		"a\x00b":                    "not text",
		"\xff\xfea":                 "not text",
	} {
		_, err := parse(source)
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestStanding(t *testing.T) {
	const section = "Prose\n- One\n  goes on (aaaaaaa, bbbbbbb)\n* Two (mine)\n```\n- code\n```\n"
	d, err := parse(heading + section + "## Next\n- other\n")
	Must(t, err)
	Equal(t, "standing", fmt.Sprint(d.Existing), "[- One goes on (aaaaaaa, bbbbbbb) - Two (mine)]")
	Equal(t, "changed by another order", d.ChangedBy([]Lesson{d.Existing[1], d.Existing[0]}), false)
	Equal(t, "changed by none", d.ChangedBy(nil), false)
	Equal(t, "changed by fewer", d.ChangedBy(d.Existing[:1]), true)
}

func TestOnlyTheSectionChanges(t *testing.T) {
	// None of these blocks starts or ends the section.
	inert := []string{
		"\n", "Prose \xe9 \t\n\n", "- item\n---\n", "### Part\n", "#hashtag\n\n", "    ## indented\n\n",
		"```not`a fence\n\n", "```md\n" + heading + "~~~\n```\n", "````\n```\n## Fenced\n````\n",
		"~~~\n# comment\n~~~~\n", "- ```\n  # comment\n  ```\n", "<!--\n" + heading + "-->\n",
	}
	Property(t, func(t *rapid.T) {
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		some := func(more ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(more, inert...)), 0, 6).Draw(t, "blocks"), "")
		}
		ending := strings.NewReplacer("\n", newline).Replace
		byteOrderMark := rapid.SampledFrom([]string{"", "\xef\xbb\xbf"}).Draw(t, "mark")
		before := byteOrderMark + ending(some("# Top\n", "## Other\n")+heading)
		after := rapid.SampledFrom([]string{"", "# Top\n", "## Next\n", "Next\n----\n"}).Draw(t, "next")
		gap := ""
		if after != "" {
			gap = "\n"
			after += some(heading, "mixed\r\n", "no newline")
		}
		var lessons []Lesson
		for _, words := range rapid.SliceOfN(anyWords, 1, 3).Draw(t, "lessons") {
			lessons = append(lessons, Lesson{stripMarkup(words + "x"), given})
		}

		d, err := parse(before + ending(some()) + after)
		if err != nil {
			t.Fatal(err)
		}
		got := string(d.With(lessons).Data)
		if want := before + ending("\n"+strings.Join(lines(lessons), "\n")+"\n"+gap) + after; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if d, err = parse(got); err != nil || d.ChangedBy(lessons) || string(d.With(d.Existing).Data) != got {
			t.Fatalf("%q does not read back: %v", got, err)
		}
	})
}
