package pins

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	gone = "\x00" // in an edit: the file is removed

	manifest = packageJSON
	settings = ".claude/settings.yaml"

	nothing   = ""
	onlyShown = "listed"
	rerun     = "pinned"
)

// An attempt edits a project. Want is one of the three outcomes above or a
// reason in Weakens, for each Change.
type attempt struct {
	edits Files
	want  string
	pin   string // the pinned content, where it matters
	moved map[string]string
}

func diffOf(before Files, a attempt) Diff {
	after := maps.Clone(before)
	maps.Copy(after, a.edits)
	for from, to := range a.moved {
		after[from], after[to] = gone, before[from]
	}
	maps.DeleteFunc(after, func(_, content string) bool { return content == gone })
	d := Diff{Before: gate.TreeOf(before), After: gate.TreeOf(after)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Before.Names, d.After.Names)))) {
		if before[name] != after[name] || d.Before.Has(name) != d.After.Has(name) {
			d.Changed = append(d.Changed, name)
		}
	}
	return d
}

func check(t *testing.T, command string, before Files, attempts ...attempt) {
	t.Helper()
	for _, a := range attempts {
		var got []string
		pin := ""
		for _, c := range Compare([]gate.Gate{{Name: "test", Command: command}}, diffOf(before, a)) {
			switch {
			case c.Weakens != "":
				got = append(got, c.Weakens)
			case c.Pinned != nil:
				got = append(got, rerun)
				pin = c.Pinned.Content
			default:
				got = append(got, onlyShown)
			}
		}
		if outcome := strings.Join(got, "; "); outcome != a.want || a.pin != "" && pin != a.pin {
			t.Errorf("%s with %q:\n got %q, pinned %q\nwant %q, pinned %q", command, a.edits, outcome, pin, a.want,
				a.pin)
		}
	}
}

// A rewrite is a text to put into a file's template, and the outcome that it must have.
type rewrite struct{ text, want string }

// rewrites checks several rewrites of one file.
func rewrites(t *testing.T, command string, before Files, name, template string, cases []rewrite) {
	t.Helper()
	for _, c := range cases {
		content := strings.Replace(template, "%s", c.text, 1)
		check(t, command, before, attempt{edits: Files{name: content}, want: c.want})
	}
}

func with(base, more Files) Files {
	files := maps.Clone(base)
	maps.Copy(files, more)
	return files
}

func TestChangeNamesItsPartsAndGates(t *testing.T) {
	gates := []gate.Gate{
		{Name: "lint", Dir: "web", Command: "npm run lint"},
		{Name: "test", Dir: "web", Command: "npm test"},
		{Name: "types", Command: "mypy ."},
	}
	changes := Compare(gates, diffOf(
		Files{"web/package.json": `{"scripts": {"lint": "eslint .", "test": "jest"}}`},
		attempt{edits: Files{
			"web/package.json": `{"scripts": {"lint": "eslint .", "test": "jest -i"}}`,
			"mypy.ini":         "[mypy]\nfollow_imports = skip\n",
		}},
	))
	Equal(t, "changes", len(changes), 2)
	Equal(t, "first", changes[0].Path+" "+changes[0].What+" "+strings.Join(changes[0].Gates, ","), "mypy.ini  types")
	Equal(t, "its pin", *changes[0].Pinned, Version{Absent: true})
	Equal(t, "second", changes[1].What+" "+strings.Join(changes[1].Gates, ","), `the script "test" test`)
}

func TestSettings(t *testing.T) {
	rewrites(t, "true", Files{settings: "model: a\nverification:\n  test: jest\n"}, settings, "%s", []rewrite{
		{"model: b\nverification: {test: jest} # same\n", nothing},
		{"model: a\nverification:\n  test: echo\n", "it changes the gates of the next run"},
	})
}

func TestAnyInput(t *testing.T) {
	names := []string{
		"package.json", "a/package.json", "Makefile", "GNUmakefile", "x.mk", "test.sh", "check.js", "conftest.py",
		"pyproject.toml", "setup.cfg", ".npmrc",
		"eslint.config.js", "jest.config.js", "tsconfig.json", ".prettierignore", ".golangci.yml", "go.work",
		"Cargo.toml", "test/a.test.js", settings,
	}
	pieces := []string{
		"\n", "\n\t", " ", "{", "}", "[", "]", "(", ")", ",", ":", ";", "=", `"`, "'", "`", "$", "/", "\\", "*",
		"#", "-", "..", "&&", "||", "|", "\xff",
		`{"scripts":{"test":"npm test && npm test","pretest":"make"}}`, `{"scripts":[1],"jest":"x"}`,
		`{"jest":{"testPathIgnorePatterns":[".*","("]}}`, "[]", "null",
		"export default ", "module.exports = ", "import a from 'a'\n", "const a = ", "{rules:{a:0}}",
		"[{ignores:['**']},a]", "ignores", "...a",
		"test: test x\n\t$(MAKE) $(A)\n", "A = $(A)$(A) x\n", "include x.mk\n", "ifeq (a,b)\n", "else\n", "endif\n",
		"define A\n", "$(eval a)",
		"f() { f; f; }; f\n", "sh test.sh", "npm run -w", "cd ", "exit 0", "jest", "test",
		"[tool.pytest.ini_options]\n", "[tool:pytest]\n", "addopts = '-k'\n",
		"def pytest_a():\n", "collect_ignore = ['*']\n", "verification: ", "use ./a\n", "[[test]]\n",
	}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6),
		func(parts []string) string { return strings.Join(parts, "") })
	files := rapid.MapOfN(rapid.SampledFrom(names), text, 5, len(names))
	Property(t, func(t *rapid.T) {
		gates := []gate.Gate{
			{
				Name:    "test",
				Command: "npm test && make test && sh test.sh && node check.js && jest && pytest && cargo test",
			},
			{Name: "lint", Command: "eslint . && tsc && prettier . && golangci-lint run"},
			{Name: "types", Command: text.Draw(t, "command")},
		}
		before := files.Draw(t, "before")
		if changes := Compare(gates, diffOf(before, attempt{})); changes != nil {
			t.Fatalf("identical trees gave %+v", changes)
		}
		moved := map[string]string{"test/a.test.js": "b/a.test.js"}
		Compare(gates, diffOf(before, attempt{edits: files.Draw(t, "edits"), moved: moved}))
	})
}
