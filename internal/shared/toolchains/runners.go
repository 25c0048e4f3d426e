package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// ReportFolder stands, in a runner's options, for a folder outside the project whose files are read as the gate's
// reports. Whoever runs the gate replaces it.
const ReportFolder = "@REPORTS@"

// A testRunner says how to steer a program that runs tests.
type testRunner struct {
	// start matches its command from the program's base name on. The first group has the words before the options.
	start lazy.Pattern
	// switches matches its usual options that take no value. The word after any other option is kept as its value,
	// which at worst runs more tests.
	switches lazy.Pattern
	// dropped matches the options that a narrowed run leaves out, such as those for coverage.
	dropped lazy.Pattern
	// lastOptions, like "--", are options after which none may be added.
	lastOptions []string

	// naming are the options that make it name each test, and goingOn those that keep it from stopping at a failure.
	naming, goingOn string
	// variable holds options that reach it however it is started. It is given namingEnv and goingOnEnv.
	variable, namingEnv, goingOnEnv string

	// target returns the argument that runs a file's tests. The file's path is relative to the folder. ok is false
	// if the file is there for other tests, and the argument is empty if the file is not for this runner. It is nil
	// if the runner cannot be limited to files, and then switches and dropped are not set either.
	target func(d directory, file string) (argument string, ok bool)
	// beforeTargets is the option that the targets follow, if they need one.
	beforeTargets string
	// joinTargets makes one argument of all the targets. It may be nil.
	joinTargets func([]string) string
	// keepsArguments means that the targets only filter what the command's own arguments choose.
	keepsArguments bool
	// noCoverage returns the option that turns off the coverage which its settings ask for. It may be nil.
	noCoverage func(d directory) string
	// oneByOne reports whether each target needs a run of its own, because one that does not load stops the others.
	// It may be nil.
	oneByOne func(d directory) bool
}

func (r testRunner) endsOptions(word string) bool {
	return word == "--" || slices.Contains(r.lastOptions, word)
}

// fileEndingIn is the target of a runner that is given its test files, whose names all end alike.
func fileEndingIn(suffix string) func(directory, string) (string, bool) {
	return func(_ directory, file string) (string, bool) { return file, strings.HasSuffix(file, suffix) }
}

var goRunners = []testRunner{{
	start:       lazy.Regexp(`^(go test)( |$)`),
	switches:    lazy.Regexp(`^--?(v|race|short|json|cover|failfast|trimpath)$`),
	dropped:     lazy.Regexp(`^--?(cover(mode|pkg|profile)?|failfast)$`),
	lastOptions: []string{"-args"},
	naming:      "-v",
	variable:    "GOFLAGS",
	// Unlike -v, this means nothing to go build and the other commands.
	namingEnv: "-test.v=true",
	target:    goPackageOf,
}}

// goPackageOf returns the package that a test file, or a file in its testdata, belongs to.
func goPackageOf(d directory, file string) (string, bool) {
	dir, _, isData := strings.Cut("./"+file, "/testdata/")
	if !isData {
		dir = path.Dir(file)
	}
	pkg := d.child(dir)
	if !isData && !strings.HasSuffix(file, "_test.go") || !pkg.has("*_test.go") {
		return "", false
	}
	for inner := path.Clean(dir); inner != "."; inner = path.Dir(inner) {
		if d.first(inner+"/go.mod") != "" {
			return "", true // it is in another module
		}
	}
	return "./" + path.Clean(dir), true
}

var pythonRunners = []testRunner{
	{
		start: lazy.Regexp(`^(py\.?test)( |$)`),
		switches: lazy.Regexp(`^(-[qvxsl]+|-[rnW].+|--(verbose|quiet|exitfirst|strict(-\w+)?|doctest-modules|` +
			`cov-(branch|append)|no-(cov|header)|disable-warnings|showlocals))$`),
		noCoverage: pytestNoCoverage,
		dropped:    lazy.Regexp(`^--cov(-[a-z-]+)?$`),
		naming:     "--verbosity=1",
		goingOn:    "--maxfail=0",
		variable:   "PYTEST_ADDOPTS",
		// A -q on the command line takes 1 from the verbosity. From version 8 on, the two settings hold in any case.
		namingEnv:  "--verbosity=2 -o verbosity_test_cases=1 -o verbosity_assertions=1",
		goingOnEnv: "--maxfail=0 --continue-on-collection-errors",
		target:     pythonFile,
	},
	{
		// Discovery decides how a test is imported and named, so it stays, and is given the file's name to look for.
		start:          lazy.Regexp(`^(unittest discover)( |$)`),
		switches:       unittestSwitches,
		dropped:        failFast,
		naming:         "-v",
		target:         pythonFileName,
		beforeTargets:  "-p",
		keepsArguments: true,
		oneByOne:       always,
	},
	{
		start:    lazy.Regexp(`^(unittest)( |$)`),
		switches: unittestSwitches,
		dropped:  failFast,
		naming:   "-v",
		target:   pythonFile,
		oneByOne: always,
	},
	{
		start:          lazy.Regexp(`^((manage\.py|django-admin|django) test)( |$)`),
		switches:       unittestSwitches,
		dropped:        failFast,
		naming:         "-v 2",
		target:         pythonFileName,
		beforeTargets:  "-p",
		keepsArguments: true,
		oneByOne:       always,
	},
}

