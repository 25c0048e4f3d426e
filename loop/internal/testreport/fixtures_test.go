package testreport

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// expected is what parsing a fixture must give. Its version in colour, if it has one, must give the same.
type expected struct {
	tools, summary     string
	failures           []string // in any order
	others             []string // the tests that did not fail; nil not to check them
	files              string
	described          []string
	partial, uncounted bool
}

var (
	twoPass    = []string{"adds", "subtracts"}
	cartFails  = []string{"bad.test.js: cart > total > adds tax", "bad.test.js: cart > lists items"}
	cartOthers = []string{
		"cart > starts empty", "cart > total > rounds (skipped)", "cart > ships (skipped)", "adds", "subtracts",
	}
	withBroken = append([]string{"broken.test.js: failed to load"}, cartFails...)
	mochaFails = []string{"cart > lists items", "cart > total > adds tax"}
	pyFails    = []string{
		"test_bad.py: test_saves", "test_bad.py: TestCart::test_tax", "test_bad.py: test_short[b - c]",
	}
	pyOthers = []string{
		"test_adds", "test_subtracts", "TestCart::test_empty", "test_short[a]", "test_rounds (skipped)",
		"test_ships (skipped)",
	}
	unittestFails = []string{
		"test_bad.Cart.test_tax", "test_bad.Cart.test_short", "test_bad.Store.setUpClass",
		"test_broken.py: failed to load",
	}
	unittestOthers = []string{
		"test_good.Sums.test_adds", "test_good.Sums.test_subtracts", "test_bad.Cart.test_rounds (skipped)",
		"test_bad.Cart.test_ships (skipped)",
	}
	goFails = []string{
		"example.com/demo/bad.TestTotal", "example.com/demo/bad.TestTotal/adds_tax",
		"example.com/demo/bad.TestItems",
	}
	goBroken = append([]string{
		"example.com/demo/broken [build failed]", "broken/broken_test.go: undefined: missing",
	}, goFails...)
	goPrintf = "vet/vet.go: fmt.Printf format %d has arg name of wrong type string"
	goDetail = "TestTotal/adds_tax\n    bad_test.go:13: got 10\n        want 12\n"
	goOthers = []string{
		"example.com/demo/good.TestAdds", "example.com/demo/good.TestSubtracts", "example.com/demo/bad.TestEmpty",
		"example.com/demo/bad.TestRounds (skipped)", "example.com/demo/bad.TestTotal/is_free",
	}
	rustFails = []string{"src/lib.rs: tests::adds_tax", "src/lib.rs: tests::refuses", "src/lib.rs: total (doc test)"}

	nodePass = expected{tools: "node:test", summary: "2 passed", others: twoPass}
	nodeFail = expected{
		tools:   "node:test",
		summary: "4 failed, 3 passed, 2 skipped",
		others:  cartOthers,
		files:   "bad.test.mjs broken.test.mjs",
		failures: []string{
			"bad.test.mjs: cart > total > adds tax", "bad.test.mjs: order #1 > is paid",
			"broken.test.mjs: failed to load",
		},
		described: []string{"10 !== 12", "(bad.test.mjs:6:33)", "no money", "Cannot find module 'missing.mjs'"},
	}
	ruffFail = expected{
		tools:     "ruff",
		summary:   "3 findings",
		uncounted: true,
		failures: []string{
			"bad.py: `os` imported but unused (F401)", "bad.py: Undefined name `missing` (F821)",
			"broken.py: Expected an expression (invalid-syntax)",
		},
		described: []string{"bad.py:1: `os`", "bad.py:4: Undefined"},
	}
	silent = expected{uncounted: true}
)

