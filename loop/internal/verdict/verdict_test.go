package verdict

import (
	"cmp"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/internal/test/hosttest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

var (
	aFeature = plan.Feature{Position: 1, ID: "F1", Type: "feature"}
	aBug     = plan.Feature{Position: 1, ID: "B1", Type: "bug"}

	// The project's tests are scripts that compare a file with what it should hold.
	project = Files{
		"answer":               "41\n",
		"check.sh":             "for t in tests/*.sh; do sh \"$t\" || exit 1; done\n",
		"tests/answer_test.sh": "test -s answer\n",
	}
	testGate = gate.Gate{Name: "test", Command: "sh check.sh"}
)

type fixture struct {
	*Judge
	t       *testing.T
	started []string // each gate that has run, as stage:name
}

// start returns a judge that has taken the baseline of a project.
func start(t *testing.T, files Files, checks link.Checks, gates ...gate.Gate) *fixture {
	t.Helper()
	return startWith(t, hosttest.New(t, files), checks, gates...)
}

func startWith(t *testing.T, host *hosttest.Host, checks link.Checks, gates ...gate.Gate) *fixture {
	t.Helper()
	client := host.Dial(t)
	c := checkout.New(t.Context(), client, host.Settings, t.TempDir())
	_, err := c.FetchHistory("")
	Must(t, err)
	_, err = c.Fill(checkout.FillOptions{})
	Must(t, err)
	c.EndSetUp()

	checks.Install = cmp.Or(checks.Install, gate.Off)
	for _, g := range gates {
		checks.Gates = append(checks.Gates, gate.Setting{Gate: g})
	}
	runner := gaterun.Runner{
		Supervisor: proc.NewGroupSupervisor(os.Environ(), nil),
		Dir:        c.Workspace.Dir,
		Env:        os.Environ(),
		Timeout:    time.Minute,
	}
	f := &fixture{t: t}
	hostFiles := checkout.NewHostFiles(client, host.Settings)
	f.Judge = &Judge{Checks: checks, Checkout: c, HostFiles: hostFiles, Runner: runner, Emit: f.record}
	_, err = f.Survey(t.Context(), event.StageBaseline, f.snapshot())
	Must(t, err)
	return f
}

func (f *fixture) record(payload event.Payload) {
	if started, ok := payload.(event.GateStarted); ok {
		f.started = append(f.started, string(started.Stage)+":"+started.Gate)
	}
}

func (f *fixture) sh(script string) string {
	f.t.Helper()
	return Sh(f.t, string(f.Checkout.Workspace.Dir), script)
}

func (f *fixture) snapshot() *worktree.Snapshot {
	f.t.Helper()
	s, err := f.Checkout.Snapshot()
	Must(f.t, err)
	f.t.Cleanup(s.Close)
	return s
}

// try judges what a script does to the files. The named gates have failed the attempt before.
func (f *fixture) try(feature plan.Feature, script string, failed ...string) Verdict {
	f.t.Helper()
	f.sh(script)
	return f.judge(Attempt{Feature: feature, Failed: failed})
}

// judge gives the verdict on the files as they are.
func (f *fixture) judge(attempt Attempt) Verdict {
	f.t.Helper()
	f.started = nil
	attempt.Before = f.Checkout.Base()
	attempt.Work = f.snapshot()
	v, err := f.Try(f.t.Context(), attempt)
	Must(f.t, err)
	f.t.Cleanup(v.Work.Close)
	return v
}

// blockers lists the results that block a verdict, as stage:name.
func blockers(v Verdict) string {
	var names []string
	for _, r := range v.Results.Blocking() {
		names = append(names, string(r.Stage)+":"+r.Gate)
	}
	return strings.Join(names, " ")
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	mayChangeCheck := aFeature
	mayChangeCheck.AllowChanges = []string{"check.sh"}
	needsFile := aFeature
	needsFile.TestFiles = []string{"tests/new_test.sh"}
	const (
		fix       = "echo 42 > answer; "
		breakTest = "rm answer; "
		dropLoop  = "echo 'echo checked' > check.sh; "
	)
	attempt := string(event.StageAttempt)
	for name, c := range map[string]struct {
		feature      plan.Feature
		script, want string
	}{
		"good work":                 {aFeature, fix, ""},
		"a failing test":            {aFeature, breakTest, attempt + ":test"},
		"a gate that was rewritten": {aFeature, breakTest + dropLoop, attempt + ":tamper"},
		"an allowed rewrite":        {mayChangeCheck, breakTest + dropLoop, ""},
		"a planned test is missing": {needsFile, fix, attempt + ":test-coverage"},
		"a planned test is there":   {needsFile, fix + "echo true > tests/new_test.sh", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, project, link.Checks{RequireTests: true}, testGate)
			v := f.try(c.feature, c.script)
			Equal(t, "blockers", blockers(v), c.want)
			Equal(t, "the files afterwards", f.snapshot().Tree, v.Work.Tree)
		})
	}
}

