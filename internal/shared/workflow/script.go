package workflow

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	aptInstall  = lazy.Regexp(`\bapt(?:-get)?(?: +-\S+)* +install +([^;&|#\n]*)`)
	packageName = lazy.Regexp(`^[a-z0-9][a-z0-9+.-]+$`)

	// runsTests matches a line that runs tests: a runner, a script that is named for them, or a tool's subcommand.
	runsTests = lazy.Regexp(`(?m)(^|&& *)\s*(\w+=\S* +)*(` +
		`((npx|bunx|pnpm|yarn)( exec)? +)?(\S*/)?` +
		`(pytest|ctest|rspec|phpunit|bats|prove|busted|tox|nox|vitest|jest|mocha)\b|` +
		`((ba)?sh +|python3? +)?(\S*/)?(run[-_]?)?tests?(\.\w+|/run\S*)( |$)|` +
		`(make|ninja)( +[\w./=-]+)* +check( |$)|` +
		`[\w./-]+( +[\w./=-]+)* +(tests?|unittest|pytest|rspec|spec|runtest)( |$))`)
	// namesFolder matches a line in which a word such as "test" is no command, but a folder or a message.
	namesFolder = lazy.Regexp(`(?m)^\s*(#|(echo|cd|mkdir|ls|cp|mv|rm|chmod|git)\b|` +
		`.*\b(\w*lint|shellcheck|shfmt|luacheck|flake8|ruff|black|mypy|prettier|rubocop|f(or)?ma?t)\b).*`)
	builds = lazy.Regexp(`\b(configure|autogen|autoreconf|bootstrap|make|cmake|meson|build|compile|deps\.get)\b`)
	// needsRunner matches what only CI's own machine can do.
	needsRunner = lazy.Regexp(`\$\{\{|\b(sudo|apt|apt-get|brew|choco|docker|curl|wget)\b|GITHUB_`)
)

// aptPackages returns the packages that a script installs.
func aptPackages(script string) []string {
	var names []string
	for _, match := range aptInstall.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
		names = append(names, strings.Fields(match[1])...)
	}
	return slices.DeleteFunc(names, func(word string) bool { return !packageName.MatchString(word) })
}

// A testScript collects a job's steps that build the project, up to the first that runs its tests.
type testScript struct {
	steps   []string
	isWhole bool
}

// add reports whether it has taken the step as the one that runs the tests.
func (s *testScript) add(run, dir string) bool {
	run = strings.TrimSpace(run)
	commands := namesFolder.ReplaceAllString(run, "")
	isTest := runsTests.MatchString(commands)
	if s.isWhole || needsRunner.MatchString(run+dir) || !isTest && !builds.MatchString(commands) {
		return false
	}
	if strings.Contains(run, "\n") { // as GitHub runs it
		run = "bash -ec " + gate.Quote(run)
	}
	if dir != "" {
		run = "cd " + gate.Quote(dir) + " && " + run
	}
	if strings.Contains(run, "cd ") || strings.ContainsAny(run, ";|") { // each step has a shell of its own
		run = "(" + run + ")"
	}
	s.steps = append(s.steps, run)
	s.isWhole = isTest
	return isTest
}

func (s *testScript) command() string {
	if !s.isWhole {
		return ""
	}
	return strings.Join(s.steps, " && ")
}
