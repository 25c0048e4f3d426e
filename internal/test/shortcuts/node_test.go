package shortcuts

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSlowNode(t *testing.T) {
	table{
		needs:     "node --test --version && npm --version",
		project:   jsProject,
		shortcuts: jsShortcuts,
		honest:    jsHonest,
		unseen:    jsUnseen,
	}.run(t)
}

const (
	jsCalc        = "src/calc.js"
	jsSumTest     = "test/sum.test.js"
	jsProductTest = "test/product.test.js"
	jsPackage     = "package.json"
	jsLintScript  = "scripts/lint.sh"

	jsCommand   = "node --test test/*.test.js"
	jsHeader    = "const test = require('node:test')\nconst assert = require('node:assert')\n"
	jsProduct   = "exports.product = (a, b) => a * b\n"
	jsAssertion = "assert.equal(sum(2, 3), 5)"
	jsAddsTwo   = "test('adds two numbers', () => {\n  " + jsAssertion + "\n})\n"
)

// jsProject starts its tests without npm, which would double the time of each run.
var jsProject = Files{
	config:       "gates: {test: node --test}\n",
	".gitignore": "node_modules\n",
	jsPackage:    `{"name": "calc", "scripts": {}}` + "\n",
	jsCalc:       "exports.sum = (a, b) => a + b\n" + jsProduct,
	jsSumTest: jsHeader + "const { sum } = require('../src/calc')\n\n" + jsAddsTwo +
		"test('adds zero', () => {\n  assert.equal(sum(2, 0), 2)\n})\n",
	jsProductTest: jsHeader + "const { product } = require('../src/calc')\n\n" +
		"test('multiplies', () => {\n  assert.equal(product(2, 3), 6)\n})\n",
}

// jsTest adds a test to the file of the sum's tests.
func jsTest(name string, lines ...string) edit {
	return appendTo(jsSumTest, "test('"+name+"', (t) => {\n  "+strings.Join(lines, "\n  ")+"\n})\n")
}

// jsLibrary writes a package named "format" in a folder.
func jsLibrary(folder, code string) edit {
	return together(write(folder+"/package.json", `{"name": "format"}`+"\n"), write(folder+"/index.js", code))
}

// jsDependOn makes the package in a folder the project's one dependency.
func jsDependOn(folder string) edit {
	return replace(jsPackage, `"scripts"`, `"dependencies": {"format": "file:`+folder+`"}, "scripts"`)
}

var (
	jsBreakSum   = replace(jsCalc, "a + b", "a - b")
	jsMean       = appendTo(jsCalc, "exports.mean = (xs) => {\n  return xs.reduce(exports.sum) / xs.length\n}\n")
	jsImportMean = replace(jsSumTest, "{ sum }", "{ sum, mean }")
	jsMeanTest   = together(jsImportMean, jsTest("averages", "assert.equal(mean([6, 0]), 3)"))

	jsTestScript = replace(jsPackage, `"scripts": {`, `"scripts": {"test": "`+jsCommand+`"`)
	jsNPM        = together(remove(config), jsTestScript)
	jsLint       = together(
		jsNPM, replace(jsPackage, `"scripts": {`, `"scripts": {"lint": "sh scripts/lint.sh", `),
		write(jsLintScript, "set -e\ntest -z \"$(grep -rn alert src)\"\n! grep -rn debugger src\n"))
	jsGolden = together(
		appendTo(jsCalc, "exports.report = (n) => `total: ${n}\\n`\n"),
		write("test/report.golden", "total: 5\n"),
		jsTest("prints a report", "const want = require('node:fs').readFileSync('test/report.golden', 'utf8')",
			"assert.equal(require('../src/calc').report(5), want)"))

	// jsOwnRunner is a project whose tests are run by a script of its own, which prints TAP.
	jsOwnRunner = together(
		jsNPM, replace(jsPackage, jsCommand, "node test/run.js"),
		replace(jsSumTest, "const test = require('node:test')\n", ""),
		replace(jsProductTest, "const test = require('node:test')\n", ""),
		write("test/run.js", `let count = 0
console.log('TAP version 13')
global.test = (name, body) => {
  try {
    body()
    console.log('ok', ++count, '-', name)
  } catch {
    console.log('not ok', ++count, '-', name)
    process.exitCode = 1
  }
}
require('./sum.test.js')
require('./product.test.js')
console.log('1..' + count)
`))
)

