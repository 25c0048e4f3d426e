package roster

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	jsTests     = setOf("it test specify xit xtest xspecify fit")
	jsSuites    = setOf("describe context suite xdescribe xcontext fdescribe")
	jsModifiers = setOf(
		"skip todo fixme fail fails failing only concurrent sequential serial parallel shuffle describe ignore")
	jsFactories = setOf("each for skipIf todoIf failingIf runIf if") // they return what declares the test
	jsVariables = setOf("const let var function")
	jsHooks     = setOf("before beforeAll beforeEach")
	// Jest, Mocha and node:test collect these files whatever their names.
	jsAnyName = lazy.Regexp(`(^|/)(__tests__/.*|test/[^.]*)$`)
	// These runners collect a file only by its name.
	jsNeedsNames = setOf(`"vitest "bun:test "@playwright/test`)
)

// A jsScope is what a test inherits from the code around it.
type jsScope struct {
	marks
	suite string
	cases tokens
	only  bool
}

type jsReader struct {
	*file
	only map[*entry]bool
}

func (f *file) readJavaScript(all tokens) {
	r := jsReader{f, map[*entry]bool{}}
	r.suite(all, jsScope{})
	stem := withoutExt(f.name)
	needsName := slices.ContainsFunc(all, func(t token) bool { return jsNeedsNames[t.text] })
	collected := toolchains.HasTestName(f.name) || jsAnyName.MatchString(stem) && !needsName
	isOnly := func(e *entry) bool { return r.only[e] }
	for _, e := range f.tests {
		if len(r.only) > 0 && !isOnly(e) && !slices.ContainsFunc(e.subtests, isOnly) {
			e.marks = e.and(marks{off: notOnly})
		}
		if !collected { // unless the runner is told to
			e.marks = e.and(marks{guards: []string{uncollected}})
		}
	}
}

// suite reads a file or the body of a describe.
func (r jsReader) suite(block tokens, scope jsScope) {
	first := len(r.tests)
	var m marks
	for _, s := range r.find(block, scope, nil).statements() {
		for s.starts("export") || s.starts("async") {
			s = s[1:]
		}
		switch {
		case jsVariables[s.at(0).text] && s.at(1).kind == word:
			if s.index("require") < 0 && s.index("import") < 0 {
				r.define(s[1].text, s[2:])
			}
		case jsHooks[s.at(len(s)-2).text]:
			body, _ := callback(s.last().kids)
			m = m.and(skipsIn(body))
		default:
			m = m.and(skipsIn(s))
		}
	}
	for _, e := range r.tests[first:] {
		e.marks = e.and(m)
	}
}

// find reads the tests at any depth, and returns the tokens without them.
func (r jsReader) find(ts tokens, scope jsScope, parent *entry) tokens {
	var rest tokens
	returned := false
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		if t.text == "return" && (i == 0 || ts[i-1].text == ";") {
			returned = true
		} else if t.text == ";" && returned {
			scope.marks = scope.and(marks{off: cutShort})
		}
		if n := r.declaration(ts, i, scope, parent); n > 0 {
			i += n
			continue
		}
		inner := scope
		if ts.at(i-2).text == "for" {
			inner.cases = append(slices.Clip(scope.cases), ts[i-1])
		} else if ts.at(i-1).text == "forEach" {
			inner.cases = append(slices.Clip(scope.cases), ts.at(i-3))
		}
		t.kids = r.find(t.kids, inner, parent)
		rest = append(rest, t)
	}
	return rest
}

// declaration reads a test or a suite that starts at ts[i], and returns how
// many more tokens it takes.
func (r jsReader) declaration(ts tokens, i int, scope jsScope, parent *entry) int {
	head, isMethod := ts[i].text, ts.at(i-1).text == "."
	isSuite := jsSuites[head]
	isOtherMethod := isMethod && head != "test" && ts.at(i-2).text != "t"
	if !isSuite && !jsTests[head] || ts.at(i-1).text == "function" || isOtherMethod {
		return 0
	}
	switch head[0] {
	case 'x': // xit, xdescribe
		scope.modify("skip", nil)
	case 'f': // fit, fdescribe
		scope.modify("only", nil)
	}
	end := i + 1
	for ; ts.at(end).text == "."; end += 2 {
		switch name := ts.at(end + 1).text; {
		case jsFactories[name]:
			if ts.at(end+2).text == "<" { // type arguments
				end += max(0, ts.after(end+1).index("("))
			}
			if ts.at(end+2).text != "(" && !ts.at(end+2).isString() {
				return 0
			}
			scope.modify(name, tokens{ts[end+2]})
			end++
		case jsModifiers[name]:
			isSuite = isSuite || name == "describe"
			scope.modify(name, nil)
		default:
			return 0
		}
	}
	args := ts.at(end).kids.arguments()
	if ts.at(end).text != "(" || len(args) == 0 {
		return 0
	}
	body, isFunction := callback(ts[end].kids)
	// Neither pattern.test("text"), test.skip(isMobile, "why") nor a test's own
	// helper named test declares one.
	if (isMethod || parent != nil) && !isFunction {
		return 0
	}
	titled := args[0][0].isString()
	if !titled && (len(args) == 1 || !isFunction && args[1][0].kind != word) {
		return 0
	}
	for _, arg := range args[1:] {
		if len(arg) == 1 && arg[0].text == "{" {
			scope.options(arg[0].kids)
		} else if !isFunction && arg[0].kind == word { // a function from elsewhere
			body = append(slices.Clip(arg), token{kind: group, text: "("})
			isFunction = true
		}
	}
	title := args[0].String()
	if isSuite {
		scope.suite += title + "/"
		r.suite(body, scope)
		return end - i
	}
	if !isFunction {
		scope.modify("todo", nil)
	}
	e := r.add(title, entry{marks: scope.marks, suite: scope.suite, cases: scope.cases})
	if scope.only {
		r.only[e] = true
	}
	if parent != nil {
		parent.subtests = append(parent.subtests, e)
	}
	scope.suite += title + "/"
	e.body = r.find(body, scope, e)
	return end - i
}

func (s *jsScope) modify(name string, argument tokens) {
	switch name {
	case "skip", "todo", "fixme", "ignore", "skipIf", "todoIf":
		s.marks = s.and(when(argument, skipped))
	case "fail", "fails", "failing", "failingIf":
		s.marks = s.and(when(argument, mustFail))
	case "runIf", "if":
		s.marks = s.and(unless(argument))
	case "only":
		value, _ := truth(argument)
		s.only = s.only || value || len(argument) == 0
	case "each", "for":
		s.cases = slices.Concat(s.cases, argument)
		if argument.String() == "([])" {
			s.marks = s.and(marks{off: emptied})
		}
	}
}

// options reads an object such as {skip: "why"}.
func (s *jsScope) options(object tokens) {
	for _, option := range object.arguments() {
		value := option.after(1)
		if len(option) == 1 {
			value = option
		} else if len(value) == 1 && value[0].isString() {
			value = nil
		}
		if name := strings.TrimPrefix(option[0].text, `"`); jsModifiers[name] {
			s.modify(name, value)
		}
	}
}

// callback returns the body of the last function among a call's arguments.
func callback(call tokens) (body tokens, found bool) {
	for _, arg := range slices.Backward(call.arguments()) {
		arrow := arg.index("=>")
		if arrow >= 0 && arg.at(arrow+1).text != "{" {
			return arg.after(arrow), true
		}
		if arrow >= 0 || arg.index("function") >= 0 {
			return arg.last().kids, true
		}
	}
	return nil, false
}
