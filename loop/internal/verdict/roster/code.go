package roster

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// code is what matters about the body of a test or a helper.
type code struct {
	words    []string // its tokens, without those that a formatter may change
	lines    []string // the same, by statement
	literals []string
	calls    set // what it calls besides assertions and logging
	checks   int // assertions
	hollow   int // assertions about constants
	skips    int
	loops    bool
}

var (
	skipCall = lazy.Regexp(`^((t|tt|tb|f|T\(\))\.Skip(f|Now)?` +
		`|(t|this|ctx|context|test|testInfo)\.(skip|todo|fixme)|test\.fail` +
		`|(pytest\.)?(skip|xfail|importorskip)|self\.skipTest|(unittest\.)?SkipTest)$`)
	// These assert by being reached, whatever their arguments are.
	failure = lazy.Regexp(`^((t|tt|tb|f)\.(Error|Fatal|Fail)\w*|(\w+\.)?fail|throw|raise|panic|unreachable)$`)
	// These assert something about their arguments.
	assertion = lazy.Regexp(`^((\w+|\(\))\.)?(_?(debug_|prop_)?assert\w*|expect(TypeOf)?|should)$` +
		`|^(pytest\.)?(raises|warns)$` +
		`|^require\.[A-Z]` +
		`|^t\.(is|not|ok|true|false|truthy|falsy|same|match|\w*[eE]qual|throws\w*)$`)
	// In Go, both assertion helpers and fixtures take t first, so only the name tells them apart.
	goAssertion = lazy.Regexp(`(?i)equal|must|contain|check|verify|want`)
	harmless    = lazy.Regexp(`^(console\.\w+|(t|fmt|log)\.(Log|Print|Parallel|Helper|pass|plan|end|diagnostic)\w*` +
		`|e?print(ln|f)?|echo|true|:|done|Ok|Promise\.resolve` +
		`|if|for|while|switch|catch|func|function|async|return|await|in|not|and|or)$`)
	constants = setOf("true false True False None nil null undefined not is in and or t")
	owners    = setOf("self t chai pytest")
	layout    = setOf("( , .")
)

func analyse(ts tokens) *code {
	c := &code{calls: set{}}
	start := 0
	endLine := func() {
		if start < len(c.words) {
			c.lines = append(c.lines, strings.Join(c.words[start:], " "))
		}
		start = len(c.words)
	}
	ts.walk(func(ts tokens, i int) {
		t := ts[i]
		switch {
		case t.text == ";" || t.text == "{":
			endLine()
		case t.kind == literal && ts.at(i-1).text == "-":
			c.words = append(c.words, t.text)
			c.literals = append(c.literals, "-"+t.text)
		case t.kind == literal:
			c.words = append(c.words, t.text)
			c.literals = append(c.literals, t.text)
		case !layout[t.text]:
			c.words = append(c.words, t.text)
		}
		c.loops = c.loops || t.text == "for" || t.text == "forEach"
	})
	endLine()
	c.findCalls(ts)
	return c
}

func (c *code) findCalls(ts tokens) {
	for i := 0; i < len(ts); i++ {
		c.findCalls(ts[i].kids)
		if ts[i].kind != word {
			continue
		}
		name := nameAt(ts, i)
		args, called := argumentsAt(ts, i)
		switch {
		case isSkip(ts, i):
			c.skips++
		case failure.MatchString(name) && ts.at(i+1).text != "SkipTest" && ts.at(i+3).text != "SkipTest":
			c.checks++
		case assertion.MatchString(name), called && args.starts("t", ",") && goAssertion.MatchString(name):
			chain := chainAt(ts, i)
			receiver, _, isMethod := strings.Cut(name, ".")
			onValue := isMethod && !owners[receiver] && receiver != "require" // as in x.should
			if onValue || !isConstant(chain) {
				c.checks++
			} else if len(chain) > 0 {
				c.hollow++
			}
			for _, t := range chain {
				c.findCalls(t.kids)
			}
			i += len(chain)
		case called && !harmless.MatchString(name):
			c.calls[ts[i].text] = true
		}
	}
}

