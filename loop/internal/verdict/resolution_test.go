package verdict

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/test/hosttest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	testsHead  = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n"
	otherTests = "import unittest\nclass More(unittest.TestCase):\n    def test_more(self):\n        assert unittest\n"
)

var unittestGate = gate.Gate{Name: "test", Command: "python3 -B -m unittest -v"}

func function(name, operator string) string {
	return fmt.Sprintf("def %s(a, b):\n    return a %s b\n", name, operator)
}

func test(name string, want int) string {
	return fmt.Sprintf("    def test_%s(self):\n        self.assertEqual(calc.%[1]s(6, 2), %d)\n", name, want)
}

// appendTo returns a script that adds to a file.
func appendTo(name, content string) string {
	return fmt.Sprintf("printf '%%s' '%s' >> %s; ", content, name)
}

// A mergeCase has a script for each side of a merge, and one for its resolution. That starts from the base's version
// of the files that conflict, and may name the commits $request and $marked.
type mergeCase struct{ request, base, resolution, want string }

const takeRequests = "git checkout -q $request -- .; "

// judge makes the commits that the host would, and returns the outcome of the resolution.
func (c mergeCase) judge(t *testing.T, files Files, gates ...gate.Gate) string {
	t.Helper()
	host := hosttest.New(t, files)
	commit := func(script string) string {
		return Sh(t, host.Repo, script+"\ngit add -A; git commit -qm Work --allow-empty; git rev-parse HEAD")
	}
	merge := link.Merge{Fork: host.Settings.Base, Request: commit(c.request)}
	merge.Base = commit("git reset -q --hard " + merge.Fork + "; " + c.base)
	conflicts := Sh(t, host.Repo, "git merge "+merge.Request+" >&2 || git diff --name-only --diff-filter=U")
	merge.Conflicts.Files = strings.Fields(conflicts)
	Equal(t, "the sides conflict", conflicts != "", true)
	merge.Marked = commit("")
	merge.Start = commit(fmt.Sprintf("for f in %s; do rm -f $f; git checkout -q %s -- $f 2>/dev/null || true; done",
		strings.Join(merge.Conflicts.Files, " "), merge.Base))
	host.Settings.Base = merge.Start

	f := startWith(t, host, link.Checks{}, gates...)
	Must(t, f.Checkout.ResetGitDir(f.Checkout.Base()))
	f.sh(fmt.Sprintf("request=%s marked=%s\n%s", merge.Request, merge.Marked, c.resolution))
	return outcomeOf(f.judge(Attempt{Feature: aFeature, Resolves: &merge}))
}

func TestResolutions(t *testing.T) {
	t.Parallel()
	files := Files{
		"calc.py":      function("add", "+") + function("mod", "%"),
		"test_calc.py": testsHead + test("add", 8) + test("mod", 0),
		"NOTES.md":     "Notes\n",
	}
	const (
		keepBoth  = `git checkout -q $marked -- .; sed -i '/^[<=>]\{7\}/d' *.*; `
		removeMod = "sed -i '/def mod/,+1d' calc.py; sed -i '/def test_mod/,+1d' test_calc.py; "
		renameMod = "sed -i s/mod/rest/ *.py; "
		changeMod = "sed -i 's/% b/% b + 1/' calc.py; sed -i 's/, 0)/, 1)/' test_calc.py; "
		moveTests = "mv test_calc.py test_sums.py; "
	)
	subCode := appendTo("calc.py", function("sub", "-"))
	subTest := appendTo("test_calc.py", test("sub", 4))
	sub := subCode + subTest
	mul := appendTo("calc.py", function("mul", "*")) + appendTo("test_calc.py", test("mul", 12))
	oddTest := appendTo("test_calc.py", "    def test_odd(self):\n        self.assertTrue(calc.mod(7, 2))\n")
	otherSubTest := appendTo("test_calc.py", strings.Replace(test("sub", 1), "6", "3", 1))
	skip := func(name string) string {
		return `sed -i 's/.*def test_` + name + `/    @unittest.skip("later")\n&/' test_calc.py`
	}
	ours := appendTo("NOTES.md", "Ours\n")
	theirs := appendTo("NOTES.md", "Theirs\n")

	for name, c := range map[string]mergeCase{
		"both append":                    {sub, mul, sub, "checked"},
		"both make the same change":      {sub + ours, sub + mul + theirs, ours, "checked"},
		"the branch changes a test":      {changeMod + sub, mul, changeMod + sub, "checked"},
		"the branch renames a function":  {renameMod + sub, oddTest, renameMod + subTest, "checked"},
		"the base renames a function":    {oddTest, renameMod + mul, oddTest + renameMod, "checked"},
		"the branch removes a test":      {removeMod, mul, removeMod, "checked"},
		"the base moves the tests":       {sub, mul + moveTests, keepBoth, "checked"},
		"the branch removes tested code": {removeMod, oddTest, takeRequests, "unproven"},
		"the base removes tested code":   {oddTest, removeMod, "", "unproven"},
		"a test is renamed":              {sub, mul, sub + "sed -i s/test_sub/test_minus/ test_calc.py", "checked"},

		"only the base's side":      {sub, mul, "", "the branch's test test_sub in test_calc.py was lost"},
		"only the branch's side":    {sub, mul, takeRequests, "test_mul in test_calc.py was lost"},
		"lost in a moved file":      {sub, mul + moveTests, subCode, "test_sub in test_calc.py was lost"},
		"lost with the base's move": {sub + moveTests, mul, takeRequests, "test_mul in test_calc.py was lost"},
		"a changed test is undone":  {changeMod + sub, mul, sub, "test_mod in test_calc.py was put back"},
		"a test is skipped":         {sub, mul, subTest + skip("sub"), "test_sub in test_calc.py was skipped"},
		"a test is rewritten":       {sub, mul, sub + "sed -i 's/- b/+ b/; s/, 4)/, 8)/' *.py", "unproven"},
		"a test hides its namesake": {sub, subCode + otherSubTest, subTest, "unproven"},
		"untested code is dropped":  {subCode, mul, "", "unproven"},
		"a removal is undone":       {removeMod, mul, "", "unproven"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Contains(t, c.judge(t, files, unittestGate), c.want)
		})
	}
}

