package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// maxLogs bounds the running tests whose output is held in case they fail.
const maxLogs = 256

var goPackage = lazy.Regexp(`^(ok  |FAIL)\t(\S+)(?: (\[\w+ failed\])|\t.*)$`)

// goTest reads one package after another. Each is named only by its last line.
type goTest struct {
	run
	verbose  bool
	inTests  bool
	finished bool // the binary gave its verdict, so it did not crash

	running string             // with -v, output comes before the result
	logs    map[string]*detail // by running test
	open    []*entry           // without it, after: the last result at each depth
	before  recent
	crash   *detail
	inStack bool
}

func (g *goTest) read(line string) bool {
	if m := match(goPackage, line, hasPrefix(line, "ok  \t", "FAIL\t")); m != nil {
		g.settle(m[2], m[1] == "FAIL", m[3])
		return true
	}
	indent, body := indented(line)
	switch {
	case hasPrefix(line, "=== RUN   ", "=== CONT  ", "=== NAME  ", "=== PAUSE "):
		g.verbose, g.inTests, g.finished = true, true, false
		g.running, g.open = line[len("=== RUN   "):], nil
		return true
	case hasPrefix(body, "--- PASS: ", "--- FAIL: ", "--- SKIP: ") && g.result(indent/4, body):
		return true
	case line == "PASS", line == "FAIL":
		claimed := g.inTests
		g.inTests, g.finished, g.crash = false, claimed || line == "PASS", nil
		return claimed
	case g.crash == nil && hasPrefix(line, "panic: ", "fatal error: "):
		g.crash, g.inStack = &detail{}, false
	}
	g.output(indent, line)
	return g.inTests
}

func (g *goTest) result(depth int, body string) bool {
	name, duration, _ := strings.Cut(body[len("--- PASS: "):], " ")
	// A result that a test only quotes is not below its parent.
	nested := depth == 0 || depth <= len(g.open) && strings.Contains(name, "/")
	if !nested || depth > maxDepth || !strings.HasPrefix(duration, "(") {
		return false
	}
	e := g.add("", name, outcome(body[len("--- "):len("--- PASS")]))
	e.detail.take(g.logs[name])
	delete(g.logs, name)
	g.open = append(g.open[:depth], e)
	g.inTests, g.finished, g.running, g.crash = true, false, "", nil
	g.before.forget()
	return true
}

func (g *goTest) output(indent int, line string) {
	g.before.add(line)
	switch {
	case g.crash != nil:
		g.trace(line)
	case g.running != "":
		if g.logs == nil {
			g.logs = map[string]*detail{}
		}
		if g.logs[g.running] == nil && len(g.logs) < maxLogs && g.heldFailures < maxDetails {
			g.logs[g.running] = &detail{}
		}
		g.logs[g.running].add(line)
	case g.inTests && len(g.open) > 0:
		if indent >= 4 {
			g.open = g.open[:min(indent/4, len(g.open))]
		}
		g.open[len(g.open)-1].detail.add(line)
	}
}

// trace keeps a crash's message and the first frames in the project.
func (g *goTest) trace(line string) {
	switch crash := g.crash; {
	case strings.HasPrefix(line, "goroutine "):
		g.inStack = true
	case !g.inStack:
		crash.add(line)
	case strings.HasPrefix(line, "\t"+g.root) && crash.frames < detailFrames:
		crash.frames++
		place, _, _ := strings.Cut(line, " +0x")
		crash.add("at" + strings.Replace(place, "\t", " ", 1))
	}
}

func (g *goTest) settle(pkg string, failed bool, reason string) {
	for _, e := range g.tests {
		e.Name = g.tidy(pkg + "." + e.Name)
	}
	switch {
	case reason == "[build failed]":
		g.broken("", pkg+" "+reason) // the findings say why
	case reason != "":
		g.before.copyTo(g.broken("", pkg+" "+reason).detail)
	case failed && !g.finished:
		g.partial = true
		g.crashed(pkg)
	case failed && g.seen[Failed] == 0:
		g.before.copyTo(g.broken("", pkg+" [failed outside a test]").detail)
	}
	g.conclude()
}

// crashed blames the package, unless a test panicked: testing then recovers,
// reports that test, and panics again.
func (g *goTest) crashed(pkg string) {
	if n := len(g.open); n > 0 && strings.Contains(g.crash.String(), " [recovered") {
		g.open[n-1].detail.take(g.crash)
	} else if e := g.broken("", pkg+" [did not finish]"); g.crash != nil {
		e.detail.take(g.crash)
	} else {
		g.before.copyTo(e.detail)
	}
}

func (g *goTest) conclude() {
	if g.verbose {
		g.finish("go test", g.seen)
	} else {
		g.finishUncounted("go test")
	}
	*g = goTest{run: g.run}
}

func (g *goTest) end() {
	if g.verbose || len(g.tests) > 0 {
		g.partial = g.partial || !g.finished
		g.conclude()
	}
}
