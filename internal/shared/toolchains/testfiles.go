package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// testFiles says which of a language's files are tests. Unless a field says otherwise, those are the files in a
// folder of tests and the files that are named like one.
type testFiles struct {
	extensions []string
	// suffix, if set, is the only ending by which a file's name, without its extension, makes it a test.
	suffix string
	// inSpecFolder means that the files in spec/ and specs/ are tests too.
	inSpecFolder bool
	// specIsSource means that a name that ends in "spec" is that of a specification, and not of a test.
	specIsSource bool
	// anyName means that any file in a folder of tests may be run as one. Otherwise a test's name says that it is.
	anyName bool
	// inline means that any source file may hold tests.
	inline bool
}

// otherTestFiles is for the languages that have no entry.
var otherTestFiles = []testFiles{
	{
		extensions: strings.Fields(".sh .bash .zsh .fish .ps1 .t .zig .jl .tcl .exp .feature .robot .hurl .phpt"),
		anyName:    true,
	},
	{extensions: []string{".lua"}, anyName: true, inSpecFolder: true},
	{
		extensions: strings.Fields(".swift .m .ex .exs .erl .dart .clj .cljs .hs .ml" +
			" .elm .gleam .nim .cr .pl .r .R .sql .coffee"),
	},
}

// These patterns hold in every language.
var (
	testFolder = lazy.Regexp(`(^|/)(?i:tests?|__tests?__|__mocks__|e2e|cypress|` +
		`test[-_]?(utils?|helpers?|support|kit)|[^/]+\.tests?|(unit|integration|functional)[-_]?tests?)/|` +
		`(^|/)src/[a-z][A-Za-z]*Test/|\.[A-Za-z]+Tests/`)
	specFolder    = lazy.Regexp(`(^|/)specs?/`)
	dataFolder    = lazy.Regexp(`(^|/)(test[-_]?data|_*fixtures?_*|__snapshots__)/`)
	packageFolder = lazy.Regexp(`(^|/)(node_modules|vendor|site-packages)/`)

	// These three are for a path without its extension.
	testName = lazy.Regexp(`(^|/)(tests?([-_][^/.]*)?|` +
		`[^/]*([-_.](tests?|spec)|\.(cy|e2e|test-d)|[a-z0-9](Tests?|IT))|Test[A-Z]\w*)$`)
	setupName  = lazy.Regexp(`(^|/)(conftest|(jest|vitest)[.-]setup)$`)
	helperName = lazy.Regexp(`(?i)(^|[/_.-]|test)(helpers?|utils?|support|common|shared|lib|setup|teardown|` +
		`mocks?|stubs?|fakes?|factories|data|config|base|conftest|init|mod)([/_.-]|$)`)
)

// toolchainFor returns the entry of All that is for the files with an extension, or nil.
func toolchainFor(ext string) *Toolchain {
	for _, t := range All {
		if slices.Contains(t.tests.extensions, ext) {
			return t
		}
	}
	return nil
}

// testFilesFor returns the rules for a file extension, and whether it is that of a known language.
func testFilesFor(ext string) (rules testFiles, known bool) {
	if t := toolchainFor(ext); t != nil {
		return t.tests, true
	}
	for _, other := range otherTestFiles {
		if slices.Contains(other.extensions, ext) {
			return other, true
		}
	}
	return testFiles{}, false
}

// IsTestFile reports whether a path is that of a test, or of something that is there for tests: a helper, a fixture
// or a snapshot.
func IsTestFile(name string) bool {
	stem, ext := splitExt(name)
	if ext == ".snap" || ext == ".golden" || ext == ".bats" {
		return true
	}
	if testFolder.MatchString(name) || dataFolder.MatchString(name) {
		return true
	}
	rules, known := testFilesFor(ext)
	switch {
	case !known:
		return false
	case rules.suffix != "":
		return strings.HasSuffix(stem, rules.suffix)
	case rules.inSpecFolder && specFolder.MatchString(name):
		return true
	case rules.specIsSource && strings.HasSuffix(stem, "spec"):
		return false
	default:
		return testName.MatchString(stem) || setupName.MatchString(stem)
	}
}

// HasTestName reports whether a file is named like a test, as sum.test.js is.
func HasTestName(name string) bool {
	stem, _ := splitExt(name)
	return testName.MatchString(stem)
}

// MayHoldTests reports whether a file is worth reading for tests.
func MayHoldTests(name string) bool {
	ext := path.Ext(name)
	rules, known := testFilesFor(ext)
	if !known && ext != ".bats" && ext != "" {
		return false
	}
	return (rules.inline || IsTestFile(name)) && !dataFolder.MatchString(name) && !packageFolder.MatchString(name)
}

// IsWholeFileTest reports whether a file in which no test was recognized is a test itself, and not a helper.
func IsWholeFileTest(name string) bool {
	stem, ext := splitExt(name)
	if testName.MatchString(stem) {
		// utils.test.js tests helpers, but test_utils.py is one.
		base := path.Base(stem)
		isHelper := strings.HasPrefix(strings.ToLower(base), "test") && helperName.MatchString(base)
		return IsTestFile(name) && !isHelper
	}
	folder := testFolder.FindStringIndex(stem)
	if folder == nil || helperName.MatchString(stem[folder[1]:]) {
		return false
	}
	rules, _ := testFilesFor(ext)
	return rules.anyName || ext == ""
}

func splitExt(name string) (stem, ext string) {
	ext = path.Ext(name)
	return strings.TrimSuffix(name, ext), ext
}