var fixtures = map[string]expected{
	"jest/pass": {tools: "jest", summary: "2 passed", others: twoPass, files: "good.test.js"},
	"jest/many": {tools: "jest", summary: "138 passed", files: "many.test.js"},
	"jest/bail": {
		tools:    "jest",
		summary:  "2 failed, 1 passed, 2 skipped",
		failures: cartFails,
		files:    "bad.test.js",
		partial:  true,
	},
	"jest/fail": {
		tools:     "jest",
		summary:   "2 failed, 3 passed, 2 skipped",
		failures:  withBroken,
		files:     "bad.test.js broken.test.js good.test.js",
		described: []string{"Expected: 12\n    Received: 10\n", "(bad.test.js:4:39)", "Cannot find module './missing'"},
	},
	"jest/verbose": {
		tools:     "jest",
		summary:   "2 failed, 3 passed, 2 skipped",
		failures:  cartFails,
		others:    cartOthers,
		files:     "bad.test.js good.test.js",
		described: []string{"Expected: 12"},
	},

	"vitest/pass": {tools: "vitest", summary: "2 passed", files: "good.test.js"},
	"vitest/fail": {
		tools:     "vitest",
		summary:   "2 failed, 3 passed, 2 skipped",
		failures:  withBroken,
		files:     "bad.test.js broken.test.js good.test.js",
		described: []string{"expected 10 to be 12", "bad.test.js:5:39", "Cannot find module"},
	},
	"vitest/verbose": {
		tools:     "vitest",
		summary:   "2 failed, 3 passed, 2 skipped",
		failures:  cartFails,
		others:    cartOthers,
		files:     "bad.test.js good.test.js",
		described: []string{"expected 10 to be 12"},
	},
	"vitest/stray": {
		tools:     "vitest",
		summary:   "2 failed, 2 passed",
		failures:  []string{"unhandled rejection", "unhandled rejection"},
		files:     "stray.test.js",
		described: []string{"nobody waits"},
	},
	"vitest/junit": {
		tools:     "junit",
		summary:   "2 failed, 3 passed, 2 skipped",
		failures:  cartFails,
		others:    cartOthers,
		files:     "bad.test.js good.test.js",
		described: []string{"expected 10 to be 12"},
	},

	"mocha/pass": {tools: "mocha", summary: "2 passed", others: []string{"sums > adds", "sums > subtracts"}},
	"mocha/dot": {
		tools:     "mocha",
		summary:   "2 failed, 3 passed, 1 skipped",
		failures:  mochaFails,
		described: []string{"10 !== 12"},
	},
	"mocha/hook": {
		tools:     "mocha",
		summary:   "1 failed",
		failures:  []string{`store > "before all" hook for "saves"`},
		described: []string{"no database"},
	},
	"mocha/broken": {
		tools:     "mocha",
		summary:   "1 failed",
		failures:  []string{"failed to load"},
		described: []string{"Cannot find module './missing'"},
		partial:   true,
		uncounted: true,
	},
	"mocha/tap": {
		tools:     "tap",
		summary:   "2 failed, 3 passed, 1 skipped",
		failures:  []string{"cart lists items", "cart total adds tax"},
		described: []string{"10 !== 12"},
	},
	"mocha/fail": {
		tools:     "mocha",
		summary:   "2 failed, 3 passed, 1 skipped",
		failures:  mochaFails,
		described: []string{"10 !== 12", "(bad.js:6:33)"},
		others: []string{
			"sums > adds", "sums > subtracts", "cart > starts empty", "cart > total > rounds (skipped)",
		},
	},
	"mocha/junit": {
		tools:    "junit",
		summary:  "2 failed, 3 passed, 1 skipped",
		files:    "bad.js good.js",
		failures: []string{"bad.js: cart > lists items", "bad.js: cart total > adds tax"},
	},

	"node/tap-pass":   nodePass,
	"node/spec-pass":  nodePass,
	"node/tap-fail":   nodeFail,
	"node/spec-fail":  nodeFail,
	"node/newer-tap":  nodeFail,
	"node/newer-spec": nodeFail,
	"node/junit": {
		tools:    "junit",
		summary:  "2 failed, 1 passed, 2 skipped",
		failures: []string{"adds tax", "is paid"},
	},

	"bats/pass": {tools: "tap", summary: "2 passed", others: twoPass},
	"bats/junit": {
		tools:    "junit",
		summary:  "1 failed, 3 passed, 1 skipped",
		failures: []string{"bad.bats: adds tax"},
		files:    "bad.bats good.bats",
	},
	"bats/fail": {
		tools:     "tap",
		summary:   "1 failed, 3 passed, 1 skipped",
		failures:  []string{"bad.bats: adds tax"},
		files:     "bad.bats",
		others:    []string{"adds", "subtracts", "starts empty", "rounds (skipped)"},
		described: []string{"line 4", "total is 10"},
	},
	"perl/pass": {tools: "tap", summary: "2 passed", others: twoPass},
	"perl/bail": {
		tools:     "tap",
		summary:   "1 failed, 1 passed",
		failures:  []string{"bailed out"},
		described: []string{"no database"},
		partial:   true,
	},
	"perl/fail": {
		tools:     "tap",
		summary:   "2 failed, 2 passed, 2 skipped",
		failures:  []string{"adds tax", "order > is paid"},
		described: []string{"got: '10'"},
		others:    []string{"starts empty", "unnamed test (skipped)", "ships (skipped)", "order > is made"},
	},

	"pytest/pass": {tools: "pytest", summary: "2 passed", files: "test_good.py"},
	"pytest/first": {
		tools:    "pytest",
		summary:  "1 failed, 1 passed",
		failures: pyFails[1:2],
		files:    "test_bad.py",
		partial:  true,
	},
	"pytest/quiet": {
		tools:     "pytest",
		summary:   "3 failed, 4 passed, 2 skipped",
		failures:  pyFails,
		files:     "test_bad.py",
		described: []string{"E       assert 10 == 12"},
	},
	"pytest/fail": {
		tools:    "pytest",
		summary:  "3 failed, 4 passed, 2 skipped",
		failures: pyFails,
		files:    "test_bad.py test_good.py",
		described: []string{
			"test_tax\n    >       assert 10 == 12\n    E       assert 10 == 12\n    test_bad.py:13: AssertionError\n",
			"no database",
		},
	},
	"pytest/verbose": {
		tools:     "pytest",
		summary:   "3 failed, 4 passed, 2 skipped",
		failures:  pyFails,
		files:     "test_bad.py test_good.py",
		described: []string{"assert 5 == 1"},
		others:    pyOthers,
	},
	"pytest/unlisted": {
		tools:    "pytest",
		summary:  "3 failed, 4 passed, 2 skipped",
		files:    "test_bad.py test_good.py",
		failures: []string{"test_saves", "TestCart.test_tax", "test_short[b - c]"},
	},
	"pytest/broken": {
		tools:     "pytest",
		summary:   "1 failed",
		failures:  []string{"test_broken.py: failed to load"},
		files:     "test_broken.py",
		described: []string{"No module named 'missing'"},
		partial:   true,
	},
	"pytest/junit": {
		tools:    "junit",
		summary:  "3 failed, 4 passed, 2 skipped",
		failures: []string{"test_bad > test_saves", "test_bad.TestCart > test_tax", "test_bad > test_short[b - c]"},
	},

	"pytest/unheaded": {
		tools:    "pytest",
		summary:  "3 failed, 4 passed, 2 skipped",
		failures: pyFails,
		others:   pyOthers,
		files:    "test_bad.py test_good.py",
	},

	"unittest/django": {tools: "unittest", summary: "2 passed", others: unittestOthers[:2]},
	"unittest/quiet":  {tools: "unittest", summary: "3 failed, 2 passed, 2 skipped", failures: unittestFails},
	"unittest/verbose": {
		tools:     "unittest",
		summary:   "3 failed, 2 passed, 2 skipped",
		failures:  unittestFails,
		others:    unittestOthers,
		described: []string{"10 != 12", "no database", "No module named 'missing'"},
	},

	"ava/pass": {tools: "ava", summary: "2 passed", others: twoPass},
	"ava/tap":  {tools: "tap", summary: "2 failed, 3 passed, 2 skipped", failures: []string{"adds tax", "is paid"}},
	"ava/fail": {
		tools:     "ava",
		summary:   "2 failed, 2 passed, 3 skipped",
		failures:  []string{"adds tax", "is paid", "broken.test.js: did not finish"},
		others:    []string{"adds", "subtracts", "rounds (skipped)", "refunds (skipped)", "ships (skipped)"},
		described: []string{"- 10", "no money", "Cannot find module"},
	},

	"go/pass":         {tools: "go test", uncounted: true},
	"go/pass-verbose": {tools: "go test", summary: "2 passed", others: goOthers[:2]},
	"go/verbose": {
		tools:     "go test",
		summary:   "3 failed, 4 passed, 1 skipped",
		failures:  goFails,
		others:    goOthers,
		described: []string{goDetail},
	},
	"go/json": {
		tools:     "go test, go vet",
		summary:   "3 failed, 4 passed, 1 skipped, 1 finding",
		failures:  goBroken,
		others:    goOthers,
		described: []string{goDetail},
	},
	"go/fail": {
		tools:     "go test, go vet",
		summary:   "5 failed, 2 findings",
		uncounted: true,
		described: []string{goDetail, "broken/broken_test.go:3: undefined"},
		failures:  append([]string{"example.com/demo/vet [build failed]", goPrintf}, goBroken...),
	},
	"go/panic": {
		tools:     "go test",
		summary:   "1 failed",
		failures:  []string{"example.com/demo/panics.TestIndex"},
		described: []string{"index out of range", "at panics/panics_test.go:5"},
		partial:   true,
		uncounted: true,
	},
	"go/timeout": {
		tools:     "go test",
		summary:   "1 failed",
		failures:  []string{"example.com/demo/slow [did not finish]"},
		described: []string{"timed out", "TestWaits", "at slow/slow_test.go:8"},
		partial:   true,
	},
	"go/vet": {
		tools:     "go vet",
		summary:   "3 findings",
		uncounted: true,
		described: []string{"vet/vet.go:7: self-assignment"},
		failures:  []string{goBroken[1], goPrintf, "vet/vet.go: self-assignment of name"},
	},

	"cargo/pass": {tools: "cargo test", summary: "2 passed", others: twoPass, files: "tests/good.rs"},
	"cargo/first": {
		tools:    "cargo test",
		summary:  "2 failed, 1 passed, 1 skipped",
		failures: rustFails[:2],
		files:    "src/lib.rs",
		partial:  true,
	},
	"cargo/quiet": {
		tools:    "cargo test",
		summary:  "3 failed, 3 passed, 1 skipped",
		failures: []string{"tests::adds_tax", "tests::refuses", rustFails[2]},
		files:    "src/lib.rs",
	},
	"cargo/fail": {
		tools:     "cargo test",
		summary:   "3 failed, 3 passed, 1 skipped",
		failures:  rustFails,
		files:     "src/lib.rs tests/good.rs",
		others:    []string{"tests::starts_empty", "tests::rounds (skipped)", "adds", "subtracts"},
		described: []string{"adds_tax\n    panicked at src/lib.rs:17:9:", "left: 10", "did not panic"},
	},
	"cargo/broken": {
		tools:     "rustc",
		summary:   "1 finding",
		failures:  []string{"src/lib.rs: mismatched types: expected `u32`, found `&str` (E0308)"},
		described: []string{"src/lib.rs:9: "},
		partial:   true,
		uncounted: true,
	},
	"cargo/clippy": {
		tools:     "rustc",
		summary:   "1 finding",
		failures:  []string{"src/lib.rs: unneeded `return` statement (clippy::needless_return)"},
		described: []string{"src/lib.rs:5: "},
		partial:   true,
		uncounted: true,
	},

	"eslint/pass":         silent,
	"tsc/pass":            silent,
	"python/ruff-pass":    silent,
	"python/mypy-pass":    silent,
	"python/ruff":         ruffFail,
	"python/ruff-concise": ruffFail,
	"eslint/fail": {
		tools:     "eslint",
		summary:   "2 findings",
		uncounted: true,
		described: []string{"bad.js:2: ", "broken.js:1: "},
		failures: []string{
			"bad.js: 'missing' is not defined (no-undef)", "broken.js: Parsing error: Unexpected token =",
		},
	},
	"eslint/warnings": {
		tools:     "eslint",
		summary:   "1 finding",
		uncounted: true,
		failures:  []string{"warned.js: 'spare' is assigned a value but never used (no-unused-vars)"},
	},
	"tsc/fail": {
		tools:     "tsc",
		summary:   "2 findings",
		uncounted: true,
		described: []string{"bad.ts:1: ", "bad.ts:2: "},
		failures: []string{
			"bad.ts: Type 'string' is not assignable to type 'number'. (TS2322)",
			"bad.ts: Type '(s: string) => void' is not assignable to type '(n: number) => void'. " +
				"Types of parameters 's' and 'n' are incompatible. Type 'number' is not assignable to type 'string'. " +
				"(TS2322)",
		},
	},
	"python/mypy": {
		tools:     "mypy",
		summary:   "2 findings",
		uncounted: true,
		described: []string{"bad.py:3: ", "bad.py:4: "},
		failures: []string{
			`bad.py: Incompatible types in assignment (expression has type "str", ` +
				`variable has type "int") (assignment)`,
			`bad.py: Name "missing" is not defined (name-defined)`,
		},
	},

	"pnpm/fail": {
		tools:     "jest, mocha",
		summary:   "2 failed, 2 passed",
		failures:  []string{"packages/a/a.test.js: adds tax", "is paid"},
		others:    twoPass,
		files:     "packages/a/a.test.js",
		described: []string{"no money", "Expected: 12"},
	},
}

