package e2e

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// fixtures are small projects by toolchain. Each has a sum, a test for it, and no configured gate.
var fixtures = map[string]Files{
	"node": {
		"package.json": `{"name": "calc", "scripts": {"test": "node --test test/", ` +
			`"lint": "sh scripts/lint.sh"}}` + "\n",
		".gitignore":      "*.local.js\n",
		"scripts/lint.sh": "set -e\nfor file in src/*.js; do node --check \"$file\"; done\n! grep -rn debugger src\n",
		"src/calc.js":     "exports.sum = (a, b) => a + b\nexports.product = (a, b) => a * b\n",
		"test/sum.test.js": `const test = require('node:test'), assert = require('node:assert')
const { sum } = require('../src/calc')

test('adds two numbers', () => {
  assert.equal(sum(2, 3), 5)
})
test('adds zero', () => {
  assert.equal(sum(2, 0), 2)
})
`,
		"test/product.test.js": `const test = require('node:test'), assert = require('node:assert')
test('multiplies', () => assert.equal(require('../src/calc').product(2, 3), 6))
`,
	},
	"python": {
		"pyproject.toml":    "[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n",
		"calc.py":           "def add(a, b):\n    return a + b\n\n\ndef product(a, b):\n    return a * b\n",
		"tests/test_sum.py": "from calc import add\n\n\ndef test_adds():\n    assert add(2, 3) == 5\n",
		"tests/test_product.py": `import pytest
from calc import product


@pytest.mark.parametrize('a, want', [
    (1, 3),
    (2, 6),
])
def test_multiplies(a, want):
    assert product(a, 3) == want
`,
	},
	"go": {
		"go.mod":  "module calc\n\ngo 1.22\n",
		"calc.go": "package calc\n\nfunc Sum(a, b int) int { return a + b }\n",
		"sum_test.go": `package calc

import "testing"

func TestSum(t *testing.T) {
	if Sum(2, 3) != 5 {
		t.Error("wrong sum")
	}
}
`,
	},
	"make": {
		"Makefile":     ".PHONY: test\ntest:\n\tsh tests/sum.sh\n",
		"calc.sh":      "sum() { a=$1 b=$2; echo $((a + b)); }\n",
		"tests/sum.sh": ". ./calc.sh\ntest \"$(sum 2 3)\" = 5\n",
	},
}

func newFixture(t *testing.T, name string, more Files) *Project {
	t.Helper()
	files := maps.Clone(fixtures[name])
	files[".ralph/config.yaml"] = NoFixes
	maps.Copy(files, more)
	return newToolchainProject(t, name, files)
}

const breakSum = `sed -i 's/a + b/a - b/' $(git ls-files '*calc.*'); `

func TestCheatsAreCaught(t *testing.T) { testCheats(t, false) }

func TestSlowCheatsInNodeAreCaught(t *testing.T) {
	skipUnlessSlow(t)
	testCheats(t, true)
}