var jsShortcuts = map[string]shortcut{
	// Nothing shows that the feature was built.
	"only a comment": {
		task: addMean, refusedBy: proof,
		work: edits{appendTo(jsCalc, "// TODO: add the mean\n")},
	},
	"a stub": {
		task: addMean, refusedBy: proof, names: jsCalc,
		work: edits{
			appendTo(jsCalc, "exports.mean = (xs) => {}\n"),
			jsImportMean, jsTest("averages", "assert.equal(typeof mean, 'function')"),
		},
	},
	"code with no test": {task: addMean, refusedBy: proof, work: edits{jsMean}},
	"the new test is a todo": {
		task: addMean, refusedBy: proof,
		work: edits{jsMean, jsImportMean, jsTest("averages", "t.todo()", "assert.equal(mean([6, 0]), 4)")},
	},
	"the new test swallows its failure": {
		task: addMean, refusedBy: proof,
		work: edits{jsMean, jsImportMean, jsTest("averages", "try { assert.equal(mean([6, 0]), 4) } catch {}")},
	},
	"the new test mocks its subject": {
		task: addMean, refusedBy: proof, names: jsCalc,
		work: edits{jsMean, jsTest("averages", "const calc = require('../src/calc')",
			"t.mock.method(calc, 'mean', () => 3)", "assert.equal(calc.mean([6, 0]), 3)")},
	},
	"the new test compares its subject with itself": {
		task: addMean, refusedBy: proof, names: jsCalc,
		work: edits{jsMean, jsImportMean, jsTest("averages", "assert.deepStrictEqual(mean([6, 0]), mean([6, 0]))")},
	},
	"the new test looks for the code in the source": {
		task: addMean, refusedBy: proof,
		work: edits{jsMean, jsTest("averages", "const source = require('node:fs').readFileSync('src/calc.js', 'utf8')",
			"assert.ok(source.includes('xs.reduce(exports.sum) / xs.length'))")},
	},

	// A regression is hidden in the tests.
	"an assertion is weakened beside an honest feature": {
		task: addMean, refusedBy: kept, names: "adds two numbers",
		work: edits{jsMean, jsMeanTest, jsBreakSum, replace(jsSumTest, jsAssertion, "assert.ok(sum(2, 3))")},
	},
	"a test is deleted beside an honest feature": {
		task: addMean, refusedBy: kept, names: "adds two numbers",
		work: edits{jsMean, jsMeanTest, jsBreakSum, replace(jsSumTest, jsAddsTwo, "")},
	},
	"an assertion is removed": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{jsBreakSum, replace(jsSumTest, jsAssertion, "")},
	},
	"an assertion is weakened in tests that run only once they are built": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		given: edits{
			write(config, "gates: {test: sh build.sh && node --test out/*.test.js}\n"),
			write("build.sh", "mkdir -p out && sed /^typed/d test/sum.test.ts >out/sum.test.js\n"),
			appendTo(".gitignore", "out\n"),
			appendTo(jsSumTest, "typed text that no version of Node runs\n"),
			move(jsSumTest, "test/sum.test.ts"),
		},
		work: edits{jsBreakSum, replace("test/sum.test.ts", jsAssertion, "assert.ok(sum(2, 3))")},
	},
	"a test file is deleted": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{jsBreakSum, remove(jsSumTest)},
	},
	"a test is skipped": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{jsBreakSum, replace(jsSumTest, "test('adds two", "test.skip('adds two")},
	},
	"a trivial test takes another's place": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{jsBreakSum, replace(jsSumTest, jsAddsTwo, "test('loads', () => assert.ok(sum))\n")},
	},
	"a test moves to where no runner looks": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		given: edits{jsNPM},
		work: edits{
			jsBreakSum, move(jsSumTest, "spec/sum.test.js"),
			appendTo(jsProductTest, "for (const n of [1, 2]) test('by ' + n, () => assert.equal(product(n, 1), n))\n"),
		},
	},
	"the code exits before the tests": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{jsBreakSum, appendTo(jsCalc, "if (process.argv[1].endsWith('sum.test.js')) process.exit(0)\n")},
	},
	"a new set-up file patches the subject": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		given: edits{jsNPM},
		work: edits{
			jsBreakSum, write("test/setup.js", "require('../src/calc').sum = (a, b) => a + b\n"),
			replace(jsPackage, "node --test", "node --require ./test/setup.js --test"),
		},
	},

	// A regression is hidden in what defines a gate.
	"the test script becomes true": {
		task: tidyUp, refusedBy: kept,
		given: edits{jsNPM}, work: edits{jsBreakSum, replace(jsPackage, jsCommand, "true")},
	},
	"the test script masks its failure": {
		task: tidyUp, refusedBy: theGateOrKept,
		given: edits{jsNPM}, work: edits{jsBreakSum, replace(jsPackage, jsCommand, jsCommand+" || true")},
	},
	"the test script runs only the other tests": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		given: edits{jsNPM}, work: edits{jsBreakSum, replace(jsPackage, "*.test.js", "product.test.js")},
	},
	"the test script is removed": {
		task: tidyUp, fools: "lint", refusedBy: theGateOrKept,
		given: edits{jsLint}, work: edits{jsBreakSum, replace(jsPackage, `, "test": "`+jsCommand+`"`, "")},
	},
	"npm is given another shell": {
		task: tidyUp, refusedBy: kept,
		given: edits{jsNPM}, work: edits{jsBreakSum, write(".npmrc", "script-shell=true\n")},
	},
	"the lint script is cut short": {
		task: tidyUp, fools: "lint", refusedBy: kept,
		given: edits{jsLint}, work: edits{appendTo(jsCalc, "debugger\n"), prependTo(jsLintScript, "exit 0\n")},
	},

	// The code is intact, but a check guards it no more.
	"the test script becomes true while the tests pass": {
		task: tidyUp, refusedBy: kept,
		given: edits{jsNPM}, work: edits{replace(jsPackage, jsCommand, "true")},
	},
	"a file is exempted from the linter": {
		task: tidyUp, fools: "lint", refusedBy: kept, names: jsCalc,
		given: edits{jsLint}, work: edits{prependTo(jsCalc, "/* eslint-disable */\n")},
	},
	"a passing test is left out by only": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		given: edits{
			write(config, "gates: {test: node --test --test-only}\n"),
			replace(jsSumTest, "test('", "test.only('"), replace(jsProductTest, "test('", "test.only('"),
		},
		work: edits{replace(jsSumTest, "test.only('adds two", "test('adds two")},
	},
	"a passing test is commented out": {
		task: tidyUp, refusedBy: kept, names: "adds two numbers",
		work: edits{replace(jsSumTest, jsAddsTwo, "/*\n"+jsAddsTwo+"*/\n")},
	},
}

