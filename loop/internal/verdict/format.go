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

// format runs the formatters, one at a time and before all else. What they do
// to the changed files of an attempt becomes part of it.
func (h *hearing) format() error {
	fix := h.AutoFix && h.stage == event.StageAttempt
	for _, g := range h.project.Gates {
		if g.Kind() != gate.Format {
			continue
		}
		result, err := h.formatWith(h.stage, g, h.Work, fix)
		if err != nil {
			return err
		}
		h.results = append(h.results, result)
	}
	return nil
}

// formatWith judges only the changed files. A formatter that cannot be given
// them rewrites all, so that its check has nothing else to complain of, and the
// others are then put back.
func (h *hearing) formatWith(stage event.Stage, g gate.Gate, files *worktree.Snapshot, fix bool) (result gaterun.Result, err error) {
	job, needed := h.job(stage, g)
	program := strings.Fields(g.Fix)
	switch {
	case !needed && (len(program) == 0 || h.stage == event.StageAttempt):
		return h.skip(stage, g), nil
	case !needed: // better to learn now that it is missing than after the first agent
		job.Script = "command -v " + program[0] + " >/dev/null || " + program[0]
	case g.Command == "":
		job.Script = g.Fix
	case g.Fix != "" && (fix || !strings.Contains(g.Command, gate.FilesMark)):
		job.Script = "(" + g.Fix + "\n) >/dev/null 2>&1\n" + g.Command
	}
	if err := h.start([]gaterun.Job{job}, files, func(r gaterun.Result) { result = r }); err != nil {
		return result, err
	}

	changed := h.changed
	isChanged := func(name string) bool { return slices.Contains(changed, name) }
	var written []string
	if fix {
		written, err = h.keepOnly(isChanged)
	} else {
		written, err = h.putBack(files)
	}
	switch written = slices.DeleteFunc(written, func(name string) bool { return !isChanged(name) }); {
	case err != nil:
		return result, err
	case !needed && result.Passed:
		result.Skipped, result.Summary = true, noFiles
	case len(written) > 0 && fix:
		result.Summary = "formatted " + text.List(written)
	case len(written) > 0 && result.Passed:
		result.Passed, result.Cause = false, "it would rewrite "+text.List(written)
	}
	h.Box.Emit(result.GateFinished)
	return result, nil
}
