package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

const (
	// maxBreaks is how many broken lines may go unnoticed, and maxBreakTries includes those that do not build.
	maxBreaks     = 5
	maxBreakTries = 12
	// maxShownLines is how many added lines an agent is shown.
	maxShownLines = 15
)

// proofCheck looks for witnesses: tests that pass with the change, fail without it, and notice when it is broken.
type proofCheck struct {
	*comparison
	lab *lab

	tests     experiment // the gates and files that run the witnesses
	witnesses suite.Tests
	// byFile means that the runner does not name the witnesses, so that any failure counts as theirs.
	byFile bool
	// sawOldBehaviour means that a witness has run the old code and objected to it. Then any test may notice a break.
	sawOldBehaviour bool
}

// A finding is the result of a proofCheck.
type finding struct {
	tests suite.Tests
	lack  string // why there is no proof
	// isPartial means that there is too much evidence to send the work back, and too little to call it proven.
	isPartial bool
}

func (p *proofCheck) run() (finding, error) {
	if len(p.testGates()) == 0 {
		return finding{lack: "no gate runs tests; add the project's first tests, in the way that is usual for it"}, nil
	}
	if err := p.findWitnesses(); err != nil {
		return finding{}, err
	}
	switch {
	case len(p.witnesses) > 0:
		return p.tryBreaks()
	case len(p.testFiles) == 0:
		return finding{lack: p.withAddedLines("the change needs a new test, which fails without it")}, nil
	case p.hasNewSkipped():
		return finding{lack: "a test that is skipped or expected to fail shows nothing; " +
			"the change needs one that passes with it and fails without it"}, nil
	default:
		const lack = "the tests pass on the old code too, so they do not show the change"
		return finding{lack: p.withAddedLines(lack)}, nil
	}
}

// newTestsExperiment describes the run of the work's tests on the old code.
func (c *comparison) newTestsExperiment() experiment {
	x := experiment{stage: event.StageOldCode, files: c.newTestsOnOldCode(), gates: c.testGates()}
	if len(c.inlineTests()) == 0 {
		x.only = filter(c.testFiles, c.diff.After.Has)
	}
	return x
}

// findWitnesses finds the tests that pass with the change and not without it.
func (p *proofCheck) findWitnesses() error {
	p.tests = p.newTestsExperiment()
	fresh := p.lab.fresh()
	// Tests that share a file with the source cannot be tried on the old code, so only the breaks can prove them.
	inline := fresh.Filter(func(t suite.Test) bool { return slices.ContainsFunc(p.newTexts.Of(t).Files(), p.isSource) })
	if len(inline) > 0 && p.lab.now.NamesTests() {
		p.witnesses = fresh
		p.tests.only = nil
		return nil
	}

	old, err := p.lab.run(p.tests)
	if err != nil {
		return err
	}
	p.witnesses = p.lab.now.Passed.Filter(func(t suite.Test) bool {
		return old.Failed.Has(t) || old.Skipped.Has(t) && !old.Passed.Has(t)
	})
	p.sawOldBehaviour = slices.ContainsFunc(old.Failed, func(t suite.Test) bool {
		return p.witnesses.Has(t) && !t.LacksCode()
	})
	p.witnesses = append(p.witnesses, fresh.Filter(func(t suite.Test) bool {
		return !old.Ran(t) && !old.Skipped.Has(t)
	})...)
	if len(p.witnesses) == 0 && p.failsAnew(old) && !p.hasNewSkipped() {
		p.byFile = true
		p.witnesses = p.unnamedWitnesses(old)
	}
	if len(p.witnesses) == 0 {
		p.witnesses = p.lab.now.Passed.Filter(p.isEditedDoctest)
		p.tests.only = nil
	}
	if old.Fails() {
		hasFailed := func(g gate.Gate) bool { return slices.Contains(old.FailedGates, g.Name) }
		p.tests.gates = filter(p.tests.gates, hasFailed)
	}
	return nil
}

// doctestExample matches an example in a docstring, with the first line of its result.
var doctestExample = lazy.Regexp(`>>> .*\n.*`)

// isEditedDoctest reports whether a test is in a source file whose examples have changed. The old code has the old
// examples, so only the breaks can prove the new ones.
func (p *proofCheck) isEditedDoctest(t suite.Test) bool {
	return slices.ContainsFunc(p.sources, func(file code.File) bool {
		return file.Name == t.File &&
			!slices.Equal(doctestExample.FindAllString(file.Before, -1), doctestExample.FindAllString(file.After, -1))
	})
}

// failsAnew reports whether a run on the old code has a failure that the work does not have.
func (p *proofCheck) failsAnew(old suite.Run) bool {
	now := p.lab.now
	if now.Fails() { // with failures that are tolerated
		return len(old.Failed) > len(now.Failed) || old.Incomplete && !now.Incomplete
	}
	return old.Fails()
}

