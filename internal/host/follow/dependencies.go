package follow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
)

var (
	// dependsOn matches the words that start a ticket's dependencies, and then any that follow in the same line.
	dependsOn = lazy.Regexp(`(?i)\b(?:depends on|blocked by|waits for|requires|dependencies)\b[\s:*_]*` +
		`((?:(?:[\s,&]|and\b|issues?\b)*#\d+)*)(.*)`)
	// listedIssue matches an item of a list that starts with an issue.
	listedIssue = lazy.Regexp(`^\s*(?:[-*+]|\d+\.)\s+(?:\[[ xX]\]\s+)?(#\d+)`)
	issueNumber = lazy.Regexp(`#(\d+)`)
)

// namedDependencies returns the issues of the same repository on which a ticket's text says that it depends. They
// follow words such as "Depends on", in the same line or in a list below it.
func namedDependencies(issue forge.Issue) (numbers []int) {
	body := visible(issue.Body)
	if address, found := strings.CutSuffix(issue.URL, strconv.Itoa(issue.Number)); found && address != "" {
		body = strings.ReplaceAll(body, address, "#")
	}
	var named []string
	isInList := false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if item := listedIssue.FindStringSubmatch(line); isInList && item != nil {
			named = append(named, item[1])
		} else if match := dependsOn.FindStringSubmatch(line); match != nil {
			named = append(named, match[1])
			isInList = match[1]+match[2] == ""
		} else if line != "" {
			isInList = false
		}
	}
	for _, match := range issueNumber().FindAllStringSubmatch(strings.Join(named, " "), -1) {
		if n, err := strconv.Atoi(match[1]); err == nil && n != issue.Number && !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
