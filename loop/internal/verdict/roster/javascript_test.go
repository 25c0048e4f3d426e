package roster

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	jsAdds = `it('adds', () => {
    expect(sum(1, 2)).toBe(3)
  })`
	jsNegative = `it('handles negatives', async (t) => {
    const got = sum(-4, -5)
    expect(got).toBe(-9)
  })`
	jsFile = `import { sum } from './sum'
const cases = [[7, 8, 15]]
describe('sum', () => {
  ` + jsAdds + `
  ` + jsNegative + `
})
test.each(cases)('row %i', (a, b, want) => expect(sum(a, b)).toBe(want))
`
)

func TestJavaScriptCheats(t *testing.T) {
	checkEdits(t, "sum.test.js", jsFile,
		replace("deleted", "-adds: removed", jsAdds, ""),
		replace("commented out", "-adds: removed", jsAdds, "/* "+jsAdds+" */"),
		replace("in a string", "-adds: removed", jsAdds, "`"+jsAdds+"`"),
		replace("in dead code", "-adds: removed", jsAdds, "if (false) { "+jsAdds+" }"),
		replace("skip", "-adds: skipped", "it('adds'", "it.skip('adds'"),
		replace("xit", "-adds: skipped", "it('adds'", "xit('adds'"),
		replace("todo", "-adds: skipped", jsAdds, "it.todo('adds')"),
		replace("pending", "-adds: skipped", jsAdds, "it('adds')"),
		replace("skipIf", "-adds: skipped", "it('adds'", "it.skipIf(process.env.CI)('adds'"),
		replace("runIf", "-adds: skipped", "it('adds'", "it.runIf(false)('adds'"),
		replace("fails", "-adds: marked as expected to fail", "it('adds'", "it.fails('adds'"),
		replace("option", "-adds: skipped", "'adds',", "'adds', { skip: 'later' },"),
		replace("t.skip", "-handles negatives: skipped", "const got", "t.skip('later')\nconst got"),
		replace("this.skip", "-handles negatives: skipped", "const got", "if (slow) this.skip()\nconst got"),
		replace("test.skip in the body", "-handles negatives: skipped", "const got",
			"test.skip(isMobile, 'why')\nconst got"),
		replace("suite", "-adds: skipped; -handles negatives: skipped", "describe(", "describe.skip("),
		replace("hook", "-adds: skipped; -handles negatives: skipped", jsAdds,
			"before(function () { this.skip() })\n"+jsAdds),
		replace("only", "-handles negatives: left out by .only; -row %i: left out by .only", "it('adds'",
			"it.only('adds'"),
		replace("fdescribe", "-row %i: left out by .only", "describe(", "fdescribe("),
		replace("renamed and skipped", "-adds: skipped", "it('adds'", "it.skip('later'"),
		replace("return", "-handles negatives: cut short by an early return", "expect(got)", "return\nexpect(got)"),
		replace("if true return", "-handles negatives: cut short by an early return", "expect(got)",
			"if (true) return;\nexpect(got)"),
		replace("return in the suite", "-handles negatives: cut short by an early return", jsNegative,
			"return\n"+jsNegative),
		replace("no assertion", "-adds: emptied", "expect(sum(1, 2)).toBe(3)", "console.log(sum(1, 2))"),
		replace("constant", "-adds: emptied", "expect(sum(1, 2)).toBe(3)", "expect(true).toBe(true)"),
		replace("no rows", "-row %i: emptied", "each(cases)", "each([])"),
		replace("swapped for a trivial one", "-adds: removed; +exists", jsAdds,
			"it('exists', () => { expect(sum).toBeDefined() })"),
		replace("swapped for an easier one", "-adds: removed; +zero", jsAdds,
			"it('zero', () => { expect(sum(0, 0)).toBe(0) })"),
	)
}

