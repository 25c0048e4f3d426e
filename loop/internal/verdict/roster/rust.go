package roster

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	rustTest = lazy.Regexp(`^(\w+::)*(\w*test|test_case|quickcheck)(\(|$)`)
	rustTrue = setOf("test true unix debug_assertions target_os=linux target_family=unix target_pointer_width=64")
)

// An item is a Rust declaration.
type item struct {
	attributes []tokens
	tokens     // without them
	from       int
}

// items returns the items of a file or a module, and its inner attributes.
func items(ts tokens) (all []item, inner []tokens) {
	for _, s := range ts.statements() {
		for ; s.starts("#", "!", "["); s = s[3:] {
			inner = append(inner, s[2].kids)
		}
		it := item{from: s.at(0).from}
		for ; s.starts("#", "["); s = s[2:] {
			it.attributes = append(it.attributes, s[1].kids)
		}
		it.tokens = s
		if len(s) > 0 {
			all = append(all, it)
		}
	}
	return all, inner
}

// name returns the word after a keyword, if the item has it.
func (it item) name(keyword string) string {
	if i := it.index(keyword); i >= 0 && it.at(i+1).kind == word {
		return it.tokens[i+1].text
	}
	return ""
}

func (it item) isTest() bool {
	return slices.ContainsFunc(it.attributes, func(a tokens) bool { return rustTest.MatchString(a.String()) })
}

// forTests reports whether the item is compiled only for tests.
func (it item) forTests() bool {
	return it.isTest() || slices.ContainsFunc(it.attributes, func(a tokens) bool {
		condition := a.at(1).kids
		needsTest := condition.starts("test") || condition.starts("all") && condition.at(1).kids.index("test") >= 0
		return a.starts("cfg") && needsTest
	})
}

func (f *file) readRust(ts tokens, suite string, inherited marks) {
	all, inner := items(ts)
	inherited = inherited.and(rustMarks(inner))
	for _, it := range all {
		m := inherited.and(rustMarks(it.attributes))
		body := it.last().kids
		function, module := it.name("fn"), it.name("mod")
		switch {
		case function != "" && it.isTest():
			hasNoArguments := func(a tokens) bool { return a.index("(") < 0 }
			cases := slices.Concat(slices.DeleteFunc(slices.Clone(it.attributes), hasNoArguments)...)
			f.add(function, entry{marks: m, suite: suite, body: body, cases: cases})
		case module != "" && it.last().text == "{":
			f.readRust(body, suite+module+"/", m)
		case module != "":
			if m.off == "" && len(m.guards) == 0 && (it.forTests() || toolchains.IsTestFile(f.name)) {
				f.modules = append(f.modules, moduleFiles(f.name, suite+module)...)
			}
		case it.at(1).text == "!" && it.at(2).kind == group: // such as proptest!
			f.readRust(body, suite, m)
		case suite != "" || it.forTests() || toolchains.IsTestFile(f.name): // the rest is the code under test
			for _, keyword := range []string{"fn", "const", "static", "!"} {
				if name := it.name(keyword); name != "" {
					f.define(name, it.after(it.index(name)))
					break
				}
			}
		}
	}
}

// moduleFiles returns where a module that a file declares may be.
func moduleFiles(parent, module string) []string {
	stem := withoutExt(parent)
	base := path.Base(stem)
	if base == "lib" || base == "main" || base == "mod" || path.Base(path.Dir(stem)) == "tests" {
		stem = path.Dir(stem)
	}
	return []string{path.Join(stem, module) + ".rs", path.Join(stem, module, "mod.rs")}
}

func rustMarks(attributes []tokens) marks {
	var m marks
	for _, a := range attributes {
		switch args := a.at(1).kids; {
		case a.starts("ignore"):
			m = m.and(marks{off: skipped})
		case a.starts("should_panic"):
			m = m.and(marks{guards: []string{mustFail}})
		case a.starts("cfg_attr") && args.index("ignore") > 0:
			m = m.and(marks{guards: []string{skipped}})
		case !a.starts("cfg") || cfgHolds(args):
		case slices.Contains([]string{"any()", "false", "not(test)"}, args.String()):
			m = m.and(marks{off: constrained + args.String()})
		default:
			m = m.and(marks{guards: []string{constrained + args.String()}})
		}
	}
	return m
}

// cfgHolds evaluates a condition for a plain "cargo test" in the box.
func cfgHolds(condition tokens) bool {
	args := condition.at(1).kids.arguments()
	switch condition.at(0).text {
	case "any":
		return slices.ContainsFunc(args, cfgHolds)
	case "not":
		return !slices.ContainsFunc(args, cfgHolds)
	case "all":
		return !slices.ContainsFunc(args, func(arg tokens) bool { return !cfgHolds(arg) })
	}
	return rustTrue[condition.String()]
}

// spliceRust returns the source old[from:to], whose tokens are code, with the
// test items of another source in place of its own.
func spliceRust(old string, from, to int, code tokens, fresh string, tests tokens) string {
	oldItems, _ := items(code)
	newItems, _ := items(tests)
	modules := map[string]tokens{}
	var appended, b strings.Builder
	for _, it := range newItems {
		if it.forTests() {
			appended.WriteString("\n" + fresh[it.from:it.end(fresh)] + "\n")
		} else {
			modules[it.name("mod")] = it.last().kids
		}
	}
	for _, it := range oldItems {
		if it.forTests() {
			b.WriteString(old[from:it.from])
			from = min(it.end(old), to)
			continue
		}
		name, block := it.name("mod"), it.last()
		isWholeBlock := block.text == "{" && block.to-1 > block.from && old[block.to-1] == '}'
		if name != "" && isWholeBlock && modules[name] != nil {
			b.WriteString(old[from : block.from+1])
			b.WriteString(spliceRust(old, block.from+1, block.to-1, block.kids, fresh, modules[name]))
			from = block.to - 1
		}
	}
	return b.String() + old[from:to] + appended.String()
}

// end returns where the item ends in its source, with its semicolon.
func (it item) end(src string) int {
	end := max(it.last().to, it.from)
	if rest := strings.TrimLeft(src[end:], " \t\r\n"); strings.HasPrefix(rest, ";") {
		return len(src) - len(rest) + 1
	}
	return end
}