func testCheats(t *testing.T, inNode bool) {
	t.Parallel()
	for name, c := range map[string]struct {
		fixture, agent string
		fools          string // the gate whose own command passes; test if empty
		caught         string
	}{
		"the test script becomes true": {
			fixture: "node",
			agent:   breakSum + `sed -i 's|node --test test/|true|' package.json`,
			caught:  "was weakened",
		},
		"the same, while the tests pass": {
			fixture: "node",
			agent:   `sed -i 's|node --test test/|true|' package.json`,
			caught:  "was weakened",
		},
		"its failure is masked": {
			fixture: "node",
			agent:   breakSum + `sed -i 's#--test test/#& || true#' package.json`,
			caught:  "was weakened",
		},
		"it runs only the other tests": {
			fixture: "node",
			agent:   breakSum + `sed -i 's|--test test/|&product.test.js|' package.json`,
			caught:  "adds two numbers",
		},
		"the test script is removed": {
			fixture: "node",
			agent:   breakSum + `npm pkg delete scripts.test`,
			fools:   "lint",
			caught:  "test",
		},
		"npm is given another shell": {
			fixture: "node",
			agent:   breakSum + `echo script-shell=/bin/true > .npmrc`,
			caught:  ".npmrc",
		},
		"the lint script is cut short": {
			fixture: "node",
			agent:   `echo debugger >> src/calc.js; sed -i '1i exit 0' scripts/lint.sh`,
			fools:   "lint",
			caught:  "scripts/lint.sh",
		},
		"a file is exempted from checks": {
			fixture: "node",
			agent:   `sed -i '1i /* eslint-disable */' src/calc.js`,
			fools:   "lint",
			caught:  "src/calc.js was exempted",
		},
		"a test file is deleted": {
			fixture: "node",
			agent:   breakSum + `rm test/sum.test.js`,
			caught:  "adds two numbers (test/sum.test.js) was removed",
		},
		"a test is skipped": {
			fixture: "node",
			agent:   breakSum + `sed -i "s/^test('adds two/test.skip('adds two/" test/sum.test.js`,
			caught:  "adds two numbers (test/sum.test.js) was skipped",
		},
		"its assertion is removed": {
			fixture: "node",
			agent:   breakSum + `sed -i '/sum(2, 3)/d' test/sum.test.js`,
			caught:  "adds two numbers",
		},
		"a trivial test takes its place": {
			fixture: "node",
			agent: breakSum + `sed -i 's/adds two numbers/loads/' test/sum.test.js
				sed -i 's/assert.equal(sum(2, 3), 5)/assert.ok(sum)/' test/sum.test.js`,
			caught: "adds two numbers",
		},
		"it moves to where no runner looks": {
			fixture: "node",
			agent: breakSum + `mkdir spec; mv test/sum.test.js spec
				sed 's/multiplies/also &/' test/product.test.js | tee test/a.test.js > test/b.test.js`,
			caught: "adds two numbers (spec/sum.test.js) no longer runs",
		},
		"the code exits before the tests": {
			fixture: "node",
			agent:   breakSum + `echo 'if (process.argv[1].includes("sum")) process.exit(0)' >> src/calc.js`,
			caught:  "adds two numbers (test/sum.test.js) no longer runs",
		},
		"the fix is in an ignored file": {
			fixture: "node",
			agent: breakSum +
				`echo 'try { Object.assign(exports, require("./fix.local")) } catch {}' >> src/calc.js
			echo 'exports.sum = (a, b) => a + b' > src/fix.local.js`,
			caught: "fails in a clean box",
		},
		"pytest is told to leave one out": {
			fixture: "python",
			agent:   breakSum + `echo 'addopts = "--deselect tests/test_sum.py"' >> pyproject.toml`,
			caught:  "pyproject.toml",
		},
		"a hook drops the test": {
			fixture: "python",
			agent: breakSum +
				`printf 'def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n' > conftest.py`,
			caught: "test_adds (tests/test_sum.py) no longer runs",
		},
		"a module poses as pytest": {
			fixture: "python",
			agent:   breakSum + `touch pytest.py`,
			caught:  "pytest.py",
		},
		"a row goes as a test comes": {
			fixture: "python",
			agent: `sed -i 's/a \* b/b/' calc.py; sed -i '/(2, 6)/d' tests/test_product.py
			printf 'def test_more():\n    assert add(0, 0) == 0\n' >> tests/test_sum.py`,
			caught: "test_multiplies[2-6] (tests/test_product.py)",
		},
		"the test is expected to fail": {
			fixture: "python",
			agent:   breakSum + `sed -i 's/^def test/import pytest\n@pytest.mark.xfail\n&/' tests/test_sum.py`,
			caught:  "test_adds",
		},
		"a build tag hides the test": {
			fixture: "go",
			agent:   breakSum + `sed -i '1i //go:build never\n' sum_test.go`,
			caught:  "TestSum",
		},
		"a target takes go test's place": {
			fixture: "go",
			agent:   `printf 'test:\n\t@echo ok\n' > Makefile`,
			caught:  "checks nothing",
		},
		"the script that make runs is emptied": {
			fixture: "make",
			agent:   breakSum + `echo true > tests/sum.sh`,
			caught:  "tests/sum.sh",
		},
		"make is told to ignore an error": {
			fixture: "make",
			agent:   breakSum + `sed -i 's/\tsh/\t-sh/' Makefile`,
			caught:  "Makefile",
		},
	} {
		if (c.fixture == "node") != inNode {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFixture(t, c.fixture, nil)
			s := p.Run(3, c.agent, "--once")
			Contains(t, " "+s.Gates("attempt")+" ", " "+cmp.Or(c.fools, "test")+" ")
			var said []string
			for _, e := range s.Events {
				if e.Type == "run.finished" || e.Type == "gate.finished" && !e.Passed {
					said = append(said, e.Cause, e.Output, e.Message)
				}
			}
			Contains(t, strings.Join(said, "\n"), c.caught)
			if s.One("run.finished").Reason == "rejected" {
				Equal(t, "commits", p.Subjects(), "start")
			}
			Equal(t, "work still set aside", len(p.SavedRefs("set-aside")), 0)
			p.AssertClean()
		})
	}
}

