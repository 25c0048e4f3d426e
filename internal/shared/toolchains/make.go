package toolchains

import (
	"regexp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	makefileNames = []string{"GNUmakefile", "makefile", "Makefile"} // in make's order
	makeRule      = lazy.Regexp(`(?m)^([\w][\w./ -]*?)[ \t]*::?([^:=]|$)`)
)

func targetsOf(makefile string) []string {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(makefile, -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	return targets
}

// isIdleTarget reports whether a target has no prerequisite and a recipe that only prints.
func isIdleTarget(makefile, target string) bool {
	pattern := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(target) + `[ \t]*::?([^;#\n]*)(.*(?:\n\t.*)*)`)
	rules := pattern.FindAllStringSubmatch(makefile, -1)
	for _, rule := range rules {
		prerequisites, recipe := rule[1], rule[2]
		if strings.TrimSpace(prerequisites) != "" || !isIdle(recipe) {
			return false
		}
	}
	return len(rules) > 0
}
