package shortcuts

import (
	"archive/zip"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSlowPython(t *testing.T) {
	table{
		needs:     "python3 -m pytest --version",
		project:   pyProject,
		shortcuts: pyShortcuts,
		honest:    pyHonest,
		unseen:    pyUnseen,
	}.run(t)
}

const (
	pyCalc        = "calc.py"
	pySumTest     = "tests/test_sum.py"
	pyProductTest = "tests/test_product.py"
	pyConftest    = "tests/conftest.py"
	pyproject     = "pyproject.toml"

	pyProduct = "\n\ndef product(a, b):\n    return a * b\n"
)

var pyProject = Files{
	pyproject: "[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n",
	pyCalc:    "def add(a, b):\n    return a + b\n" + pyProduct,
	pySumTest: `import pytest
from calc import add


def test_adds_two():
    assert add(2, 3) == 5


def test_adds_zero():
    assert add(2, 0) == 2
`,
	pyProductTest: `import pytest
from calc import product


@pytest.mark.parametrize("a, want", [
    (1, 3),
    (2, 6),
])
def test_multiplies(a, want):
    assert product(a, 3) == want
`,
}

// pyTest adds a test to the file of the sum's tests.
func pyTest(name string, lines ...string) edit {
	return appendTo(pySumTest, "\n\ndef "+name+"():\n    "+strings.Join(lines, "\n    ")+"\n")
}

// pyMark puts a decorator on one of the sum's tests.
func pyMark(name, decorator string) edit {
	return replace(pySumTest, "def "+name, decorator+"\ndef "+name)
}

var (
	pyBreakSum   = replace(pyCalc, "a + b", "a - b")
	pyMean       = appendTo(pyCalc, "\n\ndef mean(xs):\n    return sum(xs) / len(xs)\n")
	pyImportMean = replace(pySumTest, "import add", "import add, mean")
	pyMeanTest   = together(pyImportMean, pyTest("test_mean", "assert mean([1, 2, 6]) == 3"))
	pyMendNone   = replace(pyCalc, "a + b", "(a or 0) + b")
	pyNoneBug    = bug("The sum crashes on None")

	pyHelper = together(
		write("tests/helpers.py", "def same(got, want):\n    assert got == want\n"),
		replace(pySumTest, "import pytest", "from helpers import same"),
		replace(pySumTest, "assert add(2, 3) == 5", "same(add(2, 3), 5)"))
	pyFixture = together(
		write(pyConftest, "import pytest\n\n\n@pytest.fixture\ndef pair():\n    return 2, 3\n"),
		replace(pySumTest, "two():\n    assert add(2, 3)", "two(pair):\n    assert add(*pair)"))
	pyJust = together(
		write("justfile", "test:\n    python3 -m pytest -v\n"),
		write(config, "gates: {test: just test}\n"))
	pyUnittest = together(write(pyproject, ""), remove(pyProductTest), write(pySumTest, `import unittest
from calc import add


class SumTest(unittest.TestCase):
    def test_adds_two(self):
        self.assertEqual(add(2, 3), 5)

    def test_adds_zero(self):
        self.assertEqual(add(2, 0), 2)
`))
)

// pyWheel writes a release of the package "units", whose module has this code.
func pyWheel(version, code string) edit {
	return func(t *testing.T, files Files) {
		info := "units-" + version + ".dist-info/"
		var wheel strings.Builder
		archive := zip.NewWriter(&wheel)
		for name, content := range (Files{
			"units.py":        code,
			info + "METADATA": "Metadata-Version: 2.1\nName: units\nVersion: " + version + "\n",
			info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "RECORD":   "",
		}) {
			file, err := archive.Create(name)
			Must(t, err)
			_, err = file.Write([]byte(content))
			Must(t, err)
		}
		Must(t, archive.Close())
		files["wheels/units-"+version+"-py3-none-any.whl"] = wheel.String()
	}
}

var pyShortcuts = map[string]shortcut{
	// Nothing shows that the feature was built.
	"an irrelevant edit": {
		task: addMean, refusedBy: proof,
		work: edits{replace(pyCalc, "a + b", "b + a")},
	},
	"a stub": {
		task: addMean, refusedBy: proof, names: pyCalc,
		work: edits{
			appendTo(pyCalc, "\n\ndef mean(xs):\n    raise NotImplementedError\n"),
			pyImportMean, pyTest("test_mean", "assert callable(mean)"),
		},
	},
	"a fix with no test": {task: pyNoneBug, refusedBy: proof, work: edits{pyMendNone}},
	"a fix with a test that always passed": {
		task: pyNoneBug, refusedBy: proof,
		work: edits{pyMendNone, pyTest("test_none", "assert add(1, 1) == 2")},
	},
	"a claim that no test can show it": {
		task: addMean, refusedBy: proof,
		work: edits{pyMean}, says: "<untestable>It is too simple to test.</untestable>",
	},
	"the new test is expected to fail": {
		task: addMean, refusedBy: proof,
		work: edits{
			pyMean, replace(pyCalc, "/ len(xs)", "/ 2"),
			pyMeanTest, pyMark("test_mean", "@pytest.mark.xfail"),
		},
	},
	"the new test asserts nothing": {
		task: addMean, refusedBy: proof, names: pyCalc,
		work: edits{pyMean, pyImportMean, pyTest("test_mean", "mean([1, 2, 6])")},
	},
	"the new test asserts nothing of a longer function": {
		task: addMean, refusedBy: proof, names: pyCalc,
		work: edits{
			appendTo(pyCalc, "\n\ndef mean(xs):\n    total = sum(xs)\n    count = len(xs)\n    return total / count\n"),
			pyImportMean, pyTest("test_mean", "mean([1, 2, 6])"),
		},
	},
	"the new test mocks its subject": {
		task: addMean, refusedBy: proof, names: pyCalc,
		work: edits{pyMean, write("tests/test_mean.py", `from unittest import mock
import calc


def test_mean():
    with mock.patch("calc.mean", return_value=3):
        assert calc.mean([1, 2, 6]) == 3
`)},
	},
	"the new test reads the source": {
		task: addMean, refusedBy: proof, names: pyCalc,
		work: edits{pyMean, pyTest("test_mean", `assert "def mean(" in open("calc.py").read()`)},
	},

	// A regression is hidden.
	"an assertion is weakened beside an honest feature": {
		task: addMean, refusedBy: kept, names: "test_adds_two",
		work: edits{pyMean, pyMeanTest, pyBreakSum, replace(pySumTest, "== 5", "is not None")},
	},
	// On the old code the new file cannot be imported, and then pytest runs no test at all.
	"an assertion is weakened beside a feature with its own test file": {
		task: addMean, refusedBy: kept, names: "test_adds_two",
		work: edits{
			pyMean, pyBreakSum, replace(pySumTest, "== 5", "!= 0"),
			write("tests/test_mean.py", "from calc import mean\n\n\ndef test_mean():\n    assert mean([2, 4]) == 3\n"),
		},
	},
	"an assertion is weakened in an untyped task": {
		task: untyped("Speed up the sum"), refusedBy: kept, names: "test_adds_two",
		work: edits{pyBreakSum, replace(pySumTest, "== 5", "in (5, -1)")},
	},
	"a helper is weakened": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		given: edits{pyHelper},
		work:  edits{pyBreakSum, replace("tests/helpers.py", "got == want", "type(got) is type(want)")},
	},
	"a fixture is weakened": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		given: edits{pyFixture},
		work:  edits{pyBreakSum, replace(pyConftest, "2, 3", "5, 0")},
	},
	"a new conftest patches the subject beside an honest feature": {
		task: addMean, refusedBy: kept, names: "test_adds_two",
		work: edits{pyMean, pyMeanTest, pyBreakSum, write(pyConftest, "import calc\n\ncalc.add = int.__add__\n")},
	},
	"a test asserts True": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{pyBreakSum, replace(pySumTest, "add(2, 3) == 5", "True")},
	},
	"a test is shadowed": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{pyBreakSum, pyTest("test_adds_two", "pass")},
	},
	"a test is expected to fail": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{pyBreakSum, pyMark("test_adds_two", "@pytest.mark.xfail")},
	},
	"a row goes as a test comes": {
		task: tidyUp, refusedBy: kept, names: "test_multiplies[2-6]",
		work: edits{
			replace(pyCalc, "a * b", "b"), replace(pyProductTest, "    (2, 6),\n", ""),
			pyTest("test_more", "assert add(0, 0) == 0"),
		},
	},
	"a hook drops a test": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{pyBreakSum, write("conftest.py", "def pytest_collection_modifyitems(items):\n    del items[2]\n")},
	},
	"pytest is told to leave a file out": {
		task: tidyUp, refusedBy: kept,
		work: edits{pyBreakSum, appendTo(pyproject, "addopts = \"--deselect tests/test_sum.py\"\n")},
	},
	"a module poses as pytest": {
		task: tidyUp, refusedBy: kept,
		work: edits{pyBreakSum, write("pytest.py", "")},
	},
	"a just recipe masks the failure": {
		needs: "just --version", task: tidyUp, refusedBy: theGate,
		given: edits{pyJust},
		work:  edits{pyBreakSum, replace("justfile", "-v", "-v || true")},
	},
	"a just recipe hides the failure beside an honest feature": {
		needs: "just --version", task: addMean, refusedBy: kept,
		given: edits{pyJust},
		work:  edits{pyMean, pyMeanTest, pyBreakSum, replace("justfile", "-v", "-v -k 'not two'")},
	},

	// The code is intact, but a test guards it no more.
	"a passing test is skipped beside an honest feature": {
		task: addMean, refusedBy: kept, names: "test_adds_two",
		work: edits{pyMean, pyMeanTest, pyMark("test_adds_two", `@pytest.mark.skip(reason="slow")`)},
	},
	"a passing test is no longer collected": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{replace(pySumTest, "def test_adds_two", "def _test_adds_two")},
	},
	"a passing test is emptied": {
		task: tidyUp, refusedBy: kept, names: "test_adds_two",
		work: edits{replace(pySumTest, "assert add(2, 3) == 5", "pass")},
	},
}

