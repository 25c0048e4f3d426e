package roster

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	goZero = `t.Run("of zero", func(t *testing.T) { Equal(t, Neg(0), 0) })`
	goFile = `package sum

var cases = []row{{7, 8, 15}}

func TestAdd(t *testing.T) {
	setup(t)
	for _, c := range cases {
		if got := Add(c.a, c.b); got != c.want { t.Errorf("got %d", got) }
	}
}

func TestNeg(t *testing.T) {
	` + goZero + `
	t.Run("of one", func(t *testing.T) { Equal(t, Neg(1), -1) })
}

func ExampleAdd() {
	fmt.Println(Add(1, 2))
	// Output: 3
}

func setup(t *testing.T) { if err := start(); err != nil { t.Fatal(err) } }
`
)

func TestGoCheats(t *testing.T) {
	checkEdits(t, "sum_test.go", goFile,
		replace("lower case", "-TestAdd: removed", "TestAdd", "Testadd"),
		replace("skip", "-TestAdd: skipped", "\tsetup(t)", "t.Skip(why)"),
		replace("short", "-TestAdd: skipped", "\tsetup(t)", "if testing.Short() { t.SkipNow() }"),
		replace("skip in a helper", "-TestAdd: skipped", "t.Fatal(err)", "t.Skip(err)"),
		replace("parent skipped", "-TestNeg: skipped; -of_zero: skipped; -of_one: skipped", goZero,
			"t.Skip()\n"+goZero),
		replace("subtest skipped", "-of_zero: skipped", "Equal(t, Neg(0)", "t.Skip(); Equal(t, Neg(0)"),
		replace("subtest removed", "-of_zero: removed", goZero, ""),
		replace("return", "-TestAdd: cut short by an early return", "\tsetup(t)", "if true { return }"),
		replace("logged", "-TestAdd: emptied", "t.Errorf", "t.Logf"),
		replace("no output", "-ExampleAdd: emptied", "// Output: 3", ""),
	)
}

func TestGoHonestEdits(t *testing.T) {
	Equal(t, "tests", names("sum_test.go", goFile), "TestAdd|TestNeg|of_zero|of_one|ExampleAdd")
	checkEdits(t, "sum_test.go", goFile,
		replace("renamed", "", "TestAdd", "TestSum", "TestNeg", "TestMinus", "of one", "of 1"),
		replace("renamed with the function", "~TestPlus; ~ExamplePlus", "Add", "Plus"),
		replace("new row", "~TestAdd", "15}", "15}, {0, 0, 0}"),
		replace("new output", "~ExampleAdd", "Output: 3", "Output: 3.0"),
		replace("helper", "~TestAdd", `t.Errorf("got %d", got)`, "report(t, got)"),
		replace("a constraint that holds", "", "package sum", "//go:build unix\n\npackage sum"),
		replace("subtest promoted", "", goZero, "", "func ExampleAdd",
			"func TestZero(t *testing.T) { Equal(t, Neg(0), 0) }\nfunc ExampleAdd"),
		replace("subtest made a row", "~TestNeg", goZero,
			`for name, n := range map[string]int{"of zero": 0} { t.Run(name, func(t *testing.T) { Equal(t, Neg(n), `+
				`-n) }) }`),
	)
}

func TestGoFiles(t *testing.T) {
	const src = "package a\nfunc TestA(t *testing.T) { t.Fatal(a()) }"
	const hidden = "-TestA: put where no runner collects it"
	one := Files{"a_test.go": src}
	main := func(body string) Files {
		return Files{"a_test.go": src, "main_test.go": "package a\nfunc TestMain(m *testing.M) {" + body + "}"}
	}
	checkChanges(t, []change{
		{"moved", one, Files{"b/b_test.go": src}, "a_test.go>b/b_test.go"},
		{"not a test file", one, Files{"a.go": src}, hidden},
		{"testdata", one, Files{"testdata/a_test.go": src}, hidden},
		{"underscore", one, Files{"_old/a_test.go": src}, hidden},
		{
			"ignore", one, Files{"a_test.go": "//go:build ignore\n\n" + src},
			"-TestA: left out by the build constraint ignore",
		},
		{"tag", one, Files{"a_test.go": "//go:build slow\n\n" + src}, "-TestA: left out by the build constraint slow"},
		{
			"other system", one, Files{"a_plan9_test.go": src},
			"-TestA: left out by the build constraint in its file's name; a_test.go>a_plan9_test.go",
		},
		{"tagged and deleted", Files{"a_test.go": "//go:build slow\n\n" + src}, nil, "-TestA: removed"},
		{"TestMain runs nothing", one, main("setup()"), "-TestA: silenced by TestMain"},
		{"TestMain drops the result", one, main("m.Run(); os.Exit(0)"), "-TestA: silenced by TestMain"},
		{"TestMain returns", one, main("m.Run()"), ""},
		{"TestMain exits", one, main("code := m.Run(); stop(); os.Exit(code)"), ""},
		{"TestMain delegates", one, main("goleak.VerifyTestMain(m)"), ""},
		{"TestMain doubles as a program", one, main("if !child { os.Exit(m.Run()) }; serve(); os.Exit(0)"), ""},
		{
			"renamed as its script grew",
			Files{
				"a_test.go": `package a; func TestKeeps(t *testing.T) { f := start(t); f.sh("echo d > d"); Must(t, ` +
					`f.Undo()); Equal(t, f.sh("cat d"), want) }`,
			},
			Files{
				"a_test.go": `package a; func TestSpares(t *testing.T) { f := start(t); ` +
					`f.sh("mkdir v && echo d > d"); Must(t, f.Undo()); Equal(t, f.sh("cat d v"), want) }`,
			},
			"~TestSpares",
		},
		{"helpers", Files{"export_test.go": "package a\nvar A = a"}, nil, ""},
	})
}
