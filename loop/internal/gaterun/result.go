package gaterun

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/crlf"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
)

const (
	exitNotExecutable = 126
	exitNotFound      = 127
	exitKilled        = 128 + 9
	// maxFailures is how many failures an event lists.
	maxFailures = 20
	// maxFindings is how many failures get a file and a line, which is as many as GitHub shows.
	maxFindings = 10
	// clockTick is how far a file's time can lag behind the clock.
	clockTick = 10 * time.Millisecond
)

// A Fault is a way to fail that says nothing of the code.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	Missing       // a program or a script that the gate needs cannot be run
	TimedOut
	OutOfMemory
)

// A Result is how a gate ended.
type Result struct {
	event.GateFinished
	Def    gate.Gate
	Fault  Fault
	Report testreport.Report
	// Masked means that it exited 0 although its report has failures.
	Masked  bool
	Excerpt string // the start and end of its output, even if it passed
}

// Events returns the part of each result that leaves the box.
func Events(results []Result) event.Results {
	var events event.Results
	for _, r := range results {
		events = append(events, r.GateFinished)
	}
	return events
}

// explain returns the result of a job that has ended.
func (r Runner) explain(run *run, ended proc.Result, killedForMemory bool) Result {
	run.readReports(run.scratch, reportFolder+"/*")
	if pattern := cmp.Or(run.JUnit, run.Reports); pattern != "" {
		run.readReports(r.Dir, path.Join(run.Dir, pattern))
	}
	report := run.output.parser.Report()
	if ended.ExitCode == 0 && !ended.TimedOut && !report.TestsFailed {
		report = report.WithoutFailedTests() // they were only quoted, or passed when they were tried again
	}
	result := Result{Def: run.Gate, Report: report, Excerpt: run.output.excerpt.String()}
	result.GateFinished = event.GateFinished{
		Gate:     run.Name,
		Stage:    run.Stage,
		Command:  run.ShellCommand(),
		ExitCode: ended.ExitCode,
		Optional: run.Optional,
		Summary:  report.Summary(),
		Duration: event.Since(run.began),
	}
	if report.Counted() {
		result.Tests = &event.TestCounts{Passed: report.Passed, Failed: report.Failed, Skipped: report.Skipped}
	}

	switch {
	case killedForMemory:
		result.Fault = OutOfMemory
		result.Cause = "killed for lack of memory"
		result.Fix = "give the box more with --memory, or have the command use less, as with fewer workers"
	case ended.TimedOut: // even if it answered SIGTERM with exit 0
		result.Fault = TimedOut
		result.Cause = fmt.Sprintf("timed out after %v", run.timeout)
		result.Fix = "look for a test that hangs or a watch mode; if it is only slow, raise --gate-timeout"
	case ended.ExitCode == 0:
		result.explainSuccess(run.Job)
	default:
		result.explainExit(r.Dir.Path(run.Dir), cmp.Or(run.Script, run.Command))
	}
	result.describe(r.Output)
	return result
}

// explainSuccess passes a job that has exited 0, unless its report says otherwise.
func (r *Result) explainSuccess(job Job) {
	// A script in place of a linter's command is its fixer, which may leave errors.
	isLinter := (job.Kind() == gate.Lint || job.Kind() == gate.Types) && job.Script == ""
	switch {
	case job.mayRunTests() && r.Report.TestsFailed:
		r.Cause = fmt.Sprintf("exit 0, but its report has %d failed", max(r.Report.FailureCount(), 1))
	case isLinter && r.Report.HasErrors:
		r.Cause = "exit 0, but its report has " + text.Count(len(r.Report.Findings), "error")
	default:
		r.Passed = true
		return
	}
	r.Masked = true
	r.Fix = "mend the failures, and have the command exit with its tool's status; " +
		"to go on beside failures that were there before, use --baseline allow or make the gate optional"
}

// explainExit fills in the cause and the fix for a script that has exited non-zero in dir.
func (r *Result) explainExit(dir, script string) {
	r.Cause = fmt.Sprintf("exit %d", r.ExitCode)
	if len(r.Report.Failures()) == 0 {
		if cause := crlf.Cause(dir, script, r.Excerpt, r.ExitCode); cause != "" {
			r.Fault = Missing
			r.Cause += ", " + cause
			r.Fix = crlf.Fix
			return
		}
	}
	setting := "gates." + r.Gate
	if r.Gate == gate.Install {
		setting = gate.Install
	}
	orChangeSetting := ", or set " + setting + " in .ralph/config.yaml to another command or to off"
	if wantsEngine.MatchString(r.Excerpt) {
		r.Cause += ", it needs a container engine, which no box has"
		r.Fix = "name the containers that it starts under services: in .ralph/config.yaml, and point it at localhost" +
			orChangeSetting
	} else if missing := whatIsMissing(r.ExitCode, *r); missing != "" {
		r.Fault = Missing
		r.Cause += ", " + missing
		r.Fix = "add it to the project or to image.packages" + orChangeSetting
	} else if r.Gate == gate.Install {
		r.Fix = "check the manifest and that the hosts which it needs can be reached" + orChangeSetting
	}
}

