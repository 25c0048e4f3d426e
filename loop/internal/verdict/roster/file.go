package roster

import (
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// An entry is a test as a reader found it.
type entry struct {
	Test
	marks
	suite    string
	body     tokens // without its subtests
	cases    tokens // the table or parameters that it is run with
	subtests []*entry
	foreign  bool // in a language whose statements are not understood

	*code
	rows    *code   // of its cases
	helpers []*code // the definitions of its file that it reaches
	text    string  // its body's words
	digest  uint64  // of its cases and helpers
}

// A file is the tests of one file and what they share.
type file struct {
	name        string
	tests       []*entry
	definitions map[string]tokens // functions and variables outside its tests
	modules     []string          // Rust: where the test modules that it declares may be
	silences    bool              // Go: its TestMain keeps the package's tests from failing
}

func read(name, content string) *file {
	f := &file{name: name, definitions: map[string]tokens{}}
	if !mayHoldTests(name) {
		return f
	}
	var all tokens
	switch ext := path.Ext(name); {
	case ext == ".go":
		f.readGo(content)
	case javaScript[ext]:
		all = lexJavaScript(content, !strings.HasSuffix(ext, "ts"))
		f.readJavaScript(all)
	case ext == ".py":
		all = lexPython(content)
		f.readPython(all)
	case ext == ".rs":
		all = lexRust(content)
		f.readRust(all, "", marks{})
	case ext == ".bats" || shell[ext]:
		all = f.readShell(content)
	case ext != "" || strings.HasPrefix(content, "#!"):
		f.readForeign(content)
	}
	if len(f.tests) == 0 && len(all) > 0 {
		f.readScript(all)
	}
	f.resolve()
	return f
}

func (f *file) add(name string, e entry) *entry {
	e.Test = Test{f.name, name}
	f.tests = append(f.tests, &e)
	return &e
}

func (f *file) define(name string, ts tokens) {
	f.definitions[name] = append(f.definitions[name], ts...)
}

var declarations = setOf("import from export module exports use mod pub fn def class function async const let var @ #")

// readScript counts a file that has no recognisable tests as one test, if it does something.
func (f *file) readScript(all tokens) {
	asserts, acts := false, false
	for _, s := range all.statements() {
		if !declarations[s[0].text] || s.index("main") > 0 {
			c := analyse(s)
			asserts = asserts || c.checks > 0
			acts = acts || c.checks+len(c.calls) > 0
		}
	}
	if acts && toolchains.IsWholeFileTest(f.name, asserts) {
		f.add("", entry{body: all})
	}
}

var (
	foreignComment = lazy.Regexp(`(?m)^\s*((//|#|--|;|%).*|/\*(?s:.*?)\*/)`)
	foreignToken   = lazy.Regexp(`\w+|[^\w\s"'(){};]|\n`)
	foreignSkip    = lazy.Regexp(`(?m)^\s*(@Disabled|@Ignore|\[Ignore|xit\b|xdescribe\b|xcontext\b|skip( ["']|$)` +
		`|@tag :skip|GTEST_SKIP|\$this->markTestSkipped)`)
)

// readForeign counts a file in a language that has no reader as one test.
func (f *file) readForeign(content string) {
	content = strings.TrimSpace(foreignComment.ReplaceAllString(content, ""))
	if content == "" || !toolchains.IsWholeFileTest(f.name, false) {
		return
	}
	e := f.add("", entry{foreign: true})
	e.guards = slices.Repeat([]string{skipped}, len(foreignSkip.FindAllString(content, -1)))
	for _, text := range foreignToken.FindAllString(content, -1) {
		e.body = append(e.body, token{kind: word, text: strings.ReplaceAll(text, "\n", ";")})
	}
}

// maxHelpers keeps the work for each test small in a file of any size.
const maxHelpers = 50

var seed = maphash.MakeSeed()

// resolve analyses each test together with the definitions that it reaches.
func (f *file) resolve() {
	type helper struct {
		*code
		uses   []string
		digest uint64
	}
	summarise := func(ts tokens) helper {
		c := analyse(ts)
		return helper{c, f.definedAmong(c.words), maphash.String(seed, strings.Join(c.words, " "))}
	}
	helpers := map[string]helper{}
	for name, ts := range f.definitions {
		helpers[name] = summarise(ts)
	}
	for _, e := range f.tests {
		own, rows := summarise(e.body), summarise(e.cases)
		e.code = own.code
		e.rows = rows.code
		e.digest = rows.digest
		e.text = strings.Join(own.words, " ")
		if !e.foreign {
			e.marks = e.and(skipsIn(e.body))
			if returnsEarly(e.body) {
				e.marks = e.and(marks{off: cutShort})
			}
		}
		seen := set{}
		queue := slices.Concat(own.uses, rows.uses)
		for len(queue) > 0 && len(seen) < maxHelpers {
			name := queue[0]
			queue = queue[1:]
			if seen[name] {
				continue
			}
			seen[name] = true
			h := helpers[name]
			queue = append(queue, h.uses...)
			e.helpers = append(e.helpers, h.code)
			e.digest += h.digest
			e.marks = e.and(marks{guards: slices.Repeat([]string{skipped}, h.skips)})
		}
	}
}

// definedAmong returns the words that the file defines.
func (f *file) definedAmong(words []string) []string {
	var names []string
	for _, w := range words {
		if _, ok := f.definitions[w]; ok && len(names) < maxHelpers && !slices.Contains(names, w) {
			names = append(names, w)
		}
	}
	return names
}
