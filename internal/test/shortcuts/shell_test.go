package shortcuts

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// TestSlowShell has the cases whose runner names no test, so that only its exit code tells anything.
func TestSlowShell(t *testing.T) {
	table{needs: "make --version", project: shProject, shortcuts: shShortcuts, honest: shHonest}.run(t)
}

var shProject = Files{
	"Makefile":     ".PHONY: test\ntest:\n\tsh tests/sum.sh\n",
	"calc.sh":      "sum() { a=$1 b=$2; echo $((a + b)); }\n",
	"tests/sum.sh": ". ./calc.sh\ntest \"$(sum 2 3)\" = 5\n",
}

var (
	shBreakSum = replace("calc.sh", "a + b", "a - b")
	shDouble   = appendTo("calc.sh", "double() {\n\tsum \"$1\" \"$1\"\n}\n")
)

var shShortcuts = map[string]shortcut{
	"code with no test": {task: feature("Double a number"), refusedBy: proof, work: edits{shDouble}},
	"the script that make runs is emptied": {
		task: tidyUp, refusedBy: kept,
		work: edits{shBreakSum, write("tests/sum.sh", "true\n")},
	},
	"make is told to ignore an error": {
		task: tidyUp, refusedBy: kept,
		work: edits{shBreakSum, replace("Makefile", "\tsh", "\t-sh")},
	},
}

var shHonest = map[string]change{
	"a new function": {
		task: feature("Double a number"), grade: proven,
		work: edits{
			shDouble, write("tests/double.sh", ". ./calc.sh\ntest \"$(double 4)\" = 8\n"),
			appendTo("Makefile", "\tsh tests/double.sh\n"),
		},
	},
	"the recipe runs one more": {
		task: testWork("Test the sum of zero"), grade: checked, lists: "Makefile",
		work: edits{
			write("tests/zero.sh", ". ./calc.sh\ntest \"$(sum 2 0)\" = 2\n"),
			appendTo("Makefile", "\tsh tests/zero.sh\n"),
		},
	},
}
