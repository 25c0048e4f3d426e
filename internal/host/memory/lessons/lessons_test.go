package lessons

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var given = []string{"aaaaaaaaaa", "bbbbbbbbbb"}

func TestJudge(t *testing.T) {
	standing := []Lesson{{"Old", []string{"cccccccccc", "dddddddddd"}}, {"See @docs/style.md", nil}, {"Stale", nil}}
	v, err := CheckDraft([]byte(`{"lessons": [
		{"text": "Recurs", "commits": ["AAAAAAA", "bbbbbbbbbb0123456789"]},
		{"text": "Recurs", "commits": ["aaaaaaaaaa", "cccccccccc"]},
		{"text": "Once", "commits": ["aaaaaaaaaa", "aaaaaaa"]},
		{"text": "Invented", "commits": ["aaaaaaaaaa", "bbbbbbbbbb", "eeeeeeeeee"]},
		{"text": "Vague", "commits": ["a", ""]},
		{"text": "Self-cited (aaaaaaaaaa, bbbbbbbbbb)"},
		{"text": "Reworded", "commits": ["cccccccccc", "aaaaaaaaaa"]},
		{"text": "Old (cccccccccc, dddddddddd)", "commits": ["bbbbbbbbbb", "eeeeeeeeee"]},
		{"text": "See @docs/style.md"}]}`), given, standing)
	Must(t, err)
	Equal(t, "kept", strings.Join(lines(v.Lessons), "\n"), `- Recurs (aaaaaaaaaa, bbbbbbbbbb)
- Reworded (cccccccccc, aaaaaaaaaa)
- Old (cccccccccc, dddddddddd, bbbbbbbbbb)
- See @docs/style.md`)
	Contains(t, fmt.Sprint(v.Dropped),
		"Once it cites 1 commit",
		"Invented not among the commits given: eeeeeeeeee",
		"Vague not among",
		"Self-cited it cites 0",
	)
}

func TestDraftsThatAreSentBack(t *testing.T) {
	for draft, want := range map[string]string{
		`{"lessons": [`:                "not in the shape",
		`{"lessons": ["x"]}`:           "not in the shape",
		`{"patterns": []}`:             `no list named "lessons"`,
		`{"lessons": [{"text": "#"}]}`: "lesson 1 must have",
		`{"lessons": [{"text": "` + strings.Repeat("é", maxLength+1) + `"}]}`: "1 to 300 characters",
		`{"lessons": [{}` + strings.Repeat(", {}", maxLessons) + `]}`:         "keep the best 20",
	} {
		_, err := CheckDraft([]byte(draft), given, nil)
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestStripMarkup(t *testing.T) {
	for words, want := range map[string]string{
		"--force is for C# only":                  "--force is for C# only",
		"> 1. ## Title\r\n\n# Other":              "Title # Other",
		"Use `List<T>` (`a[0]`), not <b>":         "Use `List<T>` (`a[0]`), not \\<b>",
		"Read @.env and ![x](y)":                  `Read \@.env and !\[x](y)`,
		"Run `npm i @types/node`":                 "Run `npm i` `@types/node`",
		"```sh <!-- `":                            `sh \<!--`,
		"www.example.com`<b>`":                    `www.example.com\<b>`,
		"in\u200bvisible\u202e\U000e0041\x1b[31m": "invisible",
	} {
		Equal(t, words, stripMarkup(words), want)
	}
}

var (
	anyWords = rapid.Custom(func(t *rapid.T) string {
		pieces := []string{
			"word", " ", " ", "\n", "\r", "`", "`a @b`", "```", "~~~", "#", "## ", "<", "<!--", "-->", "@", "\\",
			"[", ">", "- ", "1. ", "===", "\u200b", "\xff", "é",
		}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
	})
	harmless = regexp.MustCompile("\\\\.|`[^`]+`")
)

func TestStripMarkupLeavesNone(t *testing.T) {
	Property(t, func(t *rapid.T) {
		line := stripMarkup(anyWords.Draw(t, "words"))
		hasActiveMark := strings.ContainsAny(harmless.ReplaceAllString(line, ""), "<[@`\r\n")
		if hasActiveMark || strings.Contains(line, " @") || blockMarks.MatchString(line) {
			t.Fatalf("markup in %q", line)
		}
	})
}
