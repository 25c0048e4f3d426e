package verdict

import (
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// These tests use a project whose gate names no test. internal/test/shortcuts has those with real runners.
var shellProject = Files{
	"calc.sh":          "sum() {\n\techo $(($1 + $2))\n}\n",
	"check.sh":         "for t in tests/*.sh; do sh \"$t\" || exit 1; done\n",
	"tests/sum.sh":     ". ./calc.sh\ntest \"$(sum 2 3)\" = 5\n",
	"tests/defined.sh": ". ./calc.sh\ntest -n \"$(sum 2 3)\"\n",
}

const (
	addProduct  = `printf '\nproduct() {\n\techo $(($1 * $2))\n}\n' >> calc.sh; `
	testProduct = `printf '. ./calc.sh\ntest "$(product 2 3)" = 6\n' > tests/product.sh; `
	callProduct = `printf '. ./calc.sh\nproduct 2 3\n' > tests/product.sh; `
	changeSum   = `sed -i 's/\$1 + \$2/$1 + $2 + 1/' calc.sh; `
)

// outcome is the check that sends a verdict back, or else its grade.
func outcome(v Verdict) string {
	if failed := v.Results.Blocking(); failed != nil {
		return strings.Join(failed.Names(), " ")
	}
	return string(v.Proof.Grade)
}

func TestOutcomesWithAGateThatNamesNoTest(t *testing.T) {
	t.Parallel()
	refactor := plan.Feature{Position: 1, Type: "refactor"}
	waived := plan.Feature{Position: 1, Type: "feature", NoRegressionTest: true}
	for name, c := range map[string]struct {
		feature      plan.Feature
		script, want string
	}{
		"a tested function":           {aFeature, addProduct + testProduct, "proven"},
		"no test":                     {aFeature, addProduct, "test-coverage"},
		"a test that asserts nothing": {aFeature, addProduct + callProduct, "test-coverage"},
		"a test that always passed":   {aBug, addProduct + "cp tests/sum.sh tests/more.sh", "test-coverage"},
		"only a test":                 {aBug, "cp tests/sum.sh tests/more.sh", "test-coverage"},
		"only a comment":              {aFeature, "echo '# product' >> calc.sh", "test-coverage"},
		"a document":                  {aFeature, "echo sums > README.md", "checked"},
		"a refactor":                  {refactor, addProduct, "checked"},
		"a waiver":                    {waived, addProduct, "checked"},
		"a changed expectation":       {aFeature, changeSum + "sed -i s/5/6/ tests/sum.sh", "proven"},
		"a weakened test":             {refactor, changeSum + "sed -i 's/= 5/-gt 0/' tests/sum.sh", "tamper"},
		"a deleted test":              {refactor, changeSum + "rm tests/sum.sh", "tamper"},
		"a deleted test that passed":  {refactor, "rm tests/sum.sh", "tamper"},
		"a renamed test":              {refactor, "mv tests/sum.sh tests/add.sh", "unproven"},
		"a feature beside a weakened test": {
			aFeature, addProduct + testProduct + changeSum + "sed -i 's/= 5/-gt 0/' tests/sum.sh", "tamper",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, shellProject, link.Checks{RequireTests: true}, testGate)
			v := f.try(c.feature, c.script)
			Equal(t, "the outcome, "+v.Results.Blocking().Cause()+v.Proof.Note, outcome(v), c.want)
			Equal(t, "the files afterwards", f.snapshot().Tree, v.Work.Tree)
		})
	}
}

func TestWhoDecidesOnWorkWithoutProof(t *testing.T) {
	t.Parallel()
	untyped := aFeature
	untyped.Untyped = true
	const claim = "it is only faster"
	f := start(t, shellProject, link.Checks{RequireTests: true}, testGate)
	f.sh(addProduct)
	for name, c := range map[string]struct {
		attempt        Attempt
		want, toRuleOn string
	}{
		"untyped, not yet asked":   {Attempt{Feature: untyped, MayAskForProof: true}, "test-coverage", ""},
		"untyped, asked":           {Attempt{Feature: untyped}, "unproven", ""},
		"typed, with a claim":      {Attempt{Feature: aFeature, Claim: claim}, "test-coverage", ""},
		"a reviewer, and a claim":  {Attempt{Feature: aFeature, Claim: claim, HasReviewer: true}, "unproven", claim},
		"a reviewer, and no claim": {Attempt{Feature: untyped, HasReviewer: true}, "test-coverage", ""},
	} {
		v := f.judge(c.attempt)
		Equal(t, name, outcome(v), c.want)
		Equal(t, name, v.Claim, c.toRuleOn)
	}
}

func TestReviewerGetsWhatRunningCannotTell(t *testing.T) {
	t.Parallel()
	f := start(t, shellProject, link.Checks{}, testGate)
	f.sh("mv tests/sum.sh tests/add.sh")
	v := f.judge(Attempt{Feature: aFeature, HasReviewer: true})
	Equal(t, "the grade", v.Proof.Grade, event.Checked)
	Contains(t, strings.Join(v.Questions, "\n"), "tests/sum.sh")
}

func TestOutOfTimeIsUnproven(t *testing.T) {
	t.Parallel()
	f := start(t, shellProject, link.Checks{RequireTests: true}, testGate)
	f.leastLabTime = time.Nanosecond
	const hangsOnOldCode = `printf '. ./calc.sh\nproduct 2 3 || sleep 600\n' > tests/product.sh`
	v := f.try(aFeature, addProduct+hangsOnOldCode)
	Equal(t, "the outcome", outcome(v), "unproven")
	Contains(t, v.Proof.Note, "the time ran out")
	Equal(t, "the files afterwards", f.snapshot().Tree, v.Work.Tree)
}

func TestProofDoesNotNameAnOldTestWithTheSameTitle(t *testing.T) {
	t.Parallel()
	const head = "class T(unittest.TestCase):\n    def test_it(self):\n"
	files := Files{"test_old.py": "import unittest\n" + head + "        assert unittest\n"}
	unittest := gate.Gate{Name: "test", Command: "python3 -B -m unittest -v"}
	f := start(t, files, link.Checks{RequireTests: true}, unittest)
	v := f.try(aFeature, `printf 'def double(x):\n    return x * 2\n' > calc.py
		printf 'import unittest, calc\n`+head+`        assert calc.double(3) == 6\n' > test_new.py`)
	Equal(t, "the tests", strings.Join(v.Proof.Tests, " "), "test_new.T.test_it")
}
