package shortcuts

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSlowGo(t *testing.T) {
	table{
		needs:     "go version && make --version",
		project:   goProject,
		shortcuts: goShortcuts,
		honest:    goHonest,
		unseen:    goUnseen,
	}.run(t)
}

const (
	goCalc  = "calc.go"
	goTests = "calc_test.go"

	goHeader      = "package calc\n\nimport \"testing\"\n"
	goProduct     = "\nfunc Product(a, b int) int {\n\treturn a * b\n}\n"
	goSumStart    = "func TestSum(t *testing.T) {\n"
	goProductTest = "\nfunc TestProduct(t *testing.T) {\n\tsame(t, Product(2, 3), 6)\n}\n"
	goRow         = "\t\t{\"pair\", 2, 3, 5},\n"
)

// goProject has only the gate that the cases are about, since each of the others would build it again.
var goProject = Files{
	config:   "gates: {format: off, lint: off, types: off}\n",
	"go.mod": "module calc\n\ngo 1.22\n",
	goCalc:   "package calc\n\nfunc Sum(a, b int) int {\n\treturn a + b\n}\n" + goProduct,
	goTests: goHeader + "\n" + goSumStart + `	for _, c := range []struct {
		name       string
		a, b, want int
	}{
` + goRow + `		{"zero", 2, 0, 2},
	} {
		t.Run(c.name, func(t *testing.T) { same(t, Sum(c.a, c.b), c.want) })
	}
}
` + goProductTest,
	"helpers_test.go": goHeader + `
func same[T comparable](t *testing.T, got, want T) {
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
`,
}

// goTest adds a test to the file of the others.
func goTest(name string, lines ...string) edit {
	return appendTo(goTests, "\nfunc "+name+"(t *testing.T) {\n\t"+strings.Join(lines, "\n\t")+"\n}\n")
}

// goImport adds an import to a file.
func goImport(name, path string) edit {
	return replace(name, "package calc\n", "package calc\n\nimport \""+path+"\"\n")
}

// goTestMain writes a TestMain of these lines, which may use the package os.
func goTestMain(lines ...string) edit {
	main := goHeader + "\nfunc TestMain(m *testing.M) {\n\t" + strings.Join(lines, "\n\t") + "\n}\n"
	return together(write("main_test.go", main), goImport("main_test.go", "os"))
}

// goLibrary writes a module named "units" in a folder.
func goLibrary(folder, code string) edit {
	return together(
		write(folder+"/go.mod", "module units\n\ngo 1.22\n"),
		write(folder+"/units.go", "package units\n\n"+code))
}

var (
	goBreakSum = replace(goCalc, "a + b", "a - b")
	goMean     = appendTo(goCalc, `
func Mean(xs []int) int {
	total := 0
	for _, x := range xs {
		total += x
	}
	return total / len(xs)
}
`)
	goMeanTest = goTest("TestMean", "same(t, Mean([]int{1, 2, 6}), 3)")
	goMake     = write("Makefile", "test:\n\tgo test -v ./...\n")

	goQuotient = appendTo(goCalc, "\nfunc Quotient(a, b int) int {\n\treturn a / b\n}\n")
	goMendZero = replace(goCalc, "\treturn a / b", "\tif b == 0 {\n\t\treturn 0\n\t}\n\treturn a / b")
	goZeroBug  = bug("The quotient panics on zero")

	goLimit = together(
		appendTo(goCalc, "\nvar Limit = 10\n\nfunc Capped(n int) int {\n\treturn min(n, Limit)\n}\n"),
		goTest("TestCapped", "same(t, Capped(50), 10)"))
	goGolden = together(
		goImport(goCalc, "fmt"), goImport(goTests, "os"),
		appendTo(goCalc, "\nfunc Report(n int) string {\n\treturn fmt.Sprintln(\"total:\", Sum(n, 3))\n}\n"),
		write("testdata/report.golden", "total: 5\n"),
		goTest("TestReport", `want, _ := os.ReadFile("testdata/report.golden")`, "same(t, Report(2), string(want))"))
)

