package testreport

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestProseIsUnknown(t *testing.T) {
	got := parse(`> demo@1.0.0 test
ok
ok then, 3 passed and 1 failed
ok 200 from the server
ok 1 file copied
PASS the salt to main.js
FAIL
Tests: 3 passed
running 4 tests
1..10
Changes:
  - a list
  ✓ a step that is done
  1) a numbered step
▶ building
✔ built in 12ms
error: something went wrong
main.go:12: listening
app.py:3: DeprecationWarning: old
src/a.c:1:2: warning: unused
12:30:45: started
db.example.com:5432: connection refused
<testsuite> is an element
{"Time":"noon"}
==== results ====
panic: not really
`)
	if !reflect.DeepEqual(got, Report{}) {
		t.Errorf("got %+v", got)
	}
}

// These outputs are made up, for tools or options that have no fixture.
func TestVariants(t *testing.T) {
	for name, c := range map[string]struct {
		output, summary, failures string
		partial                   bool
	}{
		"TAP that stops early": {
			output:   "1..3\nok 1 a\nnot ok 2 b\n",
			summary:  "1 failed, 1 passed",
			failures: "b",
			partial:  true,
		},
		"TAP without a plan": {
			output:   "ok 1 a\nnot ok 2\n",
			summary:  "1 failed, 1 passed",
			failures: "unnamed test",
			partial:  true,
		},
		"TAP without numbers": {
			output:   "1..2\nok - a\nnot ok - b # time=3ms\n",
			summary:  "1 failed, 1 passed",
			failures: "b",
		},
		"progress with CR": {
			output:  "10%\r90%\r1..1\r\nok 1 a\r\n",
			summary: "1 passed",
		},
		"a link": {
			output:   "\x1b]8;;file:///a\x1b\\a.c\x1b]8;;\a:1:2: error: no\n",
			summary:  "1 finding",
			failures: "a.c: no",
		},
		"no tests": {
			output:  "no tests ran in 0.01s\n",
			summary: "0 passed",
		},
		"failures without names": {
			output:  "2 failed, 1 passed in 0.10s\n",
			summary: "2 failed, 1 passed",
			partial: true,
		},
		"tsc without a file": {
			output:   "error TS5023: Unknown option.\n",
			summary:  "1 finding",
			failures: "Unknown option. (TS5023)",
		},
		"golangci-lint": {
			output:   "a.go:3:2: unchecked (errcheck)\na.go:9: too long (lll)\n",
			summary:  "2 findings",
			failures: "a.go: unchecked (errcheck)|a.go: too long (lll)",
		},
		"go exits in a test": {
			output:   "--- FAIL: TestA (0.00s)\nbye\nFAIL\tp\t0.1s\n",
			summary:  "2 failed",
			failures: "p.TestA|p [did not finish]",
			partial:  true,
		},
		"go fails in TestMain": {
			output:   "PASS\nleak\nFAIL\tp\t0.1s\n",
			summary:  "1 failed",
			failures: "p [failed outside a test]",
		},
		"go quotes a result": {
			output: "--- FAIL: TestA (0.00s)\n    a_test.go:1: got\n        --- FAIL: TestB (0.00s)\nFAIL\n" +
				"FAIL\tp\t0.1s\n",
			summary:  "1 failed",
			failures: "p.TestA",
		},
		"cargo crashes": {
			output:   "running 2 tests\nstack overflow\nerror: test failed, to rerun pass `--lib`\n",
			summary:  "1 failed",
			failures: "test binary crashed",
			partial:  true,
		},
		"turbo": {
			output: "a:test: cache miss, executing 1f\nb:test: cache bypass, force executing 2e\na:test: 1..1\n" +
				"b:test: 1..1\nb:test: ok 1 x\na:test: not ok 1 y\n",
			summary:  "1 failed, 1 passed",
			failures: "y",
		},
		"xdist": {
			output:   "== test session starts ==\n[gw0] [100%] FAILED a.py::test_a\n== 1 failed in 0.10s ==\n",
			summary:  "1 failed",
			failures: "a.py: test_a",
		},
		"jest repeats": {
			output: "FAIL a.test.js\n  ● a\n\nSummary of all failing tests\nFAIL a.test.js\n  ● a\n\n" +
				"Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n",
			summary:  "1 failed",
			failures: "a.test.js: a",
		},
		"vitest project": {
			output: " RUN  v3.0.0 /workspace\n⎯ Failed Tests 1 ⎯\n FAIL  |web| a.test.js > a\n" +
				"      Tests  1 failed (3)\n",
			summary:  "1 failed",
			failures: "a.test.js: a",
			partial:  true,
		},
		"mocha after a list": {
			output:  "  - a list\n  ✔ built\n\n\n  ✔ a\n\n  1 passing (1ms)\n",
			summary: "1 passed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := parse(c.output)
			testkit.Equal(t, "summary", got.Summary(), c.summary)
			testkit.Equal(t, "failures", strings.Join(got.Failures(), "|"), c.failures)
			testkit.Equal(t, "partial", got.Partial, c.partial)
		})
	}
}

