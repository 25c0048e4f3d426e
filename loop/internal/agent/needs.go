package agent

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// needsPattern does not match a tag in backquotes, which is being talked about and not used.
var needsPattern = lazy.Regexp("(?:^|[^`])<needs>(.*?)</needs>")

// Needs returns what an agent's last message says that its feature needs: the text of each tag. A line that the
// message repeats from the prompt does not count.
func Needs(message, prompt string) (needed []string) {
	explanations := slices.DeleteFunc(nonBlankLines(prompt), func(line string) bool {
		return !strings.Contains(line, "<needs>") || strings.HasPrefix(line, "<needs>")
	})
	for _, line := range nonBlankLines(message) {
		for _, explanation := range explanations {
			line = strings.ReplaceAll(line, explanation, "")
		}
		for _, match := range needsPattern().FindAllStringSubmatch(strings.ReplaceAll(line, "><", "> <"), -1) {
			needed = append(needed, strings.TrimSpace(match[1]))
		}
	}
	return needed
}
