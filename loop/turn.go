package loop

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
)

const (
	// maxLastWords is how many bytes of an agent's last message the host gets.
	maxLastWords = 4 << 10
	// briefTurn is the length of a turn that is quicker to repeat than to back up.
	briefTurn = time.Second
)

// A turnRunner runs the agents' turns for one task. An attempt takes several turns if the model's
// service or a full context cuts an agent off.
type turnRunner struct {
	host         *link.Client
	agents       *agentPool
	env          *environment
	dependencies *dependencies
	checkout     *checkout.Checkout
	hostFiles    *checkout.HostFiles
	timer        *timer

	taskVariables []string
	role          string
	hookSettings  link.HookSettings // without Base and Env, which change between turns
	// isFeature means work on a feature of the plan. Only that is backed up and checkpointed.
	isFeature bool

	last       turn   // the latest
	claim      string // the latest reason that an agent gave why no test can show its change
	isReviewed bool   // the latest turn's work needs a review
	brokeOffAt string // the tree that the last agent left, if it did not finish
	handoff    string // from the latest checkpoint, until an agent finishes

	closingWords []string // the last message of each attempt that an agent has finished

	needs  []string // what the latest agent has said that its feature needs
	gaveUp string   // its reason, if it has marked the feature as blocked
}

// newTurnRunner starts the task's timer.
func (b *box) newTurnRunner(task link.Assignment) *turnRunner {
	s := b.settings
	role := "build"
	if s.Job == link.JobInit {
		role = s.DraftRequest.Kind().Role
	}
	return &turnRunner{
		host:         b.host,
		agents:       b.agents,
		env:          b.env,
		dependencies: b.dependencies,
		checkout:     b.checkout,
		hostFiles:    b.hostFiles,
		timer:        &timer{limit: s.IterationTimeout, started: awake.Now()},

		taskVariables: []string{
			"RALPH_FEATURE_ID=" + task.Feature.ID,
			"RALPH_ITERATION=" + strconv.Itoa(task.Iteration),
		},
		role:      role,
		isFeature: s.Job == link.JobLoop,
		hookSettings: link.HookSettings{
			Dir:             s.Dir,
			Feature:         task.Feature,
			MemoryURL:       b.agents.memoryURL,
			Reserved:        s.Rules.Reserved,
			Gates:           s.Checks.Gates,
			Install:         s.Checks.Install,
			Timeout:         s.Checks.Timeout,
			Serial:          s.Checks.Serial,
			AutoFix:         s.Checks.AutoFix,
			Tolerated:       task.Tolerated,
			AllowStopReason: s.AllowStopReason,
		},
	}
}

// A turn is one run of one agent.
type turn struct {
	runner  agent.Runner
	prompt  string
	outcome agent.Outcome
}

// runAttempt gives an attempt to an agent, and to a fresh one each time that the last is cut off.
// It returns nil if the work is ready for the gates, and a *failure if it is not.
func (r *turnRunner) runAttempt(ctx context.Context, a attempt, prompt promptFunc) error {
	started := event.AttemptStarted{Attempt: a.number, Of: a.limit}
	if a.previous != nil {
		started.Cause = a.previous.Cause
	}
	r.host.Emit(started)
	for resumed := false; ; resumed = true {
		began := awake.Now()
		t, turnErr := r.runTurn(ctx, a, prompt, resumed)
		// These three run even after a stop, which may find the agent with its notes written, or
		// between a stash and its pop.
		blocked, reportErr := r.hostFiles.ReportAgentEdits()
		cleanErr := r.checkout.CleanUp()
		saveErr := r.checkout.SaveStashes()
		if err := cmp.Or(reportErr, cleanErr, saveErr, turnErr); err != nil {
			return err
		}
		if r.isFeature && awake.Since(began) > briefTurn {
			r.checkout.BackUp(ctx)
		}
		r.last = t
		r.claim = cmp.Or(agent.Untestable(t.outcome.Message, t.prompt), r.claim)

		r.needs = agent.Needs(t.outcome.Message, t.prompt)
		r.gaveUp = blocked
		if reason, isFatal := agent.Fatal(t.outcome.Message, t.prompt); isFatal {
			return &event.Ending{
				Reason:  event.Fatal,
				Message: "the agent stopped the run: " + reason,
				Fix:     "deal with that, then run again",
			}
		}
		if blocked != "" {
			return finalFailure("the agent gave the feature up: %s", blocked)
		}
		again, err := r.endTurn(t)
		question := agent.Question(t.outcome.Message, t.prompt)
		if err == nil && question != "" && r.hookSettings.Feature.InPlan() {
			return questionFailure(question)
		}
		if err != nil {
			return err
		}
		if !again {
			r.closingWords = append(r.closingWords, agent.ClosingWords(t.outcome.Message, t.prompt))
			return nil
		}
	}
}

