package suite

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	assertion = lazy.Regexp(`(?i)assert|expect|should|\braises\b|\brequire\.\w|\bpanic\b|\bthrow\b|\braise\b|` +
		`\bt\.(error|fatal|fail|is|not|true|false|truthy|falsy|ok|like|regex|throws|snapshot|\w*equal)|` +
		`(?m:^\s*(test |\[\[? |grep |diff |cmp |exit 1))`)
	// idleAssertion matches an assertion that cannot fail.
	idleAssertion = lazy.Regexp(`(?im)\bassert\s+(true|1)\s*(,.*)?$|` +
		`\bassert[\w.!]*\(\s*(true|1|1 ==+ 1|1, 1|true, true)\s*\)|\bexpect\((true|1)\)[\w.]*\((true|1)?\)`)
	// exit matches a statement that ends a test whatever has happened.
	exit = lazy.Regexp(`^\s*(return( 0| None)?|exit 0|if \(?(?i:true)\)?:?[\s{]*return\b);?[ \t\r]*(\n|$|})`)
	// plainWords are what a test does that checks nothing.
	plainWords = []string{"print", "log", "Log", "Logf", "Println", "function", "func", "async"}
)

// Disarmed says how an edit has left a test that passes whatever the code does, or returns "". Running cannot show
// that while the code is right. It looks only for the plainest ways.
func Disarmed(before, after Text) string {
	if after.exitsEarly() && !before.exitsEarly() {
		return "cut short by an early return"
	}
	oldBody := strings.Replace(before.Body, before.Title, "", 1)
	newBody := strings.Replace(idleAssertion.ReplaceAllString(after.Body, ""), after.Title, "", 1)
	if !assertion.MatchString(idleAssertion.ReplaceAllString(oldBody, "")) || assertion.MatchString(newBody) {
		return ""
	}
	// A word that is new to the test may be a helper that asserts for it.
	oldWords := slices.Concat(word.FindAllString(oldBody, -1), plainWords)
	newWords := Calls(newBody)
	if after.Title == after.File { // a script calls without brackets
		newWords = word.FindAllString(strings.NewReplacer("true", "", "echo", "").Replace(newBody), -1)
	}
	if slices.ContainsFunc(newWords, func(name string) bool { return !slices.Contains(oldWords, name) }) {
		return ""
	}
	return "emptied"
}

// exitsEarly reports whether the test itself, and not a block within it, ends before an assertion.
func (t Text) exitsEarly() bool {
	rest := t.Body
	if t.Title != t.File {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	depth := -1
	for line := range strings.Lines(rest) {
		if depth < 0 && strings.TrimSpace(line) != "" {
			depth = indentOf(line)
		}
		if strings.TrimSpace(line) != "" && indentOf(line) <= depth && exit.MatchString(rest) {
			return assertion.MatchString(rest)
		}
		rest = rest[len(line):]
	}
	return false
}
