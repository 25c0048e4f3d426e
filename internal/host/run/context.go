package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/checkpoint"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

var errContextFull = errors.New("ralph-box ends this turn for a checkpoint, since its context is nearly full; a fresh agent goes on with the work")

// A load is how full the context of a turn's agent is.
type load struct {
	gauge   gauge.Gauge
	latest  gauge.Reading
	advised bool // to wrap up
	yielded bool // it has been stopped, or refused a request
}

// isOwn tells the agent's own requests from those of its subagents, which have
// contexts of their own. The caller holds mu.
func (r *run) isOwn(marked bool) bool {
	return r.current != nil && (marked || r.agents[r.turn.agent].Name == link.AgentCustom)
}

// measure takes a reply's input for the context, as Claude Code does.
func (r *run) measure(reply gateway.Reply) {
	tokens := reply.Usage.Total() - reply.Usage.Output
	r.mu.Lock()
	if tokens == 0 || reply.Trouble != nil || !r.isOwn(reply.Marked) {
		r.mu.Unlock()
		return
	}
	reading, alert := r.turn.gauge.Take(gauge.Sample{Time: time.Now(), Tokens: tokens}, cmp.Or(r.Config.ContextWindow, gauge.WindowOf(reply.Model)))
	r.turn.latest = reading
	r.mu.Unlock()
	if r.emit(event.ContextUsed{Reading: reading}); alert {
		r.emit(event.ContextAlert{Reading: reading})
	}
}

// mustYield is asked at an agent's next request, which comes when its tools have
// finished. So any agent can be ended at a tool boundary.
func (r *run) mustYield(marked bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isOwn(marked) || r.turn.gauge.Reached < gauge.Yield {
		return false
	}
	r.turn.yielded = true
	return true
}

// nudge is asked by an agent's hook, which can end it more gently.
func (r *run) nudge() link.Nudge {
	if r.mustYield(true) {
		return link.Nudge{End: true, Say: errContextFull.Error()}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t := &r.turn
	if t.gauge.Reached < gauge.WrapUp || t.advised {
		return link.Nudge{}
	}
	t.advised = true
	return link.Nudge{Say: fmt.Sprintf("Your context is %d%% full, and at %d%% your turn will be ended. Wrap up: finish the step at hand, "+
		"start nothing large, and append your notes to the progress file. Then end your last message with \"The feature is finished.\" if all of it is, "+
		"or else with <handoff>what is done, and what is to do next</handoff>, and a fresh agent goes on from there.", t.gauge.Peak, r.Config.ContextLevels[gauge.WrapUp])}
}

var (
	saysDone = lazy.Regexp(`(?i)\b(done|finished|complete|completed)\b`)
	saysMore = lazy.Regexp(`(?i)(\bnot|n['’]t|\bhalf|\bpartly|\bpartially)\W+(\w+\W+){0,2}(done|finished|complete)|\b(yet|remain\w*|next|to ?do|still|left|unfinished|incomplete|handoff|wrapping up)\b`)
)

// leavesWork takes an agent that was told to wrap up for unfinished, unless it
// plainly says otherwise. To err that way costs one more agent; to err the other
// marks half a feature done.
func (l load) leavesWork(lastWords string) bool {
	lastWords = strings.TrimRight(lastWords, " \n*_\"")
	finished := strings.HasSuffix(lastWords, "The feature is finished.") || saysDone.MatchString(lastWords) && !saysMore.MatchString(lastWords)
	return l.yielded || l.advised && !finished
}

// isFull reports whether the agent is to be ended at once.
func (r *run) isFull() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	full := r.turn.gauge.Reached == gauge.Full
	r.turn.yielded = r.turn.yielded || full
	return full
}

// checkpoint saves the work and returns its handoff, or "" if the feature has had its share.
func (r *run) checkpoint(tree string, pack *upload) (string, error) {
	it, t := r.current, r.lastTurn()
	if it == nil {
		return "", errNoIteration
	}
	if r.checkpoints[it.feature.Key()] >= r.Config.MaxCheckpoints {
		it.blocked = "it has filled more contexts than max_checkpoints allows; split it into smaller features"
		return "", nil
	}
	r.checkpoints[it.feature.Key()]++
	h := checkpoint.Handoff{
		Time: time.Now(), Run: r.id, Iteration: it.number, Number: r.checkpoints[it.feature.Key()], Feature: it.feature,
		Level: max(t.gauge.Reached, gauge.WrapUp), Percent: t.gauge.Peak, Branch: r.branchName(), Base: git.Short(r.base),
		LastWords: t.lastWords, Notes: it.notes, LastCalls: t.lastCalls, FailedGates: t.failedGates,
	}
	if err := r.saveCheckpoint(&h, tree, pack); err != nil {
		return "", err
	}
	document := h.Markdown()
	name := fmt.Sprintf("%s/%d-%s-handoff-%d.md", r.id, it.number, repo.Slug(it.feature.ID, 30), h.Number)
	if err := r.State.Write(folder.File{Name: "handoffs/" + name, Data: []byte(document)}); err != nil {
		return "", err
	}
	r.emit(event.CheckpointSaved{Level: h.Level, Percent: h.Percent, Ref: h.Ref, Handoff: r.State.Path("handoffs/" + name)})
	r.remember(func(m *memory.DB) error {
		return m.AddCheckpoint(memory.Checkpoint{
			Session: t.session, Feature: it.feature.ID, Level: int(h.Level), Percent: h.Percent, Ref: h.Ref, Handoff: document, Files: h.Files,
		})
	})
	r.tellLinear(it.feature, document)
	return document, nil
}

// saveCheckpoint makes no ref for a tree that is the base's or has one already.
func (r *run) saveCheckpoint(h *checkpoint.Handoff, tree string, pack io.Reader) (err error) {
	it := r.current
	if err := r.Repo.Receive(r.lasting, r.base, tree, pack); err != nil {
		return err
	}
	if h.Files, err = r.Repo.Changed(r.lasting, r.base, tree); err != nil || len(h.Files) == 0 {
		return err
	}
	if tree != it.checkpointTree {
		name := fmt.Sprintf("%s/%d-%s-%s", r.id, it.number, repo.Slug(it.feature.ID, 30), event.WhyCheckpoint)
		subject := fmt.Sprintf("[WIP] %s - checkpoint (L%d at %d%%)\n", text.Line(it.feature.ID+" "+it.feature.Description, 200), h.Level, h.Percent)
		saved := event.WorkSaved{Why: event.WhyCheckpoint}
		if saved.Ref, saved.Commit, err = r.Repo.Keep(r.lasting, name, tree, r.base, subject); err != nil {
			return err
		}
		it.checkpointTree, it.checkpointRef = tree, saved.Ref
		r.emit(saved)
	}
	h.Ref = it.checkpointRef
	return nil
}
