package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// clockTick is how far a file's time can lag behind the clock.
const clockTick = 10 * time.Millisecond

// An iteration is the work on one feature, from its claim to a commit or a
// rollback.
type iteration struct {
	*loop
	task              link.Task
	attempt, attempts int
	began             time.Time
	started           awake.Time
	excused           time.Duration      // spent in waiting
	brokeOffAt        string             // the tree that the last agent left, if it did not finish
	handoff           string             // from the latest checkpoint, until an agent finishes
	agentName         string             // of the latest turn
	before            *worktree.Snapshot // the files as the first agent found them; nil without init.sh
	agentExit         int                // of the latest attempt
	undone            []string           // the changes that its agents were not allowed to make
	landing
}

// A setback is why an attempt was not accepted.
type setback struct {
	link.Rejection
	final bool // a fix attempt would not help
}

func fixable(format string, args ...any) *setback {
	return &setback{Rejection: link.Rejection{Cause: fmt.Sprintf(format, args...)}}
}

func final(format string, args ...any) *setback {
	s := fixable(format, args...)
	s.final = true
	return s
}

func (l *loop) newIteration(task link.Task, attempts int) *iteration {
	return &iteration{loop: l, task: task, attempts: attempts, began: time.Now(), started: awake.Now()}
}

func (l *loop) iterate(ctx context.Context, task link.Task) error {
	it := l.newIteration(task, l.FixAttempts+1)
	if err := it.begin(ctx); err != nil {
		return err
	}
	if l.fromInit != nil {
		var err error
		if it.before, err = l.noteInitsFiles(); err != nil {
			return err
		}
		defer it.before.Close()
	}
	var last *setback
	for it.attempt = 1; ; it.attempt++ {
		var err error
		if last, err = it.try(ctx, last); err != nil || last == nil {
			return err
		}
		if last.final || it.attempt == it.attempts || it.timeLeft() <= 0 {
			return it.reject(ctx, last.Rejection)
		}
		if err := it.yield(); err != nil {
			return err
		}
	}
}

func (it *iteration) timeLeft() time.Duration {
	return it.IterationTimeout + it.excused - awake.Since(it.started)
}

