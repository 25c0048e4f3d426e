package testreport

import (
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	eslintRow = lazy.Regexp(`^(\d+):(\d+) +(error|warning) +(.*?)(?:  +(\S+))?$`)
	tscError  = lazy.Regexp(`^(?:(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) )?error (TS\d+): (.*)$`)

	// Most tools print file:line:column: message.
	placed     = lazy.Regexp(`^(?:vet: )?([^\s:]+\.[A-Za-z]\w*):(\d+)((?::\d+)*): (.+)$`)
	mypyError  = lazy.Regexp(`^error: (.*?)(?:  \[([\w-]+)\])?$`)
	ruffRule   = lazy.Regexp(`^(?:([A-Z]+\d+)|([a-z]+(?:-[a-z0-9]+)+):) (?:\[\*\] )?(.+)$`)
	linterName = lazy.Regexp(`^(.+) \(([a-z][a-z0-9_]+)\)$`)

	// rustc and ruff print the message, and the place below it.
	arrow      = lazy.Regexp(`^--> (.+):(\d+):(\d+)$`)
	rustError  = lazy.Regexp(`^error(?:\[(\w+)\])?: (.+)$`)
	rustLabel  = lazy.Regexp(`^\|[ |_-]*\^+ (\w.*)$`)
	clippyLink = lazy.Regexp(`^= help: .*rust-clippy.*#(\w+)$`)
)

// findings reads linters and compilers, which need little state between lines.
type findings struct {
	scope
	previous string
	file     string   // that ESLint's rows are about
	tsc      *Finding // goes on over indented sentences
	rust     *Finding // goes on to the next empty line
}

func (f *findings) read(line string) bool {
	indent, body := indented(line)
	previous := f.previous
	f.previous = line
	if indent == 0 || !strings.HasSuffix(line, ".") && !strings.Contains(line, "'") {
		f.tsc = nil
	}
	switch {
	case line == "":
		f.file, f.rust = "", nil
		return false
	case strings.HasPrefix(body, "--> "):
		return f.pointed(previous, body)
	case f.tsc != nil:
		f.tsc.Message = f.tidy(f.tsc.Message + " " + body)
		return true
	case indent > 0:
		return f.eslint(body) || f.rustNote(body)
	case strings.HasPrefix(line, "error: could not compile "), strings.HasSuffix(line, "(errors prevented further checking)"):
		f.partial = true
		return true
	}
	if m := match(tscError, line, strings.Contains(line, "error TS")); m != nil {
		f.tsc = f.found("tsc", Finding{m[1], number(m[2] + m[4]), m[6], m[7]}, m[3]+m[5])
		return true
	}
	place, _, _ := strings.Cut(strings.TrimPrefix(line, "vet: "), ": ")
	if m := match(placed, line, place != "" && startsWithDigit(place[len(place)-1:])); m != nil {
		return f.oneLine(Finding{File: m[1], Line: number(m[2]), Message: m[4]}, m[3])
	}
	if line[0] == '/' || previous == "" && !strings.Contains(line, " ") {
		f.file = line
	}
	return false
}

func (f *findings) eslint(body string) bool {
	m := match(eslintRow, body, f.file != "" && startsWithDigit(body))
	if m == nil {
		return false
	}
	finding := Finding{f.file, number(m[1]), m[5], m[4]}
	switch {
	case m[3] == "error":
		f.found("eslint", finding, m[2])
	case len(f.warnings) < maxFailures:
		f.recognise("eslint")
		f.warnings = append(f.warnings, f.tidied(finding))
	default:
		f.partial = f.partial || len(f.findings) == 0
	}
	return true
}

func (f *findings) oneLine(finding Finding, column string) bool {
	tool, message := "compiler", finding.Message
	if hasPrefix(message, "note: ", "warning: ") {
		return false
	}
	// Logs and tracebacks name lines too, but without a column or a rule.
	certain := column != ""
	switch path.Ext(finding.File) {
	case ".py", ".pyi":
		if m := mypyError.FindStringSubmatch(message); m != nil {
			tool, certain, finding.Message, finding.Rule = "mypy", true, m[1], m[2]
		} else if m := ruffRule.FindStringSubmatch(message); m != nil {
			tool, finding.Message, finding.Rule = "ruff", m[3], m[1]+m[2]
		}
	case ".go":
		tool = "go vet"
		if m := linterName.FindStringSubmatch(message); m != nil {
			tool, certain, finding.Message, finding.Rule = "golangci-lint", true, m[1], m[2]
		}
	default:
		var isError bool
		finding.Message, isError = strings.CutPrefix(message, "error: ")
		certain = certain || isError
	}
	if certain {
		f.found(tool, finding, column)
	}
	return certain
}

// pointed passes over rustc's warnings, which fail nothing until they are errors.
func (f *findings) pointed(title, body string) bool {
	at := arrow.FindStringSubmatch(body)
	if at == nil {
		return false
	}
	if m := rustError.FindStringSubmatch(title); m != nil {
		tool := "compiler"
		if path.Ext(at[1]) == ".rs" {
			tool = "rustc"
		}
		f.rust = f.found(tool, Finding{at[1], number(at[2]), m[1], m[2]}, at[3])
	} else if m := ruffRule.FindStringSubmatch(title); m != nil {
		f.found("ruff", Finding{at[1], number(at[2]), m[1] + m[2], m[3]}, at[3])
	}
	return true
}

func (f *findings) rustNote(body string) bool {
	if f.rust == nil {
		return false
	}
	if m := rustLabel.FindStringSubmatch(body); m != nil {
		f.rust.Message = f.tidy(f.rust.Message + ": " + m[1])
	} else if m := clippyLink.FindStringSubmatch(body); m != nil {
		f.rust.Rule = f.tidy("clippy::" + m[1])
	}
	return true
}

// found returns the finding as kept, or nil if it is a repeat or one too many.
func (f *findings) found(tool string, finding Finding, column string) *Finding {
	f.recognise(tool)
	if !f.within(len(f.findings), maxFailures) {
		return nil
	}
	kept := f.tidied(finding)
	key := sighting{*kept, f.tidy(column)}
	if f.knownFindings[key] {
		return nil
	}
	f.knownFindings[key] = true
	f.findings = append(f.findings, kept)
	return kept
}

func (f *findings) tidied(finding Finding) *Finding {
	return &Finding{f.path(finding.File), finding.Line, f.tidy(finding.Rule), f.tidy(finding.Message)}
}

func (f *findings) end() {}
