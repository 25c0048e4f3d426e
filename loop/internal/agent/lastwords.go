package agent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxWords bounds a question or a reason, in bytes.
const maxWords = 500

var (
	// Neither matches a tag in backquotes, which is being talked about and not used.
	questionPattern = lazy.Regexp("(?s)(?:^|[^`])<question>(.*?)</question>")
	noChangePattern = lazy.Regexp("(?s)(?:^|[^`])<no-change>(.*?)</no-change>")

	saysNoChange = lazy.Regexp(`(?i)\b(no (\w+ ){0,2}(changes?|work|edits?) (\w+ )?(needed|necessary|required)` +
		`|(needs?|requires?) no (\w+ )?changes?` +
		`|nothing ((left|more|else|further|new|here|for me) ){0,2}to (do|change|build|implement)` +
		`|already ((been|fully|completely|correctly) ){0,2}(implemented|satisfied|done|complete|built|in place))\b`)
	// endsInDoubt matches a text whose last clause denies or only supposes what comes next, as "It is not " does.
	endsInDoubt = lazy.Regexp(`(?i)(\b(not|never|cannot|nothing|none|neither|if|whether|unless)|n['’]t)\b[^.,;:!?]*$`)
	// endsInQuestion matches a line with a question mark that ends a sentence, unlike that of a URL or an operator.
	endsInQuestion = lazy.Regexp(`[\pL\pN)\x60"'*][?？][*_)"]*( |$)`)
	asksPolitely   = lazy.Regexp(`(?i)\bplease (decide|choose|confirm|clarify|advise|tell me|specify|provide)\b`)
)

// tagged returns the text in the first tag of a message that is not repeated from the prompt, or "".
func tagged(pattern lazy.Pattern, message, prompt string) string {
	for _, match := range pattern.FindAllStringSubmatch(message, -1) {
		if !strings.Contains(prompt, ">"+match[1]+"</") {
			return text.Line(match[1], maxWords)
		}
	}
	return ""
}

// Untestable returns the reason for which an agent's last message claims that no test can show its change, or "".
func Untestable(message, prompt string) string { return tagged(claimPattern, message, prompt) }

// Question returns what an agent's last message asks the user in the tag for that, or "".
func Question(message, prompt string) string { return tagged(questionPattern, message, prompt) }

// WhyUnchanged reads the last message of an agent that has changed nothing. It returns the reason why no change is
// needed, or else the question that the agent has stopped to ask. Models often leave the tags out, so plain words count
// too, and there a closing question comes first. Either goes to a reviewer or to the user, and so decides nothing by
// itself.
func WhyUnchanged(message, prompt string) (noChange, question string) {
	if reason := tagged(noChangePattern, message, prompt); reason != "" {
		return reason, ""
	}
	own := slices.DeleteFunc(nonBlankLines(message), repeats(prompt))
	if asked := closingQuestion(own); asked != "" {
		return "", asked
	}
	if i := slices.IndexFunc(own, claimsNoChange); i >= 0 {
		return text.Line(strings.Join(own[i:], " "), maxWords), ""
	}
	return "", ""
}

// repeats returns a function that reports whether a line of a message is repeated from a prompt.
func repeats(prompt string) func(line string) bool {
	promptLines := nonBlankLines(prompt)
	return func(line string) bool {
		line = strings.TrimSpace(line)
		return slices.ContainsFunc(promptLines, func(given string) bool {
			return line == given || len(given) > 20 && strings.Contains(line, given)
		})
	}
}

// ClosingWords returns an agent's last message, for the host to read its account from. If the agent has printed its
// prompt, that is left out. A line or two from the prompt stay, since the agent may well mean them.
func ClosingWords(message, prompt string) string {
	const maxBytes, maxRepeated = 16 << 10, 2
	if len(message) > maxBytes {
		// The cut is between words, or the host could not mask a secret that it splits.
		isInWord := func(r rune) bool { return !unicode.IsSpace(r) }
		message = strings.TrimLeftFunc(message[len(message)-maxBytes:], isInWord)
	}
	lines := strings.Split(message, "\n")
	own := slices.DeleteFunc(slices.Clone(lines), repeats(prompt))
	if len(lines)-len(own) > maxRepeated {
		return strings.Join(own, "\n")
	}
	return message
}

// claimsNoChange reports whether a line says in plain words that no change is needed.
func claimsNoChange(line string) bool {
	const maxClaims = 10
	return slices.ContainsFunc(saysNoChange().FindAllStringIndex(line, maxClaims), func(match []int) bool {
		return !endsInDoubt.MatchString(line[:match[0]])
	})
}

// closingQuestion returns the question in the last lines of a message, or "".
func closingQuestion(lines []string) string {
	const lastLines = 8 // a question may be followed by its choices
	lines = lines[max(len(lines)-lastLines, 0):]
	i := slices.IndexFunc(lines, func(line string) bool {
		return endsInQuestion.MatchString(line) || asksPolitely.MatchString(line)
	})
	if i < 0 {
		return ""
	}
	// The lines before the question come along as far as there is room.
	for i > 0 && len(strings.Join(lines[i-1:], " ")) <= maxWords {
		i--
	}
	return text.TrimMiddle(text.Line(strings.Join(lines[i:], " "), 8*maxWords), maxWords)
}