var (
	unittestSwitches = lazy.Regexp(`^(-[vqfbc]+|--(verbose|quiet|failfast|buffer|catch|locals))$`)
	failFast         = lazy.Regexp(`^(-f|--failfast)$`)
	pythonTest       = lazy.Regexp(`(?m)^\s*(async )?def test`)
	coverageAdded    = lazy.Regexp(`(?m)^addopts\s*=[^\n#]*(\n[ \t]+[^\n#]*)*--cov\b`)
)

func always(directory) bool { return true }

func pythonFile(d directory, file string) (string, bool) {
	return file, path.Ext(file) == ".py" && HasTestName(file) && pythonTest.MatchString(d.read(file))
}

func pythonFileName(d directory, file string) (string, bool) {
	_, ok := pythonFile(d, file)
	return path.Base(file), ok
}

// pytestNoCoverage returns an option that pytest knows only if the plugin for coverage is installed.
func pytestNoCoverage(d directory) string {
	for _, name := range []string{"pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		if coverageAdded.MatchString(d.read(name)) {
			return "--no-cov"
		}
	}
	return ""
}

var nodeRunners = []testRunner{
	{
		start: lazy.Regexp(`^(node|tsx)( -\S+( [^-]\S*)?)* --test( |$)`),
		switches: lazy.Regexp(`^--(experimental-(test|vm|strip|transform)-[a-z-]+|test(-only|-force-exit)?|` +
			`no-warnings|enable-source-maps)$`),
		dropped: lazy.Regexp(`^--(experimental-test-coverage|test-coverage-[a-z]+)$`),
		target:  nodeFile,
	},
	{
		start: lazy.Regexp(`^(jest(\.js)?|(react-scripts|craco) test)( |$)`),
		switches: lazy.Regexp(`^(-i|--(ci|verbose|silent|coverage|runInBand|forceExit|detectOpenHandles|` +
			`passWithNoTests|no-[a-z-]+))$`),
		dropped:       lazy.Regexp(`^(-b|--(bail|coverage|collectCoverage))$`),
		naming:        "--verbose",
		goingOn:       "--bail=0",
		noCoverage:    func(directory) string { return "--coverage=false" },
		target:        nodeFile,
		beforeTargets: "--runTestsByPath",
	},
	{
		start:      lazy.Regexp(`^(vitest(\.mjs)?( run)?)( |$)`),
		switches:   lazy.Regexp(`^--(run|coverage|globals|silent|typecheck|passWithNoTests|no-[a-z-]+)$`),
		dropped:    lazy.Regexp(`^--(bail|coverage(\..+)?)$`),
		naming:     "--reporter=verbose",
		goingOn:    "--bail=0",
		noCoverage: func(directory) string { return "--coverage.enabled=false" },
		target:     nodeFile,
	},
	{
		start:    lazy.Regexp(`^(_?mocha(\.js)?)( |$)`),
		switches: lazy.Regexp(`^(-[bcp]|--(bail|recursive|exit|check-leaks|colors?|parallel|forbid-\w+|no-[a-z-]+))$`),
		dropped:  lazy.Regexp(`^(-b|--bail)$`),
		naming:   "--reporter=spec",
		goingOn:  "--no-bail",
		target:   mochaFile,
		oneByOne: mochaRunsOnlyItsArguments,
	},
	{
		start:    lazy.Regexp(`^(ava)( |$)`),
		switches: lazy.Regexp(`^(-[vst]|--(verbose|serial|tap|fail-fast|no-[a-z-]+))$`),
		dropped:  lazy.Regexp(`^--fail-fast$`),
		goingOn:  "--no-fail-fast",
		target:   nodeFile,
	},
}

var (
	nodeSource = lazy.Regexp(`\.[cm]?[jt]sx?$`)
	nodeTest   = lazy.Regexp("(?m)^\\s*(await )?(test|it|describe|suite)(\\.\\w+)*\\s*[(`]")
	mochaSpec  = lazy.Regexp(`\bspec["']?\s*:`)
)

func nodeFile(d directory, file string) (string, bool) {
	isHelper := !HasTestName(file) && helperName.MatchString(path.Dir(file))
	return file, nodeSource.MatchString(file) && !isHelper && nodeTest.MatchString(d.read(file))
}

// mochaFile refuses a test that has a helper beside it. Mocha loads a folder's files into one process, so the test may
// need the helper without importing it.
func mochaFile(d directory, file string) (string, bool) {
	dir := path.Dir(file)
	siblings := d.child(dir).list("*.js", "*.cjs", "*.mjs", "*.ts")
	hasHelper := slices.ContainsFunc(siblings, func(name string) bool {
		name = path.Join(dir, name)
		isAmongTests := testFolder.MatchString(name) || specFolder.MatchString(name)
		return isAmongTests && !nodeTest.MatchString(d.read(name))
	})
	_, ok := nodeFile(d, file)
	return file, ok && !hasHelper
}

// mochaRunsOnlyItsArguments is false if Mocha's settings name test files, which it then adds to every run.
func mochaRunsOnlyItsArguments(d directory) bool {
	hasSpec := func(name string) bool { return mochaSpec.MatchString(d.read(name)) }
	return !d.packageJSON("mocha.spec").Exists() && !slices.ContainsFunc(d.list(".mocharc*"), hasSpec)
}