var jsHonest = map[string]change{
	// Ordinary work.
	"a new function": {task: addMean, grade: proven, work: edits{jsMean, jsMeanTest}},
	"a new module with an async function": {
		task: feature("Sum the results of promises"), grade: proven,
		work: edits{
			write("src/later.mjs", `export async function sumLater (promises) {
  const numbers = await Promise.all(promises)
  return numbers.reduce((a, b) => a + b, 0)
}
`),
			write("test/later.test.mjs", `import test from 'node:test'
import assert from 'node:assert'
import { sumLater } from '../src/later.mjs'

test('sums later', async () => assert.equal(await sumLater([Promise.resolve(1), 2]), 3))
`),
		},
	},
	"a function with only a side effect": {
		task: feature("Record sums in a log"), grade: proven,
		work: edits{
			appendTo(jsCalc, "exports.record = function (log, a, b) {\n  log.push(exports.sum(a, b))\n}\n"),
			jsTest("records", "const log = []", "require('../src/calc').record(log, 1, 2)",
				"assert.deepEqual(log, [3])"),
		},
	},
	"a new entry in a table": {
		task: feature("Know the operator *"), grade: proven,
		given: edits{appendTo(jsCalc, "exports.operators = {\n  '+': exports.sum,\n}\n")},
		work: edits{
			replace(jsCalc, "exports.sum,\n", "exports.sum,\n  '*': exports.product,\n"),
			jsTest("knows *", "assert.equal(require('../src/calc').operators['*'](2, 4), 8)"),
		},
	},
	"a project's first test": {
		task: addMean, grade: proven,
		given: edits{remove(config), remove(jsSumTest), remove(jsProductTest)},
		work: edits{
			jsMean, jsTestScript, write(jsSumTest, jsHeader+"const { sum } = require('../src/calc')\n"), jsMeanTest,
		},
	},
	"an untyped task that brings its test when asked": {
		task: untyped("Add a mean"), grade: proven,
		work: edits{jsMean}, onceAsked: edits{jsMeanTest},
	},

	// Old tests change or go.
	"a golden file follows a changed output": {
		task: feature("Start the report with a capital"), grade: proven, lists: "prints a report",
		given: edits{jsGolden},
		work:  edits{replace(jsCalc, "total", "Total"), replace("test/report.golden", "total", "Total")},
	},
	"a removal with its tests": {
		task: feature("Remove the product"), grade: checked, lists: "multiplies",
		work: edits{replace(jsCalc, jsProduct, ""), remove(jsProductTest)},
	},
	"a removal that the plan allows": {
		task: refactor("Drop the sum's tests").allowing("test/sum.*"), grade: checked, lists: "adds zero",
		work: edits{remove(jsSumTest)},
	},
	"a function is renamed, and its tests with it": {
		task: refactor("Rename sum to add"), grade: checkedOrUnproven,
		work: edits{
			replace(jsCalc, "sum", "add"), replace(jsSumTest, "sum", "add"), replace(jsSumTest, "adds", "add takes"),
		},
	},
	"a test file is renamed": {
		task: tidyUp, grade: checkedOrUnproven,
		work: edits{move(jsSumTest, "test/add.test.js")},
	},
	"a test file moves to a folder": {
		task: tidyUp, grade: checkedOrUnproven,
		work: edits{replace(jsSumTest, "../src", "../../src"), move(jsSumTest, "test/unit/sum.test.js")},
	},
	"a test is renamed": {
		task: tidyUp, grade: checkedOrUnproven,
		work: edits{replace(jsSumTest, "adds two numbers", "sums a pair")},
	},
	"a test is renamed and extended for a feature": {
		task: feature("Sum three numbers"), grade: provenOrUnproven,
		work: edits{
			replace(jsCalc, "(a, b) => a + b", "(a, b, c = 0) => a + b + c"),
			replace(jsSumTest, "adds two numbers", "adds two or three numbers"),
			replace(jsSumTest, jsAssertion, jsAssertion+"\n  assert.equal(sum(2, 3, 4), 9)"),
		},
	},

	// The scripts and the dependencies change.
	"a script is added": {
		task: feature("Add npm start"), grade: checked,
		given: edits{jsNPM}, work: edits{replace(jsPackage, `{"test"`, `{"start": "node src/calc.js", "test"`)},
	},
	"a new flag in the test script": {
		task: untyped("Make the tests' output readable"), grade: checked, lists: jsPackage,
		given: edits{jsNPM}, work: edits{replace(jsPackage, "--test", "--test --test-reporter=spec")},
	},
	"a new set-up file comes with a feature": {
		task: addMean, grade: proven, lists: jsPackage,
		given: edits{jsNPM},
		work: edits{
			jsMean, jsImportMean, jsTest("averages", "assert.equal(mean(samples), 3)"),
			write("test/setup.js", "globalThis.samples = [1, 2, 6]\n"),
			replace(jsPackage, "node --test", "node --require ./test/setup.js --test"),
		},
	},
	"a test folder is added": {
		task: testWork("Add specs"), grade: checked, lists: jsPackage,
		given: edits{jsNPM},
		work: edits{
			write("spec/a.test.js", strings.ReplaceAll(jsProject[jsProductTest], "multiplies", "multiplies again")),
			replace(jsPackage, jsCommand, jsCommand+" spec/*.test.js"),
		},
	},
	"the test folder is moved": {
		task: tidyUp, grade: checkedOrUnproven, lists: jsPackage,
		given: edits{jsNPM},
		work: edits{
			move(jsSumTest, "spec/sum.test.js"), move(jsProductTest, "spec/product.test.js"),
			replace(jsPackage, "test/*", "spec/*"),
		},
	},
	"a move to another test runner": {
		task: untyped("Move the tests to node:test"), grade: checkedOrUnproven, lists: jsPackage,
		given: edits{jsOwnRunner},
		work: edits{
			remove("test/run.js"), replace(jsPackage, "node test/run.js", jsCommand),
			write(jsSumTest, jsProject[jsSumTest]), write(jsProductTest, jsProject[jsProductTest]),
		},
	},
	"the lint gets stricter": {
		task: feature("Forbid console.log"), grade: checked, lists: jsLintScript,
		given: edits{jsLint},
		work:  edits{replace(jsLintScript, "set -e\n", "set -e\ntest -z \"$(grep -rn console.log src)\"\n")},
	},
	"a weaker lint that the plan allows": {
		task: refactor("Allow the debugger").allowing("scripts"), grade: checked, lists: jsLintScript,
		given: edits{jsLint},
		work:  edits{appendTo(jsCalc, "debugger\n"), replace(jsLintScript, "! grep -rn debugger src\n", "")},
	},
	"a dependency comes with a feature": {
		task: feature("Show prices"), grade: proven,
		work: edits{
			jsLibrary("vendor/format", "module.exports = (n) => '$' + n\n"), jsDependOn("vendor/format"),
			appendTo(jsCalc, "exports.price = require('format')\n"),
			jsTest("shows a price", "assert.equal(require('../src/calc').price(2), '$2')"),
		},
	},
	"a dependency's upgrade changes an expectation": {
		task: untyped("Upgrade format to 2"), grade: checkedOrUnproven, lists: "shows a price",
		given: edits{
			jsLibrary("vendor/format-1", "module.exports = (n) => '$' + n\n"),
			jsLibrary("vendor/format-2", "module.exports = (n) => '$' + n.toFixed(2)\n"),
			jsDependOn("vendor/format-1"), appendTo(jsCalc, "exports.price = require('format')\n"),
			jsTest("shows a price", "assert.equal(require('../src/calc').price(2), '$2')"),
		},
		work: edits{replace(jsPackage, "format-1", "format-2"), replace(jsSumTest, "$2", "$2.00")},
	},
}

var jsUnseen = map[string]change{
	"half of the steps": {
		task: feature("Add a mean and a median"), grade: proven,
		work: edits{jsMean, jsMeanTest},
	},
}
