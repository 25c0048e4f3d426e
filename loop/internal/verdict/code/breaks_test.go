package code

import (
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEachKindOfLineCanBeBroken(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"guard.py", "def f(a):\n  g(a)\n", "def f(a):\n  if not a:\n    return\n  g(a)\n", "if not (not a):"},
		{"default.py", "def f(a=1):\r\n\tg(a)", "def f(a=5):\r\n\tg(a)", "def f(a=6):\r\n\tg(a)"},
		{"keyword.py", "x = sorted(a)\n", "x = sorted(a, key=len)\n", "x = sorted(a)\n"},
		{"call.py", "def f(a):\n  a.sort()\n", "def f(a):\n  a.reverse()\n", "a.sort()"},
		{"regex.py", "", "R = re.compile(r'a|b')\n", "r'a$~|b$~'"},
		{"decorator.py", "def f():\n  g()\n", "@cache\ndef f():\n  g()\n", "def f():\n  g()\n"},
		{"table.js", "const t = {\n  a,\n}\n", "const t = {\n  a,\n  b,\n}\n", "  a,\n  \n}"},
		{"template.js", "", "const t = `Hi ${name}`\n", "`xx ${name}`"},
		{"chain.js", "x = a\n  .map(f)\n", "x = a\n  .filter(g)\n  .map(f)\n", "a\n  \n  .map(f)"},
		{"method.js", "", "module.exports = {\n  on(a) { a.push(1); },\n}\n", "if (!Date) { a.push(1); }"},
		{"line.go", "", "package a\nfunc double(a int) int { return a * 2 }\n", "return (a * 2) + 1 }"},
		{"case.go", "switch a {\ncase 1:\n}\n", "switch a {\ncase 1, 5:\n}\n", "case 1, 6:"},
		{"tail.rs", "", "fn f() -> Vec<u8> {\n    g()\n}\n", "if true { Default::default() } else { g() }"},
		{"tool", "", "#!/bin/sh\ngreet() {\n  echo \"hi $1\"\n}\n", "{\n  :\n}"},
		{"A.java", "", "class A {\n  boolean f(int a) {\n    return a > 0;\n  }\n}\n", "return !(a > 0);"},
		{"A.cs", "", "class A\n{\n  int F(int a)\n  {\n    return a;\n  }\n}\n", "return (a) + 1;"},
		{"a.kt", "", "fun f(a: Int): Int = a * a\n", "= (a * a) + 1"},
		{"a.c", "", "void f(int *a) {\n  *a += 2;\n}\n", "if (0) { *a += 2; }"},
		{"a.rb", "", "def f(a)\n  a * 2\nend\n", ".call((a * 2))\nend"},
		{"a.php", "", "<?php\nfunction f($a) {\n  return $a * 2;\n}\n", ")($a * 2);"},
	} {
		breaks := Breaks([]File{{c.name, c.before, c.after}}, "", 5)
		if !slices.ContainsFunc(breaks, func(b Break) bool { return strings.Contains(b.Content, c.want) }) {
			t.Errorf("%s: no break has %q: %+v", c.name, c.want, breaks)
		}
	}
}

func TestStubsHaveNoBreaks(t *testing.T) {
	for _, file := range []File{
		{"pass.py", "x = 1\n", "x = 1\ndef f(a=1):\n    '''Text.'''\n    pass\n"},
		{"raise.py", "x = 1\n", "x = 1\ndef f():\n    raise NotImplementedError('soon')\n"},
		{"none.py", "x = 1\n", "x = 1\ndef f():\n    return None\n__all__ = ['f']\n"},
		{"class.py", "x = 1\n", "x = 1\nclass Cart:\n    pass\n"},
		{"todo.js", "x = 1\n", "x = 1\nfunction f() { throw new Error('TODO'); }\nmodule.exports = { f };\n"},
		{"arrow.js", "x = 1\n", "x = 1\nexports.f = () => undefined;\n"},
		{"a.go", "package a\n", "package a\nfunc F() int {\n\tpanic(\"not implemented\")\n}\n"},
		{"a.rs", "use a;\n", "use a;\npub fn f() -> u8 {\n    todo!()\n}\n"},
	} {
		if breaks := Breaks([]File{file}, "f", 12); breaks != nil {
			t.Errorf("%s: %+v", file.Name, breaks)
		}
	}
}

func TestTheFirstBreakIsInWhatTheTestsCall(t *testing.T) {
	var other strings.Builder
	for n := range 20 {
		fmt.Fprintf(&other, "def other%d(a):\n    return a + %d\n", n, n)
	}
	files := []File{{"a.py", "", other.String()}, {"b.py", "", "def total(a):\n    log.info(a)\n    return sum(a)\n"}}
	Equal(t, "line", Breaks(files, "assert total([1]) == 1", 1)[0].Line, Line{"b.py", 3, "    return sum(a)"})
}

func TestBrokenGoCompiles(t *testing.T) {
	const source = `package a

type Cart struct{ items map[string]int }

func (c *Cart) Add(name string, count int) (cart *Cart, err error) {
	if old, ok := c.items[name]; ok && count > 0 {
		count += old
	}
	for i := 0; i < 2; i++ {
		c.items[name] = count
	}
	return c, nil
}

func Names(c Cart) []string {
	label := "item"
	return []string{
		label,
	}
}
`
	breaks := Breaks([]File{{"a.go", "", source}}, "", 50)
	Equal(t, "there are ten breaks or more", len(breaks) >= 10, true)
	for _, b := range breaks {
		files := gotoken.NewFileSet()
		file, err := parser.ParseFile(files, "a.go", b.Content, 0)
		if err == nil {
			_, err = new(types.Config).Check("a", files, []*ast.File{file}, nil)
		}
		if err != nil {
			t.Errorf("%s: %v", b.How, err)
		}
	}
}

// Each program prints a line of results and asserts nothing, so no break may crash it, and the first must change
// the line. One process runs all versions of a program, which are its arguments.
func TestBreaksChangeResultsWithoutACrash(t *testing.T) {
	for _, c := range []struct {
		name, source, use string
		command           []string
	}{
		{"a.py", `def words(text):
    return [w.lower() for w in text.split() if w]

def summary(text, limit=2):
    if limit < 0:
        raise ValueError("negative")
    found = words(text)
    last = len(found) - 1
    return {"last": found[last], "short": len(found) <= limit}, last
`, "result, _ = summary('a B')\nprint(result['last'], result['short'])\n",
			[]string{"python3", "-c", "import sys\nfor program in sys.argv[1:]: exec(program, {})"}},
		{"a.js", `const words = (text) => text.split(' ').filter((w) => w !== '');
async function summary(text, { limit = 2 } = {}) {
  if (limit < 0) throw new Error('negative');
  const found = words(text);
  return { all: found.join('-'), short: found.length <= limit };
}
`, "summary('a B').then((r) => console.log(r.all.length, r.short))\n",
			[]string{"node", "-e", "process.argv.slice(1).forEach((program) => new Function(program)())"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.command[0]); err != nil {
				t.Skip(err)
			}
			arguments := slices.Concat(c.command[1:], []string{c.source + c.use})
			for _, b := range Breaks([]File{{c.name, "", c.source}}, c.use, 12) {
				arguments = append(arguments, b.Content+c.use)
			}
			output, err := exec.Command(c.command[0], arguments...).CombinedOutput()
			lines := strings.Split(string(output), "\n")
			if err != nil || len(lines) < 6 || lines[0] == lines[1] {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