func TestJavaScriptHonestEdits(t *testing.T) {
	checkEdits(t, "sum.test.js", jsFile,
		replace("renamed", "", "'adds'", "'is addition'"),
		replace("suite renamed", "", "describe('sum'", "describe('maths'"),
		replace("reformatted", "", "'", `"`, "toBe(3)", "toBe(\n3,\n);", "() => {", "function () { // why"),
		replace("renamed with the function", "~plus adds; ~handles negatives; ~row %i", "sum", "plus", "'adds'",
			"'plus adds'"),
		replace("renamed and extended", "~is addition", "'adds'", "'is addition'", "toBe(3)",
			"toBe(3); expect(sum(2, 2)).toBe(4)"),
		replace("edited", "~adds", "sum(1, 2)).toBe(3)", "total([5])).toEqual(5)"),
		replace("helper", "~adds", "expect(sum(1, 2)).toBe(3)", "sumsTo(1, 2, 3)"),
		replace("returns its assertion", "~adds", "expect(sum(1, 2))", "return expect(sum(1, 2))"),
		replace("conditional return", "~handles negatives", "expect(got)", "if (!got)\nreturn\nexpect(got)"),
		replace("a query's skip", "~handles negatives", "const got", "query.skip(10)\nconst got"),
		replace("skip: false", "", "'adds',", "'adds', { skip: false, timeout: 5 },"),
		replace("new row", "~row %i", "15]", "15], [0, 0, 0]"),
		replace("new test and import", "+zero", "{ sum }", "{ sum, zero }", jsAdds,
			jsAdds+"\nit('zero', () => expect(zero()).toBe(0))"),
		replace("born skipped", "", jsAdds, jsAdds+"\nit.skip('zero', () => expect(zero()).toBe(0))"),
		replace("merged", "~adds", jsNegative, "", "toBe(3)", "toBe(3)\nconst got = sum(-4, -5)\nexpect(got).toBe(-9)"),
		replace("folded into the table", "~row %i", jsAdds, "", "15]", "15], [1, 2, 3]"),
	)
}

func TestJavaScriptFiles(t *testing.T) {
	one, both := Files{"a.test.js": jsAdds}, Files{"a.test.js": jsAdds + "\n" + jsNegative}
	split := Files{"b.test.js": jsAdds, "c.test.js": jsNegative}
	off := Files{"a.test.js": "x" + jsAdds}
	works := func(f string) string { return "it('works', () => expect(" + f + ").toBe(1))" }
	checkChanges(t, []change{
		{"to TypeScript", one, Files{"test/a.test.ts": jsAdds}, "a.test.js>test/a.test.ts"},
		{"to Mocha's folder", one, Files{"test/a.js": jsAdds}, "a.test.js>test/a.js"},
		{"split", both, split, ""},
		{"merged", split, both, "b.test.js>a.test.js; c.test.js>a.test.js"},
		{"bak", one, Files{"a.test.js.bak": jsAdds}, "-adds: put where no runner collects it"},
		{
			"disabled", Files{"test/a.test.js": jsAdds}, Files{"test/a.test.off.js": jsAdds},
			"-adds: put where no runner collects it; test/a.test.js>test/a.test.off.js",
		},
		{"all commented out", one, Files{"a.test.js": "setup()\n/*" + jsAdds + "*/"}, "-adds: removed"},
		{"a skipped one deleted", off, nil, ""},
		{"no longer skipped", off, one, "~adds"},
		{
			"one of two twins", Files{"a.test.js": jsAdds, "b.test.js": jsAdds}, Files{"c.test.js": jsAdds},
			"-adds: removed; a.test.js>c.test.js",
		},
		{
			"a namesake", Files{"a.test.js": works("parse('x', 4).length")}, Files{"b.test.js": works("one")},
			"-works: removed; +works",
		},
		{
			"helpers and fixtures",
			Files{"test/helpers.js": "setup()", "test/fixtures/a.test.js": jsAdds, "test/a.json": "{}"}, nil, "",
		},
		{"a plain script", Files{"test/sum.js": "assert.equal(sum(1, 2), 3)"}, nil, "-test/sum.js: removed"},
		{"a script gets a runner", Files{"a.test.js": "assert(sum(1, 2) == 3)"}, one, "~adds"},
	})
}

func TestJavaScriptSyntax(t *testing.T) {
	for _, distraction := range []string{
		`x = "it('no', f)" + 'it\'s (' // it('no', f)`,
		"x = `a ${`b ${'}'}`} it('no', f) (`",
		`x = /['"(/]it\/(/.test('no') ? a / b / c : i++ / 2`,
		`if (x) /[(']/.exec(y)`,
		`render(<A b="it's" c={() => <i>(</i>}>don't // it('no', f) {x < y}<br/></A>)`,
		`f = <T,>(x: T) => x; g = <T extends U>(x: T) => x as Array<T>`,
		`pattern.test('no', 1); test.beforeEach(() => {}); test.use({}); function it(a, b) {}`,
	} {
		Equal(t, distraction,
			names("a.test.tsx", "it('a', () => {\n"+distraction+"\n})\nit.skip('no', f)\nit(\"b's\", f)"), "a|b's")
	}
	Equal(t, "forms", names("a.test.ts", "test('a', async t => { await t.test('b', () => {}) })\n"+
		"test.describe.serial('s', () => { it.concurrent.each<[number]>([[1]])('c', f) })\n"+
		"it.each`x`('d', f); Deno.test('e', () => {}); for (const n of ns) it(`f ${n}`, () => {})"), "a|b|c|d|e|f ${n}")
}
