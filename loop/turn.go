package loop

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/agent"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	maxLastWords = 4 << 10
	// briefTurn is a turn that is quicker to repeat than its work is worth a snapshot.
	briefTurn = time.Second
)

// runAgent gives one attempt to an agent, and to a fresh one for as long as the
// model's service or a full context cuts them off. It returns a setback if the work
// is not to be gated.
func (it *iteration) runAgent(ctx context.Context, previous *setback) (*setback, error) {
	started := event.AttemptStarted{Attempt: it.attempt, Of: it.attempts}
	if previous != nil {
		started.Cause = previous.Cause
	}
	it.host.Emit(started)
	for resumed := false; ; resumed = true {
		began := awake.Now()
		prompt, outcome, err := it.takeTurn(ctx, previous, resumed)
		// These run after a stop too, which may find the agent between a stash and
		// its pop, or with its notes written.
		blocked, proposeErr := it.propose(false)
		if err := cmp.Or(proposeErr, it.putInOrder(), it.saveShelved(), err); err != nil {
			return nil, err
		}
		if it.Job == link.JobLoop && awake.Since(began) > briefTurn {
			it.sendSnapshot(ctx)
		}
		it.agentExit = outcome.ExitCode

		switch reason, fatal := agent.Fatal(outcome.Message, prompt); {
		case fatal:
			return nil, &event.Ending{Reason: event.Fatal, Message: "the agent stopped the run: " + reason, Fix: "deal with that, then run again"}
		case blocked != "":
			return final("the agent gave the feature up: %s", blocked), nil
		}
		words, handsOver := agent.Handoff(outcome.Message, prompt)
		blame, err := link.EndTurn.Do(it.host, link.TurnEnd{
			Prompt: prompt, LastWords: text.Trim(words, maxLastWords), Trouble: outcome.Trouble,
			Finished: !outcome.Failed && it.agentName != link.AgentCustom,
		})
		switch it.excused += blame.Lost; {
		case err != nil:
			return nil, err
		case blame.CutOff && it.timeLeft() > 0: // the next turn waits for the service
		case (blame.Full || handsOver) && it.Job == link.JobLoop && it.timeLeft() > 0:
			if capped, err := it.checkpoint(); capped != nil || err != nil {
				return capped, err
			}
		case blame.CutOff || blame.Full || outcome.TimedOut || handsOver && it.Job == link.JobLoop:
			return final("the iteration reached its time limit of %s", text.Duration(it.IterationTimeout)), nil
		case outcome.Halt != nil:
			return nil, outcome.Halt
		case outcome.Silent || outcome.Unfinished || outcome.Failed && it.brokeOffAt != "":
			return it.afterBreakingOff(outcome)
		default:
			it.brokeOffAt, it.handoff = "", ""
			return nil, nil
		}
	}
}

// takeTurn runs whichever agent the host says can work. Waiting for that, or for
// a person, takes nothing from the iteration's time.
func (it *iteration) takeTurn(ctx context.Context, previous *setback, resumed bool) (prompt string, outcome agent.Outcome, err error) {
	asked := awake.Now()
	turn, err := link.BeginTurn.Do(it.host, link.None{})
	if err != nil || turn == nil {
		return "", outcome, cmp.Or(err, context.Canceled)
	}
	runner := it.runners[turn.Agent]
	it.agentName = runner.Agent.Name
	if prompt, err = it.prompt(previous, turn.Notes, resumed); err != nil {
		return "", outcome, err
	}
	if runner.Agent.Name == link.AgentManual {
		err := it.askPerson(prompt)
		it.excused += awake.Since(asked)
		return prompt, outcome, err
	}
	it.excused += awake.Since(asked)

	if err := it.furnish(folder.Dir(proc.Getenv(it.env, "HOME"))); err != nil {
		return "", outcome, err
	}
	it.briefHooks()
	outcome, err = runner.Run(ctx, prompt, it.timeLeft(), it.path(),
		"RALPH_FEATURE_ID="+it.task.Feature.ID, "RALPH_ITERATION="+strconv.Itoa(it.task.Iteration),
		"RALPH_ATTEMPT="+strconv.Itoa(it.attempt), "RALPH_ROLE="+it.role())
	return prompt, outcome, err
}

// askPerson is the manual agent's turn. The person works in their own checkout, so the
// work so far goes out, and what they make of it comes in.
func (it *iteration) askPerson(prompt string) error {
	work, err := it.workspace.TakeToKeep(it.linked, it.base)
	if err != nil {
		return err
	}
	defer work.Close()
	tree, err := link.AskPerson.Upload(it.host, link.PersonsTurn{Prompt: prompt, Tree: work.Tree}, work.Pack())
	if err != nil || tree == "" {
		return cmp.Or(err, context.Canceled)
	}
	if err := it.receiveTree(work, tree); err != nil {
		return err
	}
	return it.layFiles(it.Files)
}

func (l *loop) role() string {
	if l.Job == link.JobInit {
		return l.Brief.Role()
	}
	return "build"
}

// checkpoint has the work saved, and gets the handoff for the next agent. It
// returns a setback if there is to be none.
func (it *iteration) checkpoint() (*setback, error) {
	work, err := it.workspace.TakeToKeep(it.linked, it.base)
	if err != nil {
		return nil, err
	}
	defer work.Close()
	it.brokeOffAt = work.Tree
	if it.handoff, err = link.Checkpoint.Upload(it.host, work.Tree, work.Pack()); err != nil || it.handoff != "" {
		return nil, err
	}
	return final("the feature has filled more contexts than max_checkpoints allows; split it into smaller ones"), nil
}

// afterBreakingOff does not gate the work, since half a feature may well pass. A
// fresh agent goes on with it, unless this one got no further.
func (it *iteration) afterBreakingOff(o agent.Outcome) (*setback, error) {
	work, err := it.workspace.TakeToKeep(it.linked, it.base)
	if err != nil {
		return nil, err
	}
	defer work.Close()
	further := work.Tree != it.base.Tree && work.Tree != it.brokeOffAt
	if further && !o.Silent && !o.Unfinished { // a custom agent has taken over, and its exit code says nothing
		it.brokeOffAt = ""
		return nil, nil
	}
	why := fixable("the agent broke off before it was done: %s", cmp.Or(o.Error, fmt.Sprint("exit ", o.ExitCode)))
	if o.Silent {
		why = fixable("the agent was silent for %s, and was ended", text.Duration(it.IdleTimeout))
	}
	why.final, it.brokeOffAt = !further, work.Tree
	return why, nil
}

// pulse ignores an error, since a link that fails ends the turn anyway.
func (l *loop) pulse() link.Traffic {
	traffic, _ := link.Pulse.Do(l.host, link.None{})
	return traffic
}
