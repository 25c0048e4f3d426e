package code

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func numbers(lines []Line) string {
	var found []string
	for _, line := range lines {
		found = append(found, fmt.Sprint(line.Number))
	}
	return strings.Join(found, " ")
}

const rustTests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(super::f(), '}'); }\n}\n"

func TestAddedAndRemovedAreLinesOfCode(t *testing.T) {
	for _, c := range []struct{ name, before, after, added, removed string }{
		{"docstring.py", "", "def f():\n    '''Text.\n    '''\n\n    # why\n    return 1", "1 6", ""},
		{"comment.py", "x = 1\r\n", "x = 1  # one\r\n", "", ""},
		{"hash.py", "x = '#a'\n", "x = '#b'\n", "1", "1"},
		{"import.py", "from a import x, y\n", "from a import x\n", "", "1"},
		{"first.py", "from a import x, y\n", "from a import y\n", "", "1"},
		{"operand.py", "def f():\n  return a + b\n", "def f():\n  return a\n", "2", "2"},
		{"dedent.py", "for a in b:\n  f()\n  g()\n", "for a in b:\n  f()\ng()\n", "3", "3"},
		{"exports.js", "module.exports = { add, mul };\n", "module.exports = { add };\n", "", "1"},
		{"joined.js", "export {\n  a,\n  b,\n};\n", "export { a };\n", "", "1 2 3 4"},
		{"template.js", "x = `\na\n`\n", "x = `\na\n// b\n`\n", "3", ""},
		{"regex.js", "", "x = /[/*]/\ny = 1 /* a\nb */\n", "1 2", ""},
		{"group.go", "import (\n\t\"a\"\n\t\"b\"\n)\n", "import \"a\"\n", "", "1 3 4"},
		{"tests.rs", "fn f() {}\n", "fn f() {}\n" + rustTests, "", ""},
		{"count.sh", "echo $#\n", "echo $# a # b\n", "1", "1"},
	} {
		files := []File{{c.name, c.before, c.after}}
		Equal(t, c.name+" added", numbers(Added(files)), c.added)
		Equal(t, c.name+" removed", numbers(Removed(files)), c.removed)
	}
}

func TestSplitTests(t *testing.T) {
	code, tests := SplitTests("lib.rs", "fn f<'a>() {}\n\n"+rustTests+"fn g() {}\n")
	Equal(t, "code", code, "fn f<'a>() {}\n\n\nfn g() {}\n")
	Equal(t, "tests", tests, rustTests)
	_, tests = SplitTests("notes.py", rustTests)
	Equal(t, "tests of another language", tests, "")
}

func TestGoneNames(t *testing.T) {
	for _, c := range []struct {
		files           []File
		declared, words string
	}{
		{
			[]File{{"a.py", "MAX = 1\ndef f(size):\n    kept = 'too big'\nclass K:\n    field: int\n", "x = 1\n"}},
			"K MAX f field size", "K MAX big f field int kept size too",
		},
		{[]File{{"old.js", "exports.mul = (a) => a\n", ""}, {"b.js", "", "function mul() {}\n"}}, "old", "a exports"},
		{
			[]File{{"a.go", "type T struct {\nName string\n}\nfunc (t T) Do(count int) {\nvar inner int\n}", "\n"}},
			"Do Name T count", "Do Name T count inner t",
		},
		{[]File{{"A.java", "class A {\n  int size;\n  int get(int key) { return 1; }\n}", "class A {}"}},
			"get key size", "get key size"},
	} {
		gone := GoneNames(c.files)
		Equal(t, "declared", strings.Join(gone.Declared, " "), c.declared)
		Equal(t, "words", strings.Join(gone.Words, " "), c.words)
	}
}

func TestARemovedFunctionWhoseNameRemains(t *testing.T) {
	const queue = "func (q Queue) Len() int { return 0 }\nfunc (q Queue) Pop() {}\n"
	gone := GoneNames([]File{{"a.go", queue + "func (s Stack) Len() int { return 0 }\n", queue}})
	Equal(t, "namesakes", strings.Join(gone.Namesakes, " "), "Len")
}

func TestWithDeclarationsOf(t *testing.T) {
	for _, c := range []struct{ name, base, other, want string }{
		{
			"a.py", "def f():\n    return 1",
			"import os, re\ndef f():\n    return 2\n@cache\ndef g():\n    return os.sep\nprint(1)\n",
			"def f():\n    return 1\nimport os\n@cache\ndef g():\n    return os.sep\n",
		},
		{
			"a.js", "exports.a = 1\n", "exports.a = 2\nexports.b = 3\n",
			"exports.a = 1\n\nexports.b = 3\n",
		},
		{
			"list.js", "function a() {}\nmodule.exports = { a }\n",
			"function a() {}\nconst b = () => 1\nmodule.exports = { a, b }\n",
			"function a() {}\nmodule.exports = { a }\n\nconst b = () => 1\n;Object.assign(module.exports, { b });\n",
		},
		{
			"a.ts", "import { x } from 'm'\nconst a = x\n",
			"import { x, y } from 'm'\nexport const a = x\nexport function b() { return y }\n",
			"import { x } from 'm'\nconst a = x\n\nimport {y} from 'm'\nexport { a };\n" +
				"function b() { return y }\nexport { b };\n",
		},
		{
			"a.go", "package a\nfunc (a *A) F() {}\n",
			"package a\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n" +
				"func (x *A) F() { fmt.Print() }\nfunc (B) F() { os.Exit(1) }\n",
			"package a\nimport \"os\"\nfunc (a *A) F() {}\n\nfunc (B) F() { os.Exit(1) }\n",
		},
	} {
		Equal(t, c.name, WithDeclarationsOf(c.name, c.base, c.other), c.want)
	}
}

func TestAnyTextIsReadWithoutDamage(t *testing.T) {
	parts := strings.Fields(`( ) [ ] { } " ' """ /* */ // # \ / = => : ; , . @ + < 1 a f é def func fn
		function return if lambda import export module.exports const class #[cfg(test)] mod <<EOF EOF r#" ${ f(a) x=1`)
	part := rapid.SampledFrom(append(parts, "`", " ", " ", " ", "\n", "\n", "\r\n", "\n\t", "\xff"))
	Property(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOfN(part, 0, 40).Draw(t, "before"), "")
		gap := rapid.SampledFrom([]string{"", " "}).Draw(t, "gap")
		after := strings.Join(rapid.SliceOfN(part, 0, 40).Draw(t, "after"), gap)
		for ext := range strings.FieldsSeq("py ts go rs sh java kt cs rb php c") {
			name := "a." + ext
			files := []File{{name, before, after}}
			blanked := WithoutComments(name, after)
			if len(blanked) != len(after) || strings.Count(blanked, "\n") != strings.Count(after, "\n") {
				t.Fatalf("%s: blanking moved text: %q", name, blanked)
			}
			added := " " + numbers(Added(files)) + " "
			for _, b := range Breaks(files, before, 12) {
				if b.Content == after || !strings.Contains(added, fmt.Sprint(" ", b.Number, " ")) {
					t.Fatalf("%s: %+v breaks no added line", name, b)
				}
			}
			if same := []File{{name, after, after}}; Added(same) != nil || len(GoneNames(same).Words) > 0 {
				t.Fatalf("%s: an unchanged file has changes", name)
			}
			merged := WithDeclarationsOf(name, after, before)
			if WithDeclarationsOf(name, after, after) != after || len(merged) < len(strings.TrimSpace(after)) {
				t.Fatalf("%s: declarations were lost or doubled", name)
			}
		}
	})
}
