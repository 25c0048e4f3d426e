package agent

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const fatalTag = "<fatal>"

var (
	// None of these matches a tag in backquotes, which is being talked about and not used.
	fatalPattern   = lazy.Regexp("(?:^|[^`])" + fatalTag + `(?:((?s).*?)</fatal>|(.*))`)
	handoffPattern = lazy.Regexp("(?s)(?:^|[^`])<handoff>(.*?)(?:</handoff>|$)")
	claimPattern   = lazy.Regexp("(?s)(?:^|[^`])<untestable>(.*?)</untestable>")

	// jsonEscapes undoes the escapes with which an agent that logs JSON repeats the prompt.
	jsonEscapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`)
	// quotedBlankLine matches a blank line as an agent that quotes the prompt shows it.
	quotedBlankLine = lazy.Regexp(`^\w*[>|:]$`)
)

// Fatal returns the reason for which an agent's last message asks to stop the run. What the message repeats from the
// prompt does not count.
func Fatal(message, prompt string) (reason string, found bool) {
	own := withoutEchoedTags(nonBlankLines(message), nonBlankLines(prompt))
	match := fatalPattern.FindStringSubmatch(strings.Join(own, "\n"))
	if match == nil {
		return "", false
	}
	return cmp.Or(text.Line(match[1]+match[2], 500), "no reason given"), true
}

// withoutEchoedTags removes from a message's lines each line of the prompt that has the fatal tag.
func withoutEchoedTags(message, prompt []string) []string {
	repeats := func(i, j int) bool {
		return i >= 0 && i < len(message) && j >= 0 && j < len(prompt) && strings.Contains(message[i], prompt[j])
	}
	own := make([]string, len(message))
	for i := range message {
		own[i] = message[i]
		for j, line := range prompt {
			// An agent may really mean a line that is only the tag. Such a line counts as an echo only if the
			// prompt's line before or after it is repeated too.
			if strings.Contains(line, fatalTag) && (!isOnlyATag(line) || repeats(i-1, j-1) || repeats(i+1, j+1)) {
				own[i] = strings.ReplaceAll(own[i], line, "")
			}
		}
	}
	return own
}

func nonBlankLines(s string) []string {
	var lines []string
	for line := range strings.Lines(jsonEscapes.Replace(s)) {
		line = strings.TrimSpace(line)
		if line != "" && !quotedBlankLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func isOnlyATag(line string) bool {
	return line == fatalTag || strings.HasPrefix(line, fatalTag) && strings.HasSuffix(line, "</fatal>")
}

// Handoff returns the words with which an agent's last message leaves the rest of its work to a fresh agent. If there
// are none, it returns the message.
func Handoff(message, prompt string) (words string, found bool) {
	if !strings.Contains(message, "<handoff>") && strings.HasSuffix(strings.TrimSpace(message), "</handoff>") {
		message = "<handoff>" + message // the opening tag was before the last lines, which are all that is kept
	}
	match := handoffPattern.FindStringSubmatch(message)
	if match == nil || strings.Contains(prompt, "<handoff>"+match[1]) {
		return message, false
	}
	return strings.TrimSpace(match[1]), true
}
