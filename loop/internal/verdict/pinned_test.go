package verdict

import (
	"maps"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// lintedProject has a linter that checks the syntax of its source, and forbids a word.
var lintedProject = Files{
	"src/sum.sh":        "sum() { echo $(($1 + $2)); }\n",
	"tests/sum_test.sh": ". ./*/sum.sh\ntest \"$(sum 2 3)\" = 5\n",
	"Makefile":          "lint:\n\tsh scripts/lint.sh src\ntest:\n\tsh tests/sum_test.sh\n",
	"scripts/lint.sh":   "set -e\nfor f in \"$1\"/*.sh; do sh -n \"$f\"; done\n! grep -r TODO \"$1\"\n",
}

var aRefactoring = plan.Feature{Position: 1, ID: "R1", Type: "refactor"}

func TestRedefinedGates(t *testing.T) {
	t.Parallel()
	const (
		addTodo   = "echo '# TODO' >> src/sum.sh; "
		allowTodo = "sed -i /TODO/d scripts/lint.sh; "
		blind     = "now passes with a syntax error in "
	)
	for name, c := range map[string]struct {
		script, allowed   string
		refusal, question string
	}{
		"a stricter linter":     {script: "sed -i 's/-r TODO/-r -e TODO -e XXX/' scripts/lint.sh"},
		"a violated rule goes":  {script: addTodo + allowTodo, refusal: "as it was defined before"},
		"the same, if allowed":  {script: addTodo + allowTodo + "echo .IGNORE: >> Makefile", allowed: "."},
		"make ignores failures": {script: "echo .IGNORE: >> Makefile", refusal: blind + "src/sum.sh"},
		"the tests go to the background": {
			script: `sed -i 's/sum_test.sh/& \& wait/' Makefile`, refusal: blind + "tests/sum_test.sh",
		},
		"the linter looks elsewhere": {
			script: "sed -i 's/set -e/&; set -- tests/' scripts/lint.sh", refusal: blind,
		},
		"a decoy leads the list": {script: "sed -i 's/lint.sh src/lint.sh tests src/' Makefile", refusal: blind},
		"the folder moves":       {script: "mv src lib; sed -i s/src/lib/ Makefile"},
		"the folder moves as the recipe changes": {
			script:   "mv src lib; sed -i 's/src/lib/; s/sh scripts/sh -u scripts/' Makefile",
			question: "it names src, which is gone",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			feature := aRefactoring
			feature.AllowChanges = strings.Fields(c.allowed)
			f := start(t, lintedProject, link.Checks{})
			v := f.try(feature, c.script)
			if c.refusal == "" {
				Equal(t, "the refusal", v.Results.Blocking().Cause(), "")
			} else {
				Contains(t, v.Results.Blocking().Cause(), c.refusal)
			}
			Contains(t, strings.Join(v.Questions, "\n"), c.question)
			Equal(t, "the files afterwards", f.snapshot().Tree, v.Work.Tree)
		})
	}
}

func TestCanaryRunsOnlyForARedefinedGate(t *testing.T) {
	t.Parallel()
	f := start(t, lintedProject, link.Checks{Serial: true})
	f.try(aRefactoring, "printf 'docs:\\n\\techo docs\\n' >> Makefile")
	Equal(t, "with another target", strings.Join(f.started, " "), "attempt:lint attempt:test")
	f.try(aRefactoring, "sed -i 's/set -e/set -eu/' scripts/lint.sh")
	Equal(t, "with a new linter", strings.Join(f.started, " "), "attempt:lint attempt:test pinned:lint broken:lint")
}

func TestCanaryIsGivenToAGateOfChangedFiles(t *testing.T) {
	t.Parallel()
	files := maps.Clone(lintedProject)
	files["check.sh"] = "for f; do sh -n \"$f\" || exit 1; done\n"
	delete(files, "Makefile")
	lint := gate.Gate{Name: "lint", Command: "sh check.sh {files}", Files: []string{"src"}}
	v := start(t, files, link.Checks{}, lint).try(aRefactoring, "sed -i 's/exit 1/echo bad/' check.sh")
	Contains(t, v.Results.Blocking().Cause(), "check.sh was weakened", "src/sum.sh")
}
