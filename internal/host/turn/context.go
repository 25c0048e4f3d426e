package turn

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

var errContextFull = errors.New("ralph-box ends this turn for a checkpoint, since its context is nearly full; " +
	"a fresh agent goes on with the work")

const wrapUpAdvice = "Your context is %d%% full, and at %d%% your turn will be ended. " +
	"Wrap up: finish the step at hand, start nothing large, and append your notes to the progress file. " +
	"Then end your last message with \"The feature is finished.\" if all of it is, " +
	"or else with <handoff>what is done, and what is to do next</handoff>, and a fresh agent goes on from there."

// contextUse is how full the context of a turn's agent is, and what has been done about that.
type contextUse struct {
	gauge      gauge.Gauge
	wasAdvised bool // to wrap up
	wasStopped bool // by a hook, by a refused request or by the loop
}

// isAgentsOwn tells the agent's own requests from those of its subagents, which have contexts of their
// own. marked means that the request holds the loop's prompt. Only a feature can be handed over, so no
// request counts outside an iteration or in a review.
func (t *Tracker) isAgentsOwn(marked bool) bool {
	return t.isBuilding() && (marked || t.LastAgent().Name == link.AgentCustom)
}

func (t *Tracker) isBuilding() bool { return t.cmd.Place().Iteration != 0 && !t.snapshot().isReview }

// measureContext takes the input of the call that wrote a reply's answer for the size of the context, as Claude Code
// does.
func (t *Tracker) measureContext(reply gateway.Reply) {
	tokens := reply.Usage.Prompt()
	if tokens == 0 || reply.Trouble != nil || !t.isAgentsOwn(reply.Marked) {
		return
	}
	window := cmp.Or(t.cmd.Config.ContextWindow, gauge.WindowOf(reply.Model, reply.HasLongContext))
	var reading gauge.Reading
	var isNewLevel bool
	t.update(func(r *record) {
		reading, isNewLevel = r.context.gauge.Record(gauge.Sample{Time: time.Now(), Tokens: tokens}, window)
	})
	t.cmd.Emit(event.ContextUsed{Reading: reading})
	if isNewLevel {
		t.cmd.Emit(event.ContextAlert{Reading: reading})
	}
}

// stopIfNearlyFull is asked at an agent's next request, which comes when its tools have finished.
// So any agent can be ended between two tool calls.
func (t *Tracker) stopIfNearlyFull(marked bool) bool {
	return t.isAgentsOwn(marked) && t.stopAt(gauge.EndTurn)
}

// stopIfFull reports whether the agent is to be ended whatever it is doing.
func (t *Tracker) stopIfFull() bool { return t.stopAt(gauge.Full) }

// stopAt reports whether the context has reached a level, and if so notes that the turn is stopped for it.
func (t *Tracker) stopAt(level gauge.Level) (isReached bool) {
	t.update(func(r *record) {
		isReached = r.context.gauge.Reached >= level
		if isReached {
			r.context.wasStopped = true
		}
	})
	return isReached
}

// adviseOnContext answers an agent's hook, which can advise the agent and can end it more gently than the gateway.
func (t *Tracker) adviseOnContext() (advice link.ContextAdvice) {
	if t.stopIfNearlyFull(true) {
		return link.ContextAdvice{EndTurn: true, Message: errContextFull.Error()}
	}
	t.update(func(r *record) {
		use := &r.context
		if use.gauge.Reached >= gauge.WrapUp && !use.wasAdvised {
			use.wasAdvised = true
			advice.Message = fmt.Sprintf(wrapUpAdvice, use.gauge.Peak, t.cmd.Config.ContextLevels[gauge.WrapUp])
		}
	})
	return advice
}

var (
	saysDone = lazy.Regexp(`(?i)\b(done|finished|complete|completed)\b`)
	saysMore = lazy.Regexp(`(?i)(\bnot|n['’]t|\bhalf|\bpartly|\bpartially)\W+(\w+\W+){0,2}(done|finished|complete)|` +
		`\b(yet|remain\w*|next|to ?do|still|left|unfinished|incomplete|handoff|wrapping up)\b`)
)

// leavesWork takes an agent that was told to wrap up for unfinished, unless it plainly says otherwise.
// To err that way costs one more turn; to err the other way marks half a feature done.
func (u contextUse) leavesWork(finalMessage string) bool {
	finalMessage = strings.TrimRight(finalMessage, " \n*_\"")
	isFinished := strings.HasSuffix(finalMessage, "The feature is finished.") ||
		saysDone.MatchString(finalMessage) && !saysMore.MatchString(finalMessage)
	return u.wasStopped || u.wasAdvised && !isFinished
}
