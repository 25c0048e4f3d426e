package agents

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/text"
)

const fatalTag = "<fatal>"

// A tag in backquotes is being talked about, not used.
var fatal = regexp.MustCompile("(?:^|[^`])" + fatalTag + `(?:((?s).*?)</fatal>|(.*))`)

// Fatal returns the reason for which an agent's last message asks to stop the
// run. What the message repeats from the prompt does not count.
func Fatal(message, prompt string) (reason string, found bool) {
	lines := strings.Split(prompt, "\n")
	for i, line := range lines {
		echo := strings.TrimSpace(line)
		if !strings.Contains(echo, fatalTag) {
			continue
		}
		if !isOnlyATag(echo) {
			message = strings.ReplaceAll(message, echo, "")
			// An agent that logs JSON repeats the prompt with its quotes escaped.
			message = strings.ReplaceAll(message, strings.ReplaceAll(echo, `"`, `\"`), "")
			continue
		}
		// An agent may mean this very line, so it is an echo only beside the
		// prompt's line before or after.
		for _, around := range [][]string{lines[max(i-2, 0) : i+1], lines[i:min(i+3, len(lines))]} {
			if passage := strings.TrimSpace(strings.Join(around, "\n")); passage != echo {
				message = strings.ReplaceAll(message, passage, "")
			}
		}
	}
	match := fatal.FindStringSubmatch(message)
	if match == nil {
		return "", false
	}
	return cmp.Or(text.Line(match[1]+match[2], 500), "no reason given"), true
}

func isOnlyATag(line string) bool {
	return line == fatalTag || strings.HasPrefix(line, fatalTag) && strings.HasSuffix(line, "</fatal>")
}
