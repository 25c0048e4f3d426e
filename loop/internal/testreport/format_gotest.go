package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// maxLogs bounds the running tests whose output is held in case they fail.
const maxLogs = 256

var goPackage = lazy.Regexp(`^(ok  |FAIL)\t(\S+)(?: (\[\w+ failed\])|\t.*)$`)

// goTest parses the output of go test, one package after another. Only a package's last line names it.
type goTest struct {
	run
	verbose  bool
	inTests  bool
	saidPass bool // its last word was PASS, so any failure before that was only quoted or was tried again
	finished bool // the test binary printed PASS or FAIL, so it did not crash

	// With -v, a test's output comes before its result.
	running string
	logs    map[string]*detail // the output of each running test
	// Without -v, it comes after the result. open has the latest result at each depth.
	open []*entry

	before  recentLines
	crash   *detail // the panic that is being printed
	inStack bool    // in that panic's stack trace
}

func (g *goTest) read(line string) bool {
	if m := matchIf(goPackage, line, hasAnyPrefix(line, "ok  \t", "FAIL\t")); m != nil {
		g.finishPackage(m[2], m[1] == "FAIL", m[3])
		return true
	}
	indent, body := splitIndent(line)
	switch {
	case hasAnyPrefix(line, "=== RUN   ", "=== CONT  ", "=== NAME  ", "=== PAUSE "):
		if !g.verbose && !g.inTests && strings.HasPrefix(line, "=== RUN") && !strings.Contains(line, "/") {
			g.begin()
		}
		g.verbose = true
		g.inTests = true
		g.finished = false
		g.running = line[len("=== RUN   "):]
		g.open = nil
		return true
	case hasAnyPrefix(body, "--- PASS: ", "--- FAIL: ", "--- SKIP: ") && g.readResult(indent/4, body):
		return true
	case line == "PASS", line == "FAIL":
		claimed := g.inTests
		g.inTests = false
		g.saidPass = line == "PASS"
		g.finished = claimed || line == "PASS"
		g.crash = nil
		return claimed
	case g.crash == nil && hasAnyPrefix(line, "panic: ", "fatal error: "):
		g.crash = &detail{}
		g.inStack = false
	}
	g.readOutput(indent, line)
	return g.inTests
}

func (g *goTest) readResult(depth int, body string) bool {
	name, duration, _ := strings.Cut(body[len("--- PASS: "):], " ")
	// A subtest's result is indented below its parent's. Any other indented result is only quoted by a test.
	nested := depth == 0 || depth <= len(g.open) && strings.Contains(name, "/")
	if !nested || depth > maxDepth || !strings.HasPrefix(duration, "(") {
		return false
	}
	e := g.add("", name, statusOf(body[len("--- "):len("--- PASS")]))
	e.detail.addAll(g.logs[name])
	delete(g.logs, name)
	g.open = append(g.open[:depth], e)
	g.inTests = true
	g.finished = false
	g.running = ""
	g.crash = nil
	g.before.clear()
	return true
}

func (g *goTest) readOutput(indent int, line string) {
	g.before.add(line)
	switch {
	case g.crash != nil:
		g.readCrash(line)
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

// readCrash keeps a crash's message and the first frames in the project.
func (g *goTest) readCrash(line string) {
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

// finishPackage takes a package's last line. reason is a note in it, such as "[build failed]".
func (g *goTest) finishPackage(pkg string, failed bool, reason string) {
	g.unit = g.clean(pkg)
	if len(g.tests) == 0 && !g.verbose {
		g.begin()
	}
	if g.saidPass && !failed {
		g.tests = slices.DeleteFunc(g.tests, func(e *entry) bool { return e.Status == Failed })
		g.seen[Failed] = 0
	}
	for _, e := range g.tests {
		e.Name = g.clean(pkg + "." + e.Name)
	}
	switch {
	case reason == "[build failed]":
		g.addUncountedFailure("", pkg+" "+reason) // the findings say why
	case reason != "":
		g.before.copyTo(g.addUncountedFailure("", pkg+" "+reason).detail)
	case failed && !g.finished:
		g.partial = true
		g.addCrash(pkg)
	case failed && g.seen[Failed] == 0:
		g.before.copyTo(g.addUncountedFailure("", pkg+" [failed outside a test]").detail)
	}
	g.finishRun()
}

// addCrash reports a crash as the package's failure, unless a test panicked. In that case the testing package has
// recovered, reported that test and panicked again, so the crash becomes that test's detail.
func (g *goTest) addCrash(pkg string) {
	if n := len(g.open); n > 0 && strings.Contains(g.crash.String(), " [recovered") {
		g.open[n-1].detail.addAll(g.crash)
		return
	}
	e := g.addUncountedFailure("", pkg+" [did not finish]")
	if g.crash != nil {
		e.detail.addAll(g.crash)
	} else {
		g.before.copyTo(e.detail)
	}
}

func (g *goTest) finishRun() {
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
		g.finishRun()
	}
}