func (it *iteration) begin(ctx context.Context) (err error) {
	it.Branch = it.task.Branch
	stale, err := it.catchUp(it.task.Tip) // the dependencies may be
	if err != nil {
		return err
	}
	it.taskFiles = link.Updated(it.taskFiles, it.task.Files)
	if err := it.layFiles(it.taskFiles); err != nil {
		return err
	}
	if repair := it.task.Repair; repair != nil && repair.Stage == event.StageClean {
		stale, err = true, it.distrustDependencies()
	}
	if stale && err == nil {
		err = it.reinstall(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(it.beginWork(it.task.Feature.ID), it.lend(it.base))
}

// reinstall brings the dependencies in line with the last accepted commit. If
// that fails, the next attempt tries again and hears why.
func (it *iteration) reinstall(ctx context.Context) error {
	files, err := it.workspace.Take(it.linked, it.base)
	if err == nil {
		defer files.Close()
		_, err = it.judge.Prepare(ctx, event.StageRestore, files)
	}
	return err
}

// try makes one attempt. No setback and no error means that it was accepted.
func (it *iteration) try(ctx context.Context, previous *setback) (*setback, error) {
	stopped, err := it.runAgent(ctx, previous)
	if stopped != nil || err != nil {
		return stopped, err
	}
	outcome, failed, err := it.examine(ctx, previous)
	if err != nil {
		return nil, err
	}
	defer outcome.Work.Close()
	switch {
	case failed != nil:
		return failed, nil
	case it.Parallel:
		return it.land(ctx, outcome)
	default:
		return it.submit(outcome)
	}
}

// examine judges the files as they are. Unless it fails, the caller closes the verdict's snapshot.
func (it *iteration) examine(ctx context.Context, previous *setback) (outcome verdict.Verdict, _ *setback, err error) {
	// Every process of the agent's has ended, so this is what the gates see.
	work, news, err := it.takeWork(it.base)
	defer func() {
		if outcome.Work != work {
			work.Close()
		}
		if err != nil {
			outcome.Work.Close()
		}
	}()
	if refused, ok := errors.AsType[*git.Error](err); ok {
		return outcome, fixable("git cannot store the work: %s", text.Line(refused.Stderr, 500)), nil
	}
	if err != nil {
		return outcome, nil, err
	}
	// With no attempt left, the rest of the work may still pass by itself.
	if news && it.attempt < it.attempts {
		return outcome, fixable("these changes were undone: %s", text.List(it.undone)), nil
	}
	idle := work.Tree == it.base.Tree
	if !idle && it.before != nil {
		if idle, err = it.isInitsWork(it.before, work); err != nil {
			return outcome, nil, err
		}
	}
	failed, err := it.inspectMerge(work)
	if failed == nil && err == nil {
		failed = it.inspect(work, idle)
	}
	if failed != nil || err != nil {
		return outcome, failed, err
	}

	attempt := verdict.Attempt{Feature: it.task.Feature, Before: it.base, Work: work}
	if previous != nil {
		attempt.Failed = previous.Failed.Names()
	}
	outcome, err = it.judge.Try(ctx, attempt)
	if failed := outcome.Results.Blocking(); failed != nil && err == nil {
		return outcome, &setback{Rejection: link.Rejection{Cause: failed.Cause(), Failed: failed}}, nil
	}
	return outcome, nil, err
}

func (it *iteration) submit(outcome verdict.Verdict) (*setback, error) {
	work := outcome.Work
	outcome.NeedsClean = outcome.NeedsClean || !it.isUntouched(work)
	if len(it.undone) > 0 {
		outcome.Warnings = append(outcome.Warnings, "accepted without what was undone: "+text.List(it.undone))
	}
	told, err := it.tell(outcome)
	if err != nil {
		return nil, err
	}
	// The next base is made while the host commits.
	var next *worktree.Snapshot
	var nextErr error
	var making sync.WaitGroup
	making.Go(func() { next, nextErr = it.workspace.AsBase(it.linked, work) })
	receipt, err := link.Submit.Upload(it.host, link.Submission{Tree: work.Tree, Base: it.Base, Attempts: it.attempt, Verdict: told}, work.Pack())
	making.Wait()
	switch {
	case err != nil:
		return nil, err
	case receipt.Refusal != "":
		return fixable("%s", receipt.Refusal), nil
	}
	it.advanced = true
	it.judge.Accept(outcome)
	if err := errors.Join(it.endWork(), it.fetch(receipt.Commit)); err != nil {
		return nil, err
	}
	switch it.Base, it.base = receipt.Commit, next; {
	case nextErr != nil:
		err = it.moveTo(receipt.Commit)
	case receipt.Tree != work.Tree: // it has the host's files too
		it.base, err = it.workspace.Follow(it.linked, receipt.Commit, next)
	}
	return nil, err
}

// inspect finds what is wrong with a snapshot, whatever the gates would say.
func (it *iteration) inspect(work *worktree.Snapshot, idle bool) *setback {
	// The agent would take these for committed, and the gates would see them.
	written := slices.DeleteFunc(slices.Clone(work.Withheld), func(name string) bool {
		info, err := os.Lstat(it.workspace.Dir.Path(name))
		return err != nil || info.ModTime().Before(it.began.Add(-clockTick))
	})
	switch {
	case len(work.Refused) > 0:
		return fixable("git cannot commit %s; remove that", text.List(work.Refused))
	case len(written) > 0:
		return fixable("what was ignored when the run began cannot be committed; keep %s ignored, or use other names", text.List(written))
	case idle && len(it.undone) > 0:
		return final("the agent changed nothing but what was undone: %s", text.List(it.undone))
	case idle && it.agentExit != 0:
		return final("the agent changed nothing, and exited %d", it.agentExit)
	case idle:
		return final("the agent changed nothing")
	case len(work.Withheld) > 0:
		it.noticef(event.Warning, "Left out because they were ignored when the run began: %s", text.List(work.Withheld))
	}
	return nil
}

func (it *iteration) reject(ctx context.Context, why link.Rejection) error {
	it.judge.NoteManifests()
	if err := it.rollBack(event.WhyRejected); err != nil {
		return err
	}
	if _, err := link.Reject.Do(it.host, why); err != nil {
		return err
	}
	if it.KeepFailed {
		return &event.Ending{
			Reason:  event.Rejected,
			Message: "the attempt failed, and ROLLBACK_ON_FAILURE is false",
			Fix:     "`ralph-box attempts` has it; mend it, or run again",
		}
	}
	if err := it.reinstall(ctx); err != nil {
		return err
	}
	return it.redoInit()
}
