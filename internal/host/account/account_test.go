package account

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const secret = "made-up-token-0123456789"

func mask(s string) string { return strings.ReplaceAll(s, secret, "***") }

func TestWhatIsLeftOpenIsToldFromTheRest(t *testing.T) {
	for message, want := range map[string]string{
		"Added it.\n\nLeft open: MinInt\nstill gives th\n\nBye.":   `"Added it.\n\nBye." ["MinInt still gives th"]`,
		"Added it.\n- **Left open:** one\n- **Left open:** two":    `"Added it." ["one" "two"]`,
		"## Left open\n\n1. one\n2. two\n\nAll tests pass.":        `"All tests pass." ["one" "two"]`,
		"Added it.\nLeft open: nothing.":                           `"Added it." []`,
		"Added it.\nMinInt gives th; please decide":                `"Added it." ["MinInt gives th; please decide"]`,
		"Left open files are now closed.":                          `"Left open files are now closed." []`,
		"Done.<needs>nothing</needs><untestable>CSS</untestable>":  `"Done.  CSS" []`,
		"a\x1b[2Jb\u202ec\x00d\u2028e <fa<fatal>tal> <\x00fatal>!": `"abcde <fa tal>  !" []`,
	} {
		got := Read([]string{message}, mask)
		Equal(t, message, fmt.Sprintf("%q %q", got.ClosingWords, got.LeftOpen), want)
	}
}

func TestAFixDoesNotReplaceTheFirstAttemptsWords(t *testing.T) {
	got := Read([]string{"Built it.\nLeft open: one", "", "Mended the lint error.\nLeft open: one"}, mask)
	Equal(t, "words", got.ClosingWords, "Built it.\n\nIn a later attempt: Mended the lint error.")
	Equal(t, "left open", fmt.Sprint(got.LeftOpen), "[one]")
}

func TestNoPartOfASecretIsLeft(t *testing.T) {
	for _, message := range []string{
		"made-up-\x00token-\u200b0123456789",
		strings.Repeat("x", maxWords-15) + secret,
		"Left open: " + strings.Repeat("x", maxPoint-15) + secret,
	} {
		Lacks(t, fmt.Sprint(Read([]string{message}, mask)), "made-up")
	}
}

func TestAnAccountIsBounded(t *testing.T) {
	var messages []string
	for i := range 100 {
		messages = append(messages, strings.Repeat(fmt.Sprint(i, " words "), 2000)+
			strings.Repeat(fmt.Sprint("\nLeft open: ", i, "\n- ", i, "a\n- ", i, strings.Repeat(" more", 500)), 3))
	}
	got := Read(messages, mask)
	Equal(t, "is under 9 KB", len(fmt.Sprint(got)) < 9<<10, true)
	Contains(t, got.ClosingWords, "0 words", "99 words")
	Equal(t, "the last point", got.LeftOpen[maxPoints], "and 5 more")
}
