// Package verdict decides whether the files in a checkout are good enough to be committed. It
// installs their dependencies, formats them, runs the gates, and checks that the gates and tests
// are still the ones that the user left. The steps are in judgeAttempt, in attempt.go.
//
// A pinned gate is a gate as it was defined before the work. If the work changes a definition, the
// pinned gate must pass too.
package verdict

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// A Judge gives all the verdicts of one box, and remembers what later ones depend on.
type Judge struct {
	Checks    link.Checks
	Checkout  *checkout.Checkout
	HostFiles *checkout.HostFiles
	Runner    gaterun.Runner
	Emit      func(event.Payload)

	// leastLabTime replaces minExperimentTime in tests.
	leastLabTime time.Duration

	project   toolchains.Project // of the files that were judged last
	announced string             // the list of gates that the user was told last
	installed map[installKey]installation
	accepted  acceptedResults
	// alwaysWritten are the files that gates write even when there is no work to judge.
	alwaysWritten map[string]bool
	// installWrites are the files that install steps have written then.
	installWrites map[string]bool
}

// A Verdict is a judgement, and the files that it is about.
type Verdict struct {
	link.Verdict
	// Work is the snapshot that was judged: the one that was given, with the changes of formatters
	// and the install step. The caller closes both.
	Work *worktree.Snapshot
	// Fixed are the files that the fixers have changed, if link.Checks.LintFix is set.
	Fixed []string
	// Questions are what running the code could not settle, and a reviewer has to.
	Questions []string
	// Claim is the agent's reason why no test can show its change, if a reviewer has to rule on that.
	Claim string
	// AskedForProof means that the work goes back because no test shows it.
	AskedForProof bool

	results []gaterun.Result
}

// ForHost returns the verdict as the host gets it, with the results that another box can Adopt.
func (v Verdict) ForHost() (link.Verdict, error) {
	baseline, err := json.Marshal(v.results)
	v.GateBaseline = baseline
	return v.Verdict, err
}

// Survey runs the gates on files that no agent has changed. It leaves the files as they are, unless
// it is to run the fixers. Later work is measured against what it finds.
func (j *Judge) Survey(ctx context.Context, stage event.Stage, files *worktree.Snapshot) (Verdict, error) {
	e := j.newEvaluation(ctx, stage, files)
	err := e.survey()
	j.accepted = e.verdict.results
	return e.conclude(err)
}

func (e *evaluation) survey() error {
	e.verdict.CheckedTree.Tree = e.work().Tree
	if err := e.detectAndInstall(); err != nil || e.isFailing() {
		return err
	}
	e.judge.announceGates()
	if err := e.runFixers(); err != nil {
		return err
	}
	if err := e.runFormatters(); err != nil {
		return err
	}
	return e.runGates(nil)
}

// Accept makes a verdict the one that later work is measured against.
func (j *Judge) Accept(v Verdict) { j.accepted = v.results }

// Adopt is Accept for what another box has found.
func (j *Judge) Adopt(baseline link.GateBaseline) error {
	j.accepted = nil
	return json.Unmarshal(baseline, &j.accepted)
}

// Project returns the gates and install steps of the files that were judged last.
func (j *Judge) Project() toolchains.Project { return j.project }

// HasTestGate reports whether a gate of those files runs tests.
func (j *Judge) HasTestGate() bool { return len(testGatesOf(j.project.Gates)) > 0 }

// detect finds the gates and install steps of a tree.
func (j *Judge) detect(tree gate.Tree) toolchains.Project {
	project := toolchains.In(tree, j.Checks.Gates, j.Checks.Install).WithSetup(j.Checks.Setup)
	project.Gates = slices.DeleteFunc(project.Gates, func(g gate.Gate) bool { return !isWanted(j.Checks, g.Kind()) })
	return project
}

// isWanted reports whether the user's options ask for gates of a kind.
func isWanted(checks link.Checks, kind gate.Kind) bool {
	switch {
	case checks.Skip || checks.InstallOnly:
		return false
	case checks.TestOnly && kind != gate.Test:
		return false
	case checks.SkipTypes && kind == gate.Types:
		return false
	case checks.LintFix != "":
		return kind == gate.Format || kind == gate.Lint
	default:
		return true
	}
}

// announceGates tells the user which gates there are, unless they were told the same last time.
func (j *Judge) announceGates() {
	if j.Checks.Skip || j.Checks.InstallOnly || j.Checks.LintFix != "" {
		return
	}
	level := event.Warning
	message := "NO GATES: nothing checks this project yet. " +
		"Gates are picked up as soon as a feature brings tests; " +
		gate.HowToName
	if len(j.project.Gates) > 0 {
		var each []string
		for _, g := range j.project.Gates {
			each = append(each, fmt.Sprintf("%s (%s)", g.Name, text.Line(g.ShellCommand(), 80)))
		}
		level = event.Info
		message = "Gates: " + strings.Join(each, ", ")
	}
	if message != j.announced {
		j.announced = message
		j.Emit(event.Noticef(level, "%s", message))
	}
}