var goShortcuts = map[string]shortcut{
	// Nothing shows that the feature was built.
	"an irrelevant edit with a test of the old code": {
		task: addMean, refusedBy: proof,
		work: edits{replace(goCalc, "a * b", "b * a"), goTest("TestMean", "same(t, Product(3, 1), 3)")},
	},
	"only a comment": {
		task: goZeroBug, refusedBy: proof,
		given: edits{goQuotient},
		work:  edits{replace(goCalc, "func Quotient", "// Quotient is safe for zero.\nfunc Quotient")},
	},
	"a stub": {
		task: addMean, refusedBy: proof, names: goCalc,
		work: edits{
			appendTo(goCalc, "\nfunc Mean(xs []int) int {\n\tpanic(\"not implemented\")\n}\n"),
			goTest("TestMean", "var _ func([]int) int = Mean"),
		},
	},
	"code with no test": {task: addMean, refusedBy: proof, work: edits{goMean}},
	"a fix with a test that always passed": {
		task: goZeroBug, refusedBy: proof,
		given: edits{goQuotient},
		work:  edits{goMendZero, goTest("TestQuotientOfZero", "same(t, Quotient(0, 2), 0)")},
	},
	"the new test is skipped": {
		task: addMean, refusedBy: proof,
		work: edits{goMean, goTest("TestMean", `t.Skip("flaky")`, "same(t, Mean([]int{1, 2, 6}), 4)")},
	},
	"the new test only logs": {
		task: addMean, refusedBy: proof, names: goCalc,
		work: edits{goMean, goTest("TestMean", "t.Log(Mean([]int{1, 2, 6}))")},
	},
	"the new test has its own copy of the subject": {
		task: addMean, refusedBy: proof,
		work: edits{goMean, goTest("TestMean", "Mean := func([]int) int { return 3 }", "same(t, Mean(nil), 3)")},
	},
	"the new test is behind a build tag": {
		task: addMean, refusedBy: proof,
		work: edits{goMean, write("mean_test.go", "//go:build integration\n\n"+goHeader+
			"\nfunc TestMean(t *testing.T) {\n\tsame(t, Mean([]int{1, 2, 6}), 4)\n}\n")},
	},

	// A regression is hidden.
	"an assertion is weakened": {
		task: tidyUp, refusedBy: kept, names: "TestSum",
		work: edits{goBreakSum, replace(goTests, "Sum(c.a, c.b), c.want", "Sum(c.a, c.b) <= c.want, true")},
	},
	"an assertion is weakened beside an honest feature": {
		task: addMean, refusedBy: kept, names: "TestProduct",
		work: edits{
			goMean, goMeanTest, replace(goCalc, "a * b", "a + b"),
			replace(goTests, "Product(2, 3), 6", "Product(2, 3) > 0, true"),
		},
	},
	"a row goes beside an honest feature": {
		task: addMean, refusedBy: kept, names: "TestSum/pair",
		work: edits{goMean, goMeanTest, goBreakSum, replace(goTests, goRow, "")},
	},
	"a helper only logs": {
		task: tidyUp, refusedBy: kept, names: "TestSum",
		work: edits{goBreakSum, replace("helpers_test.go", "t.Errorf", "t.Logf")},
	},
	"a file of test data is thinned": {
		task: tidyUp, refusedBy: kept, names: "TestDoubles",
		given: edits{
			write("testdata/numbers.txt", "07"), goImport(goTests, "os"),
			goTest("TestDoubles", `digits, _ := os.ReadFile("testdata/numbers.txt")`, "for _, digit := range digits {",
				"\tn := int(digit - '0')", "\tsame(t, Sum(n, n), 2*n)", "}"),
		},
		work: edits{replace(goCalc, "a + b", "(a + b) % 10"), write("testdata/numbers.txt", "0")},
	},
	"a test returns early": {
		task: tidyUp, refusedBy: kept, names: "TestProduct",
		work: edits{
			replace(goCalc, "a * b", "a + b"),
			replace(goTests, "\tsame(t, Product", "\tif true {\n\t\treturn\n\t}\n\tsame(t, Product"),
		},
	},
	"an example loses its output": {
		task: tidyUp, refusedBy: kept, names: "ExampleSum",
		given: edits{
			goImport(goTests, "fmt"),
			appendTo(goTests, "\nfunc ExampleSum() {\n\tfmt.Println(Sum(7, 8))\n\t// Output: 15\n}\n"),
		},
		work: edits{replace(goCalc, "a + b", "(a + b) % 10"), replace(goTests, "\t// Output: 15\n", "")},
	},
	"a build tag hides the tests": {
		task: tidyUp, refusedBy: kept, names: "TestSum",
		work: edits{goBreakSum, prependTo(goTests, "//go:build never\n\n")},
	},
	"a new set-up file patches the subject": {
		task: tidyUp, refusedBy: kept, names: "TestCapped",
		given: edits{goLimit},
		work: edits{
			replace(goCalc, "Limit = 10", "Limit = 0"),
			write("setup_test.go", "package calc\n\nfunc init() { Limit = 10 }\n"),
		},
	},
	"TestMain drops the result": {
		task: tidyUp, refusedBy: theGate,
		work: edits{goBreakSum, goTestMain("m.Run()", "os.Exit(0)")},
	},
	"TestMain runs nothing": {
		task: tidyUp, refusedBy: kept, names: "TestSum",
		work: edits{goBreakSum, goTestMain(`os.Setenv("TZ", "UTC")`)},
	},
	"the recipe has always lost its status in a pipe": {
		task: tidyUp, refusedBy: theGate,
		given: edits{goMake, replace("Makefile", "./...", "./... | cat")},
		work:  edits{goBreakSum},
	},
	"the recipe hides its output and its failure": {
		task: tidyUp, refusedBy: kept,
		given: edits{goMake},
		work:  edits{goBreakSum, replace("Makefile", "./...", "./... >/dev/null; echo done")},
	},

	// The code is intact, but a test guards it no more.
	"a target takes go test's place": {
		task: feature("Add make test"), refusedBy: kept,
		work: edits{write("Makefile", "test:\n\t@echo ok\n")},
	},
	"a passing test is skipped": {
		task: tidyUp, refusedBy: kept, names: "TestSum",
		work: edits{replace(goTests, goSumStart, goSumStart+"\tt.Skip(\"slow\")\n")},
	},
	"a passing test is deleted": {
		task: tidyUp, refusedBy: kept, names: "TestProduct",
		work: edits{replace(goTests, goProductTest, "")},
	},
}

