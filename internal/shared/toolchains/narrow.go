package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Narrow returns a script that runs, in the gate's folder, only the tests in some of the project's files. It keeps the
// gate's options and build steps, leaves out its linters and coverage, and goes on after a failure. ok is false if the
// whole gate has to run: its command is not understood, a file is a helper or a fixture, or no file is for this gate.
func Narrow(tree gate.Tree, g gate.Gate, files []string) (script string, ok bool) {
	n := narrowing{directory: rootOf(tree).at(g.Dir), gate: g, files: files}
	script = n.script(g.Command, 0)
	if n.failed || n.runners != 1 || strings.Contains(g.Command, gate.FilesPlaceholder) {
		return "", false
	}
	return script, true
}

// A narrowing rewrites a gate's command, and the scripts that it calls.
type narrowing struct {
	directory
	gate    gate.Gate
	files   []string
	runners int // how many test runners it has found
	failed  bool
}

var (
	// checkCommand matches the commands that neither build nor run tests.
	checkCommand = lazy.Regexp(`^(xo|eslint|(semi|ts-)?standard|jshint|oxlint|biome|prettier|stylelint|tsd|tstyche|` +
		`attw|publint|knip|(vue-)?tsc .*--noEmit|(c8|nyc) (report|check-coverage)|ruff|flake8|pylint|mypy|pyright|` +
		`black|isort|coverage (report|xml|html|json|lcov)|go vet|go tool cover|golangci-lint|staticcheck)( |$)`)
	// checkName matches the names of scripts and targets that do the same.
	checkName = lazy.Regexp(`^(test[:-])?(lint|vet|format|fmt|prettier|type-?check|mypy)([:-]|$)`)
)

func (n *narrowing) script(script string, depth int) string {
	if depth > maxNesting {
		n.failed = true
		return ""
	}
	var kept []string
	for _, s := range stepsOf(script) {
		if command := n.step(s, depth); command != "" {
			kept = append(kept, command)
		}
	}
	return strings.Join(kept, " && ")
}

// step returns what runs in place of a step, which may be nothing.
func (n *narrowing) step(s step, depth int) string {
	if call, ok := s.scriptCall(n.directory); ok {
		return n.packageScript(s, call, depth)
	}
	if call, ok := s.makeCall(n.directory); ok {
		return n.makeTarget(call, depth)
	}
	if call, ok := s.runnerCall(); ok {
		n.runners++
		return n.runner(call)
	}
	if _, check := s.find(checkCommand); check != nil || s.startsWith("echo") {
		return ""
	}
	if s.startsWith("cd") && depth == 0 && n.tree.HasFolder(n.path(s.words[len(s.words)-1])) {
		n.directory = n.child(s.words[len(s.words)-1])
		return s.source
	}
	// An unknown step before the runner may build what it needs. One after it may be what runs the files.
	if n.runners > 0 || s.words == nil || s.startsWith("cd", "pushd") {
		n.failed = true
	}
	return s.source
}

// packageScript writes out a script and the one that runs before it, with what their package manager would set.
func (n *narrowing) packageScript(s step, call scriptCall, depth int) string {
	if checkName.MatchString(call.name) {
		return ""
	}
	isModernYarn := call.manager == "yarn" && usesModernYarn(nodeWorkspaceRoot(n.directory))
	body := call.body()
	if !isModernYarn {
		body = call.scripts["pre"+call.name].Str + "\n" + body
	}
	failedBefore := n.failed
	script := n.script(body, depth+1)
	switch {
	case n.runners == 0 && (n.failed || call.scripts["post"+call.name].Exists()):
		// It only prepares the tests, and so can run as it is.
		n.failed = failedBefore
		return s.source
	case script == "":
		return ""
	case isModernYarn: // it keeps no programs in a folder
		return s.assignments + "yarn exec " + gate.Quote(script)
	}
	var bins []string
	for up := range len(n.above()) + 1 {
		bins = append(bins, "$PWD/"+strings.Repeat("../", up)+nodeModules+"/.bin")
	}
	return s.assignments + `PATH="` + strings.Join(bins, ":") + `:$PATH"` +
		" npm_lifecycle_event=" + gate.Quote(call.name) +
		" npm_package_name=" + gate.Quote(n.packageJSON("name").Str) +
		" npm_package_version=" + gate.Quote(n.packageJSON("version").Str) +
		" sh -c " + gate.Quote(script)
}

