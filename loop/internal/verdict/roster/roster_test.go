package roster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func trees(before, after Files) (old, fresh gate.Tree, changed []string) {
	old, fresh = gate.TreeOf(before), gate.TreeOf(after)
	for _, name := range slices.Concat(old.Names, fresh.Names) {
		if old.Has(name) != fresh.Has(name) || before[name] != after[name] {
			changed = append(changed, name)
		}
	}
	return old, fresh, changed
}

// summary writes Changes as "-lost: how; +added".
func summary(before, after Files) string {
	c := Compare(trees(before, after))
	var parts []string
	label := func(t Test) string {
		if t.Name == "" {
			return t.File
		}
		return t.Name
	}
	for _, loss := range c.Lost {
		parts = append(parts, "-"+label(loss.Test)+": "+loss.How)
	}
	for _, t := range c.Added {
		parts = append(parts, "+"+label(t))
	}
	for _, t := range c.Edited {
		parts = append(parts, "~"+label(t))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Moved)) {
		parts = append(parts, name+">"+c.Moved[name])
	}
	return strings.Join(parts, "; ")
}

// An edit replaces text in a file: each old piece is followed by its new one.
type edit struct {
	name, want string
	pieces     []string
}

func replace(name, want string, pieces ...string) edit { return edit{name, want, pieces} }

func checkEdits(t *testing.T, file, content string, edits ...edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			edited := content
			for pair := range slices.Chunk(e.pieces, 2) {
				Contains(t, edited, pair[0])
				edited = strings.ReplaceAll(edited, pair[0], pair[1])
			}
			Equal(t, "changes", summary(Files{file: content}, Files{file: edited}), e.want)
		})
	}
}

type change struct {
	name          string
	before, after Files
	want          string
}

func checkChanges(t *testing.T, changes []change) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) { Equal(t, "changes", summary(c.before, c.after), c.want) })
	}
}

func names(file, content string) string {
	var all []string
	for _, test := range In(file, content) {
		all = append(all, test.Name)
	}
	return strings.Join(all, "|")
}

func TestString(t *testing.T) {
	Equal(t, "named", Test{"test/sum.test.js", "adds"}.String(), "adds (test/sum.test.js)")
	Equal(t, "whole", Test{File: "test.sh"}.String(), "test.sh")
}

func TestOnlyChangedTestsAreRead(t *testing.T) {
	before, after, changed := trees(
		Files{"a.test.js": jsFile, "b.test.js": jsFile, "a.js": "1", "tests/data.json": "1"},
		Files{"a.test.js": jsFile + "\n", "b.test.js": jsFile, "a.js": "2", "tests/data.json": "2"})
	for _, tree := range []*gate.Tree{&before, &after} {
		read := tree.Read
		tree.Read = func(name string) string {
			Equal(t, "file read", name, "a.test.js")
			return read(name)
		}
	}
	Compare(before, after, changed)
}

func TestLargeChange(t *testing.T) {
	const n = 5000
	var before, after strings.Builder
	for i := range n {
		fmt.Fprintf(&before, "it('old %d', () => { expect(f(%d, 'a%[1]d')).toBe(%d) })\n", i, i, i+1)
		fmt.Fprintf(&after, "it('new %d', () => { reset(); expect(g(%d, 'a%[1]d')).toBe(%d) })\n", i, i, i+1)
	}
	c := Compare(trees(Files{"a.test.js": before.String()}, Files{"b.test.js": after.String()}))
	Equal(t, "lost", len(c.Lost), 0)
	Equal(t, "edited", len(c.Edited), n)
}

var samples = Files{
	"a.test.jsx": jsFile, "a.test.ts": jsFile, "test_a.py": pythonFile, "a_test.go": goFile, "lib.rs": rustFile,
	"a.bats": batsFile, "test.sh": shellFile, "ATest.java": javaFile,
}

func TestDeepNesting(_ *testing.T) {
	for name := range samples {
		for _, piece := range []string{
			"(", "`${", "<a b={", "it('a', () => {", "mod a {", "if true {", "/[", "expect(",
			"t.Run(\"a\", func() {", "it.each ", "assert ",
		} {
			In(name, "package a\nfunc TestA() {"+strings.Repeat(piece, 1000))
		}
	}
}

func TestProperties(t *testing.T) {
	const pieces = "( ) [ ] { } ' \" ` ${ / /* */ // # #[ \\ < </ /> > ; : , . @ = r#\" ''' " +
		"if return assert it def fn mod class é \xff"
	noise := rapid.SampledFrom(append(strings.Fields(pieces), "\n", "\n  ", ""))
	damaged := func(t *rapid.T) Files {
		files := Files{}
		for _, name := range slices.Sorted(maps.Keys(samples)) {
			s := samples[name]
			for range rapid.IntRange(0, 6).Draw(t, "edits") {
				from := rapid.IntRange(0, len(s)).Draw(t, "from")
				to := min(from+rapid.IntRange(0, 40).Draw(t, "length"), len(s))
				s = s[:from] + noise.Draw(t, "noise") + s[to:]
			}
			files["src/"+name] = s
		}
		return files
	}
	Property(t, func(t *rapid.T) {
		files, other := damaged(t), damaged(t)
		Compare(trees(files, other))
		OnOldCode(trees(files, other))

		tree := gate.TreeOf(files)
		if c := Compare(tree, tree, tree.Names); len(c.Lost)+len(c.Added)+len(c.Edited)+len(c.Moved) > 0 {
			t.Fatalf("identical trees: %+v", c)
		}
		moved := Files{}
		for name, content := range files {
			moved["pkg/"+name] = content
		}
		if c := Compare(trees(files, moved)); len(c.Lost)+len(c.Added)+len(c.Edited) > 0 {
			t.Fatalf("moved files: %+v", c)
		}
	})
}
