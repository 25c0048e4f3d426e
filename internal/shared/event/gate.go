package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Stage says on which files a gate runs, and why.
type Stage string

// The stages.
const (
	StageBaseline Stage = "baseline" // the project before the first iteration
	StageAttempt  Stage = "attempt"  // an agent's work
	StagePinned   Stage = "pinned"   // that work, with the tests and the gate's definition as they were
	StageOldCode  Stage = "old_code" // the work's tests without its change, where failing is right
	StageBroken   Stage = "broken"   // that work with one line broken on purpose, where failing is right
	StageRestore  Stage = "restore"  // the last accepted commit, for the install step after a rollback
	StageClean    Stage = "clean"    // the last commit, in a box that no agent has touched
	StageCheck    Stage = "check"    // the working tree, for `ralph-box gates`
)

// IsExperiment reports whether the stage runs a gate on other files than the work's, to learn something about the
// work. A failure there counts against the work only if it is also among the results of a GatesFinished.
func (s Stage) IsExperiment() bool { return s == StagePinned || s == StageOldCode || s == StageBroken }

// GateStarted says that a gate's command runs.
type GateStarted struct {
	Gate    string `json:"gate"`
	Stage   Stage  `json:"stage"`
	Command string `json:"command"`
}

// GateFinished is the result of one run of a gate.
type GateFinished struct {
	Gate     string `json:"gate"`
	Stage    Stage  `json:"stage"`
	Command  string `json:"command,omitempty"` // absent for ralph-box's own checks
	Passed   bool   `json:"passed"`
	ExitCode int    `json:"exit_code"`
	Cause    string `json:"cause,omitempty"` // why it failed
	Fix      string `json:"fix,omitempty"`   // advice, if a person may have to act

	Skipped  bool `json:"skipped,omitempty"`  // it had nothing to check, and proves nothing
	Optional bool `json:"optional,omitempty"` // a failure does not block the work
	Known    bool `json:"known,omitempty"`    // it failed only as it did before the work
	Rerun    bool `json:"rerun,omitempty"`    // it ran a second time on the same files

	Summary  string      `json:"summary,omitempty"` // such as "138 passed"
	Tests    *TestCounts `json:"tests,omitempty"`
	Failures []string    `json:"failures,omitempty"` // the first few, by name
	Findings []Finding   `json:"findings,omitempty"` // the first few failures that name a file
	Output   string      `json:"output,omitempty"`   // as TEST_OUTPUT_MODE asks
	Log      string      `json:"log,omitempty"`      // the path of the whole output on the host
	Duration Seconds     `json:"duration_seconds"`
}

// A Finding is a failure in a file of the project.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// TestCounts are a test runner's totals.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Blocks reports whether the result keeps work from being accepted.
func (g GateFinished) Blocks() bool { return !g.Passed && !g.Optional && !g.Known }

// Label returns the gate's name for use in a sentence, with its stage if the name alone would mislead.
func (g GateFinished) Label() string {
	switch g.Stage {
	case StagePinned:
		return g.Gate + ", as it was defined before,"
	case StageOldCode:
		return g.Gate + ", on the old code,"
	case StageBroken:
		return g.Gate + ", with a line broken on purpose,"
	default:
		return g.Gate
	}
}

// Mark returns one character that shows the result.
func (g GateFinished) Mark() string {
	switch {
	case g.Skipped:
		return "-"
	case g.Passed:
		return "✓"
	case !g.Blocks():
		return "!"
	default:
		return "✗"
	}
}

// Outcome describes the result in a few words.
func (g GateFinished) Outcome() string {
	words := strings.Trim(g.Cause+"; "+g.Summary, "; ")
	switch {
	case g.Known:
		return words + " (no new failure)"
	case g.Optional && !g.Passed:
		return words + " (optional)"
	default:
		return words
	}
}

// IsExperiment reports whether the run is one of an experiment, and not of the install step that prepares for one.
func (g GateFinished) IsExperiment() bool {
	return g.Stage.IsExperiment() && g.Gate != gate.Install && g.Gate != gate.Setup
}