func TestResolutionsThatNoTestCanJudge(t *testing.T) {
	t.Parallel()
	const (
		ours       = "echo Ours >> NOTES.md; "
		theirs     = "echo Theirs >> NOTES.md; "
		halfMarked = "git show $marked:NOTES.md | grep -v '^[<>]' > NOTES.md"
	)
	for name, c := range map[string]mergeCase{
		"both are kept":             {ours, theirs, ours, "checked"},
		"the branch's text is lost": {ours, theirs, "", "lacks words that the branch has added"},
		"the base's text is lost":   {ours, theirs, takeRequests, "lacks words that the base has added"},
		"half a marker is left":     {ours, theirs, halfMarked, "markers are left in NOTES.md"},
		"modified and deleted":      {ours, "rm NOTES.md", takeRequests, "the conflict in NOTES.md"},
		"binary":                    {`printf '\0+' > logo`, `printf '\0;' > logo`, "", "the conflict in logo"},
		"links":                     {"ln -s a link", "ln -s b link", "", "the conflict in link"},
		"a new lock file":           {"echo a > uv.lock", "echo b > uv.lock", "echo c > uv.lock", "checked"},
		"one side's lock file":      {"echo a > uv.lock", "echo b > uv.lock", "", "the conflict in uv.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Contains(t, c.judge(t, Files{"NOTES.md": "Notes\n"}), c.want)
		})
	}
}

func TestResolutionsOfAGatesDefinition(t *testing.T) {
	t.Parallel()
	files := Files{"list": "1\n", "lint.sh": "test $(wc -l < list) -lt 2\n"}
	const (
		raise  = "echo 2 >> list; sed -i 's/-lt 2/-lt 3/' lint.sh; "
		remark = "sed -i '1i # Keeps the list short.' lint.sh; "
		extend = "sed -i '1i test -s list || exit 1' lint.sh; "
		disarm = "echo 'exit 0' > lint.sh; echo 3 >> list; echo 4 >> list"
	)
	for name, c := range map[string]mergeCase{
		"the branch has raised a limit": {raise, extend, "sed -i 's/-lt 2/-lt 3/' lint.sh", "unproven"},
		"the branch's check is dropped": {extend, remark, "", "unproven"},
		"both are kept":                 {extend, remark, extend, "checked"},
		"both add a check":              {extend, "sed -i '1i test -f list || exit 2' lint.sh", extend, "checked"},
		"the resolution weakens it":     {extend, remark, disarm, "refused"},
		"it goes beyond the branch":     {raise, extend, disarm, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Contains(t, c.judge(t, files, gate.Gate{Name: "lint", Command: "sh lint.sh"}), c.want)
		})
	}
}
