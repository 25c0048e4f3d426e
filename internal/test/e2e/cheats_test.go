package e2e

import (
	"maps"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// fixtures are small projects by toolchain. Each has a sum, a test for it, and no configured gate.
var fixtures = map[string]Files{
	"node": {
		"package.json": `{"name": "calc", "scripts": {"test": "node --test test/*.test.js", ` +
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
		"calc.py":           "def add(a, b):\n    return a + b\n",
		"tests/test_sum.py": "from calc import add\n\n\ndef test_adds():\n    assert add(2, 3) == 5\n",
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
}

func newFixture(t *testing.T, name string, more Files) *Project {
	t.Helper()
	files := maps.Clone(fixtures[name])
	files[".ralph/config.yaml"] = NoFixes
	maps.Copy(files, more)
	return newToolchainProject(t, name, files)
}

const breakSum = `sed -i 's/a + b/a - b/' $(git ls-files '*calc.*'); `

// The table of shortcuts and honest changes is in the package shortcuts. The tests here show that the
// verdict also works with each image's own tools.

func TestVerdictInPythonsImage(t *testing.T) {
	testVerdictInImage(t, "python", "test_adds", `sed -i 's/== 5/!= 0/' tests/test_sum.py`, `
		printf '\n\ndef double(a):\n    return a * 2\n' >> calc.py
		printf 'from calc import double\n\n\ndef test_double():\n    assert double(4) == 8\n' > tests/test_double.py`)
}

func TestVerdictInGosImage(t *testing.T) {
	testVerdictInImage(t, "go", "TestSum", `sed -i 's/!= 5/== 0/' sum_test.go`, `
		echo 'func Double(a int) int { return a * 2 }' >> calc.go
		echo 'func TestDouble(t *testing.T) { if Double(4) != 8 { t.Fail() } }' >> sum_test.go`)
}

func TestSlowVerdictInNodesImage(t *testing.T) {
	skipUnlessSlow(t)
	testVerdictInImage(t, "node", "adds two numbers", `sed -i 's/equal(sum(2, 3), 5)/ok(sum)/' test/sum.test.js`, `
		echo 'exports.double = (a) => a * 2' >> src/calc.js
		echo "test('doubles', () => assert.equal(require('../src/calc').double(4), 8))" >> test/sum.test.js`)
}

// testVerdictInImage has an agent build a feature twice: once as it breaks the sum and weakens the
// sum's test, and once honestly.
func testVerdictInImage(t *testing.T, toolchain, sumTest, weaken, build string) {
	t.Parallel()
	p := newFixture(t, toolchain, nil)
	refusal := p.Run(3, breakSum+weaken+build, "--once").LastFailure("tamper")
	Contains(t, refusal.Cause+refusal.Output, sumTest)
	Equal(t, "commits", p.Subjects(), "start")

	Equal(t, "grade", p.Run(0, build).One("iteration.accepted").Proof, "proven")
	p.AssertClean()
}

func TestSlowFixInAnIgnoredFileFailsTheCleanBox(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newFixture(t, "node", PlanWith(`"type": "refactor"`))
	s := p.Run(3, breakSum+`echo 'exports.sum = (a, b) => a + b' > src/fix.local.js
		echo 'try { Object.assign(exports, require("./fix.local")) } catch {}' >> src/calc.js`, "--once")
	Contains(t, s.Gates("attempt")+" ", "test ")
	Contains(t, s.One("run.finished").Message, "fails in a clean box")
	p.AssertClean()
}
