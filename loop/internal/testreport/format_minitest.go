package testreport

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	minitestResult  = lazy.Regexp(`^(\S.*?)#(test.*) = [\d.]+ s = ([.FES])$`)
	minitestHeading = lazy.Regexp(`^ *(?:\d+\) )?(Failure|Error|Skipped):$`)
	minitestFailure = lazy.Regexp(`^(\S.*?)#(test.*?)(?: \[.+\])?:$`)
	// minitestTotals also matches those of test-unit, which has more counts.
	minitestTotals = lazy.Regexp(`^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) ` +
		`(?:skips|pendings)(?:, (\d+) omissions)?`)
)

// minitest parses the output of Ruby's Minitest, which has no report for programs. With --verbose it lists each test.
type minitest struct {
	run
	isRunning bool
	heading   string // of the failure or skip that the next line names
	current   *detail
}

func (m *minitest) read(line string) bool {
	if totals := matchIf(minitestTotals, line, startsWithDigit(line)); totals != nil {
		printed := counts{Failed: parseCount(totals[2]) + parseCount(totals[3])}
		printed[Skipped] = parseCount(totals[4]) + parseCount(totals[5])
		printed[Passed] = parseCount(totals[1]) - printed.sum()
		m.finish("minitest", printed)
		*m = minitest{run: m.run}
		return true
	}
	if line == "# Running:" {
		m.isRunning = true
		m.begin()
	}
	if !m.isRunning {
		return false
	}

	heading := m.heading
	m.heading = ""
	if result := minitestResult.FindStringSubmatch(line); result != nil {
		status := map[string]Status{".": Passed, "F": Failed, "E": Failed, "S": Skipped}[result[3]]
		name := result[1] + " > " + result[2]
		m.addListed(name, "", name, status)
		m.current = nil
	} else if found := minitestHeading.FindStringSubmatch(line); found != nil {
		m.heading = found[1]
		m.current = nil
	} else if test := minitestFailure.FindStringSubmatch(line); test != nil && heading != "" && heading != "Skipped" {
		name := test[1] + " > " + test[2]
		m.current = m.findOrAddFailure(name, "", name).detail
	} else if !strings.HasPrefix(line, "Finished in ") {
		m.current.add(line)
	}
	return true
}

func (m *minitest) end() {
	if m.isRunning {
		m.finishPartial("minitest")
	}
}