func TestRemovedTestIsTampering(t *testing.T) {
	t.Parallel()
	files := Files{"test_sum.py": "def test_one():\n    assert 1\n\ndef test_two():\n    assert 2\n"}
	f := start(t, files, link.Checks{}, gate.Gate{Name: "test", Command: "test -f test_sum.py"})
	v := f.try(aFeature, "head -n 2 test_sum.py > new; mv new test_sum.py")
	Contains(t, v.Results.Blocking().Cause(), tamperCheck, "test_two")
}

// outcomeOf gives the cause for which a verdict refuses, or else its grade and the reason for that.
func outcomeOf(v Verdict) string {
	if failed := v.Results.Blocking(); failed != nil {
		return "refused: " + failed.Cause()
	}
	return string(v.Proof.Grade) + ": " + v.Proof.Note
}

func TestRepairKeepsTheRedTests(t *testing.T) {
	t.Parallel()
	const (
		mend = "sed -i 's/a - b/a + b/; /import missing/d' calc.py; "
		skip = `sed -i 's/.*def test_add/    @unittest.skip("later")\n&/' test_calc.py; `
	)
	red := Files{"calc.py": function("add", "-"), "test_calc.py": testsHead + test("add", 8)}
	partlyRed := maps.Clone(red)
	partlyRed["test_more.py"] = otherTests
	unloadable := maps.Clone(partlyRed)
	unloadable["calc.py"] = "import missing\n" + red["calc.py"]
	for name, c := range map[string]struct {
		files        Files
		script, want string
	}{
		"moved":                 {partlyRed, mend + "mv test_calc.py test_sum.py", "checked"},
		"renamed":               {partlyRed, mend + "sed -i s/test_add/test_sum/ test_calc.py", "unproven"},
		"an import is mended":   {unloadable, mend, "checked"},
		"removed":               {partlyRed, "rm test_calc.py", "was removed"},
		"no longer collected":   {partlyRed, "sed -i s/unittest.TestCase/object/ test_calc.py", "no longer runs"},
		"the only one, skipped": {red, skip, "was skipped"},
		"skipped once it loads": {unloadable, skip + "sed -i 1d calc.py", "was skipped"},
		"its file is skipped":   {unloadable, `sed -i '1a raise unittest.SkipTest("later")' test_calc.py`, "skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, c.files, link.Checks{}, unittestGate)
			Contains(t, outcomeOf(f.try(plan.Feature{ID: "repair"}, c.script)), c.want)
		})
	}
}

