package testreport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// These samples have only what the parsers read. `scripts/test --toolchains` runs the tools themselves.

func TestReportFiles(t *testing.T) {
	for name, c := range map[string]struct{ file, summary, failures, described string }{
		"TRX": {
			file: "\ufeff" + `<?xml version="1.0" encoding="utf-8"?><TestRun xmlns="urn:example:trx"><Results>
				<UnitTestResult testId="1" testName="Shop.Cart.Adds" outcome="Passed"/>
				<UnitTestResult testId="2" testName="Rounds" outcome="NotExecuted"/>
				<UnitTestResult testId="2" testName="Taxes" outcome="Failed"><Output><ErrorInfo>
				<Message>Expected 12</Message></ErrorInfo></Output></UnitTestResult></Results><TestDefinitions>
				<UnitTest id="1"><TestMethod className="Shop.Cart"/></UnitTest>
				<UnitTest id="2"><TestMethod className="Shop.Cart"/></UnitTest></TestDefinitions></TestRun>`,
			summary:   "1 failed, 1 passed, 1 skipped",
			failures:  "[Shop.Cart > Taxes]",
			described: "Expected 12",
		},
		"RSpec": {
			file: `{"examples": [{"description": "adds", "full_description": "Cart adds", "status": "passed"},
				{"description": "rounds", "full_description": "Cart rounds", "status": "pending"},
				{"description": "taxes", "full_description": "Cart taxes", "status": "failed",
				"file_path": "./spec/cart_spec.rb", "exception": {"class": "E", "message": "expected: 12"}}]}`,
			summary:   "1 failed, 1 passed, 1 skipped",
			failures:  "[spec/cart_spec.rb: Cart > taxes]",
			described: "expected: 12",
		},
		"RSpec that cannot load a file": {
			file:      `{"messages": ["LoadError: cart"], "summary": {"errors_outside_of_examples_count": 1}}`,
			summary:   "1 failed",
			failures:  "[failed to load]",
			described: "LoadError: cart",
		},
	} {
		p := NewParser("/workspace")
		testkit.Must(t, p.ReadFile(strings.NewReader(c.file)))
		report := p.Report()
		testkit.Equal(t, name, report.Summary(), c.summary)
		testkit.Equal(t, name, fmt.Sprint(report.Failures()), c.failures)
		testkit.Equal(t, name+" fails its gate", report.TestsFailed, true)
		testkit.Contains(t, report.Describe(1000), c.described)
	}
}

func reportOf(output string) Report {
	p := NewParser("/workspace")
	_, _ = p.Write([]byte(output))
	return p.Report()
}

func TestMinitest(t *testing.T) {
	const details = `
Finished in 0.001s, 3000.0 runs/s.

  1) Failure:
CartTest#test_tax [test/cart_test.rb:5]:
Expected: 12
  Actual: 10

  2) Skipped:
CartTest#test_rounds [test/cart_test.rb:9]:
Skipped, no message given

3 runs, 2 assertions, 1 failures, 0 errors, 1 skips
`
	for list, tests := range map[string]int{
		".FS\n": 1,
		"CartTest#test_adds = 0.00 s = .\nCartTest#test_tax = 0.00 s = F\nCartTest#test_rounds = 0.00 s = S\n": 3,
	} {
		report := reportOf("# Running:\n\n" + list + details)
		testkit.Equal(t, "summary", report.Summary(), "1 failed, 1 passed, 1 skipped")
		testkit.Equal(t, "failures", fmt.Sprint(report.Failures()), "[CartTest > test_tax]")
		testkit.Equal(t, "named tests", len(report.Tests), tests)
		testkit.Contains(t, report.Describe(1000), "Actual: 10")
	}
}

func TestCompilersErrors(t *testing.T) {
	for line, want := range map[string]string{
		"[ERROR] /workspace/A.java:[3,5] no x":                  "[{A.java 3  no x}]",
		"/workspace/A.java:3: error: no x":                      "[{A.java 3  no x}]",
		"e: file:///workspace/A.kt:3:5 no x":                    "[{A.kt 3  no x}]",
		"[ERROR] /workspace/A.kt: (3, 5) no x":                  "[{A.kt 3  no x}]",
		"/workspace/A.cs(3,5): error CS0103: no x [/A.csproj]":  "[{A.cs 3 CS0103 no x}]",
		"a.c:(.text+0x1a): undefined reference to `x'":          "[{a.c 0  undefined reference to `x'}]",
		"/workspace/A.cs(3,5): warning CS0168: old [/A.csproj]": "[]",
		"[ERROR]   SumTest.adds:3 expected:<5> but was:<-1>":    "[]",
		"[WARNING] /workspace/A.java:[3,5] old":                 "[]",
	} {
		testkit.Equal(t, line, fmt.Sprint(reportOf(line+"\n").Findings), want)
	}
}

func TestWarningsBeforeTheTestsAreNoFindings(t *testing.T) {
	const warning = "/workspace/a.js\n  1:2  warning  Too long  max-len\n\n"
	testkit.Equal(t, "alone", reportOf(warning).Summary(), "1 finding")
	testkit.Equal(t, "before tests", reportOf(warning+"TAP version 13\nok 1 a\n1..1\n").Summary(), "1 passed")
}
