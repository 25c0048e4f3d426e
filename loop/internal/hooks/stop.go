package hooks

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// failureBudget is how many bytes the agent reads of what failed.
const failureBudget = 3800

// leaving matches the tags with which an agent stops on purpose. One in
// backquotes is being talked about.
var leaving = lazy.Regexp("(?:^|[^`])(<fatal>|<handoff>)")

func (c *call) stop(ctx context.Context) error {
	decided := event.HookDecided{Hook: c.Event, Decision: event.HookAllowed}
	reason, results, err := c.check(ctx)
	failed := results.Blocking()
	switch {
	case err != nil:
		decided.Reason = "the gates could not be run: " + text.Line(err.Error(), 300)
	case failed != nil:
		decided.Decision, decided.Reason, decided.Gates = event.HookBlocked, failed.Cause(), failed.Names()
	default:
		decided.Reason = reason
	}
	// A block that nobody has counted could be repeated for ever.
	if err := cmp.Or(err, c.conclude(context.WithoutCancel(ctx), decided, results)); err != nil || failed == nil {
		return err
	}
	c.answer.Decision = "block"
	c.answer.Reason = "Required gates fail: " + text.Line(text.List(decided.Gates), 150) +
		". Fix the cause, without weakening a test or a gate, before you stop.\n\n" + failed.Describe(failureBudget)
	return nil
}

// check runs the gates if it must. reason is for a stop that no result blocks.
func (c *call) check(ctx context.Context) (reason string, results event.Results, err error) {
	if c.Waiver != "" {
		return c.Waiver, nil, nil
	}
	if tag := leaving.FindStringSubmatch(c.LastMessage); tag != nil {
		return "the last message has " + tag[1], nil, nil
	}
	changed, err := c.changes(ctx)
	if err != nil || changed.mark == "" {
		return "nothing has changed", nil, err
	}
	if reason, err = c.excuse(changed); reason != "" || err != nil {
		return reason, nil, err
	}
	tree, err := c.tree(ctx)
	if err != nil {
		return "", nil, err
	}
	jobs := c.required(toolchains.In(tree, c.Gates, c.Install).Gates, changed)
	if len(jobs) == 0 {
		return "no gate is required", nil, nil
	}
	putBack := func() error { return nil } // the user may be editing
	if !c.onHost {
		if putBack, err = c.noteFiles(ctx); err != nil {
			return "", nil, err
		}
	}
	ran, err := c.run(ctx, jobs)
	if c.trouble = putBack(); err != nil {
		return "", nil, err
	}
	var lacking event.Results
	for _, r := range ran {
		if c.onHost && r.Fault == gaterun.Missing { // the project's tools may be in its box alone
			r.Optional, lacking = true, append(lacking, r.GateFinished)
		}
		results = append(results, r.GateFinished)
	}
	if lacking != nil {
		c.answer.ForUser = "ralph-box: " + lacking.Cause() + "; `ralph-box gates` runs the gates in a box"
		return "this machine lacks a tool: " + lacking.Cause(), results, nil
	}
	return "the gates pass: " + text.List(results.Names()), results, nil
}

// required returns the gates that the work must pass as it stands.
func (c *call) required(all []gate.Gate, changed changes) (jobs []gaterun.Job) {
	for _, g := range all {
		takesFiles := strings.Contains(g.Command, gate.FilesMark)
		// The loop runs a formatter before such a check, so its complaints would be idle.
		rewrites := g.Command == "" || g.Fix != "" && (c.AutoFix || !takesFiles)
		job := gaterun.Job{Gate: g, Stage: event.StageCheck, OwnHome: true}
		if takesFiles {
			job.Names = g.Select(changed.files)
		}
		if !g.Optional && !rewrites && !slices.Contains(c.Tolerated, g.Name) && (!takesFiles || len(job.Names) > 0) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// run runs at once the jobs that allow it, and then the others.
func (c *call) run(ctx context.Context, jobs []gaterun.Job) (results []gaterun.Result, err error) {
	supervisor, err := proc.NewSupervisor(ctx.Done()) // no grace: Claude Code does not wait for a hook that it ends
	if err != nil {
		return nil, err
	}
	runner := gaterun.Runner{
		Supervisor: supervisor, Dir: c.dir(), Env: c.Env, Timeout: c.Timeout, Output: link.OutputFailures,
		Furnish: func(folder.Dir) error { return nil },
		KeepLog: func(string, io.Reader) (string, error) { return "", nil },
	}
	rounds := [][]gaterun.Job{nil}
	for _, job := range jobs {
		if job.Serial || c.Serial {
			rounds = append(rounds, []gaterun.Job{job})
		} else {
			rounds[0] = append(rounds[0], job)
		}
	}
	for _, round := range rounds {
		ended := make([]gaterun.Result, len(round))
		if err := runner.Run(ctx, round, func(i int, r gaterun.Result) { ended[i] = r }); err != nil {
			return nil, err
		}
		results = append(results, ended...)
	}
	return results, nil
}
