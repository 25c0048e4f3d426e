package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// runFixers is the work of `ralph-box lint-fix`. It runs the linters' fixers and then the formatters,
// since a fix may leave a file out of format. A file that one of them adds, such as a cache, is not
// kept.
func (e *evaluation) runFixers() error {
	mode := e.judge.Checks.LintFix
	if mode == "" {
		return nil
	}
	tree, err := e.checkout.Tree(e.work())
	if err != nil {
		return err
	}
	// Keeping a fixer's changes resets e.changed, so this is done after each.
	selectFiles := func() {
		if mode == link.LintFixAll {
			e.changed = slices.DeleteFunc(slices.Clone(tree.Names), e.checkout.Workspace.Rules.IsReserved)
		}
	}
	selectFiles()
	for _, g := range gatesOfKind(e.judge.project.Gates, gate.Lint) {
		if err := e.runFixer(g, g.LintFix, tree.Has); err != nil {
			return err
		}
		selectFiles()
	}
	for _, g := range gatesOfKind(e.judge.project.Gates, gate.Format) {
		changed := e.changed
		keep := func(name string) bool {
			return tree.Has(name) && (mode != link.LintFixChanged || slices.Contains(changed, name))
		}
		if err := e.runFixer(g, g.Fix, keep); err != nil {
			return err
		}
		selectFiles()
	}
	return nil
}

func gatesOfKind(gates []gate.Gate, kind gate.Kind) []gate.Gate {
	return filter(gates, func(g gate.Gate) bool { return g.Kind() == kind })
}

// runFixer runs command in a gate's place, and keeps some of its changes. Its exit code is ignored,
// since a fixer fails if any finding is left.
func (e *evaluation) runFixer(g gate.Gate, command string, keep func(name string) bool) error {
	if command == "" {
		e.noticef(event.Info, "The gate %s has no fixer; fix: in .ralph/config.yaml names one", g.Name)
		return nil
	}
	g.Command = command
	g.Fix = ""
	job, needed := e.jobFor(e.stage, g)
	if !needed {
		return nil
	}
	e.noticef(event.Info, "Fixing with %s", text.Line(g.ShellCommand(), 200))
	err := e.runJobs([]gaterun.Job{job}, e.work(), func(r gaterun.Result) {
		if r.Fault != gaterun.NoFault {
			e.noticef(event.Warning, "The fixer of %s failed: %s", g.Name, r.Cause)
		}
	})
	if err != nil {
		return err
	}
	written, err := e.keepOnly(keep)
	e.verdict.Fixed = append(e.verdict.Fixed, filter(written, keep)...)
	return err
}
