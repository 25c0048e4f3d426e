package testreport

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const junitTool = "junit"

var (
	junitStart = lazy.Regexp(`^(?:<\?xml[^>]*> *)?<(testsuites?)(?: [^>]*?)?(/?)>(?:<|$)`)
	sourceFile = lazy.Regexp(`^\S+\.(?:[cm]?[jt]sx?|bats|py|rb|php)$`)
)

// printedXML collects a JUnit report that is part of the output.
type printedXML struct {
	scope
	closing  string // the tag that ends the report; empty outside a report
	document []byte
}

func (p *printedXML) read(line string) bool {
	if p.closing == "" {
		m := matchIf(junitStart, line[:min(len(line), maxLine)], hasAnyPrefix(line, "<testsuite", "<?xml"))
		if m == nil || m[2] != "" {
			return false
		}
		p.closing = "</" + m[1] + ">"
	}
	if p.hasRoom(p.heldXML, maxPrintedXML) {
		p.document = append(p.document, line...)
		p.document = append(p.document, '\n')
		p.heldXML += len(line) + 1
	}
	if strings.Contains(line, p.closing) {
		p.end()
	}
	return true
}

func (p *printedXML) end() {
	if p.closing != "" {
		_ = readJUnit(p.document, p.scope) // on an error, it has marked the results as partial
	}
	p.heldXML -= len(p.document)
	p.closing = ""
	p.document = nil
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Skipped  *struct{}      `xml:"skipped"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// readJUnit adds a JUnit report to the results. It counts the test cases itself, because the tools that write reports
// disagree on what the totals of nested suites mean.
func readJUnit(document []byte, s scope) error {
	r := run{scope: s}
	isReport, err := r.decodeJUnit(xml.NewDecoder(bytes.NewReader(withoutControls(document))))
	switch {
	case err == nil && !isReport:
		return errors.New("read JUnit report: no test suite in it")
	case isReport:
		r.partial = r.partial || err != nil
		r.finish(junitTool, r.seen)
	}
	if err != nil {
		return fmt.Errorf("read JUnit report: %w", err)
	}
	return nil
}

func (r *run) decodeJUnit(decoder *xml.Decoder) (isReport bool, err error) {
	// Reports that declare another encoding are nearly always plain ASCII.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return isReport, nil
		}
		if err != nil {
			return isReport, err
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "testsuites", "testsuite":
			isReport = true
		case "TestRun":
			var report trxRun
			err := decoder.DecodeElement(&report, &start)
			r.addTRX(report)
			return true, err
		case "testcase":
			var c junitCase
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return isReport, err
			}
			isReport = true
			r.addJUnitCase(c)
		}
	}
}

func (r *run) addJUnitCase(c junitCase) {
	if sourceFile.MatchString(c.Class) {
		c.File = cmp.Or(c.File, c.Class)
		c.Class = ""
	}
	// Node gives every case the class "test", and jest-junit repeats the name.
	if c.Class == "test" || c.Class == c.Name {
		c.Class = ""
	}
	problems := slices.Concat(c.Failures, c.Errors)
	status := Passed
	if c.Skipped != nil {
		status = Skipped
	} else if len(problems) > 0 {
		status = Failed
	}
	e := r.add(r.recordFile(c.File), cmp.Or(joinNonEmpty(c.Class, " > ", c.Name), "unnamed test"), status)
	e.Whole = status == Failed && (c.Name == c.File || problems[0].Message == "collection failure")
	for _, p := range problems {
		if first, _, _ := strings.Cut(p.Message, "\n"); !strings.Contains(p.Text, first) {
			e.detail.add(first)
		}
		for line := range strings.SplitSeq(p.Text, "\n") {
			e.detail.add(line)
		}
	}
}

// withoutControls removes the colour and control characters that XML forbids,
// and that writers copy from a test's output all the same.
func withoutControls(document []byte) []byte {
	for _, escape := range []string{"&#27;", "&#x1B;", "&#x1b;"} {
		document = bytes.ReplaceAll(document, []byte(escape), []byte{0x1b})
	}
	return slices.DeleteFunc(stripEscapes(document), func(c byte) bool { return c < ' ' && c != '\n' && c != '\t' })
}