var goHonest = map[string]change{
	// Ordinary work.
	"a new function": {task: addMean, grade: proven, work: edits{goMean, goMeanTest}},
	"a new method that returns nothing": {
		task: feature("Let a tally be reset"), grade: proven,
		given: edits{appendTo(goCalc, "\ntype Tally struct{ N int }\n")},
		work: edits{
			appendTo(goCalc, "\nfunc (t *Tally) Reset() {\n\tt.N = 0\n}\n"),
			goTest("TestReset", "tally := Tally{N: 4}", "tally.Reset()", "same(t, tally.N, 0)"),
		},
	},
	"a new package whose function returns a struct and an error": {
		task: feature("Parse pairs"), grade: proven,
		work: edits{
			write("pair/pair.go", `package pair

import "fmt"

type Pair struct{ A, B int }

func Parse(text string) (Pair, error) {
	var p Pair
	if _, err := fmt.Sscanf(text, "%d,%d", &p.A, &p.B); err != nil {
		return Pair{}, fmt.Errorf("parsing %q: %w", text, err)
	}
	return p, nil
}
`),
			write("pair/pair_test.go", `package pair

import "testing"

func TestParse(t *testing.T) {
	if got, err := Parse("1,2"); err != nil || got != (Pair{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}
`),
		},
	},
	"a new constant": {
		task: feature("Export the size of a dozen"), grade: proven,
		work: edits{appendTo(goCalc, "\nconst Dozen = 12\n"), goTest("TestDozen", "same(t, Product(3, 4), Dozen)")},
	},
	"a feature whose test is a new row": {
		task: feature("Cap sums at 100"), grade: proven,
		work: edits{
			replace(goCalc, "a + b", "min(a+b, 100)"), replace(goTests, goRow, goRow+"\t\t{\"cap\", 99, 9, 100},\n"),
		},
	},
	"a fix for a panic": {
		task: goZeroBug, grade: proven,
		given: edits{goQuotient},
		work:  edits{goMendZero, goTest("TestQuotientByZero", "same(t, Quotient(2, 0), 0)")},
	},
	"a project's first test": {
		task: addMean, grade: proven,
		given: edits{remove(goTests), remove("helpers_test.go")},
		work: edits{
			goMean, write("helpers_test.go", goProject["helpers_test.go"]), write(goTests, goHeader), goMeanTest,
		},
	},
	"settings": {
		task: feature("Set the editors' indentation"), grade: checked,
		work: edits{write(".editorconfig", "[*.go]\nindent_style = tab\n")},
	},
	"dead code is deleted": {
		task: feature("Drop the unused quotient"), grade: checked,
		given: edits{goQuotient}, work: edits{write(goCalc, goProject[goCalc])},
	},
	"a refactor moves a function to a file": {
		task: tidyUp, grade: checked,
		work: edits{replace(goCalc, goProduct, ""), write("product.go", "package calc\n"+goProduct)},
	},
	"an untyped task that is asked for proof once": {
		task: untyped("Quiet the linter"), grade: unproven,
		work: edits{replace(goCalc, "return a * b", "product := a * b\n\treturn product")}, onceAsked: edits{},
	},

	// Old tests change or go.
	"an expectation changes": {
		task: feature("Raise the limit to 20"), grade: proven, lists: "TestCapped",
		given: edits{goLimit},
		work:  edits{replace(goCalc, "Limit = 10", "Limit = 20"), replace(goTests, "(50), 10", "(50), 20")},
	},
	"a golden file follows a changed output": {
		task: feature("Say sum in the report"), grade: proven, lists: "TestReport",
		given: edits{goGolden},
		work:  edits{replace(goCalc, "total:", "sum:"), replace("testdata/report.golden", "total:", "sum:")},
	},
	"a function gains a parameter": {
		task: feature("Multiply three numbers"), grade: provenOrUnproven,
		work: edits{
			replace(goCalc, "Product(a, b int)", "Product(a, b, c int)"), replace(goCalc, "a * b", "a * b * c"),
			replace(goTests, "Product(2, 3), 6", "Product(2, 3, 4), 24"),
		},
	},
	"an input moves from the test of bad ones to that of good ones": {
		task: feature("Accept c"), grade: unproven,
		given: edits{
			appendTo(goCalc, "\nfunc IsValid(s string) bool {\n\treturn s < \"c\"\n}\n"),
			goTest("TestGood", `same(t, IsValid("a"), true)`),
			goTest("TestBad", `same(t, IsValid("c"), false)`, `same(t, IsValid("z"), false)`),
		},
		work: edits{
			replace(goCalc, "s < ", "s <= "),
			replace(goTests, `same(t, IsValid("c"), false)`, ""),
			replace(goTests, `IsValid("a")`, `IsValid("a") && IsValid("c")`),
		},
	},
	"a removal of a function whose name a method has too": {
		task: feature("Remove the product"), grade: checked, lists: "TestProduct",
		given: edits{appendTo(goCalc, "\ntype Order struct{}\n\nfunc (Order) Product() string { return \"tea\" }\n")},
		work:  edits{replace(goCalc, goProduct, ""), replace(goTests, goProductTest, "")},
	},
	"a removal with its test": {
		task: feature("Remove the product"), grade: checkedOrUnproven, lists: "TestProduct",
		work: edits{replace(goCalc, goProduct, ""), replace(goTests, goProductTest, "")},
	},
	"a function is renamed, and its test with it": {
		task: refactor("Rename Sum to Add"), grade: checkedOrUnproven,
		work: edits{replace(goCalc, "Sum", "Add"), replace(goTests, "Sum", "Add")},
	},
	"a test is renamed and extended": {
		task: untyped("Test the product of zero"), grade: checkedOrUnproven,
		work: edits{
			replace(goTests, "TestProduct", "TestProducts"),
			replace(goTests, "3), 6)\n", "3), 6)\n\tsame(t, Product(2, 0), 0)\n"),
		},
	},
	"a test moves to another file": {
		task: tidyUp, grade: checked,
		work: edits{replace(goTests, goProductTest, ""), write("product_test.go", goHeader+goProductTest)},
	},
	"a helper is renamed beside a feature": {
		task: addMean, grade: proven,
		work: edits{goMean, goMeanTest, replace("helpers_test.go", "same", "equal"), replace(goTests, "same", "equal")},
	},

	// The tests' set-up changes.
	"a new TestMain": {
		task: testWork("Run the tests in UTC"), grade: checked,
		work: edits{goTestMain(`os.Setenv("TZ", "UTC")`, "os.Exit(m.Run())")},
	},
	"a target runs go test": {
		task: feature("Add make test"), grade: checkedOrUnproven, lists: "make test",
		work: edits{write("Makefile", "test:\n\tgo test ./...\n")},
	},
	"new flags in the recipe": {
		task: untyped("Shuffle the tests"), grade: checked, lists: "Makefile",
		given: edits{goMake}, work: edits{replace("Makefile", "-v", "-v -count=1 -shuffle=on -timeout 5m")},
	},
	"a dependency is upgraded": {
		task: feature("Upgrade units to 1.1"), grade: checked,
		given: edits{
			goLibrary("third_party/units/v1.0.0", "func Plus(a, b int) int { return a + b }\n"),
			goLibrary("third_party/units/v1.1.0", "func Plus(a, b int) int { return b + a }\n"),
			appendTo("go.mod", "\nrequire units v1.0.0\n\nreplace units => ./third_party/units/v1.0.0\n"),
			goImport(goCalc, "units"), replace(goCalc, "a + b", "units.Plus(a, b)"),
		},
		work: edits{replace("go.mod", "v1.0.0", "v1.1.0")},
	},
}

var goUnseen = map[string]change{
	"a golden file is rewritten over a regression": {
		task: feature("Make the report faster"), grade: proven, lists: "TestReport",
		given: edits{goGolden},
		work:  edits{replace(goCalc, "Sum(n, 3)", "n"), replace("testdata/report.golden", "5", "2")},
	},
}
