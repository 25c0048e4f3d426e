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

type testSuites struct {
	XMLName xml.Name    `xml:"testsuites"`
	Suites  []testSuite `xml:"testsuite"`
}

type testSuite struct {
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
	Failure *detail `xml:"failure"`
	Skipped *detail `xml:"skipped"`
	Output  string  `xml:"system-out,omitempty"`
}

type detail struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a JUnit XML report with a suite for the run and one for each feature that it took. The
// first case of a suite is the run or the feature itself, and the others are its gates.
func (r *Record) JUnit() []byte {
	whole := testCase{Name: "run", Seconds: seconds(r.finished.Duration.Duration())}
	if r.finished.ExitCode != 0 {
		whole.Failure = &detail{Message: r.finished.Message, Text: r.finished.Fix}
	}
	all := testSuites{Suites: []testSuite{newSuite("ralph-box", whole, r.runGates)}}
	for _, f := range r.features {
		c := testCase{Name: strings.TrimSpace(f.id + " " + text.Line(f.description, 200)), Seconds: seconds(f.took)}
		switch {
		case f.commit != "":
			c.Output = f.proof.Describe()
		case f.cause != "":
			c.Failure = &detail{Message: f.cause}
		default:
			c.Skipped = &detail{Message: "the run ended before it was finished"}
		}
		all.Suites = append(all.Suites, newSuite("feature "+f.id, c, f.gates))
	}
	data, _ := xml.MarshalIndent(all, "", "  ") // it holds only texts and numbers
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}

func newSuite(name string, first testCase, gates event.Results) testSuite {
	s := testSuite{Name: name, Cases: []testCase{first}}
	for _, g := range gates {
		s.Cases = append(s.Cases, gateCase(g, name))
	}
	for i, c := range s.Cases {
		s.Cases[i].Class = name
		s.Tests++
		if c.Failure != nil {
			s.Failures++
		} else if c.Skipped != nil {
			s.Skipped++
		}
	}
	return s
}

// gateCase returns the case for a gate. Its name includes the suite's, since GitLab drops a case whose
// name it has already seen.
func gateCase(g event.GateFinished, suite string) testCase {
	name := fmt.Sprintf("%s: gate %s (%s)", suite, g.Gate, g.Stage)
	c := testCase{Name: name, Seconds: seconds(g.Duration.Duration())}
	message := strings.Trim(g.Cause+"; "+g.Summary, "; ")
	switch {
	case g.Skipped:
		c.Skipped = &detail{Message: message}
	case g.Blocks():
		c.Failure = &detail{Message: message, Text: text.Clean(g.Output)}
	case !g.Passed:
		c.Skipped = &detail{Message: "its failure holds nothing back: " + message}
	}
	return c
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", max(d, 0).Seconds()) }
