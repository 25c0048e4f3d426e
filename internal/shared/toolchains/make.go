package toolchains

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// makeTool is no language. A Makefile's targets stand in for the gates of the other toolchains in its folder.
var makeTool = &Toolchain{Name: "make", detect: detectMake}

var (
	makefileNames = []string{"GNUmakefile", "makefile", "Makefile"} // in make's order
	makeRule      = lazy.Regexp(`(?m)^([\w][\w./ -]*?)[ \t]*::?([^:=]|$)`)

	// gateTargets are the targets that can serve as each gate. The first that exists does.
	gateTargets = map[gate.Kind][]string{
		gate.Format: {"format-check", "fmt-check", "check-format", "check-fmt"},
		gate.Lint:   {"lint", "vet"},
		gate.Types:  {"typecheck", "type-check", "types", "mypy"},
		gate.Test:   {"test", "tests", "check"},
	}
)

func detectMake(d directory) *detection {
	name := d.first(makefileNames...)
	if name == "" {
		return nil
	}
	makefile := d.read(name)
	targets := targetsOf(makefile)

	found := &detection{fixer: makeCommand(targets, "lint-fix", "fix-lint", "lint_fix")}
	for _, kind := range kinds {
		g := newGate(kind, makeCommand(targets, gateTargets[kind]...))
		g.OnlyPrints = g.Command != "" && isIdleTarget(makefile, strings.TrimPrefix(g.Command, "make "))
		if kind == gate.Format {
			g.Fix = makeCommand(targets, "format", "fmt")
		}
		if g.Command != "" || g.Fix != "" {
			found.scripts = append(found.scripts, g)
		}
	}
	// "install" is not among these targets, because by custom it installs the product.
	if command := makeCommand(targets, "deps", "install-deps", "dependencies"); command != "" {
		found.install = &Install{Command: command, Inputs: append(d.below(d.inputPatterns...), d.path(name))}
	}
	return found
}

func targetsOf(makefile string) []string {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(makefile, -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	return targets
}

// makeCommand returns the command for the first of the wanted targets that exists, or "".
func makeCommand(targets []string, wanted ...string) string {
	for _, target := range wanted {
		if slices.Contains(targets, target) {
			return "make " + target
		}
	}
	return ""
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