// unnamedWitnesses names what has failed on the old code as closely as it can.
func (p *proofCheck) unnamedWitnesses(old suite.Run) suite.Tests {
	if len(old.Failed) > 0 {
		return old.Failed
	}
	names := filter(p.testFiles, p.diff.After.Has)
	if names == nil {
		names = old.FailedGates
	}
	var tests suite.Tests
	for _, name := range names {
		tests = append(tests, suite.Test{Name: name})
	}
	return tests
}

func (p *proofCheck) hasNewSkipped() bool {
	_, skipped := suite.Differences(p.lab.before.Skipped, p.lab.now.Skipped, suite.ByName)
	return len(skipped) > 0
}

// tryBreaks breaks the added lines, one at a time, until a witness notices. A test of a new function fails on the old
// code whatever it asserts, so only this shows that it checks anything.
func (p *proofCheck) tryBreaks() (finding, error) {
	var unnoticed []string
	noticedByOthers, hasHung := false, false
	for _, broken := range code.Breaks(p.sources, p.witnessText(), maxBreakTries) {
		run, err := p.runBroken(broken)
		if err != nil {
			return finding{}, err
		}
		noticers, built := p.whoNoticed(run)
		if len(noticers) > 0 {
			_, others := suite.Differences(noticers, p.witnesses, suite.ByName)
			// A test that passed before may count as edited only because a new one has the same title.
			others = slices.DeleteFunc(others, p.lab.before.Passed.Has)
			return finding{tests: append(noticers, others...)}, nil
		}
		noticedByOthers = noticedByOthers || len(p.failedByBreak(run)) > 0
		if noticedByOthers && p.sawOldBehaviour {
			return finding{tests: p.witnesses}, nil
		}
		hasHung = hasHung || run.TimedOut
		if built && !run.TimedOut {
			unnoticed = append(unnoticed, fmt.Sprintf("%s:%d: %s (%s)", broken.File, broken.Number,
				text.Line(broken.Text, 120), broken.How))
		}
		if len(unnoticed) == maxBreaks {
			break
		}
	}

	if unnoticed == nil && hasHung {
		return finding{lack: "the tests did not end when the added lines were broken", isPartial: true}, nil
	}
	if unnoticed == nil && p.tests.only != nil { // perhaps these tests do not work apart from the others
		p.tests.only = nil
		return p.tryBreaks()
	}
	switch {
	case noticedByOthers:
		return finding{lack: "only the old tests noticed when the added lines were broken", isPartial: true}, nil
	case unnoticed == nil && !code.AddsFunction(p.sources):
		const lack = "the tests need the change, which only imports or declares names and cannot be broken"
		return finding{lack: lack, isPartial: true}, nil
	case unnoticed == nil:
		return finding{lack: p.withAddedLines("the change has no line that a test could notice being broken")}, nil
	default:
		const lack = "no test noticed when the added lines were broken, so none checks what they do:\n"
		return finding{lack: lack + text.Indent(strings.Join(unnoticed, "\n"), "    ")}, nil
	}
}

func (p *proofCheck) runBroken(broken code.Break) (suite.Run, error) {
	x := p.tests
	x.stage = event.StageBroken
	x.files = worktree.Overlay{Onto: p.work, From: p.work}
	x.files.Write = map[string]string{broken.File: broken.WithOriginal()}
	return p.lab.run(x)
}

// whoNoticed returns the witnesses that have failed on a broken line, and whether they got to run at all.
func (p *proofCheck) whoNoticed(run suite.Run) (noticers suite.Tests, built bool) {
	failed := p.failedByBreak(run)
	switch {
	case !p.byFile:
		return p.witnesses.Filter(failed.Has), slices.ContainsFunc(p.witnesses, run.Passed.Has)
	case len(failed) > 0:
		return failed, true
	case run.FailsUnexplained() && !run.AsTest().DidNotBuild():
		return p.witnesses, true
	default:
		return nil, !run.Incomplete && !run.FailsUnexplained() && len(run.Failed) <= len(p.lab.now.Failed)
	}
}

func (p *proofCheck) failedByBreak(run suite.Run) suite.Tests {
	return run.Failed.Filter(func(t suite.Test) bool { return !t.DidNotBuild() && !p.lab.now.Failed.Has(t) })
}

// witnessText returns the tests' own words, which tell which of the added lines they are likely to run.
func (p *proofCheck) witnessText() string {
	var all strings.Builder
	for _, t := range p.witnesses[:min(len(p.witnesses), 100)] {
		all.WriteString(t.Name + "\n" + p.newTexts.Of(t).Body())
	}
	for _, line := range code.Added(p.files(p.testFiles)) {
		all.WriteString(line.Text + "\n")
	}
	return all.String()
}

// withAddedLines puts the first of the added lines below a sentence.
func (p *proofCheck) withAddedLines(sentence string) string {
	added := code.Added(p.sources)
	if len(added) == 0 {
		return sentence + "; no code was added"
	}
	lines := []string{sentence + ":"}
	for _, line := range added[:min(len(added), maxShownLines)] {
		lines = append(lines, fmt.Sprintf("    %s:%d: %s", line.File, line.Number, text.Line(line.Text, 120)))
	}
	return strings.Join(lines, "\n")
}