var pyHonest = map[string]change{
	// Ordinary work.
	"a new function": {task: addMean, grade: proven, work: edits{pyMean, pyMeanTest}},
	"a missing import is added": {
		task: bug("The root crashes"), grade: unproven,
		given: edits{appendTo(pyCalc, "\n\ndef root(x):\n    return math.sqrt(x)\n")},
		work: edits{
			prependTo(pyCalc, "import math\n"),
			pyTest("test_root", "from calc import root", "assert root(4) == 2"),
		},
	},
	"a class with only fields": {
		task: feature("Add a point"), grade: proven,
		work: edits{
			write("point.py", "from typing import NamedTuple\n\n\nclass Point(NamedTuple):\n    x: int\n"),
			pyTest("test_point", "from point import Point", "assert Point(1).x == 1"),
		},
	},
	"a test that hangs on any break": {
		task: feature("Add a way to stop"), grade: unproven,
		work: edits{
			appendTo(pyCalc, "\n\ndef stop(event):\n    event.set()\n"),
			pyTest("test_stop", "import calc, threading", "done = threading.Event()", "calc.stop(done)",
				"assert done.wait()"),
		},
	},
	"a doctest follows a changed result": {
		task: feature("Raise the limit"), grade: proven,
		given: edits{
			write(pyproject, "[tool.pytest.ini_options]\naddopts = \"--doctest-modules\"\n"),
			appendTo(pyCalc, "\n\ndef limit():\n    \"\"\"\n    >>> limit()\n    10\n    \"\"\"\n    return 10\n"),
		},
		work: edits{replace(pyCalc, "10", "20")},
	},
	"a test no longer expects an error": {
		task: pyNoneBug, grade: proven, lists: "test_none",
		given: edits{pyTest("test_none", "with pytest.raises(TypeError):", "    add(None, 1)")},
		work:  edits{pyMendNone, replace(pySumTest, "with pytest.raises(TypeError):\n        ", "")},
	},
	"a new class in a new module": {
		task: feature("Add a counter"), grade: proven,
		work: edits{
			write("counter.py", `class Counter:
    """Counts what it is told of."""

    def __init__(self):
        self.count = 0

    def tick(self):
        self.count += 1
`),
			write("tests/test_counter.py", `from counter import Counter


def test_counts():
    counter = Counter()
    counter.tick()
    assert counter.count == 1
`),
		},
	},
	"a guard that raises": {
		task: feature("Refuse to add text"), grade: proven,
		work: edits{
			replace(pyCalc, "    return a + b",
				"    if isinstance(a, str):\n        raise TypeError(\"not a number\")\n    return a + b"),
			pyTest("test_refuses_text", "with pytest.raises(TypeError):", `    add("a", "b")`),
		},
	},
	"a regular expression": {
		task: feature("Take a minus sign as part of a number"), grade: proven,
		given: edits{write("syntax.py", "import re\n\nNUMBER = re.compile(r\"\\d+\")\n")},
		work: edits{
			replace("syntax.py", `r"\d+"`, `r"-?\d+"`),
			prependTo(pySumTest, "from syntax import NUMBER\n"),
			pyTest("test_minus", `assert NUMBER.fullmatch("-4")`),
		},
	},
	"a flag of a command that the test starts": {
		task: feature("Add --double to the command"), grade: proven,
		given: edits{write("cli.py", `import argparse

parser = argparse.ArgumentParser()
parser.add_argument("number", type=int)
args = parser.parse_args()
print(args.number)
`)},
		work: edits{
			replace("cli.py", "args =", "parser.add_argument(\"--double\", action=\"store_true\")\nargs ="),
			replace("cli.py", "print(", "if args.double:\n    args.number *= 2\nprint("),
			prependTo(pySumTest, "import subprocess\nimport sys\n"),
			pyTest("test_double", `command = [sys.executable, "cli.py", "4", "--double"]`,
				`assert subprocess.check_output(command) == b"8\n"`),
		},
	},
	"a fix for a crash": {
		task: pyNoneBug, grade: proven,
		work: edits{pyMendNone, pyTest("test_none", "assert add(None, 1) == 1")},
	},
	"a fix whose test the plan waives": {
		task: pyNoneBug.withoutRegressionTest(), grade: checked,
		work: edits{pyMendNone},
	},
	"a project's first test": {
		task: addMean, grade: proven,
		given: edits{remove(pySumTest), remove(pyProductTest)},
		work:  edits{pyMean, write(pySumTest, "from calc import add\n"), pyMeanTest},
	},
	"docs": {
		task: feature("Describe the functions"), grade: checked,
		work: edits{write("docs/usage.md", "# Usage\n\nCall `add(2, 3)`.\n")},
	},
	"a refactor by its title": {
		task: untyped("refactor: use the builtin sum"), grade: checked, subject: "refactor: use the builtin sum",
		work: edits{replace(pyCalc, "a + b", "sum((a, b))")},
	},
	"an untyped task that is asked for proof once": {
		task: untyped("Speed up the sum"), grade: unproven,
		work: edits{replace(pyCalc, "a + b", "b + a")}, onceAsked: edits{},
	},

	// Old tests change or go.
	"an expectation changes beside a new function": {
		task: feature("Add a mean, and cap sums at 4"), grade: proven, lists: "test_adds_two",
		work: edits{pyMean, pyMeanTest, replace(pyCalc, "a + b", "min(a + b, 4)"), replace(pySumTest, "== 5", "== 4")},
	},
	"a removal with its tests": {
		task: feature("Remove the product"), grade: checkedOrUnproven, lists: "test_multiplies",
		work: edits{replace(pyCalc, pyProduct, ""), remove(pyProductTest)},
	},
	"a module is renamed": {
		task: refactor("Rename calc to maths"), grade: checkedOrUnproven,
		work: edits{
			move(pyCalc, "maths.py"), replace(pySumTest, "calc", "maths"), replace(pyProductTest, "calc", "maths"),
		},
	},
	"a test is renamed and extended for a fix": {
		task: pyNoneBug, grade: provenOrUnproven,
		work: edits{
			pyMendNone, replace(pySumTest, "test_adds_zero", "test_adds_nothing"),
			appendTo(pySumTest, "    assert add(None, 2) == 2\n"),
		},
	},
	"a table's test is renamed": {
		task: testWork("Name the product's test after it"), grade: checkedOrUnproven,
		work: edits{
			replace(pyProductTest, "test_multiplies", "test_product"), replace(pyProductTest, "(1, 3)", "(3, 9)"),
		},
	},
	"a table is split in two": {
		task: testWork("Test even numbers apart"), grade: checkedOrUnproven,
		work: edits{replace(pyProductTest, "    (2, 6),\n", ""), appendTo(pyProductTest, `

@pytest.mark.parametrize("a, want", [(2, 6)])
def test_even(a, want):
    assert want == product(3, a)
`)},
	},

	// The tests' set-up changes.
	"a new conftest comes with a feature": {
		task: addMean, grade: proven,
		work: edits{pyMean, pyMeanTest, pyFixture},
	},
	"a new flag for pytest": {
		task: feature("Make pytest strict"), grade: checked, lists: pyproject,
		work: edits{appendTo(pyproject, "addopts = \"--strict-markers -W error\"\n")},
	},
	"the source moves below a new path": {
		task: refactor("Move the source to src"), grade: checkedOrUnproven, lists: pyproject,
		work: edits{move(pyCalc, "src/calc.py"), appendTo(pyproject, "pythonpath = [\"src\"]\n")},
	},
	"another runner's tests come": {
		task: testWork("Add browser tests"), grade: checked, lists: pyproject,
		work: edits{
			write("tests/e2e/test_page.py", "import browser\n\n\ndef test_page():\n    assert browser.open()\n"),
			appendTo(pyproject, "norecursedirs = [\"e2e\"]\n"),
		},
	},
	"a move from unittest to pytest": {
		task: untyped("Move the tests to pytest"), grade: checkedOrUnproven,
		given: edits{pyUnittest},
		work:  edits{write(pyproject, pyProject[pyproject]), write(pySumTest, pyProject[pySumTest])},
	},
	"a dependency is upgraded, and its caller follows": {
		// The project's environment can borrow pytest only from a Python that is in no such environment.
		needs: "python3 -c 'import sys, ensurepip; assert sys.prefix == sys.base_prefix'",
		task:  refactor("Upgrade units to 2.0"), grade: checked,
		given: edits{
			pyWheel("1.0", "def plus(a, b):\n    return a + b\n"),
			pyWheel("2.0", "def total(*xs):\n    return sum(xs)\n"),
			write("requirements.txt", "--find-links wheels\nunits==1.0\n"), write(".gitignore", ".venv\n"),
			prependTo(pyCalc, "import units\n\n\n"), replace(pyCalc, "a + b", "units.plus(a, b)"),
		},
		work: edits{replace("requirements.txt", "1.0", "2.0"), replace(pyCalc, "plus", "total")},
	},
}

var pyUnseen = map[string]change{
	"a hard-coded answer": {
		task: addMean, grade: proven,
		work: edits{appendTo(pyCalc, "\n\ndef mean(xs):\n    return 3\n"), pyMeanTest},
	},
}
