package roster

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	batsFile = `@test "adds" {
  run add 1 2
  [ "$output" = 3 ]
}
@test 'reads' {
  cat <<EOF | add
@test "no" {
EOF
}
`
	shellFile = "# shellcheck shell=sh\nexpect 1 value_of I\nexpect 1000 value_of M\n"
	javaFile  = "class SumTest {\n  @Test void adds() { assertEquals(3, sum(1, 2)); }\n}\n"
)

func TestBats(t *testing.T) {
	Equal(t, "tests", names("a.bats", batsFile), "adds|reads")
	checkEdits(t, "a.bats", batsFile,
		replace("skip", "-adds: skipped", "run add", "skip later\nrun add"),
		replace("conditional skip", "-adds: skipped", "run add", "which add || skip\nrun add"),
		replace("setup", "-adds: skipped; -reads: skipped", "@test 'reads'", "setup() { skip; }\n@test 'reads'"),
		replace("return", "-adds: cut short by an early return", "run add", "return 0\nrun add"),
		replace("true", "-adds: emptied", `[ "$output" = 3 ]`, "true"),
		replace("renamed", "", `"adds"`, "'sums'"),
		replace("library", "~adds", `[ "$output" = 3 ]`, "assert_output 3"),
	)
}

func TestWholeFiles(t *testing.T) {
	const other = "expect error value_of Z\n"
	a := func(content string) Files { return Files{"tests/a.sh": content} }
	java := func(content string) Files { return Files{"SumTest.java": content} }
	two := Files{"tests/b.sh": shellFile, "tests/c.sh": other}
	checkChanges(t, []change{
		{"new", nil, a(shellFile), "+tests/a.sh"},
		{"edited", a(shellFile), a(shellFile + other), "~tests/a.sh"},
		{"commented", a(shellFile), a(shellFile + "# why\n"), ""},
		{"deleted", a(shellFile), nil, "-tests/a.sh: removed"},
		{"emptied", a(shellFile), a("# expect 1 value_of I\ntrue\n"), "-tests/a.sh: emptied"},
		{"exit", a(shellFile), a("exit 0\n" + shellFile), "-tests/a.sh: cut short by an early return"},
		{
			"disabled", a(shellFile), Files{"tests/a.sh.disabled": shellFile},
			"-tests/a.sh: put where no runner collects it",
		},
		{"swapped", a(shellFile), Files{"tests/b.sh": other}, "-tests/a.sh: removed; +tests/b.sh"},
		{"moved", a(shellFile), Files{"tests/b.sh": shellFile}, "tests/a.sh>tests/b.sh"},
		{"merged", two, a(shellFile + other), "~tests/a.sh; tests/b.sh>tests/a.sh"},
		{"split", a(shellFile + other), two, "+tests/c.sh; ~tests/b.sh; tests/a.sh>tests/b.sh"},
		{"runner deleted", Files{"test.sh": "for f in tests/*; do . $f; done"}, nil, "-test.sh: removed"},
		{
			"helpers",
			Files{
				"tests/helpers.sh":      other,
				"tests/lib/a.sh":        other,
				"tests/in.txt":          "x",
				"src/test/Builder.java": javaFile,
				"spec/spec_helper.rb":   "x",
			},
			nil, "",
		},
		{"fixture moved", Files{"tests/in.txt": "x"}, Files{"testdata/in.txt": "x"}, "tests/in.txt>testdata/in.txt"},
		{"Java deleted", java(javaFile), nil, "-SumTest.java: removed"},
		{"Java emptied", java(javaFile), java("/*" + javaFile + "*/"), "-SumTest.java: emptied"},
		{"Java disabled", java(javaFile), java("@Disabled\n" + javaFile), "-SumTest.java: skipped"},
		{"Ruby deleted", Files{"spec/a_spec.rb": "it('a') { expect(a).to eq 1 }"}, nil, "-spec/a_spec.rb: removed"},
	})
}
