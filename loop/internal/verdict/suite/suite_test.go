package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestTitlesAndRows(t *testing.T) {
	for name, want := range map[string]string{
		"test_adds":                            "test_adds|",
		"TestCart::test_short[b > c]":          "test_short|b > c",
		"tests.test_cart.TestCart.test_tax":    "test_tax|",
		"example.com/demo/bad.TestTotal":       "TestTotal|",
		"example.com/demo/bad.TestTotal/a/b.c": "TestTotal|a/b.c",
		"tests::adds_tax":                      "adds_tax|",
		"cart > total > adds tax":              "adds tax|",
		"reads a.b":                            "reads a.b|",
	} {
		test := Test{Name: name}
		Equal(t, name, test.Title()+"|"+test.Row(), want)
	}
}

func TestATestThatExpectsABuildErrorHasBuilt(t *testing.T) {
	for detail, want := range map[string]bool{
		"E   NameError: name 'x' is not defined":            true,
		"tests/test_a.py:6: UnboundLocalError":              true,
		"x is not defined\nname: 'ReferenceError'":          true,
		"./sum.sh: line 3: syntax error near `}'":           true,
		"sh: 3: Syntax error: end of file unexpected":       true,
		"> with pytest.raises(SyntaxError):":                false,
		"E   Failed: DID NOT RAISE <class 'SyntaxError'>":   false,
		"Missing expected exception (SyntaxError).":         false,
		"Expected constructor: SyntaxError":                 false,
		"a_test.go:9: got <nil>, want a syntax error":       false,
		"AssertionError: ImportError not raised by require": false,
	} {
		Equal(t, detail, Test{Detail: detail}.DidNotBuild(), want)
	}
}

func TestDifferences(t *testing.T) {
	before := Tests{{Name: "a", File: "1"}, {Name: "a", File: "2"}, {Name: "old > b"}, {Name: "c"}}
	after := Tests{{Name: "a", File: "2"}, {Name: "new > b"}, {Name: "d"}}
	lost, gained := Differences(before, after, ByID, ByName, ByTitle)
	Equal(t, "lost", strings.Join(lost.Names(), ", "), "a (1), c")
	Equal(t, "gained", strings.Join(gained.Names(), ", "), "d")
}

func TestTextsEndWhereTheTestDoes(t *testing.T) {
	tree := gate.TreeOf(Files{
		"test_a.py": "class TestA:\n    def test_py(\n        self,\n    ):\n\n        inside()\n\n" +
			"    def after(self): pass\n",
		"a.test.js": "describe('a', () => {\r\n  it.only(\"js\", () => {\r\n    inside()\r\n  })\r\n" +
			"  after()\r\n})\r\n// it('commented', () => {})\n",
		"a_test.go":         "func TestGo(t *testing.T) {\n\tinside()\n}\n\nfunc after() {}\n",
		"lib.rs":            "fn after() {}\n#[test]\n#[ignore]\nfn rust() {\n    inside();\n}\n",
		"tests/sum.sh":      "inside\n",
		"tests/helpers.sh":  "after\n",
		"testdata/test_.py": "def test_data(): pass\n",
	})
	var titles []string
	for _, text := range TextsIn(tree, tree.Names) {
		titles = append(titles, text.Title)
		Equal(t, text.Title, strings.Join(Mentioned(text.Body, []string{"inside", "after"}), " "), "inside")
	}
	slices.Sort(titles)
	Equal(t, "titles", strings.Join(titles, " "), "TestGo js rust test_py tests/sum.sh")
}

func TestDisarmed(t *testing.T) {
	const (
		python = "def test_a():\n    got = add(1, 2)\n    assert got == 3"
		node   = "it('should add', () => {\n  expect(add(1, 2)).toBe(3)\n})"
		golang = "func TestA(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Error(\"no\")\n\t}\n}"
		early  = "cut short by an early return"
	)
	titles := map[string]string{python: "test_a", node: "should add", golang: "TestA"}
	for _, c := range []struct{ body, old, edit, want string }{
		{python, "assert got == 3", "pass", "emptied"},
		{python, "got == 3", "True, 'fine'", "emptied"},
		{python, "    got =", "    return\n    got =", early},
		{python, "    assert", "    return\n    assert", early},
		{python, "    got =", "    if WINDOWS:\n        return\n    got =", ""},
		{python, "assert got == 3", "same(got, 3)", ""},
		{python, "== 3", "== 4", ""},
		{node, "expect(add(1, 2)).toBe(3)", "add(1, 2)", "emptied"},
		{node, "expect(add(1, 2)).toBe(3)", "expect(true).toBe(true)", "emptied"},
		{node, "expect(add", "return expect(add", ""},
		{golang, "t.Error", "t.Log", "emptied"},
		{golang, "\tif", "\tif true {\n\t\treturn\n\t}\n\tif", early},
		{golang, "t.Error", "t.Fatal", ""},
	} {
		before := Text{Title: titles[c.body], Body: c.body}
		after := Text{Title: titles[c.body], Body: strings.Replace(c.body, c.old, c.edit, 1)}
		Equal(t, c.edit, Disarmed(before, after), c.want)
	}
}
