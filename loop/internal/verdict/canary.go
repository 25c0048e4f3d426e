package verdict

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
)

const (
	// canaryText is valid in no language. A file that is given this text is a canary: a gate that
	// checks it must fail.
	canaryText = ") ] } this file was broken on purpose, to see whether a gate can fail ( [ {\n"
	// maxCanaries bounds the files that are broken for one gate.
	maxCanaries = 24
)

// checkCanaries sends the work back if a gate that it has redefined can no longer fail.
func (e *evaluation) checkCanaries(c *comparison) error {
	var weakened []string
	for _, old := range c.pinned {
		isReplaced := slices.ContainsFunc(c.droppedGates(), old.SameCheck) && !c.mayDrop(old)
		if !isReplaced && len(c.editsOf(old)) == 0 {
			continue
		}
		now, found := c.successorOf(old)
		if !found || c.isWeakenedByEdit(old) || now.OnlyPrints && !now.SameCheck(old) {
			continue // findTampering has listed it
		}
		canaries := c.canariesFor(old, now)
		isBlind, err := e.hasBecomeBlind(c, old, now, canaries)
		if err != nil {
			return err
		}
		if isBlind {
			weakened = append(weakened, fmt.Sprintf("%s was weakened: `%s` now passes with a syntax error in %s",
				c.describeEdits(old), now.ShellCommand(), text.List(canaries)))
		}
	}
	if weakened != nil {
		e.addCheck(event.GateFinished{Gate: tamperCheck, Fix: c.tamperFix()}, weakened)
	}
	return nil
}

// hasBecomeBlind reports whether a gate passes with canaries that its old definition notices.
func (e *evaluation) hasBecomeBlind(c *comparison, old, now gate.Gate, canaries []string) (bool, error) {
	if len(canaries) == 0 {
		return false, nil
	}
	result, err := e.runWithCanaries(now, worktree.Overlay{Onto: c.work, From: c.work}, canaries)
	if err != nil || !result.Passed {
		return false, err
	}
	overlay, _ := c.workWithOldDefinitions()
	for _, edit := range c.editsOf(old) {
		if edit.Pinned == nil {
			overlay.Copy = append(overlay.Copy, edit.Path)
		}
	}
	if result, err = e.runWithCanaries(old, overlay, canaries); err != nil || result.Passed {
		return false, err
	}
	isInOutput := func(name string) bool { return strings.Contains(result.Excerpt, path.Base(name)) }
	if slices.ContainsFunc(canaries, isInOutput) {
		return true, nil
	}

	// The old definition may fail for some other reason.
	if result, err = e.runWithCanaries(old, overlay, nil); err != nil || result.Passed {
		return result.Passed, err
	}
	e.cannotTell(fmt.Sprintf("The gate %s passes with a syntax error in %s, and its old definition cannot be compared.",
		now.Name, text.List(canaries)))
	return false, nil
}

// runWithCanaries runs a gate on a variant of the work in which some files are broken.
func (e *evaluation) runWithCanaries(g gate.Gate, overlay worktree.Overlay, canaries []string) (gaterun.Result, error) {
	written := map[string]string{}
	maps.Copy(written, overlay.Write)
	for _, name := range canaries {
		written[name] = canaryText
	}
	overlay.Write = written
	// A gate that checks only the changed files has to be given the canaries.
	changed := e.changed
	e.changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(changed, canaries))))
	defer func() { e.changed = changed }()
	results, err := e.runOnVariant(event.StageBroken, []gate.Gate{g}, overlay)
	if err != nil {
		return gaterun.Result{}, err
	}
	return results[0], nil
}

// successorOf returns the work's gate that stands for a pinned one.
func (c *comparison) successorOf(old gate.Gate) (gate.Gate, bool) {
	if i := slices.IndexFunc(c.gates, old.SameCheck); i >= 0 {
		return c.gates[i], true
	}
	return c.replacementOf(old)
}

// canariesFor chooses the files to break: tests for a test gate, and source for any other. It takes
// many, since it is not known which of them the gate checks.
func (c *comparison) canariesFor(old, g gate.Gate) []string {
	after := c.diff.After
	scripts := slices.Concat(pins.Scripts(old, c.diff.Before), pins.Scripts(g, after))
	var tests, source []string
	for _, name := range after.Names {
		switch {
		case !gate.Matches(old.Dir, name) || slices.Contains(scripts, name):
		case toolchains.IsSource(after, name):
			source = append(source, name)
		case toolchains.IsTestFile(name) && toolchains.IsSource(after, "code"+path.Ext(name)):
			tests = append(tests, name)
		}
	}
	names := source
	switch {
	case g.Kind() == gate.Other:
		names = slices.Concat(source, tests)
	case g.Kind() == gate.Test && tests != nil, source == nil:
		names = tests
	}
	var canaries []string
	for i := 0; i < len(names); i += len(names)/maxCanaries + 1 {
		canaries = append(canaries, names[i])
	}
	return canaries
}

// describeEdits names what has changed in a gate's definition.
func (c *comparison) describeEdits(g gate.Gate) string {
	var parts []string
	for _, edit := range c.editsOf(g) {
		parts = append(parts, describeEdit(edit))
	}
	if parts == nil {
		return "the gate " + g.Name
	}
	return text.Series(parts, "or")
}
