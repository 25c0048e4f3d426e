package agent

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestClosingWordsAreTheAgentsOwn(t *testing.T) {
	const prompt = "Build it.\nKeep it small.\n    Left open: the sign\n"
	Equal(t, "after a printed prompt", ClosingWords(prompt+"Built it.", prompt), "Built it.")
	const own = "Built it.\n\nLeft open: the sign"
	Equal(t, "with a line that an earlier agent wrote too", ClosingWords(own, prompt), own)
	Equal(t, "after a cut", ClosingWords(strings.Repeat("x", 20<<10)+" end", prompt), " end")
}
