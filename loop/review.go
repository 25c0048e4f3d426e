package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/review"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

const (
	// maxAsks is how often a reviewer is asked for an answer that can be read.
	maxAsks = 3
	// reviewTimeout bounds one review with all its asks, unless an iteration's time limit is shorter.
	reviewTimeout = 30 * time.Minute
	// patchName is the file in the reviewer's copy of the project that has the whole diff.
	patchName = "ralph-box-review.diff"
)

// A reviewer has fresh agents judge the work on one task. Each reads a copy of the work that is
// thrown away, and gets nothing else that the builder has written.
type reviewer struct {
	host         *link.Client
	agents       *agentPool
	env          *environment
	dependencies *dependencies
	checkout     *checkout.Checkout
	hostFiles    *checkout.HostFiles

	task           link.Assignment
	taskVariables  []string
	iterationTimer *timer
}

func (b *box) newReviewer(task link.Assignment, builder *turnRunner) *reviewer {
	return &reviewer{
		host:           b.host,
		agents:         b.agents,
		env:            b.env,
		dependencies:   b.dependencies,
		checkout:       b.checkout,
		hostFiles:      b.hostFiles,
		task:           task,
		taskVariables:  builder.taskVariables,
		iterationTimer: builder.timer,
	}
}

// A reviewRequest is one review, which may take several asks.
type reviewRequest struct {
	attempt    attempt
	passed     verdict.Verdict
	noChange   string // the agent's reason why the work is empty
	timer      *timer
	unreadable string // what was wrong with the last answer
}

// review returns nil if a reviewer passes the work, and a *failure if it objects or gives no answer.
func (r *reviewer) review(ctx context.Context, a attempt, passed verdict.Verdict, noChange string) error {
	// A review has a time limit of its own, so that work which took all of the iteration's still gets one.
	limit := &timer{limit: min(reviewTimeout, r.iterationTimer.limit), started: awake.Now()}
	defer func() { r.iterationTimer.exclude(limit.waited) }()
	request := reviewRequest{attempt: a, passed: passed, noChange: noChange, timer: limit}

	for asks := 0; asks < maxAsks && limit.left() > 0; {
		answer, wasCutOff, askErr := r.ask(ctx, request)
		// This runs even after a stop, so that what is saved then is the builder's work alone.
		if err := cmp.Or(r.putBack(passed.Work), askErr); err != nil {
			return err
		}
		if wasCutOff {
			continue
		}
		if _, err := link.EndReview.Do(r.host, answer); err != nil {
			return err
		}
		switch answer.Outcome {
		case event.ReviewPassed:
			return nil
		case event.ReviewObjected:
			return objectionFailure(answer.Objections)
		}
		request.unreadable = answer.Cause
		asks++
	}
	// No fix attempt could mend this, since the work is not at fault.
	cause := cmp.Or(request.unreadable, "its time ran out")
	failed := finalFailure("the reviewer gave no readable answer (%s)", cause)
	failed.NoReview = true
	return failed
}

func objectionFailure(objections []string) *failure {
	failed := fixableFailure("the reviewer objects: %s", text.Line(strings.Join(objections, "; "), causeBudget-100))
	failed.objections = text.Head("The reviewer's objections:\n- "+strings.Join(objections, "\n- "), failureBudget)
	return failed
}

// ask runs one turn of whichever reviewer the host says can work. There is no answer if the model's
// service has cut the turn off.
func (r *reviewer) ask(ctx context.Context, request reviewRequest) (_ event.ReviewFinished, wasCutOff bool, _ error) {
	var none event.ReviewFinished
	asked := awake.Now()
	runner, granted, err := r.agents.next(link.BeginReview)
	if err != nil {
		return none, false, err
	}
	request.timer.exclude(awake.Since(asked))

	scratch, err := os.MkdirTemp(r.checkout.Workspace.Temp, "review-")
	if err != nil {
		return none, false, err
	}
	defer func() { _ = folder.Dir(scratch).Remove() }()
	project := folder.Dir(folder.Dir(scratch).Path("project"))
	data := r.newReviewData(request, granted.Notes)
	data.IsPerson = runner.Agent.Name == link.AgentManual
	if data.Diff, err = r.export(request.passed.Work, project); err != nil {
		return none, false, fmt.Errorf("copy the work for the reviewer: %w", err)
	}
	prompt, err := render(reviewTemplate, data)
	if err != nil {
		return none, false, err
	}
	if data.IsPerson {
		answer, err := r.askPerson(prompt, request.timer)
		return answer, false, err
	}

	runner, err = r.isolate(runner, project, folder.Dir(folder.Dir(scratch).Path("home")))
	if err != nil {
		return none, false, err
	}
	variables := []string{"RALPH_ATTEMPT=" + strconv.Itoa(request.attempt.number), "RALPH_ROLE=review"}
	outcome, err := runner.Run(ctx, prompt, request.timer.left(), slices.Concat(r.taskVariables, variables)...)
	if err != nil {
		return none, false, err
	}
	end := link.TurnEnd{Trouble: outcome.Trouble, Finished: saidFinished(runner.Agent.Name, outcome)}
	blame, err := link.EndTurn.Do(r.host, end)
	if err != nil || blame.ServiceFailed {
		request.timer.exclude(blame.TimeLost)
		return none, true, err
	}
	if halt := outcome.Halt; halt != nil {
		return none, false, &event.Ending{
			Reason:  halt.Reason,
			Message: "as the reviewer, " + halt.Message,
			Fix:     link.OtherReviewer,
		}
	}
	return answerOf(outcome, data.Form), false, nil
}