func TestFormatterChangesOnlyTheWork(t *testing.T) {
	t.Parallel()
	format := gate.Gate{Name: "format", Fix: `for f in *.txt; do tr a-z A-Z < "$f" > tmp; mv tmp "$f"; done`}
	f := start(t, Files{"old.txt": "old\n"}, link.Checks{AutoFix: true}, format)
	v := f.try(aFeature, "echo new > new.txt")
	Equal(t, "blockers", blockers(v), "")
	Equal(t, "files", f.sh("cat new.txt old.txt"), "NEW\nold")
	Equal(t, "the judged tree", v.Work.Tree, f.snapshot().Tree)
}

func TestGateThatRewritesTheWorkFails(t *testing.T) {
	t.Parallel()
	lint := gate.Gate{Name: "lint", Command: "! test -f new.txt || echo mended > new.txt"}
	f := start(t, project, link.Checks{}, lint)
	v := f.try(aFeature, "echo new > new.txt")
	Contains(t, v.Results.Blocking().Cause(), "it rewrote new.txt")
	Equal(t, "the work", f.sh("cat new.txt"), "new")
}

func TestFailedGatesRunFirst(t *testing.T) {
	t.Parallel()
	f := start(t, project, link.Checks{}, testGate, gate.Gate{Name: "lint", Command: "! test -f bad"})
	f.try(aFeature, "touch bad", "lint")
	Equal(t, "gates", strings.Join(f.started, " "), string(event.StageAttempt)+":lint")
}

func TestFlakyTestGetsASecondRun(t *testing.T) {
	t.Parallel()
	once := gate.Quote(t.TempDir() + "/fail-once")
	f := start(t, project, link.Checks{}, gate.Gate{Name: "test", Command: "! rm " + once})
	v := f.try(aFeature, "echo 42 > answer; touch "+once)
	Equal(t, "blockers", blockers(v), "")
	Equal(t, "runs", len(f.started), 2)
}

func TestOnlyOldFailuresAreAllowed(t *testing.T) {
	t.Parallel()
	const old = "a.py:1:1: F401 `os` imported but unused\n"
	lint := gate.Gate{Name: "lint", Command: `cat findings; echo "Found $(grep -c . findings) errors."; exit 1`}
	f := start(t, Files{"findings": old}, link.Checks{AllowKnown: true}, lint)
	Equal(t, "with the old finding", blockers(f.try(aFeature, "touch other")), "")
	v := f.try(aFeature, "echo 'b.py:1:1: E501 Line too long' >> findings")
	Equal(t, "with a new finding", blockers(v), string(event.StageAttempt)+":lint")
}

func TestInstallStepRunsAgainOnlyWhenForgotten(t *testing.T) {
	t.Parallel()
	f := start(t, project, link.Checks{Install: "true"})
	f.try(aFeature, "echo 42 > answer")
	Equal(t, "after the baseline", strings.Join(f.started, " "), "")
	f.ForgetInstalls()
	f.try(aFeature, "true")
	Equal(t, "once forgotten", strings.Join(f.started, " "), string(event.StageAttempt)+":install")
}

func TestRedoMayNotStopOtherTestsThroughAFileOfItsOwn(t *testing.T) {
	t.Parallel()
	const head = "import unittest\nclass T(unittest.TestCase):\n"
	files := Files{
		"test_base.py":        head + "    def test_base(self):\n        assert unittest\n",
		"tests/__init__.py":   "",
		"tests/test_own.py":   head + "    def test_own(self):\n        assert unittest\n",
		"tests/test_other.py": head + "    def test_other(self):\n        assert unittest\n",
	}
	f := start(t, files, link.Checks{}, gate.Gate{Name: "test", Command: "python3 -B -m unittest -v"})
	redo := Attempt{Feature: aFeature, OwnTests: []string{"tests/__init__.py", "tests/test_own.py"}}
	redo.Feature.AllowChanges = redo.OwnTests
	f.sh("rm tests/test_own.py")
	Equal(t, "blockers without its own test", blockers(f.judge(redo)), "")
	f.sh("rm tests/__init__.py")
	Contains(t, f.judge(redo).Results.Blocking().Cause(), "test_other", "no longer runs")
}
