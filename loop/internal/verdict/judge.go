// Package verdict decides whether the files in a workspace are good enough to be
// committed. It installs their dependencies, formats them, runs the gates, and
// checks that the gates and tests are still the ones that the user left.
package verdict

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// A Box is what a judge needs of the loop around it.
type Box interface {
	Emit(event.Payload)
	// Base is the last accepted commit.
	Base() *worktree.Snapshot
	// Lend shows the gates a snapshot as the staged changes.
	ResetGitDir(*worktree.Snapshot) error
	// PutInOrder undoes what a gate did beyond the reach of a snapshot, as to the plan.
	CleanUp() error
	Saver(event.Why) worktree.Keeper
}

// A Judge serves one box.
type Judge struct {
	link.Checks
	Box       Box
	Runner    gaterun.Runner
	Workspace worktree.Workspace
	// Lasting outlives a request to stop, so that files are still put back.
	Lasting context.Context

	project   toolchains.Project // of the files as they were last looked at
	announced string
	installed map[string]installation
	// standing is how the gates ended on the last accepted files.
	standing []gaterun.Result
	// habits are the files that gates write whatever the work is.
	habits map[string]bool
}

// A Verdict is a judgement, and the files that it is about.
type Verdict struct {
	link.Verdict
	// Work is the snapshot that was judged: the one that was given, with the
	// changes of formatters and the install step. The caller closes both.
	Work *worktree.Snapshot
	// Fixed are the files that tidying has changed.
	Fixed []string

	results []gaterun.Result
}

// A hearing is one judgement under way.
type hearing struct {
	*Judge
	Verdict
	ctx   context.Context
	stage event.Stage
	given *worktree.Snapshot
	// changed are the files for formatters and gate.FilesMark.
	changed []string
	// comeAndGone are the files that the work adds or removes.
	comeAndGone map[string]bool
}

func (j *Judge) hear(ctx context.Context, stage event.Stage, work *worktree.Snapshot) *hearing {
	return &hearing{Judge: j, Verdict: Verdict{Work: work}, ctx: ctx, stage: stage, given: work, changed: work.Changed}
}

// replaceWork takes a snapshot that the files now match for the work.
func (h *hearing) replaceWork(with *worktree.Snapshot) {
	if h.Work != h.given {
		h.Work.Close()
	}
	h.Work = with
}

func (h *hearing) conclude(err error) (Verdict, error) {
	if err != nil {
		h.replaceWork(h.given)
		return h.Verdict, err
	}
	h.Results, h.Known = gaterun.Events(h.results), h.knownFailures()
	h.NeedsClean, h.Verdict.Serial = len(h.project.Installs) > 0, h.Checks.Serial
	if len(h.Results) > 0 && !h.Provisional {
		h.Box.Emit(event.Conclude(h.stage, h.Results))
	}
	return h.Verdict, nil
}

func (h *hearing) failing() bool {
	return slices.ContainsFunc(h.results, func(r gaterun.Result) bool { return r.Blocks() })
}

// Survey runs the gates on files that no agent has changed, and leaves them as
// they are unless it is to tidy them. Later work is measured against what it finds.
func (j *Judge) Survey(ctx context.Context, stage event.Stage, files *worktree.Snapshot) (Verdict, error) {
	h := j.hear(ctx, stage, files)
	h.Seen.Tree = files.Tree
	err := h.prepare()
	if err == nil && !h.failing() {
		j.announce()
		if err = h.tidy(); err == nil {
			err = h.format()
		}
		if err == nil {
			err = h.runGates(nil)
		}
	}
	j.standing = h.results
	return h.conclude(err)
}

// Accept makes a verdict the one that later work is measured against.
func (j *Judge) Accept(v Verdict) { j.standing = v.results }

// ForHost returns the verdict as the host gets it, with the results that another box can Adopt.
func (v Verdict) ForHost() (link.Verdict, error) {
	standing, err := json.Marshal(v.results)
	v.Standing = standing
	return v.Verdict, err
}

// Adopt is Accept for what another box has found.
func (j *Judge) Adopt(standing link.Standing) error {
	j.standing = nil
	return json.Unmarshal(standing, &j.standing)
}

// look finds the gates and install steps of a snapshot that the files match.
func (j *Judge) look(s *worktree.Snapshot) (gate.Tree, error) {
	tree, err := j.Workspace.Tree(j.Lasting, s)
	j.project = j.detect(tree)
	return tree, err
}

func (j *Judge) detect(tree gate.Tree) toolchains.Project {
	project := toolchains.In(tree, j.Gates, j.Install)
	for _, command := range j.Setup {
		project.Installs = append(project.Installs, toolchains.Install{Setup: true, Command: command, Frozen: command})
	}
	project.Gates = slices.DeleteFunc(project.Gates, func(g gate.Gate) bool {
		return j.Skip || j.InstallOnly || j.TestOnly && g.Kind() != gate.Test || j.Quick && g.Kind() == gate.Types ||
			j.Tidy != "" && g.Kind() != gate.Format && g.Kind() != gate.Lint
	})
	return project
}

// Project returns what was last found to run.
func (j *Judge) Project() toolchains.Project { return j.project }

// announce tells the user which gates there are, if that is news.
func (j *Judge) announce() {
	level, words := event.Warning, "NO GATES: nothing checks this project, so work is unchecked. "+
		"Gates are picked up as they appear; to name one, use --gate test=CMD or gates: in .ralph/config.yaml"
	if len(j.project.Gates) > 0 {
		var each []string
		for _, g := range j.project.Gates {
			each = append(each, fmt.Sprintf("%s (%s)", g.Name, text.Line(g.Shown(), 80)))
		}
		level, words = event.Info, "Gates: "+strings.Join(each, ", ")
	}
	if words != j.announced && !j.Skip && !j.InstallOnly && j.Tidy == "" {
		j.announced = words
		j.noticef(level, "%s", words)
	}
}

func (j *Judge) noticef(level event.Level, format string, args ...any) {
	j.Box.Emit(event.Noticef(level, format, args...))
}

func (h *hearing) warnf(format string, args ...any) {
	h.Warnings = append(h.Warnings, fmt.Sprintf(format, args...))
}

// ownCheck records the result of a check that runs no command.
func (h *hearing) ownCheck(result event.GateFinished, problems []string) {
	result.Stage, result.Passed = h.stage, len(problems) == 0
	if !result.Passed {
		result.ExitCode, result.Cause = 1, text.Line(strings.Join(problems, "; "), 300)
		if len(problems) > 1 || result.Cause != problems[0] {
			result.Output = text.Trim(strings.Join(problems, "\n"), 4<<10)
		}
	}
	h.Box.Emit(result)
	h.results = append(h.results, gaterun.Result{GateFinished: result})
}