func TestKeysAreStable(t *testing.T) {
	run := func(n int) string {
		return strings.Join(parse(fmt.Sprintf(`a.py:%[1]d: error: Name "x" already defined on line %[1]d  [no-redef]
a.go:%[1]d:2: x redeclared, see /workspace/b.go:%[1]d:4
1..1
not ok 1 reads /tmp/run%[1]d/a at 0xc00001234%[1]d in %[1]dms
`, n)).Failures(), "\n")
	}
	testkit.Equal(t, "keys", run(7), run(81))
	testkit.Contains(t, run(7), "reads <temp> at <address>\n", "see b.go")
}

func TestOnlyTheRootIsCutFromPaths(t *testing.T) {
	got := newResults("/workspace").relative("/workspace/a (file:///workspace/b) /srv/workspace/c /workspace2/d")
	testkit.Equal(t, "paths", got, "a (b) /srv/workspace/c /workspace2/d")
}

func TestJUnitFile(t *testing.T) {
	vitest := fixture(t, "vitest/junit")
	for name, c := range map[string]struct {
		output, file, summary string
		named                 int
		damaged               bool
	}{
		"alone": {
			file:    vitest,
			summary: "2 failed, 3 passed, 2 skipped",
			named:   7,
		},
		"after the same as text": {
			output:  fixture(t, "vitest/verbose"),
			file:    vitest,
			summary: "2 failed, 3 passed, 2 skipped",
			named:   7,
		},
		"after the same as XML": {
			output:  vitest,
			file:    vitest,
			summary: "2 failed, 3 passed, 2 skipped",
			named:   7,
		},
		"names what passed": {
			output:  fixture(t, "pytest/fail"),
			file:    fixture(t, "pytest/junit"),
			summary: "3 failed, 4 passed, 2 skipped",
			named:   9,
		},
		"after another tool": {
			output:  fixture(t, "bats/pass"),
			file:    vitest,
			summary: "2 failed, 5 passed, 2 skipped",
			named:   9,
		},
		"with colour": {
			file:    "<testsuite><testcase name='a'><failure>&#27;[31mno\x00</failure></testcase></testsuite>",
			summary: "1 failed",
			named:   1,
		},
		"cut off": {
			file:    "<testsuite><testcase name='a'/><testca",
			summary: "1 passed",
			named:   1,
			damaged: true,
		},
		"no report": {
			file:    "<html></html>",
			damaged: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := NewParser("/workspace")
			_, _ = p.Write([]byte(c.output))
			testkit.Equal(t, "error", p.ReadFile(strings.NewReader(c.file)) != nil, c.damaged)
			got := p.Report()
			testkit.Equal(t, "summary", got.Summary(), c.summary)
			testkit.Equal(t, "tests named", len(got.Tests), c.named)
			testkit.Equal(t, "partial", got.Partial, c.damaged && c.named > 0)
		})
	}
}

func TestPassingTestsShrinkToOneLine(t *testing.T) {
	got := parse(fixture(t, "jest/many"))
	testkit.Equal(t, "tests named", len(got.Tests), 138)
	testkit.Equal(t, "text", got.Summary()+got.Describe(8000), "138 passed")
}

func TestMuchFailureFitsAPrompt(t *testing.T) {
	// The real output, over and over, with a number on each test's name.
	var output strings.Builder
	one := fixture(t, "jest/verbose")
	runs := 0
	for ; output.Len() < 2<<20; runs++ {
		output.WriteString(strings.ReplaceAll(one, "adds tax", fmt.Sprint("adds tax ", runs)))
	}
	got := parse(output.String())
	testkit.Equal(t, "failures", len(got.Failures()), 2*runs)
	testkit.Equal(t, "partial", got.Partial, false)

	prompt := got.Describe(8000)
	testkit.Contains(t, prompt, "adds tax 0\n", "adds tax 1\n", "Expected: 12")
	more := fmt.Sprintf("\nand %d more", 2*runs-strings.Count(prompt, "FAIL "))
	if len(prompt) > 8000 || !strings.HasSuffix(prompt, more) {
		t.Errorf("%d bytes, which should end in %q:\n%s", len(prompt), more, prompt)
	}
}

func TestBounds(t *testing.T) {
	got := parse("TAP version 13\n", strings.Repeat("ok 2 a\n", maxTests+5), "not ok 3 last\n1..1\n")
	testkit.Equal(t, "passed", got.Passed, maxTests+5)
	testkit.Equal(t, "tests named", len(got.Tests), maxTests+1)
	testkit.Equal(t, "failures", got.Describe(100), "FAIL last")
	testkit.Equal(t, "partial", got.Partial, true)
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for start, repeated := range map[string]string{
		"one line ":              "x",
		"<testsuites>\n":         "<testcase name='a'/>\n",
		"=== RUN   TestA\n":      "    a_test.go:1: a line of the log\n",
		"FAIL a.test.js\n":       "  ● " + strings.Repeat("a long name ", 1000) + "\n",
		"a test$ a\nb test$ b\n": "a test:   ✔ a test that passed\n",
	} {
		p := NewParser("/workspace")
		chunk := []byte(strings.Repeat(repeated, 1<<20/len(repeated)))
		before := heap()
		_, _ = p.Write([]byte(start))
		for range 32 {
			_, _ = p.Write(chunk)
		}
		if grown := heap() - before; grown > 2*maxPrintedXML {
			t.Errorf("32 MB after %q left %d bytes in use", start, grown)
		}
		runtime.KeepAlive(p)
	}
}