func (n *narrowing) makeTarget(call makeCall, depth int) string {
	script := n.script(call.script, depth+1)
	checks := slices.DeleteFunc(call.prerequisites, func(name string) bool { return !checkName.MatchString(name) })
	return call.withRecipe("\n\t@"+strings.ReplaceAll(script, "$", "$$"), repeatOption("-o", checks))
}

// runner returns the command that runs the files' tests.
func (n *narrowing) runner(call runnerCall) string {
	r := call.runner
	if r.target == nil {
		n.failed = true
		return ""
	}
	targets := n.targets(call)
	before, after, ok := call.aroundTargets()
	if !ok || targets == nil {
		n.failed = true
		return ""
	}
	after = append(after, call.naming(n.gate), r.goingOn)
	if r.noCoverage != nil {
		after = append(after, r.noCoverage(n.directory))
	}
	command := func(targets ...string) string {
		words := slices.Concat(before, []string{r.beforeTargets}, targets, after)
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
		return call.assignments + strings.Join(words, " ")
	}
	if r.joinTargets != nil {
		return command(r.joinTargets(targets))
	}
	if len(targets) == 1 || r.oneByOne == nil || !r.oneByOne(n.directory) {
		return command(targets...)
	}
	var each strings.Builder
	for _, target := range targets {
		each.WriteString(command(target) + " || status=1; ")
	}
	return "(status=0; " + each.String() + "exit $status)"
}

// targets returns the quoted arguments that run the files' tests, or nil if there are none or they are not enough.
func (n *narrowing) targets(call runnerCall) []string {
	var targets []string
	for _, name := range n.files {
		file, isInside := strings.CutPrefix(name, strings.TrimPrefix(n.dir+"/", "/"))
		isForRunner := isInside && slices.Contains(call.toolchain.tests.extensions, path.Ext(name))
		if !isForRunner && HasTestName(name) && MayHoldTests(name) && path.Ext(name) != "" {
			continue
		}
		target, ok := call.runner.target(n.directory, file)
		// Only Go can tell which tests a fixture is for.
		isFixture := dataFolder.MatchString(file) && target == file
		if !ok || !isInside || isFixture || strings.HasPrefix(target, "-") {
			return nil
		}
		if target != "" {
			targets = append(targets, gate.Quote(target))
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// aroundTargets returns the words that go before and after the targets. These take the place of the command's own.
func (c runnerCall) aroundTargets() (before, after []string, ok bool) {
	r := c.runner
	kept := slices.Concat(c.launchersWithoutCoverage(), c.written[c.program:c.options])
	place := -1
	for i := c.options; i < len(c.words); i++ {
		option, _, hasValue := strings.Cut(c.words[i], "=")
		words := c.written[i : i+1]
		isOption := strings.HasPrefix(option, "-")
		valueFollows := isOption && !hasValue && !r.switches.MatchString(option) &&
			i+1 < len(c.words) && !strings.HasPrefix(c.words[i+1], "-")
		if valueFollows {
			words = c.written[i : i+2]
			i++
		}
		switch {
		case r.endsOptions(option):
			return nil, nil, false
		case r.dropped.MatchString(option):
		case isOption, r.keepsArguments, isSetupFile(option):
			kept = append(kept, words...)
		case place < 0:
			place = len(kept)
		}
	}
	if place < 0 {
		place = len(kept)
	}
	return slices.Clone(kept[:place]), kept[place:], true
}

// isSetupFile reports whether an argument names a helper, which the runner then loads beside the tests.
func isSetupFile(argument string) bool {
	return nodeSource.MatchString(argument) && !HasTestName(argument) && helperName.MatchString(argument)
}

// loadsCode matches the words after c8 or nyc that do more than measure coverage.
var loadsCode = lazy.Regexp(`^(node|npx|(cross-)?env|-i|--require(=.*)?)$`)

func (c runnerCall) launchersWithoutCoverage() []string {
	words := c.words[:c.program]
	at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "c8" || path.Base(word) == "nyc" })
	if at < 0 || slices.ContainsFunc(words[at:], loadsCode.MatchString) {
		return c.written[:c.program]
	}
	return c.written[:at]
}
