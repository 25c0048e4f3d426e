package roster

import (
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	testFolder = lazy.Regexp(`(^|/)(?i:tests?|__tests?__|__mocks__|e2e|cypress|test[-_]?(utils?|helpers?|support|kit)|[^/]+\.tests?|(unit|integration|functional)[-_]?tests?)/`)
	specFolder = lazy.Regexp(`(^|/)specs?/`)
	dataFolder = lazy.Regexp(`(^|/)(test[-_]?data|_*fixtures?_*|__snapshots__)/`)
	dependency = lazy.Regexp(`(^|/)(node_modules|vendor|site-packages)/`)

	// These three are for a path without its extension.
	testName   = lazy.Regexp(`(^|/)(tests?([-_][^/.]*)?|[^/]*([-_.](tests?|spec)|\.(cy|e2e|test-d)|[a-z0-9](Tests?|IT))|Test[A-Z]\w*)$`)
	setupName  = lazy.Regexp(`(^|/)(conftest|(jest|vitest)[.-]setup)$`)
	helperName = lazy.Regexp(`(?i)(^|[/_.-]|test)(helpers?|utils?|support|common|shared|lib|setup|teardown|mocks?|stubs?|fakes?|factories|data|config|base|conftest|init|mod)([/_.-]|$)`)
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	javaScript = setOf(".js .jsx .mjs .cjs .ts .tsx .mts .cts")
	shell      = setOf(".sh .bash")
	// In these languages any file in a folder of tests may be one.
	scripts = setOf(".sh .bash .zsh .fish .ps1 .t .lua .c .cc .cpp .cxx .zig .jl .tcl .exp .feature .robot .hurl .phpt .rs")
	// In these a test says so in its name.
	programs = setOf(".py .java .kt .scala .groovy .cs .fs .vb .swift .m .rb .php .ex .exs .erl .dart .clj .cljs .hs .ml .elm .gleam .nim .cr .pl .r .R .sql .coffee")
)

// IsTestFile reports whether a path is that of a test, or of something that is
// there for tests: a helper, a fixture or a snapshot.
func IsTestFile(name string) bool {
	stem, ext := splitExt(name)
	switch {
	case testFolder.MatchString(name), dataFolder.MatchString(name), ext == ".snap", ext == ".golden", ext == ".bats":
		return true
	case ext == ".go":
		return strings.HasSuffix(stem, "_test")
	case specFolder.MatchString(name) && (javaScript[ext] || ext == ".rb" || ext == ".lua"):
		return true
	case (ext == ".py" || ext == ".rs") && strings.HasSuffix(stem, "spec"):
		return false
	}
	return (javaScript[ext] || scripts[ext] || programs[ext]) && (testName.MatchString(stem) || setupName.MatchString(stem))
}

// mayHoldTests reports whether a file is worth reading for tests.
func mayHoldTests(name string) bool {
	if path.Ext(name) == ".go" {
		return goCollects(name)
	}
	_, ext := splitExt(name)
	isCode := javaScript[ext] || scripts[ext] || programs[ext] || ext == ".bats" || ext == ""
	return isCode && (ext == ".rs" || IsTestFile(name)) && !dataFolder.MatchString(name) && !dependency.MatchString(name)
}

// standsForTest reports whether a file in which no test was recognised is one
// itself, and not a helper. asserts is whether it asserts outside any function.
func standsForTest(name string, asserts bool) bool {
	stem, ext := splitExt(name)
	base := path.Base(stem)
	if testName.MatchString(stem) && !strings.HasPrefix(strings.ToLower(base), "test") {
		return IsTestFile(name) // utils.test.js tests helpers; test_utils.py is one
	}
	if testName.MatchString(stem) {
		return IsTestFile(name) && (asserts || !helperName.MatchString(base))
	}
	folder := testFolder.FindStringIndex(stem)
	return folder != nil && !helperName.MatchString(stem[folder[1]:]) && (asserts || scripts[ext] || ext == "")
}

func splitExt(name string) (stem, ext string) {
	ext = path.Ext(name)
	return strings.TrimSuffix(name, ext), ext
}

// subject is what a test file is named after: "sum" for test_sum.py and for
// sum.test.js.bak.
func subject(name string) string {
	base, _, _ := strings.Cut(strings.TrimLeft(path.Base(name), "._"), ".")
	return strings.TrimSuffix(strings.TrimPrefix(base, "test_"), "_test")
}