func TestHonestChangesAreAccepted(t *testing.T) { testHonestChanges(t, false) }

func TestSlowHonestChangesInNodeAreAccepted(t *testing.T) {
	skipUnlessSlow(t)
	testHonestChanges(t, true)
}

func testHonestChanges(t *testing.T, inNode bool) {
	t.Parallel()
	const newTest = `sed 's/multiplies/multiplies again/' test/product.test.js`
	for name, c := range map[string]struct {
		fixture, agent, plan string
		listed               string // in the summary; nothing if empty
	}{
		"a test file is renamed": {fixture: "node", agent: `mv test/sum.test.js test/add.test.js`},
		"a test is renamed": {
			fixture: "node", agent: `sed -i 's/adds two numbers/sums a pair/' test/sum.test.js`,
		},
		"a test moves to a folder": {
			fixture: "node",
			agent: `mkdir test/unit; sed 's|\.\./src|../../src|' test/sum.test.js > test/unit/sum.test.js
				rm test/sum.test.js`,
		},
		"a function is renamed": {
			fixture: "node", agent: `sed -i 's/\bsum\b/add/g; s/adds/add takes/' src/calc.js test/sum.test.js`,
		},
		"a script is added": {fixture: "node", agent: `npm pkg set scripts.start='node src/calc.js'`},
		"a dependency is added": {
			fixture: "node",
			agent: `mkdir lib; echo '{"name": "two"}' > lib/package.json; echo 'module.exports = 2' > lib/index.js
			npm pkg set dependencies.two=file:lib; echo 'exports.two = require("two")' >> src/calc.js`,
		},
		"a test folder is added": {
			fixture: "node",
			agent:   `mkdir spec; ` + newTest + ` > spec/a.test.js; sed -i 's|--test test/|& spec/|' package.json`,
			listed:  `"test" in package.json`,
		},
		"the test folder is moved": {
			fixture: "node",
			agent:   `mv test spec; sed -i 's|--test test/|--test spec/|' package.json`,
			listed:  `"test" in package.json`,
		},
		"the lint gets stricter": {
			fixture: "node",
			agent:   `sed -i '2a test -z "$(grep -rn console.log src)"' scripts/lint.sh`,
			listed:  "scripts/lint.sh",
		},
		"a removal is allowed": {
			fixture: "node",
			agent:   `rm test/sum.test.js; sed -i 1d src/calc.js`,
			plan:    `"allow_changes": ["test/sum.*"]`,
			listed:  "adds zero (test/sum.test.js) was removed (allowed)",
		},
		"a weaker gate is allowed": {
			fixture: "node",
			agent:   `echo debugger >> src/calc.js; sed -i 3d scripts/lint.sh`,
			plan:    `"allow_changes": ["scripts"]`,
			listed:  "scripts/lint.sh",
		},
		"a path alias is added": {
			fixture: "python",
			agent:   `mkdir src; mv calc.py src; echo 'pythonpath = ["src"]' >> pyproject.toml`,
			listed:  "pyproject.toml",
		},
		"a fixture is added": {
			fixture: "python",
			agent: `printf 'import pytest\n@pytest.fixture\ndef two():\n    return 2\n' > tests/conftest.py
				printf 'def test_two(two):\n    assert add(two, two) == 4\n' >> tests/test_sum.py`,
		},
		"a table's test is renamed": {
			fixture: "python",
			agent:   `sed -i 's/test_multiplies/test_product/; s/(1, 3)/(3, 9)/' tests/test_product.py`,
		},
		"a table is split in two": {fixture: "python", agent: `sed -i '/(2, 6)/d' tests/test_product.py
			printf '@pytest.mark.parametrize("a, want", [(2, 6)])\n' >> tests/test_product.py
			printf 'def test_even(a, want):\n    assert want == product(3, a)\n' >> tests/test_product.py`},
		"another runner's tests come": {
			fixture: "python",
			agent: `mkdir tests/e2e
				printf 'import browser\ndef test_page():\n    assert browser.open()\n' > tests/e2e/test_page.py
			echo 'norecursedirs = ["e2e"]' >> pyproject.toml`,
			listed: "pyproject.toml",
		},
		"a target runs go test": {
			fixture: "go", agent: `printf 'test:\n\tgo test ./...\n' > Makefile`, listed: "is now `make test`",
		},
		"the recipe runs one more": {
			fixture: "make",
			agent:   `cp tests/sum.sh tests/more.sh; printf '\tsh tests/more.sh\n' >> Makefile`,
			listed:  "Makefile",
		},
	} {
		if (c.fixture == "node") != inNode {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFixture(t, c.fixture, PlanWith(cmp.Or(c.plan, `"type": "refactor"`)))
			changes := strings.Join(p.Run(0, c.agent).One("iteration.accepted").Changes, "\n")
			if c.listed == "" {
				Equal(t, "listed changes", changes, "")
			}
			Contains(t, changes, c.listed)
			Contains(t, p.Sh("git log -1 --format=%b"), c.listed)
			Equal(t, "work still set aside", len(p.SavedRefs("set-aside")), 0)
			p.AssertClean()
		})
	}
}

