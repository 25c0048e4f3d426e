package verdict

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// runFormatters runs the format gates, one at a time. What they do to the changed files of an
// attempt becomes part of it.
func (e *evaluation) runFormatters() error {
	fix := e.judge.Checks.AutoFix && e.stage == event.StageAttempt
	for _, g := range gatesOfKind(e.judge.project.Gates, gate.Format) {
		result, err := e.runFormatter(e.stage, g, e.work(), fix)
		if err != nil {
			return err
		}
		e.addResults(result)
	}
	return nil
}

// runFormatter judges only the changed files, and with fix keeps its changes to them. A formatter
// that cannot be given file names first rewrites every file, so that its check has nothing else to
// complain of. The other files are then put back.
func (e *evaluation) runFormatter(
	stage event.Stage, g gate.Gate, files *worktree.Snapshot, fix bool,
) (gaterun.Result, error) {
	job, needed := e.jobFor(stage, g)
	var exempt []string
	if needed && files == e.work() {
		var err error
		if exempt, err = e.neverFormatted(job); err != nil {
			return gaterun.Result{}, err
		}
	}
	if job.Names != nil {
		exemptNames := g.SelectFiles(exempt)
		job.Names = slices.DeleteFunc(job.Names, func(name string) bool { return slices.Contains(exemptNames, name) })
		needed = len(job.Names) > 0
	}
	whySkipped := noFiles
	if left := g.SelectFiles(exempt); left != nil {
		whySkipped = "the project does not format " + text.List(left)
	}
	fixWords := strings.Fields(g.Fix)
	switch {
	case !needed && (len(fixWords) == 0 || e.stage == event.StageAttempt):
		return e.skip(stage, g, whySkipped), nil
	case !needed: // only look for the program, so that its lack shows before an agent has worked
		job.Script = "command -v " + fixWords[0] + " >/dev/null || " + fixWords[0]
	case g.Command == "":
		job.Script = g.Fix
	case g.Fix != "" && (fix || !strings.Contains(g.Command, gate.FilesPlaceholder)):
		job.Script = "(" + g.Fix + "\n) >/dev/null 2>&1\n" + g.Command
	}
	result, err := e.runJob(job, files)
	if err != nil {
		return result, err
	}

	changed := e.changed // which keepOnly replaces
	isChanged := func(name string) bool { return slices.Contains(changed, name) && !slices.Contains(exempt, name) }
	var written []string
	if fix {
		written, err = e.keepOnly(isChanged)
	} else {
		written, err = e.putBack(files)
	}
	if err != nil {
		return result, err
	}
	written = filter(written, isChanged)
	switch {
	case !needed && result.Passed:
		result.Skipped = true
		result.Summary = whySkipped
	case len(written) > 0 && fix:
		result.Summary = "formatted " + text.List(written)
	case len(written) > 0 && result.Passed:
		result.Passed = false
		result.Cause = "it would rewrite " + text.List(written)
	}
	e.judge.Emit(result.GateFinished)
	return result, nil
}
