package agent

import (
	"cmp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const fatalTag = "<fatal>"

var (
	// A tag in backquotes is being talked about, not used.
	fatal = lazy.Regexp("(?:^|[^`])" + fatalTag + `(?:((?s).*?)</fatal>|(.*))`)
	// An agent that logs JSON repeats the prompt with these.
	unescape = strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace
	// A blank line, as an agent that quotes the prompt shows it.
	emptyQuote = lazy.Regexp(`^\w*[>|:]$`)
)

// Fatal returns the reason for which an agent's last message asks to stop the
// run. What the message repeats from the prompt does not count.
func Fatal(message, prompt string) (reason string, found bool) {
	said, given := nonBlankLines(message), nonBlankLines(prompt)
	repeats := func(i, j int) bool {
		return i >= 0 && i < len(said) && j >= 0 && j < len(given) && strings.Contains(said[i], given[j])
	}
	own := make([]string, len(said))
	for i := range said {
		own[i] = said[i]
		for j, line := range given {
			// An agent may mean a line that is only the tag, so that is an
			// echo only beside the prompt's line before or after.
			if strings.Contains(line, fatalTag) && (!isOnlyATag(line) || repeats(i-1, j-1) || repeats(i+1, j+1)) {
				own[i] = strings.ReplaceAll(own[i], line, "")
			}
		}
	}
	match := fatal.FindStringSubmatch(strings.Join(own, "\n"))
	if match == nil {
		return "", false
	}
	return cmp.Or(text.Line(match[1]+match[2], 500), "no reason given"), true
}

func nonBlankLines(s string) []string {
	var lines []string
	for line := range strings.Lines(unescape(s)) {
		if line = strings.TrimSpace(line); line != "" && !emptyQuote.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func isOnlyATag(line string) bool {
	return line == fatalTag || strings.HasPrefix(line, fatalTag) && strings.HasSuffix(line, "</fatal>")
}

var handoff = lazy.Regexp("(?s)(?:^|[^`])<handoff>(.*?)(?:</handoff>|$)")

// Handoff returns the words with which an agent's last message leaves the rest of
// its work to a fresh agent.
func Handoff(message, prompt string) (words string, found bool) {
	if !strings.Contains(message, "<handoff>") && strings.HasSuffix(strings.TrimSpace(message), "</handoff>") {
		message = "<handoff>" + message // its start is no longer among the last lines
	}
	match := handoff.FindStringSubmatch(message)
	if match == nil || strings.Contains(prompt, "<handoff>"+match[1]) {
		return message, false
	}
	return strings.TrimSpace(match[1]), true
}