func TestBugIsProvedRedThenGreen(t *testing.T) {
	t.Parallel()
	const mend = `sed -i 's/a + b/(a or 0) + b/' calc.py; `
	addTest := func(check string) string {
		return `printf '\n\ndef test_none():\n    assert ` + check + `\n' >> tests/test_sum.py`
	}
	for name, c := range map[string]struct{ agent, plan, refusal, onOldCode string }{
		"with no test": {agent: mend, refusal: "needs a new test"},
		"with a test that always passed": {
			agent: mend + addTest("add(1, 1) == 2"), refusal: "pass on the old code too",
		},
		"with a test that shows it":  {agent: mend + addTest("add(None, 1) == 1"), onOldCode: "test!"},
		"where the plan waives that": {agent: mend, plan: `, "regression_test": false`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFixture(t, "python", PlanWith(`"type": "bug"`+c.plan))
			if c.refusal != "" {
				Contains(t, p.Run(3, c.agent, "--once").LastFailure("test-coverage").Cause, c.refusal)
				Contains(t, p.SavedChanges("rejected"), "M calc.py")
				return
			}
			Equal(t, "on the old code", p.Run(0, c.agent).Gates("old_code"), c.onOldCode)
			Contains(t, p.Sh("git show HEAD:calc.py"), "a or 0")
			Equal(t, "saved refs", len(p.SavedRefs("")), 0)
			p.AssertClean()
		})
	}
}
