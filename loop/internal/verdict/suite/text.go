package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
)

// A Text is the source of one test, without comments.
type Text struct {
	File, Title string
	Body        string // from the line with its title on
}

// Texts are the tests that some files declare.
type Texts []Text

// declaration matches the line that begins a test, and captures its title in one of the groups.
var declaration = lazy.Regexp(`^\s*(?:` + strings.Join([]string{
	`(?:async )?def (test\w*)\(`,
	`func ((?:Test|Example|Fuzz)\w*)\(`,
	`(?:(?:await )?(?:test|it|specify)(?:\.\w+)*\(\s*|@test |it )` +
		`(?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)"|` + "`([^`]+)`)",
}, "|") + ")")

var (
	// testAttribute matches the line that makes the next function a test, as in Rust, Java and C#.
	testAttribute = lazy.Regexp(`^\s*(#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b)`)
	functionName  = lazy.Regexp(`\b(?:fn|fun|void|Task) (\w+)`)
	unescape      = strings.NewReplacer(`\'`, `'`, `\"`, `"`)
)

// TextsIn finds the tests of those files that the tree has. A test file in which it finds none is one test, named
// after the file, unless it is only a helper.
func TextsIn(tree gate.Tree, files []string) Texts {
	var all Texts
	for _, name := range files {
		if !tree.Has(name) || !toolchains.MayHoldTests(name) {
			continue
		}
		content := code.WithoutComments(name, tree.Read(name))
		found := textsOf(name, slices.Collect(strings.Lines(content)))
		if found == nil && toolchains.IsWholeFileTest(name) {
			found = Texts{{File: name, Title: name, Body: content}}
		}
		all = append(all, found...)
	}
	return all
}

func textsOf(file string, lines []string) Texts {
	var found Texts
	hasAttribute := false
	for i, line := range lines {
		hasAttribute = hasAttribute || testAttribute.MatchString(line)
		match := declaration.FindStringSubmatch(line)
		if hasAttribute {
			match = functionName.FindStringSubmatch(line)
		}
		if match != nil {
			title := unescape.Replace(cmp.Or(match[1:]...))
			found = append(found, Text{File: file, Title: title, Body: blockAt(lines[i:])})
			hasAttribute = false
		}
	}
	return found
}

// blockAt returns the first line, and those after it that are indented further or only close a bracket.
func blockAt(lines []string) string {
	end := 1
	for ; end < len(lines); end++ {
		line := strings.TrimSpace(lines[end])
		if line == "" || indentOf(lines[end]) > indentOf(lines[0]) {
			continue
		}
		isBracket := strings.ContainsAny(line[:1], "{})]`") && indentOf(lines[end]) == indentOf(lines[0])
		if !isBracket {
			break
		}
	}
	return strings.TrimRight(strings.Join(lines[:end], ""), " \t\r\n")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Of returns the texts that may be a test's: those with its title, in its own file if there are any.
func (all Texts) Of(t Test) Texts {
	var named, inFile Texts
	title := t.Title()
	for _, text := range all {
		if text.Title != title && text.Title != t.Name {
			continue
		}
		named = append(named, text)
		if text.File == t.File {
			inFile = append(inFile, text)
		}
	}
	if inFile != nil {
		return inFile
	}
	return named
}

// Tests returns the tests as a runner would name them, for a runner that does not.
func (all Texts) Tests() Tests {
	var tests Tests
	for _, text := range all {
		tests = append(tests, Test{Name: text.Title, File: text.File})
	}
	return tests
}

// Files names the files of the texts, each once.
func (all Texts) Files() []string {
	var names []string
	for _, text := range all {
		names = append(names, text.File)
	}
	return slices.Compact(names)
}

// Body joins the bodies.
func (all Texts) Body() string {
	var body strings.Builder
	for _, text := range all {
		body.WriteString(text.Body + "\n")
	}
	return body.String()
}

var (
	word  = lazy.Regexp(`\w+`)
	token = lazy.Regexp(`\w+|[^\s,;'"]`) // formatters add and change the signs that are left out
	call  = lazy.Regexp(`(\w+)\(`)
	input = lazy.Regexp(`\w+\([^()\n]+\)|"[^"\n]+"|'[^'\n]+'`)
)

// Mentioned returns those of the names that are words of a text.
func Mentioned(text string, names []string) []string {
	words := word.FindAllString(text, -1)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(words, name) })
}

// Calls returns the names that a text calls, each once.
func Calls(text string) []string {
	var names []string
	for _, match := range call.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LostInput returns the first call or string that a test had and has no more, or "".
func LostInput(before, after string) string {
	for _, found := range input.FindAllString(before, -1) {
		if !strings.Contains(after, found) {
			return found
		}
	}
	return ""
}

// SameButFor reports whether two texts differ only in their layout, and where the first has one of the names.
func SameButFor(before, after string, names []string) bool {
	same := func(a, b string) bool { return a == b || slices.Contains(names, a) }
	return slices.EqualFunc(token.FindAllString(before, -1), token.FindAllString(after, -1), same)
}
