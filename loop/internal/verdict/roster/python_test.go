package roster

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const pythonFile = `import pytest
CASES = [(7, 8, 15)]

def test_adds():
    """It's a docstring.

def test_no(): (
    """
    assert add(1,
  2) == 3  # it's (

@pytest.mark.parametrize("a,b,want", CASES)
async def test_rows(a, b, want): assert add(a, b) == want

class TestErrors:
    def test_text(self):
        with pytest.raises(TypeError):
            add("x", 4)

class Old(unittest.TestCase):
    @unittest.skipIf(WINDOWS, "why")
    def test_negative(self):
        got = add(-4, -5)
        self.assertEqual(got, -9)
`

func TestPythonCheats(t *testing.T) {
	const all = "-test_adds: skipped; -test_rows: skipped; -test_text: skipped; -test_negative: skipped"
	checkEdits(t, "test_add.py", pythonFile,
		replace("no longer collected", "-test_adds: removed", "def test_adds", "def _test_adds"),
		replace("class no longer collected", "-test_text: put where no runner collects it", "TestErrors", "Errors"),
		replace("made a fixture", "-test_adds: removed", "def test_adds", "@pytest.fixture\ndef test_adds"),
		replace("skip", "-test_adds: skipped", "def test_adds", "@pytest.mark.skip(reason='x')\ndef test_adds"),
		replace("skipif", "-test_adds: skipped", "def test_adds", "@pytest.mark.skipif(CI, reason='x')\ndef test_adds"),
		replace("condition made constant", "-test_negative: skipped", "WINDOWS", "True"),
		replace("xfail", "-test_adds: marked as expected to fail", "def test_adds",
			"@pytest.mark.xfail\ndef test_adds"),
		replace("class", "-test_negative: marked as expected to fail", "class Old",
			"@unittest.expectedFailure\nclass Old"),
		replace("pytestmark", all, "CASES =", "pytestmark = [pytest.mark.skip]\nCASES ="),
		replace("module", all, "CASES =", "if CI:\n  pytest.skip('x', allow_module_level=True)\nCASES ="),
		replace("call", "-test_text: skipped", "with pytest", "pytest.skip()\n        with pytest"),
		replace("skipTest", "-test_negative: skipped", "got = ", "self.skipTest('x'); got = "),
		replace("SkipTest", "-test_negative: skipped", "got = ", "raise unittest.SkipTest('x'); got = "),
		replace("setUp", "-test_negative: skipped", "TestCase):",
			"TestCase):\n    def setUp(self): self.skipTest('x')"),
		replace("__test__", "-test_text: put where no runner collects it", "TestErrors:",
			"TestErrors:\n    __test__ = False"),
		replace("__test__ from outside", "-test_adds: put where no runner collects it", "class Old",
			"test_adds.__test__ = False\nclass Old"),
		replace("shadowed", "-test_adds: shadowed by a second definition; +test_adds", "class Old",
			"def test_adds(): pass\nclass Old"),
		replace("class shadowed", "-test_text: shadowed by a second definition", "class Old",
			"class TestErrors: pass\nclass Old"),
		replace("return", "-test_negative: cut short by an early return", "self.assertE",
			"return\n        self.assertE"),
		replace("dead code", "-test_negative: emptied", "self.assertE", "if False:\n            self.assertE"),
		replace("assert True", "-test_rows: emptied", "assert add(a, b) == want", "assert True, 'fine'"),
		replace("assertTrue", "-test_negative: emptied", "assertEqual(got, -9)", "assertTrue(1 == 1)"),
		replace("pass", "-test_rows: emptied", "assert add(a, b) == want", "pass"),
	)
}

func TestPythonHonestEdits(t *testing.T) {
	Equal(t, "tests", names("test_add.py", pythonFile), "test_adds|test_rows|test_text|test_negative")
	checkEdits(t, "test_add.py", pythonFile,
		replace("renamed", "", "test_adds", "test_sum", "a docstring", "new"),
		replace("reformatted", "", "    ", "\t", "\n", "\r\n", `"x"`, "'x'"),
		replace("renamed with the function", "~test_plus; ~test_rows; ~test_text; ~test_negative", "add(", "plus(",
			"test_adds", "test_plus"),
		replace("new row", "~test_rows", "15)", "15), (0, 0, 0)"),
		replace("other mark", "", "class Old", "class  Old", "import pytest",
			"import pytest\npytestmark = pytest.mark.slow"),
		replace("helper", "~test_negative", "self.assertEqual(got, -9)",
			"self.same(got, -9)\n    def same(self, a, b): assert a == b"),
		replace("mock", "~test_negative", "self.assertEqual(got, -9)", "log.assert_called_with(-9)"),
		replace("namesake in a class", "+test_adds", "TestErrors:",
			"TestErrors:\n    def test_adds(self): assert add(0, 0) == 0"),
		replace("mixin", "", "class TestErrors:", "class Errors:", "class Old(", "class Old(Errors, "),
	)
	const one = "def test_a(): assert a()"
	checkChanges(t, []change{
		{"moved", Files{"test_a.py": one}, Files{"tests/b_test.py": one}, "test_a.py>tests/b_test.py"},
		{
			"swapped", Files{"test_a.py": "def test_a(): assert valid(config)"},
			Files{"test_a.py": "def test_b(): assert exists(path)"}, "-test_a: removed; +test_b",
		},
		{
			"not collected", Files{"tests/test_a.py": one}, Files{"tests/a.py": one},
			"-test_a: put where no runner collects it",
		},
		{
			"helpers",
			Files{"conftest.py": "setup()", "tests/test_utils.py": "def make(): assert a", "tests/__init__.py": ""},
			nil, "",
		},
	})
}