// describe fills in as much of the output as the mode asks for.
func (r *Result) describe(mode link.OutputMode) {
	failures := r.Report.Failures()
	if !r.Passed {
		for _, name := range failures[:min(len(failures), maxFailures)] {
			r.Failures = append(r.Failures, text.Line(name, 200))
		}
		r.Findings = r.findings()
	}
	switch {
	case r.Passed && mode != link.OutputFull:
	case mode == link.OutputFull, len(failures) == 0, r.Fault != NoFault:
		r.Output = r.Excerpt
	case mode != link.OutputSummary:
		r.Output = r.Report.Describe(shownOutput)
	}
}

// findings returns the first failures that name a file of the project.
func (r *Result) findings() (all []event.Finding) {
	add := func(file string, line int, message string) {
		if filepath.IsLocal(file) && len(all) < maxFindings {
			all = append(all, event.Finding{
				File:    text.Line(path.Join(r.Def.Dir, file), 300),
				Line:    line,
				Message: text.Line(message, 300),
			})
		}
	}
	for _, f := range r.Report.Findings {
		add(f.File, f.Line, f.Message+" "+f.Rule)
	}
	for _, test := range r.Report.Tests {
		if test.Status == testreport.Failed {
			add(test.File, 0, test.Name+" failed")
		}
	}
	return all
}

// readReports reads the reports in a folder that match a pattern, but only those that this run wrote.
func (run *run) readReports(dir folder.Dir, pattern string) {
	names, _ := doublestar.Glob(os.DirFS(string(dir)), pattern, doublestar.WithNoFollow())
	for _, name := range names {
		f, err := dir.Open(name, os.O_RDONLY)
		if err != nil {
			continue
		}
		if info, err := f.Stat(); err == nil && info.ModTime().After(run.began.Add(-clockTick)) {
			_ = run.output.parser.ReadFile(f) // if it cannot be read, the output has to do
		}
		f.Close()
	}
}

var (
	notFound = lazy.Regexp(`(?m)([^\s:]+): (?:(?:command )?not found|No such file(?: or directory)?)$`)
	// wantsEngine matches how Docker's clients and Testcontainers say that there is no engine.
	wantsEngine = lazy.Regexp(`(?i)connect to the docker (daemon|api)|/docker\.sock\b|DockerException|` +
		`find a (valid docker environment|working container runtime)|rootless docker not found|` +
		`\b(docker|docker-compose|podman)"?: (command not found|not found|no such file|executable file not found)`)
	// These tools say that something is not installed, but exit as if the check had failed.
	notInstalled = lazy.Regexp("(?m)^(?:" + strings.Join([]string{
		`\S*python[\d.]*: No module named (\S+)`,
		`npm (?:error|ERR!) Missing script: "(.+)"`,
		"error: no such (?:sub)?command: `(.+)`",
		"make: \\*\\*\\* No rule to make target .(\\S+)'\\.  Stop",
		`sh: 0: (?i:cannot|can't) open (\S+?):? ?(?:No such file.*)?$`,
	}, "|") + ")")
)

// whatIsMissing says which program a failed command lacked, or returns "". No
// exit status tells this reliably, so it is the one cause read from text.
func whatIsMissing(exitCode int, r Result) string {
	if len(r.Report.Failures()) > 0 {
		return ""
	}
	if match := notInstalled.FindStringSubmatch(r.Excerpt); match != nil {
		return text.Line(cmp.Or(match[1:]...), 80) + " was not found"
	}
	match := notFound.FindStringSubmatch(r.Excerpt)
	switch {
	case exitCode == exitNotExecutable:
		return "a command is not executable"
	case match != nil && (exitCode == exitNotFound || strings.Contains(r.Excerpt, "] Error 127")):
		return text.Line(match[1], 80) + " was not found"
	case exitCode == exitNotFound:
		return "a command was not found"
	default:
		return ""
	}
}