var wholeFailure = regexp.MustCompile(`to load|not finish|build failed|bailed|unhandled| hook |setUpClass`)

func TestFixtures(t *testing.T) {
	for _, name := range fixtureNames(t) {
		t.Run(name, func(t *testing.T) {
			want, ok := fixtures[strings.TrimSuffix(name, ".colour")]
			if !ok {
				t.Fatal("the table lacks this fixture")
			}
			got := parse(fixture(t, name))
			testkit.Equal(t, "tools", sorted(got.Tools, ", "), want.tools)
			testkit.Equal(t, "summary", got.Summary(), want.summary)
			testkit.Equal(t, "failures", sorted(got.Failures(), "\n"), sorted(want.failures, "\n"))
			testkit.Equal(t, "files", sorted(got.Files, " "), want.files)
			testkit.Equal(t, "partial", got.Partial, want.partial)
			testkit.Equal(t, "counted", got.Counted(), !want.uncounted)
			for _, test := range got.Tests {
				testkit.Equal(t, test.Name+" is whole", test.Whole, wholeFailure.MatchString(test.Name))
			}
			if want.others != nil {
				testkit.Equal(t, "other tests", sorted(others(got), "\n"), sorted(want.others, "\n"))
			}
			testkit.Contains(t, got.Describe(8000), want.described...)
			testkit.Lacks(t, got.Describe(8000), "\x1b", "/workspace", "node_modules", "processImmediate")
		})
	}
}