func TestChunksAndLineEndsDoNotMatter(t *testing.T) {
	for _, name := range fixtureNames(t) {
		output := fixture(t, name)
		want := parse(output)
		for _, size := range []int{1, 2, 7, 100} {
			p := NewParser("/workspace")
			for chunk := range slices.Chunk([]byte(strings.ReplaceAll(output, "\n", "\r\n")), size) {
				_, _ = p.Write(chunk)
			}
			if got := p.Report(); !reflect.DeepEqual(got, want) {
				t.Errorf("%s in chunks of %d:\ngot  %+v\nwant %+v", name, size, got, want)
			}
		}
	}
}

func TestAnyInput(t *testing.T) {
	var outputs []string
	for _, name := range fixtureNames(t) {
		outputs = append(outputs, fixture(t, name))
	}
	// A piece is random bytes, or lines of a fixture with some of them cut.
	piece := rapid.Custom(func(t *rapid.T) string {
		if rapid.IntRange(0, 4).Draw(t, "kind") == 4 {
			return string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		}
		// Draws favour small numbers, which would leave most fixtures out.
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		lines := strings.SplitAfter(outputs[random.IntN(len(outputs))], "\n")
		for range random.IntN(len(lines)) {
			line := &lines[random.IntN(len(lines))]
			from := random.IntN(len(*line) + 1)
			*line = (*line)[:from] + (*line)[from+random.IntN(len(*line)-from+1):]
		}
		return strings.Join(lines[:1+random.IntN(len(lines))], "")
	})
	control := regexp.MustCompile(`[\x00-\x08\x0b-\x1f]`)

	testkit.Property(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(piece, 8, 32).Draw(t, "pieces")
		budget := rapid.IntRange(-1, 3000).Draw(t, "budget")
		got := parse(pieces...)
		if whole := parse(strings.Join(pieces, "")); !reflect.DeepEqual(got, whole) {
			t.Fatalf("in pieces %+v, whole %+v", got, whole)
		}
		prompt := got.Describe(budget)
		if len(prompt) > max(budget, 0) {
			t.Fatalf("%d bytes for a budget of %d", len(prompt), budget)
		}
		if all := prompt + strings.Join(got.Failures(), "\n"); !utf8.ValidString(all) || control.MatchString(all) {
			t.Fatalf("not fit to show: %q", all)
		}
		for _, piece := range pieces {
			_ = NewParser("/").ReadFile(strings.NewReader(piece))
		}
	})
}

func BenchmarkParser(b *testing.B) {
	for _, name := range []string{
		"jest/fail.colour", "node/tap-fail", "pytest/verbose", "go/json", "go/verbose", "prose",
	} {
		one := "2026-01-02 12:30:45 INFO an ordinary line of some server's log: request served\n"
		if name != "prose" {
			one = fixture(b, name)
		}
		output := []byte(strings.Repeat(one, 2<<20/len(one)))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				p := NewParser("/workspace")
				_, _ = p.Write(output)
				p.Report()
			}
		})
	}
}

func TestFailuresStandUnlessQuotedOrRetried(t *testing.T) {
	for _, name := range fixtureNames(t) {
		got := parse(fixture(t, name))
		// A project may tell Vitest to ignore unhandled errors.
		testkit.Equal(t, name, got.TestsFailed, got.FailureCount() > 0 && name != "vitest/stray")
	}

	failing := fixture(t, "pytest/verbose")
	retried := strings.NewReplacer("FAILED", "PASSED", " ERROR ", " PASSED ").Replace(failing)
	retried, _, _ = strings.Cut(retried, "\n\n====")
	const goFailure = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\n"
	for name, c := range map[string]struct {
		output string
		want   bool
	}{
		"before another run":    {failing + fixture(t, "cargo/pass"), true},
		"before other packages": {fixture(t, "go/verbose") + fixture(t, "go/pass-verbose"), true},
		"dropped by TestMain":   {goFailure + "ok  \tp\t0.1s\n", true},
		"retried":               {failing + retried + "\n== 9 passed in 0.10s ==\n", false},
		"quoted in pytest": {
			"== test session starts ==\na.py::test_a " + failing + "== 1 passed in 0.10s ==\n", false,
		},
		"quoted in Jest": {fixture(t, "bats/fail") + fixture(t, "jest/pass"), false},
		"quoted in go test": {
			"=== RUN   TestB\n" + goFailure + "FAIL\tq\t0.1s\n--- PASS: TestB (0.00s)\nPASS\nok  \tp\t0.1s\n", false,
		},
		"retried in JUnit": {
			"<testsuite><testcase name='a'><failure/></testcase><testcase name='a'/></testsuite>\n", false,
		},
	} {
		testkit.Equal(t, name, parse(c.output).TestsFailed, c.want)
	}
}
