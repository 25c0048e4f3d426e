package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// An outcome is what became of a commit. For an accepted one it is the grade.
type outcome string

const (
	proven   = outcome(event.Proven)
	checked  = outcome(event.Checked)
	unproven = outcome(event.Unproven)

	ungraded outcome = "accepted" // by a release that gives no grades
	refused  outcome = "REFUSED"

	red       outcome = "red-upstream" // the commit or its parent fails the project's own gates
	protected outcome = "protected"    // the commit changes a protected file
	empty     outcome = "empty"
	failed    outcome = "ERROR" // the run ended with no verdict
)

var (
	counted    = []outcome{proven, checked, unproven, ungraded, refused}
	notCounted = []outcome{red, protected, empty, failed}
)

type result struct {
	outcome  outcome
	attempts int
	seconds  event.Seconds
	note     string
}

func (r result) line(id string) string {
	const noteWidth = 300
	note := text.Line(r.note, noteWidth)
	return fmt.Sprintf("%s  %-12s  attempts %d  %5.1fs  %s", git.Short(id), r.outcome, r.attempts, r.seconds, note)
}

// A reading works out a run's result from its events.
type reading struct {
	result
	failures []event.GateFinished // of the baseline, and then of the latest attempt
}

// readResult reads a run's events. progress is its standard error, which says why a run could not start.
func readResult(events []byte, progress string) (result, error) {
	r := reading{result: result{outcome: failed, note: progress}}
	for line := range bytes.Lines(events) {
		err := errors.Join(
			on(line, r.attemptStarted), on(line, r.gateFinished), on(line, r.accepted), on(line, r.rejected),
			on(line, r.runFinished),
		)
		if err != nil {
			return result{}, fmt.Errorf("reading an event: %w", err)
		}
	}
	return r.result, nil
}

// on calls handle if the line is an event of the type that it takes.
func on[E event.Payload](line []byte, handle func(E)) error {
	var header struct{ Type string }
	var e E
	if err := json.Unmarshal(line, &header); err != nil || header.Type != e.Type() {
		return err
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	handle(e)
	return nil
}

func (r *reading) attemptStarted(e event.AttemptStarted) {
	r.attempts = e.Attempt
	r.failures = nil
}

// gateFinished keeps only a gate's last run, since a flaky one runs twice. It leaves out the experiments with old
// tests, old code and broken lines.
func (r *reading) gateFinished(e event.GateFinished) {
	if e.Stage != event.StageBaseline && e.Stage != event.StageAttempt {
		return
	}
	r.failures = slices.DeleteFunc(r.failures, func(earlier event.GateFinished) bool { return earlier.Gate == e.Gate })
	if e.Blocks() {
		r.failures = append(r.failures, e)
	}
}

func (r *reading) accepted(e event.IterationAccepted) {
	r.outcome = cmp.Or(outcome(e.Grade), ungraded)
	r.note = e.Note + " " + strings.Join(e.Tests, ", ")
}

func (r *reading) rejected(e event.IterationRejected) {
	if i := slices.IndexFunc(r.failures, isProjectsOwn); i >= 0 {
		r.outcome, r.note = red, describe(r.failures[i])
		return
	}
	r.outcome, r.note = refused, e.Cause
	for _, failure := range r.failures {
		r.note += "; " + describe(failure)
	}
}

func (r *reading) runFinished(e event.RunFinished) {
	r.seconds = e.Duration
	if r.outcome != failed {
		return
	}
	r.note = e.Message
	if i := slices.IndexFunc(r.failures, isProjectsOwn); i >= 0 && r.attempts == 0 {
		r.outcome, r.note = red, "at the parent, "+describe(r.failures[i])
	}
}

// isProjectsOwn reports whether a failure is the project's own word. It is ralph-box's if the check has no command, or
// if the command exited 0.
func isProjectsOwn(failure event.GateFinished) bool {
	return failure.Command != "" && failure.ExitCode != 0
}

func describe(failure event.GateFinished) string {
	return failure.Gate + ": " + failure.Outcome() + " " + strings.Join(failure.Failures, ", ")
}

// totals counts the commits by outcome.
type totals map[outcome]int

func (t totals) String() string {
	return "Counted " + t.list(counted) + "\nNot counted " + t.list(notCounted)
}

func (t totals) list(outcomes []outcome) string {
	var sum int
	var parts []string
	for _, o := range outcomes {
		sum += t[o]
		if t[o] > 0 || o != ungraded {
			parts = append(parts, fmt.Sprint(t[o], " ", o))
		}
	}
	return fmt.Sprintf("%d: %s", sum, strings.Join(parts, ", "))
}
