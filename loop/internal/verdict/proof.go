package verdict

import (
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/roster"
)

// testGates returns the required gates that can show a bug. If no gate is named for tests, those
// with names of the user's own may run them.
func (c *comparison) testGates() []gate.Gate {
	required := filter(c.gates, func(g gate.Gate) bool { return !g.Optional })
	if tests := gatesOfKind(required, gate.Test); len(tests) > 0 {
		return tests
	}
	return gatesOfKind(required, gate.Other)
}

// hasNewTests reports whether the work may have added a test. It is generous, since a new case may
// be no more than a fixture, and only failing on the old code proves anything.
func (c *comparison) hasNewTests(planned []string) bool {
	if len(c.tests.Added)+len(c.tests.Edited) > 0 {
		return true
	}
	return slices.ContainsFunc(c.diff.Changed, func(name string) bool {
		return c.diff.After.Has(name) && (toolchains.IsTestFile(name) || slices.Contains(planned, name))
	})
}

// oldCodeWithNewTests describes the code before a bug's fix, with the work's tests and with what it
// takes to run them.
func (c *comparison) oldCodeWithNewTests() worktree.Overlay {
	overlay := worktree.Overlay{Onto: c.before, From: c.work}
	if !c.feature.NeedsProof() {
		return overlay
	}
	overlay.Copy, overlay.Write = roster.OnOldCode(c.diff.Before, c.diff.After, c.diff.Changed)
	planned := c.plannedTests().files
	hasNewGate := slices.ContainsFunc(c.testGates(), func(g gate.Gate) bool { return !c.isPinned(g) })
	for _, name := range c.diff.Changed {
		if _, isSpliced := overlay.Write[name]; isSpliced {
			continue
		}
		base := path.Base(name)
		definesNewGate := hasNewGate && (base == "package.json" || base == "Makefile")
		if base == ".gitignore" || slices.Contains(planned, name) || definesNewGate {
			overlay.Copy = append(overlay.Copy, name)
		}
	}
	for _, edit := range c.edits {
		// A whole file that defines a gate stays old, since a gate that runs the product itself is
		// defined by the very code that was fixed.
		if edit.What != "" || edit.Pinned == nil {
			overlay.Copy = append(overlay.Copy, edit.Path)
		}
	}
	return overlay
}

// failsOnOldCode runs gates on oldCode until one fails.
func (e *evaluation) failsOnOldCode(gates []gate.Gate, oldCode worktree.Overlay) (fails bool, err error) {
	err = e.onVariant(oldCode, func(variant *worktree.Snapshot) error {
		// The fix may be a newer dependency.
		failedInstalls, err := e.install(event.StageOldCode, variant)
		if err != nil {
			return err
		}
		for _, g := range gates {
			result, err := e.runAlone(event.StageOldCode, g, variant, false)
			if err != nil {
				return err
			}
			if !result.Blocks() {
				continue
			}
			fails = true
			// This is only a warning, since a hang or a crash may be the bug itself.
			if failedInstalls != nil || result.Fault != gaterun.NoFault || didNotLoad(result.Report) {
				e.warnf("on the old code the tests did not load or did not finish (%s), "+
					"which may not be due to the bug", result.Cause)
			}
			break
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	// Bring the work's own dependencies back.
	failedInstalls, err := e.install(event.StageOldCode, e.work())
	e.addResults(failedInstalls...)
	return fails, err
}

// didNotLoad reports whether a gate failed in some other way than by a test that ran and failed.
func didNotLoad(report testreport.Report) bool {
	return report.Partial || len(report.Failures()) > 0 && report.Failed == 0 || len(report.Findings) > 0
}
