package roster

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	pythonCollects = lazy.Regexp(`(^|/)(test[^/.]*|[^/.]*_tests?)\.py$`)
	hiddenFolder   = lazy.Regexp(`(^|/)\.[^/]+/`)
	pythonMixin    = lazy.Regexp(`Mixin|Base|Abstract|Contract`)
	pythonSetup    = lazy.Regexp(`(?i)^(async)?setup(_?(class|method|module|function))?$`)
)

type pythonReader struct {
	*file
	bases set // the classes that others in the file inherit from
}

func (f *file) readPython(all tokens) {
	r := pythonReader{f, set{}}
	all.walk(func(ts tokens, i int) {
		if ts[i].text == "class" {
			for _, base := range ts.at(i + 2).kids {
				r.bases[base.text] = true
			}
		}
	})
	var m marks
	if !pythonCollects.MatchString(f.name) || hiddenFolder.MatchString(f.name) {
		m.off = uncollected
	}
	r.block(all, "", m)
}

// block reads a module or the body of a class.
func (r pythonReader) block(ts tokens, suite string, inherited marks) {
	first := len(r.tests)
	var decorators tokens
	var shared marks
	named := map[string][]*entry{}
	for _, s := range ts.statements() {
		if s.starts("async") {
			s = s[1:]
		}
		name, start := s.at(1).text, len(r.tests)
		switch {
		case s.starts("@"):
			decorators = append(decorators, s...)
			continue
		case s.starts("class") && s.last().text == "{":
			r.class(s, suite, inherited.and(pythonMarks(decorators)), decorators)
		case s.starts("def") && strings.HasPrefix(name, "test") && decorators.index("fixture") < 0:
			r.add(name, entry{
				marks: inherited.and(pythonMarks(decorators)),
				suite: suite,
				body:  pythonBody(s),
				cases: append(decorators, s.at(2)),
			})
		case s.starts("def"):
			if pythonSetup.MatchString(name) || strings.Contains(decorators.String(), "autouse=True") {
				shared = shared.and(skipsIn(pythonBody(s)))
			}
			r.define(name, slices.Concat(decorators, s.after(1)))
		case s.starts("pytestmark"):
			shared = shared.and(pythonMarks(s))
		case s.starts("__test__", "=", "False"):
			shared = shared.and(marks{off: uncollected})
		case s.after(0).starts(".", "__test__", "=", "False"):
			turnOff(named[s[0].text], uncollected)
		case s.starts("del"):
			turnOff(named[name], removed)
		case name == "=" || name == ":" && s.index("=") > 0:
			turnOff(named[s[0].text], shadowed)
			r.define(s[0].text, s[2:])
			shared = shared.and(skipsIn(s))
		case s.last().text == "{": // if, try or with
			r.block(s.last().kids, suite, inherited)
			shared = shared.and(marks{guards: slices.Repeat([]string{skipped}, moduleSkips(s))})
		default:
			shared = shared.and(skipsIn(s))
		}
		if s.starts("def") || s.starts("class") {
			turnOff(named[name], shadowed)
			named[name] = r.tests[start:]
		}
		decorators = nil
	}
	for _, e := range r.tests[first:] {
		e.marks = e.and(shared)
	}
}

// moduleSkips counts the calls that skip a whole module.
func moduleSkips(s tokens) int { return strings.Count(s.String(), "allow_module_level=True") }

func (r pythonReader) class(s tokens, suite string, m marks, decorators tokens) {
	name, bases, first := s.at(1).text, s.at(2).kids.String(), len(r.tests)
	switch {
	case r.bases[name] || pythonMixin.MatchString(name):
		// Its tests run in the classes that inherit them, which may be elsewhere.
		if m.off == uncollected {
			m.off = ""
		}
	case !strings.HasPrefix(name, "Test") && (bases == "" || bases == "object"):
		m = m.and(marks{off: uncollected})
	}
	r.block(s.last().kids, suite+name+"/", m)
	for _, e := range r.tests[first:] {
		e.cases = slices.Concat(e.cases, decorators)
	}
}

func turnOff(tests []*entry, how string) {
	for _, e := range tests {
		e.marks = e.and(marks{off: how})
	}
}

// pythonBody returns the body of a def, without its docstring.
func pythonBody(s tokens) tokens {
	body := s.after(max(s.index(":"), 0))
	if body.starts("{") {
		body = body[0].kids
	}
	if body.at(0).isString() && (len(body) == 1 || body[1].text == ";") {
		return body.after(1)
	}
	return body
}

// pythonMarks reads decorators, or the value of pytestmark.
func pythonMarks(ts tokens) marks {
	var m marks
	for i, t := range ts {
		condition := ts.at(i + 1).kids.first()
		switch t.text {
		case "skip":
			m = m.and(marks{off: skipped})
		case "skipif", "skipIf":
			m = m.and(when(condition, skipped))
		case "skipUnless":
			m = m.and(unless(condition))
		case "xfail", "expectedFailure":
			if condition.at(1).text == "=" && !condition.starts("condition") {
				condition = nil
			}
			m = m.and(when(condition, mustFail))
		case "[":
			m = m.and(pythonMarks(t.kids))
		case "parametrize":
			if args := ts.at(i + 1).kids.arguments(); len(args) > 1 && args[1].String() == "[]" {
				m = m.and(marks{off: emptied})
			}
		default:
			if t.kind == word && ts.at(i-1).text == "@" && strings.HasPrefix(strings.ToLower(t.text), "skip") {
				m = m.and(marks{guards: []string{skipped}})
			}
		}
	}
	return m
}
