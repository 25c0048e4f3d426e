package testreport

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	eslintRow = lazy.Regexp(`^(\d+):(\d+) +(error|warning) +(.*?)(?:  +(\S+))?$`)
	tscError  = lazy.Regexp(`^(?:(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) )?error (TS\d+): (.*)$`)

	// Most tools print file:line:column: message.
	fileLineMessage = lazy.Regexp(`^(?:vet: )?([^\s:]+\.[A-Za-z]\w*):(\d+)((?::\d+)*): (.+)$`)
	// compilerError matches the errors of javac under Maven, of Kotlin, and of .NET's compilers.
	compilerError = lazy.Regexp(`^(?:\[ERROR\] |e: )?(?:file://)?(\S+\.(?:java|kts?|cs|fs|vb)):? ?` +
		`[\[(]?(\d+)[,:] ?(\d+)[\])]?:? ` +
		`(?:error (\w+): )?(.+?)(?: \[\S+proj\S*\])?$`)
	linkerError = lazy.Regexp(`([^\s:]+):[^\s]*: (undefined reference to .+)`)
	mypyError   = lazy.Regexp(`^error: (.*?)(?:  \[([\w-]+)\])?$`)
	ruffRule    = lazy.Regexp(`^(?:([A-Z]+\d+)|([a-z]+(?:-[a-z0-9]+)+):) (?:\[\*\] )?(.+)$`)
	linterName  = lazy.Regexp(`^(.+) \(([a-z][a-z0-9_]+)\)$`)

	// rustc and ruff print the message, and the place below it.
	arrow      = lazy.Regexp(`^--> (.+):(\d+):(\d+)$`)
	rustError  = lazy.Regexp(`^error(?:\[(\w+)\])?: (.+)$`)
	rustLabel  = lazy.Regexp(`^\|[ |_-]*\^+ (\w.*)$`)
	clippyLink = lazy.Regexp(`^= help: .*rust-clippy.*#(\w+)$`)
)

// strictTools call a finding an error only if they fail for it. Other tools print advice in the same form as errors.
var strictTools = []string{"eslint", "tsc", "mypy", "rustc"}

// findings parses the output of linters and compilers. They share one format because they need little state.
type findings struct {
	scope
	previous string   // the line before this one
	file     string   // the file that ESLint's rows are about
	tsc      *Finding // tsc's latest finding, which continues in indented sentences
	rust     *Finding // rustc's latest finding, which continues until an empty line
}

func (f *findings) read(line string) bool {
	indent, body := splitIndent(line)
	previous := f.previous
	f.previous = line
	if indent == 0 || !strings.HasSuffix(line, ".") && !strings.Contains(line, "'") {
		f.tsc = nil
	}
	switch {
	case line == "":
		f.file = ""
		f.rust = nil
		return false
	case strings.HasPrefix(body, "--> "):
		return f.readArrow(previous, body)
	case f.tsc != nil:
		f.tsc.Message = f.clean(f.tsc.Message + " " + body)
		return true
	case indent > 0:
		return f.readESLintRow(body) || f.readRustNote(body)
	case strings.HasPrefix(line, "error: could not compile "),
		strings.HasSuffix(line, "(errors prevented further checking)"):
		f.partial = true
		return true
	}
	if m := matchIf(tscError, line, strings.Contains(line, "error TS")); m != nil {
		finding := Finding{File: m[1], Line: parseCount(m[2] + m[4]), Rule: m[6], Message: m[7]}
		f.tsc = f.add("tsc", finding, m[3]+m[5])
		return true
	}
	mayBeError := hasAnyPrefix(line, "[ERROR] ", "e: ") || strings.Contains(line, "): error ")
	if m := matchIf(compilerError, line, mayBeError); m != nil {
		f.add("compiler", Finding{File: m[1], Line: parseCount(m[2]), Rule: m[4], Message: m[5]}, m[3])
		return true
	}
	if m := matchIf(linkerError, line, strings.Contains(line, ": undefined reference to ")); m != nil {
		f.add("compiler", Finding{File: m[1], Message: m[2]}, "")
		return true
	}
	place, _, _ := strings.Cut(strings.TrimPrefix(line, "vet: "), ": ")
	if m := matchIf(fileLineMessage, line, place != "" && startsWithDigit(place[len(place)-1:])); m != nil {
		return f.readOneLine(Finding{File: m[1], Line: parseCount(m[2]), Message: m[4]}, m[3])
	}
	if line[0] == '/' || previous == "" && !strings.Contains(line, " ") {
		f.file = line
	}
	return false
}

