package loop

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agents"
	"github.com/ralph-box/ralph-box/loop/internal/gates"
)

// An iteration is the work on one feature, from its claim to a commit or a
// rollback.
type iteration struct {
	*loop
	task     link.Task
	attempt  int
	deadline time.Time
	checks   []link.Gate
	// before is the tree that the agent found. init.sh may have written in it.
	before string
}

// A setback is why an attempt was not accepted.
type setback struct {
	link.Rejection
	final bool // a fix attempt would not help
}

func final(format string, args ...any) *setback {
	return &setback{Rejection: link.Rejection{Cause: fmt.Sprintf(format, args...)}, final: true}
}

func (l *loop) iterate(ctx context.Context, task link.Task) error {
	it := &iteration{loop: l, task: task, deadline: time.Now().Add(l.IterationTimeout), before: l.base.Tree}
	if err := it.begin(); err != nil {
		return err
	}
	var last *setback
	for it.attempt = 1; ; it.attempt++ {
		var err error
		if last, err = it.try(ctx, last); err != nil || last == nil {
			return err
		}
		if last.final || it.attempt > l.FixAttempts {
			return it.reject(last.Rejection)
		}
	}
}

func (it *iteration) begin() error {
	it.Branch = it.task.Branch
	if err := it.layFiles(it.task.Files); err != nil {
		return err
	}
	if it.hasInit {
		found, err := it.workspace.Take(it.linked, it.base)
		if err != nil {
			return err
		}
		it.before = found.Tree
		found.Close()
	}
	it.chooseGates()
	return it.lend(it.base)
}

// chooseGates is called before the agent runs, so that it cannot remove a gate,
// and after, so that a gate it adds counts at once.
func (it *iteration) chooseGates() {
	switch {
	case it.SkipGates:
		return
	case len(it.Gates) > 0:
		it.checks = it.Gates
	default:
		it.checks = gates.Detect(folder.Dir(it.Dir), it.checks)
	}
	level, words := event.Warning, "No gates, so work is committed unchecked; add one with --gate test=CMD or under gates: in .ralph/config.yaml"
	if len(it.checks) > 0 {
		var each []string
		for _, gate := range it.checks {
			each = append(each, fmt.Sprintf("%s (%s)", gate.Name, text.Line(gate.Command, 80)))
		}
		level, words = event.Info, "Gates: "+strings.Join(each, ", ")
	}
	if words != it.announced {
		it.announced = words
		it.noticef(level, "%s", words)
	}
}

// try makes one attempt. No setback and no error means that it was accepted.
func (it *iteration) try(ctx context.Context, previous *setback) (*setback, error) {
	if failed, err := it.runAgent(ctx, previous); failed != nil || err != nil {
		return failed, err
	}
	// Every process of the agent's has ended, so this is what the gates see.
	work, err := it.workspace.Take(it.linked, it.base)
	if err != nil {
		return nil, err
	}
	defer work.Close()
	if len(work.Nested) > 0 {
		return &setback{Rejection: link.Rejection{Cause: fmt.Sprintf(
			"git cannot commit a repository inside the project; remove the .git in %s", text.List(work.Nested))}}, nil
	}
	if work.Tree == it.base.Tree || work.Tree == it.before {
		return final("the agent changed nothing"), nil
	}
	if len(work.Withheld) > 0 {
		it.noticef(event.Warning, "Left out because they were ignored when the run began: %s", text.List(work.Withheld))
	}

	results, err := it.runGates(ctx, work)
	if err != nil {
		return nil, err
	}
	if failed := gates.Failed(results); len(failed) > 0 {
		return &setback{Rejection: link.Rejection{Cause: "the gates failed (" + text.List(event.GateNames(failed)) + ")", Failed: failed}}, nil
	}
	receipt, err := link.Submit.Upload(it.host, link.Submission{Tree: work.Tree, Attempts: it.attempt, Gates: results}, work.Pack())
	switch {
	case err != nil:
		return nil, err
	case receipt.Refusal != "":
		return &setback{Rejection: link.Rejection{Cause: receipt.Refusal}}, nil
	default:
		return nil, it.moveTo(receipt.Commit)
	}
}

func (it *iteration) runAgent(ctx context.Context, previous *setback) (*setback, error) {
	prompt, err := it.prompt(previous)
	if err != nil {
		return nil, err
	}
	started := event.AttemptStarted{Attempt: it.attempt, Of: it.FixAttempts + 1}
	if previous != nil {
		started.Cause = previous.Cause
	}
	it.host.Emit(started)
	outcome, err := it.agent.Run(ctx, prompt, time.Until(it.deadline),
		"RALPH_FEATURE_ID="+it.task.Feature.ID, "RALPH_ITERATION="+strconv.Itoa(it.task.Iteration),
		"RALPH_ATTEMPT="+strconv.Itoa(it.attempt), "RALPH_ROLE=build")
	if err != nil {
		return nil, err
	}
	blocked, err := it.propose()
	if err != nil {
		return nil, err
	}

	reason, fatal := agents.Fatal(outcome.Message, prompt)
	switch {
	case outcome.Halt != nil:
		return nil, outcome.Halt
	case fatal:
		return nil, &event.Ending{Reason: event.Fatal, Message: "the agent stopped the run: " + reason, Fix: "deal with that, then run again"}
	case blocked != "":
		return final("the agent gave the feature up: %s", blocked), nil
	case outcome.TimedOut:
		return final("the iteration reached its time limit of %v", it.IterationTimeout), nil
	default:
		return nil, nil
	}
}

// runGates leaves the files as work has them, whatever the gates wrote.
func (it *iteration) runGates(ctx context.Context, work *worktree.Snapshot) ([]event.GateFinished, error) {
	if it.chooseGates(); len(it.checks) == 0 {
		return nil, nil
	}
	if err := it.lend(work); err != nil {
		return nil, err
	}
	results, err := it.gates.Run(ctx, it.checks)
	if err != nil {
		return nil, err
	}
	save := it.keeper(event.WhyGateWrites)
	err = it.workspace.PutBack(it.linked, it.base, work, func(found *worktree.Snapshot) error {
		names, err := it.workspace.Diff(it.linked, work, found)
		if err != nil {
			return err
		}
		it.noticef(event.Warning, "Written while the gates ran, and put back: %s", text.List(names))
		return save(found)
	})
	if err != nil {
		return nil, err
	}
	return results, it.layFiles(it.Files) // or the next agent would be blamed for a gate's edits
}

func (it *iteration) reject(why link.Rejection) error {
	if it.KeepFailed {
		return it.rejectInPlace(why)
	}
	if err := it.rollBack(event.WhyRejected); err != nil {
		return err
	}
	_, err := link.Reject.Do(it.host, why)
	return err
}

func (it *iteration) rejectInPlace(why link.Rejection) error {
	work, err := it.workspace.Take(it.linked, it.base)
	if err != nil {
		return err
	}
	defer work.Close()
	if work.Tree != it.base.Tree {
		if err := it.keeper(event.WhyRejected)(work); err != nil {
			return err
		}
	}
	if _, err := link.Reject.Do(it.host, why); err != nil {
		return err
	}
	it.leaveTree = true
	return &event.Ending{
		Reason:  event.Rejected,
		Message: "the attempt failed and is left in the working tree, since ROLLBACK_ON_FAILURE is false",
		Fix:     "mend and commit it, or remove it, then run again",
	}
}