// answerOf takes no answer from a turn that has failed, whatever it printed first.
func answerOf(outcome agent.Outcome, form review.Form) event.ReviewFinished {
	switch {
	case outcome.TimedOut:
		return review.Unreadable("its time ran out")
	case outcome.Silent:
		return review.Unreadable("it was silent for too long, and was ended")
	case outcome.Failed:
		return review.Unreadable("it broke off: " + cmp.Or(outcome.Error, fmt.Sprint("exit ", outcome.ExitCode)))
	default:
		return form.Read(outcome.Message)
	}
}

func (r *reviewer) askPerson(prompt string, limit *timer) (event.ReviewFinished, error) {
	asked := awake.Now()
	line, err := link.AskManualReviewer.Do(r.host, prompt)
	limit.exclude(awake.Since(asked))
	if err != nil || line == nil {
		return event.ReviewFinished{}, cmp.Or(err, context.Canceled)
	}
	return review.ReadPersons(*line), nil
}

// export makes the reviewer's copy of the work in a new folder, and returns the diff for its prompt.
// The copy has no file that would instruct an agent by itself, since the builder may have written it.
func (r *reviewer) export(work *worktree.Snapshot, project folder.Dir) (review.Diff, error) {
	if err := os.Mkdir(string(project), 0o755); err != nil {
		return review.Diff{}, err
	}
	omit := func(name string) bool { return agents.Instructs(name) || strings.HasPrefix(name+"/", patchName+"/") }
	if err := errors.Join(r.checkout.Export(work, project, omit), r.hostFiles.ExportUsers(project)); err != nil {
		return review.Diff{}, err
	}
	patch, err := project.Open(patchName, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return review.Diff{}, err
	}
	defer patch.Close()
	if err := r.checkout.WritePatch(work, patch); err != nil {
		return review.Diff{}, err
	}
	if _, err := patch.Seek(0, io.SeekStart); err != nil {
		return review.Diff{}, err
	}
	return review.ReadDiff(patch)
}

// isolate returns a runner that starts its agent in the copy of the project, with no hooks and no
// memory. In a container it also gets a new home. Without one, the home is the user's and stays.
func (r *reviewer) isolate(runner agent.Runner, project, home folder.Dir) (agent.Runner, error) {
	runner.IsReview = true
	runner.Dir = string(project)
	runner.Hooks = ""
	runner.MemoryURL = ""
	runner.OnInterval = nil
	runner.Interval = 0
	runner.Env = slices.Clone(runner.Env)
	if runner.Agent.Name == link.AgentCustom { // its program may be among the project's dependencies
		runner.Env = append(runner.Env, r.dependencies.pathVariable())
	}
	if !r.env.sealed {
		return runner, nil
	}
	runner.Env = append(runner.Env, "HOME="+string(home))
	if err := os.Mkdir(string(home), 0o755); err != nil {
		return runner, err
	}
	return runner, r.env.prepareHome(home)
}

// putBack undoes what a reviewer has done to the checkout itself, which it can reach by its full path.
func (r *reviewer) putBack(work *worktree.Snapshot) error {
	if err := errors.Join(r.hostFiles.Restore(), r.checkout.CleanUp()); err != nil {
		return err
	}
	return r.checkout.PutBack(work, r.checkout.Saver(event.SaveGateWrites))
}

// reviewData is what review.md reads.
type reviewData struct {
	review.Form
	Feature    plan.Feature
	Context    plan.Context
	Repair     *link.Repair
	Redo       *link.Redo
	Forge      *link.ForgeWork
	Notes      []string // from the user
	Results    []string
	Diff       review.Diff
	PatchName  string
	Unreadable string
	IsPerson   bool
}

func (r *reviewer) newReviewData(request reviewRequest, notes []string) reviewData {
	passed := request.passed
	questions := slices.Clone(passed.Questions)
	if passed.Claim != "" {
		questions = append(questions, "The author claims that no test can reasonably show this change: "+passed.Claim)
	}
	if request.noChange != "" {
		questions = append(questions, "The author has changed nothing. It claims that the project meets every "+
			"requirement as it is, so see for yourself whether it does: "+request.noChange)
	}
	feature := r.task.Feature
	if forge := r.task.Forge; forge != nil {
		feature.Description = forgeTasks[forge.Origin]
	}
	return reviewData{
		Forge:      r.task.Forge,
		Context:    r.task.Context,
		Form:       review.NewForm(feature, questions, passed.Work.Changed),
		Feature:    feature,
		Repair:     r.task.Repair,
		Redo:       r.task.Redo,
		Notes:      notes,
		Results:    describeResults(passed.Verdict),
		PatchName:  patchName,
		Unreadable: request.unreadable,
	}
}

// describeResults lists what the gates and the other checks have found.
func describeResults(v link.Verdict) (lines []string) {
	add := func(label string, items ...string) {
		for _, item := range items[:min(len(items), checkout.MaxListed)] {
			lines = append(lines, text.Line(strings.TrimSuffix(label+": "+item, ": "), 500))
		}
	}
	for _, g := range v.Results {
		switch {
		case g.Stage != event.StageAttempt || g.Skipped:
		case g.Passed:
			add("Gate "+g.Gate+" passed", g.Summary)
		default:
			add("Gate "+g.Gate+" failed, but is optional or failed before", g.Cause)
		}
	}
	if v.Proof.Grade != "" {
		add("The work is graded "+string(v.Proof.Grade), v.Proof.Note)
	}
	add("A test that fails without the change", v.Proof.Tests...)
	add("A change to the tests or checks", v.Changes...)
	add("A warning", v.Warnings...)
	if v.PlanMovedTo != "" {
		add("The author has moved the plan, which the diff does not show", v.PlanMovedTo)
	}
	return lines
}