// nameAt returns a word with its receiver, if it has one.
func nameAt(ts tokens, i int) string {
	switch receiver := ts.at(i - 2); {
	case ts.at(i-1).text != ".":
		return ts[i].text
	case receiver.kind == word:
		return receiver.text + "." + ts[i].text
	case ts.at(i-3).text == "T":
		return "T()." + ts[i].text
	}
	return "()." + ts[i].text
}

func argumentsAt(ts tokens, i int) (args tokens, called bool) {
	if ts.at(i+1).text == "!" && ts.at(i+2).kind == group { // a Rust macro
		return ts[i+2].kids, true
	}
	return ts.at(i + 1).kids, ts.at(i+1).text == "("
}

// chainAt returns the rest of the assertion that starts at a word.
func chainAt(ts tokens, i int) tokens {
	rest := ts.after(i)
	next := rest.at(0).text
	isStatement := ts[i].text == "assert" && next != "." && next != "!" && next != ","
	for n, t := range rest {
		continuesChain := t.kind == group || t.text == "." || t.text == "!" || rest.at(n-1).text == "."
		if t.text == ";" || !isStatement && !continuesChain {
			return rest[:n]
		}
	}
	return rest
}

// isConstant reports whether an assertion would pass whatever the code does.
func isConstant(chain tokens) bool {
	noArguments := len(chain) == 1 && chain.starts("(") && len(chain[0].kids) == 0
	constant := chain.at(1).text != "fail" && !chain.starts("False") && !noArguments
	chain.walk(func(ts tokens, i int) {
		t := ts[i]
		isMember := ts.at(i-1).text == "." && ts.at(i-2).text != "t"
		if t.kind == template || t.kind == word && !constants[t.text] && !isMember {
			constant = false
		}
	})
	return constant
}

func isSkip(ts tokens, i int) bool {
	name := nameAt(ts, i)
	args, called := argumentsAt(ts, i)
	if name == "skip" && len(args) > 0 && !args[0].isString() && !args.starts("reason") {
		return false // some function of the project's
	}
	return (called || ts[i].text == "SkipTest") && skipCall.MatchString(name)
}

var leadIn = setOf("return raise await")

// skipsIn returns the marks that a block's calls to skip put on it.
func skipsIn(block tokens) marks {
	var m marks
	for _, s := range block.statements() {
		if leadIn[s[0].text] {
			s = s[1:]
		}
		i := len(s) - 1
		if s.last().text == "(" {
			i--
		}
		if i < 0 || i > 0 && s.at(1).text != "." || i > 5 || !isSkip(s, i) || s[i].text == "importorskip" {
			s.walk(func(ts tokens, i int) {
				if ts[i].kind == word && isSkip(ts, i) {
					m.guards = append(m.guards, skipped)
				}
			})
			continue
		}
		// Only Playwright's and Vitest's skips take a condition.
		condition := s.last().kids.first()
		isUnconditional := s[0].text == "pytest" || s[0].text == "self" || strings.HasPrefix(s[i].text, "Skip")
		if condition.at(0).isString() || isUnconditional {
			condition = nil
		}
		m = m.and(when(condition, skipped))
	}
	return m
}

// returnsEarly reports whether a block always returns with work left to do.
func returnsEarly(block tokens) bool {
	statements := block.statements()
	i := slices.IndexFunc(statements, func(s tokens) bool { return s.starts("return") })
	// A label or a hoisted function can still be reached from above.
	return i >= 0 && slices.ContainsFunc(statements[i+1:], func(s tokens) bool {
		c := analyse(s)
		isHoisted := s.starts("function") || s.starts("async", "function") || s.starts("fn")
		isLabelled := statements[i+1].at(1).text == ":"
		return c.checks+len(c.calls) > 0 && !isHoisted && !isLabelled
	})
}
