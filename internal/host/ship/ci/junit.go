package ci

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

type report struct {
	XMLName xml.Name `xml:"testsuites"`
	Suites  []suite  `xml:"testsuite"`
}

type suite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Seconds string  `xml:"time,attr"`
	Failure *remark `xml:"failure"`
	Skipped *remark `xml:"skipped"`
}

type remark struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a suite for the run and one for each feature that it took. The
// first case of each is the thing itself, and the others are its gates.
func (r *Record) JUnit() []byte {
	whole := testCase{Name: "run", Seconds: seconds(r.finished.Duration.Duration())}
	if r.finished.ExitCode != 0 {
		whole.Failure = &remark{Message: r.finished.Message, Text: r.finished.Fix}
	}
	all := report{Suites: []suite{newSuite("ralph-box", whole, r.general)}}
	for _, f := range r.features {
		c := testCase{Name: strings.TrimSpace(f.id + " " + text.Line(f.description, 200)), Seconds: seconds(f.took)}
		switch {
		case f.commit != "":
		case f.cause != "":
			c.Failure = &remark{Message: f.cause}
		default:
			c.Skipped = &remark{Message: "the run ended before it was finished"}
		}
		all.Suites = append(all.Suites, newSuite("feature "+f.id, c, f.gates))
	}
	data, _ := xml.MarshalIndent(all, "", "  ") // it holds only texts and numbers
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}

func newSuite(name string, first testCase, gates event.Results) suite {
	s := suite{Name: name, Cases: []testCase{first}}
	for _, g := range gates {
		s.Cases = append(s.Cases, gateCase(g, name))
	}
	for i, c := range s.Cases {
		s.Cases[i].Class, s.Tests = name, s.Tests+1
		if c.Failure != nil {
			s.Failures++
		} else if c.Skipped != nil {
			s.Skipped++
		}
	}
	return s
}

// gateCase names its suite too, since GitLab drops a case whose name it has seen.
func gateCase(g event.GateFinished, suite string) testCase {
	c := testCase{Name: fmt.Sprintf("%s: gate %s (%s)", suite, g.Gate, g.Stage), Seconds: seconds(g.Duration.Duration())}
	said := strings.Trim(g.Cause+"; "+g.Summary, "; ")
	switch {
	case g.Skipped:
		c.Skipped = &remark{Message: said}
	case g.Blocks():
		c.Failure = &remark{Message: said, Text: text.Clean(g.Output)}
	case !g.Passed:
		c.Skipped = &remark{Message: "its failure holds nothing back: " + said}
	}
	return c
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", max(d, 0).Seconds()) }
