package verdict

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// An evaluation is the making of one verdict.
type evaluation struct {
	ctx      context.Context
	judge    *Judge
	checkout *checkout.Checkout
	stage    event.Stage
	given    *worktree.Snapshot // which is the caller's to close

	verdict Verdict // so far
	// changed are the files for formatters and gate.FilesPlaceholder.
	changed []string
	// addedOrRemoved is true for the files that an attempt adds or removes.
	addedOrRemoved map[string]bool
	// unproven are the reasons why an attempt cannot be called proven or checked.
	unproven []string
	// setAside is the tree that the host holds while variants of it are on disk.
	setAside string
}

func (j *Judge) newEvaluation(ctx context.Context, stage event.Stage, work *worktree.Snapshot) *evaluation {
	return &evaluation{
		ctx:      ctx,
		judge:    j,
		checkout: j.Checkout,
		stage:    stage,
		given:    work,
		verdict:  Verdict{Work: work},
		changed:  work.Changed,
	}
}

// work returns the files that are being judged, with the changes that have been kept so far.
func (e *evaluation) work() *worktree.Snapshot { return e.verdict.Work }

// replaceWork makes another snapshot the one that is judged.
func (e *evaluation) replaceWork(with *worktree.Snapshot) {
	if e.work() != e.given {
		e.work().Close()
	}
	e.verdict.Work = with
}

// detectProject finds the gates and install steps of the work, and returns its files.
func (e *evaluation) detectProject() (gate.Tree, error) {
	tree, err := e.checkout.Tree(e.work())
	e.judge.project = e.judge.detect(tree)
	return tree, err
}

func (e *evaluation) addResults(results ...gaterun.Result) {
	e.verdict.results = append(e.verdict.results, results...)
}

// addCheck records the result of one of the judge's own checks, which runs no command. It passes if
// there are no problems. A problem's first line says what is wrong, and any others give the details.
func (e *evaluation) addCheck(result event.GateFinished, problems []string) {
	result.Stage = e.stage
	result.Passed = len(problems) == 0
	if !result.Passed {
		var firstLines []string
		for _, problem := range problems {
			first, _, _ := strings.Cut(problem, ":\n")
			firstLines = append(firstLines, first)
		}
		result.ExitCode = 1
		result.Cause = text.Line(strings.Join(firstLines, "; "), 300)
		if len(problems) > 1 || result.Cause != problems[0] {
			result.Output = text.TrimMiddle(strings.Join(problems, "\n"), 4<<10)
		}
	}
	e.judge.Emit(result)
	e.addResults(gaterun.Result{GateFinished: result})
}

func (e *evaluation) isFailing() bool { return anyBlocks(e.verdict.results) }

func anyBlocks(results []gaterun.Result) bool {
	return slices.ContainsFunc(results, func(r gaterun.Result) bool { return r.Blocks() })
}

// warnf adds a warning to the verdict.
func (e *evaluation) warnf(format string, args ...any) {
	e.verdict.Warnings = append(e.verdict.Warnings, fmt.Sprintf(format, args...))
}

// noticef sends the user a message at once.
func (e *evaluation) noticef(level event.Level, format string, args ...any) {
	e.judge.Emit(event.Noticef(level, format, args...))
}

// conclude completes the verdict and reports it, given the error that ended the evaluation.
func (e *evaluation) conclude(err error) (Verdict, error) {
	if err != nil {
		e.replaceWork(e.given)
		return e.verdict, err
	}
	v := e.verdict
	v.Results = gaterun.Events(v.results)
	v.Known = e.knownFailures()
	v.NeedsClean = len(e.judge.project.Installs) > 0
	v.Serial = e.judge.Checks.Serial
	if len(v.Results) > 0 && !e.judge.Checks.HostReportsVerdict {
		e.judge.Emit(event.NewGatesFinished(e.stage, v.Results))
	}
	return v, nil
}