// Any two tools may follow each other, as in `a; b`.
func TestPairsAddUp(t *testing.T) {
	outputs, reports := map[string]string{}, map[string]Report{}
	for name := range fixtures {
		// JUnit is taken to repeat the text, and warnings give way to failures.
		if !strings.HasSuffix(name, "junit") && name != "eslint/warnings" {
			outputs[name] = fixture(t, name)
			reports[name] = parse(outputs[name])
		}
	}
	for first, a := range reports {
		for second, b := range reports {
			if len(a.Findings) > 0 && len(b.Findings) > 0 && filepath.Dir(first) == filepath.Dir(second) {
				continue // a repeated finding counts once
			}
			if strings.Contains(first, "spec") && hasAnyPrefix(second, "cargo/", "ava/") {
				continue // an indented first line reads as more of Node's last error
			}
			got := parse(outputs[first] + outputs[second])
			const layout = "%d passed, %d failed, %d skipped, %d named:\n%s"
			testkit.Equal(t, first+" then "+second,
				fmt.Sprintf(layout, got.Passed, got.Failed, got.Skipped, len(got.Tests), sorted(got.Failures(), "\n")),
				fmt.Sprintf(layout, a.Passed+b.Passed, a.Failed+b.Failed, a.Skipped+b.Skipped,
					len(a.Tests)+len(b.Tests),
					sorted(append(a.Failures(), b.Failures()...), "\n")))
		}
	}
}

func fixtureNames(t testing.TB) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS("testdata"), "*/*.txt")
	testkit.Must(t, err)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".txt")
	}
	return names
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	testkit.Must(t, err)
	return string(data)
}

func parse(chunks ...string) Report {
	p := NewParser("/workspace")
	for _, chunk := range chunks {
		_, _ = p.Write([]byte(chunk))
	}
	return p.Report()
}

func others(r Report) []string {
	var names []string
	for _, test := range r.Tests {
		switch test.Status {
		case Passed:
			names = append(names, test.Name)
		case Skipped:
			names = append(names, test.Name+" (skipped)")
		}
	}
	return names
}

func sorted(items []string, sep string) string {
	return strings.Join(slices.Sorted(slices.Values(items)), sep)
}