// runTurn runs whichever agent the host says can work.
func (r *turnRunner) runTurn(ctx context.Context, a attempt, prompt promptFunc, resumed bool) (t turn, err error) {
	asked := awake.Now()
	runner, granted, err := r.agents.next(link.BeginTurn)
	if err != nil {
		return t, err
	}
	t.runner = runner
	r.isReviewed = granted.IsReviewed
	isManual := runner.Agent.Name == link.AgentManual
	t.prompt, err = prompt(turnFacts{
		Notes:      granted.Notes,
		IsReviewed: granted.IsReviewed,
		Resumed:    resumed,
		Handoff:    r.handoff,
		HasMemory:  r.agents.memoryURL != "" && !isManual,
	})
	if err != nil {
		return t, err
	}
	if isManual {
		err := r.askPerson(t.prompt)
		r.timer.exclude(awake.Since(asked))
		return t, err
	}
	r.timer.exclude(awake.Since(asked))

	if err := r.env.prepareHome(r.env.home()); err != nil {
		return t, err
	}
	if r.agents.hooks != nil {
		settings := r.hookSettings
		settings.Base = r.checkout.Commit()
		settings.Env = r.dependencies.commandEnv()
		r.agents.hooks.BeginTurn(settings)
	}
	variables := append([]string{r.dependencies.pathVariable()}, r.taskVariables...)
	variables = append(variables, "RALPH_ATTEMPT="+strconv.Itoa(a.number), "RALPH_ROLE="+r.role)
	t.outcome, err = runner.Run(ctx, t.prompt, r.timer.left(), variables...)
	return t, err
}

// askPerson is the manual agent's turn. The person works in their own checkout, so the work so far
// goes out to the host, and what they make of it comes back.
func (r *turnRunner) askPerson(prompt string) error {
	work, err := r.checkout.SnapshotToSave()
	if err != nil {
		return err
	}
	defer work.Close()
	tree, err := link.AskManualAgent.Upload(r.host, link.ManualTurn{Prompt: prompt, Tree: work.Tree}, work.Pack())
	if err != nil || tree == "" {
		return cmp.Or(err, context.Canceled)
	}
	if err := r.checkout.ReceiveTree(work, tree); err != nil {
		return err
	}
	return r.hostFiles.Restore()
}

// endTurn asks the host what ended a turn, and reports whether a fresh agent is to go on with the
// same attempt.
func (r *turnRunner) endTurn(t turn) (again bool, err error) {
	outcome := t.outcome
	lastWords, askedForHandoff := agent.Handoff(outcome.Message, t.prompt)
	blame, err := link.EndTurn.Do(r.host, link.TurnEnd{
		Prompt:       t.prompt,
		FinalMessage: text.TrimMiddle(lastWords, maxLastWords),
		Trouble:      outcome.Trouble,
		Finished:     saidFinished(t.runner.Agent.Name, outcome),
	})
	if err != nil {
		return false, err
	}
	r.timer.exclude(blame.TimeLost)
	hasTime := r.timer.left() > 0
	needsCheckpoint := r.isFeature && (blame.ContextFull || askedForHandoff)
	switch {
	case blame.ServiceFailed && hasTime: // the next turn waits for the service
		return true, nil
	case needsCheckpoint && hasTime:
		return true, r.checkpoint()
	case blame.ServiceFailed || blame.ContextFull || needsCheckpoint || outcome.TimedOut:
		return false, finalFailure("the iteration reached its time limit of %s", text.Duration(r.timer.limit))
	case outcome.Halt != nil:
		return false, outcome.Halt
	case outcome.Silent || outcome.Unfinished || outcome.Failed && r.brokeOffAt != "":
		return false, r.afterBreakingOff(t)
	default:
		r.brokeOffAt = ""
		r.handoff = ""
		return false, nil
	}
}

// checkpoint has the work saved, and gets the handoff for the next agent. It returns a *failure if
// the feature may have no more checkpoints.
func (r *turnRunner) checkpoint() error {
	work, err := r.checkout.SnapshotToSave()
	if err != nil {
		return err
	}
	defer work.Close()
	r.brokeOffAt = work.Tree
	if r.handoff, err = link.Checkpoint.Upload(r.host, work.Tree, work.Pack()); err != nil || r.handoff != "" {
		return err
	}
	return finalFailure("the feature has filled more contexts than max_checkpoints allows; split it into smaller ones")
}

// afterBreakingOff fails the attempt without the gates, since half a feature may well pass them.
// The next attempt goes on with the work, unless this agent got no further than the last.
func (r *turnRunner) afterBreakingOff(t turn) error {
	work, err := r.checkout.SnapshotToSave()
	if err != nil {
		return err
	}
	defer work.Close()
	outcome := t.outcome
	gotFurther := work.Tree != r.checkout.Base().Tree && work.Tree != r.brokeOffAt
	if gotFurther && !outcome.Silent && !outcome.Unfinished {
		// A custom agent has taken over. Its exit code says nothing, so the gates decide.
		r.brokeOffAt = ""
		return nil
	}
	r.brokeOffAt = work.Tree

	reason := cmp.Or(outcome.Error, fmt.Sprint("exit ", outcome.ExitCode))
	failed := fixableFailure("the agent broke off before it was done: %s", reason)
	if outcome.Silent {
		failed = fixableFailure("the agent was silent for %s, and was ended", text.Duration(t.runner.IdleTimeout))
	}
	failed.final = !gotFurther
	return failed
}
