package agent

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const wordsPrompt = "Feature 1: Is the sum right?\n- End with <question>what you need</question>.\n" +
	"- If the feature needs no change, end with <no-change>the reason</no-change>.\n"

func TestWhyUnchanged(t *testing.T) {
	for message, want := range map[string]struct{ noChange, question string }{
		"<no-change>It is in\nsum.py</no-change> Anything else?": {noChange: "It is in sum.py"},
		"I ran the tests.\nNo code changes were needed.":         {noChange: "No code changes were needed."},
		"Two ways.\nWhich do you want?\n1. Up\n2. Even": {
			question: "Two ways. Which do you want? 1. Up 2. Even",
		},
		"Please confirm the currency.":                   {question: "Please confirm the currency."},
		"I read https://example.test/a?b and x ? y : z.": {},
		"It is already built.\nUp or down?":              {question: "It is already built. Up or down?"},
		"Not much: it is already built.":                 {noChange: "Not much: it is already built."},
		"The table is not already implemented.":          {},
		"I can't tell whether no change is needed.":      {},
		"It is already partly implemented.":              {},
		"There is nothing I can do to build this.":       {},
		"Done.":     {},
		wordsPrompt: {},
	} {
		noChange, question := WhyUnchanged(message, wordsPrompt)
		Equal(t, message, noChange+"|"+question, want.noChange+"|"+want.question)
	}
}

func TestQuestion(t *testing.T) {
	Equal(t, "in its tag", Question(wordsPrompt+"<question>Up or even?</question>", wordsPrompt), "Up or even?")
	Equal(t, "talked about", Question("I could use `<question>this</question>`. Why not?", wordsPrompt), "")
}