func (f *findings) readESLintRow(body string) bool {
	m := matchIf(eslintRow, body, f.file != "" && startsWithDigit(body))
	if m == nil {
		return false
	}
	finding := Finding{File: f.file, Line: parseCount(m[1]), Rule: m[5], Message: m[4]}
	switch {
	case m[3] == "error":
		f.add("eslint", finding, m[2])
	case len(f.warnings) < maxFailures:
		f.addTool("eslint")
		f.warnings = append(f.warnings, f.cleanFinding(finding))
	default:
		f.partial = f.partial || len(f.findings) == 0
	}
	return true
}

// readOneLine takes a line of the form file:line:column: message, and reports whether it is a finding.
func (f *findings) readOneLine(finding Finding, column string) bool {
	message := finding.Message
	if hasAnyPrefix(message, "note: ", "warning: ") {
		return false
	}
	tool := "compiler"
	// Logs and tracebacks name lines too, but without a column or a rule.
	certain := column != ""
	switch path.Ext(finding.File) {
	case ".py", ".pyi":
		if m := mypyError.FindStringSubmatch(message); m != nil {
			tool = "mypy"
			certain = true
			finding.Message, finding.Rule = m[1], m[2]
		} else if m := ruffRule.FindStringSubmatch(message); m != nil {
			tool = "ruff"
			finding.Message, finding.Rule = m[3], m[1]+m[2]
		}
	case ".go":
		tool = "go vet"
		if m := linterName.FindStringSubmatch(message); m != nil {
			tool = "golangci-lint"
			certain = true
			finding.Message, finding.Rule = m[1], m[2]
		}
	default:
		var isError bool
		finding.Message, isError = strings.CutPrefix(message, "error: ")
		certain = certain || isError
	}
	if certain {
		f.add(tool, finding, column)
	}
	return certain
}

// readArrow takes a line "--> file:line:column", whose message is in title, the line above. It skips rustc's warnings,
// which fail nothing unless they are made errors.
func (f *findings) readArrow(title, body string) bool {
	at := arrow.FindStringSubmatch(body)
	if at == nil {
		return false
	}
	file, line, column := at[1], parseCount(at[2]), at[3]
	if m := rustError.FindStringSubmatch(title); m != nil {
		tool := "compiler"
		if path.Ext(file) == ".rs" {
			tool = "rustc"
		}
		f.rust = f.add(tool, Finding{File: file, Line: line, Rule: m[1], Message: m[2]}, column)
	} else if m := ruffRule.FindStringSubmatch(title); m != nil {
		f.add("ruff", Finding{File: file, Line: line, Rule: m[1] + m[2], Message: m[3]}, column)
	}
	return true
}

func (f *findings) readRustNote(body string) bool {
	if f.rust == nil {
		return false
	}
	if m := rustLabel.FindStringSubmatch(body); m != nil {
		f.rust.Message = f.clean(f.rust.Message + ": " + m[1])
	} else if m := clippyLink.FindStringSubmatch(body); m != nil {
		f.rust.Rule = f.clean("clippy::" + m[1])
	}
	return true
}

// add stores a finding and returns the stored copy. It returns nil for a repeat, or if there is no room.
func (f *findings) add(tool string, finding Finding, column string) *Finding {
	f.addTool(tool)
	f.hasErrors = f.hasErrors || slices.Contains(strictTools, tool)
	if !f.hasRoom(len(f.findings), maxFailures) {
		return nil
	}
	kept := f.cleanFinding(finding)
	key := findingKey{*kept, f.clean(column)}
	if f.knownFindings[key] {
		return nil
	}
	f.knownFindings[key] = true
	f.findings = append(f.findings, kept)
	return kept
}

func (f *findings) cleanFinding(finding Finding) *Finding {
	return &Finding{
		File:    f.path(finding.File),
		Line:    finding.Line,
		Rule:    f.clean(finding.Rule),
		Message: f.clean(finding.Message),
	}
}

func (f *findings) end() {}