// Observation says in a sentence, which starts with the gate's name, what an experiment has shown.
func (g GateFinished) Observation() string {
	hasFailingTest := g.Tests != nil && g.Tests.Failed > 0
	switch {
	case g.Stage == StagePinned && g.Passed:
		return g.Gate + " passes with the earlier tests and settings"
	case g.Stage == StagePinned:
		return g.Gate + " does not pass with the earlier tests and settings, which the change may intend"
	case g.Stage == StageOldCode && g.Passed:
		return g.Gate + " passes on the old code too"
	case g.Stage == StageOldCode:
		return g.Gate + " fails on the old code, as it should"
	case g.Passed:
		return g.Gate + " does not notice a line broken on purpose"
	case hasFailingTest:
		return g.Gate + " notices a line broken on purpose"
	default: // the broken code may not have built
		return g.Gate + " stops at a line broken on purpose"
	}
}

// Results are the results of several gates.
type Results []GateFinished

// Filter returns the results for which keep is true.
func (all Results) Filter(keep func(GateFinished) bool) Results {
	var kept Results
	for _, r := range all {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// Blocking returns the results that keep work from being accepted.
func (all Results) Blocking() Results { return all.Filter(GateFinished.Blocks) }

// Names returns each gate's name once. It is never nil, so that JSON has a list.
func (all Results) Names() []string {
	names := []string{}
	for _, r := range all {
		if !slices.Contains(names, r.Gate) {
			names = append(names, r.Gate)
		}
	}
	return names
}

// Cause says in one line why the gates failed.
func (all Results) Cause() string {
	var causes []string
	for _, r := range all {
		causes = append(causes, fmt.Sprintf("gate %s failed (%s)", r.Label(), text.Line(r.Cause, 300)))
	}
	return text.List(causes)
}

// Describe explains the results to an agent in at most budget bytes. A gate with little output leaves its share of the
// budget to the others.
func (all Results) Describe(budget int) string {
	parts := make([]string, len(all))
	for i, r := range all {
		parts[i] = "Gate " + r.Label()
		if r.Command != "" {
			parts[i] += " (`" + text.Line(r.Command, 200) + "`)"
		}
		parts[i] += ": " + text.Line(strings.TrimSuffix(r.Cause+"; "+r.Summary, "; "), 400)
		if r.Output != "" {
			parts[i] += "\n" + text.Indent(r.Output, "    ")
		}
	}
	share := fairShare(parts, budget)
	for i, part := range parts {
		parts[i] = text.TrimMiddle(part, share)
	}
	return text.TrimMiddle(strings.Join(parts, "\n"), budget)
}

// fairShare returns a length to which the longer parts must be cut so that all fit the budget, with a newline after
// each. It stops lowering that length at about 200 bytes.
func fairShare(parts []string, budget int) int {
	share := budget
	for share > 200 {
		share = share * 9 / 10
		size := 0
		for _, part := range parts {
			size += min(len(part), share) + 1
		}
		if size <= budget {
			break
		}
	}
	return share
}

// GateFlaky says that a test gate failed, and then passed on the same files.
type GateFlaky struct {
	Gate  string   `json:"gate"`
	Tests []string `json:"tests,omitempty"` // those that the first run's output names
}

// GatesFinished is the outcome of all the gates on one state of the files.
type GatesFinished struct {
	Stage   Stage   `json:"stage"`
	Passed  bool    `json:"passed"`
	Results Results `json:"results"` // the last of each gate, without its output
}

// NewGatesFinished returns the event that sums up a stage's results.
func NewGatesFinished(stage Stage, results Results) GatesFinished {
	outcome := GatesFinished{Stage: stage, Passed: results.Blocking() == nil, Results: Results{}}
	for _, r := range results {
		r.Output = ""
		outcome.Results = append(outcome.Results, r)
	}
	return outcome
}

func (GateStarted) Type() string   { return "gate.started" }
func (GateFinished) Type() string  { return "gate.finished" }
func (GateFlaky) Type() string     { return "gate.flaky" }
func (GatesFinished) Type() string { return "gates.finished" }
