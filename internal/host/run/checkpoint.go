package run

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/run/linear"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// linearGrace is the time that a handoff still has to reach Linear once the run is ending.
const linearGrace = 3 * time.Second

// checkpoints counts how often each feature has filled an agent's context, and posts the handoffs.
// The scheduler's lock guards it. The zero value is ready.
type checkpoints struct {
	counts  map[string]int // by the feature's key
	posting sync.WaitGroup
}

// add returns the number of a feature's next checkpoint, or 0 if it has had as many as limit.
func (c *checkpoints) add(feature plan.Feature, limit int) int {
	if c.counts[feature.Key()] >= limit {
		return 0
	}
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[feature.Key()]++
	return c.counts[feature.Key()]
}

// checkpoint saves the work of an agent whose context is full. It returns the handoff for a fresh agent,
// or "" if the feature has had its share.
func (w *worker) checkpoint(tree string, pack *branch.Pack) (string, error) {
	it := w.current
	if it == nil {
		return "", branch.ErrNoIteration
	}
	number := w.checkpoints.add(it.feature, w.cmd.Config.MaxCheckpoints)
	if number == 0 {
		it.blocked = "it has filled more contexts than max_checkpoints allows; split it into smaller features"
		return "", nil
	}
	last, fullness := w.turns.LastTurn()
	level := max(fullness.Reached, gauge.WrapUp)
	title := text.Line(it.feature.ID+" "+it.feature.Description, 200)
	message := fmt.Sprintf("[WIP] %s - checkpoint (L%d at %d%%)\n", title, level, fullness.Peak)
	ref, changed, err := w.saver.SaveCheckpoint(tree, message, pack)
	if err != nil {
		return "", err
	}

	document := handoff{
		Time:         time.Now(),
		Run:          w.cmd.ID,
		Iteration:    it.number,
		Number:       number,
		Feature:      it.feature,
		Level:        level,
		Percent:      fullness.Peak,
		Branch:       w.branch.Name(),
		Base:         git.Short(w.saver.Base),
		Ref:          ref,
		Files:        changed,
		FinalMessage: last.FinalMessage,
		Notes:        it.notes,
		LastCalls:    last.LastCalls,
		FailedGates:  last.FailedGates,
	}.markdown()
	name := fmt.Sprintf("handoffs/%s/%d-%s-handoff-%d.md", w.cmd.ID, it.number, repo.Slug(it.feature.ID, 30), number)
	if err := w.cmd.State.Write(folder.File{Name: name, Data: []byte(document)}); err != nil {
		return "", err
	}
	w.cmd.Emit(event.CheckpointSaved{Level: level, Percent: fullness.Peak, Ref: ref, Handoff: w.cmd.State.Path(name)})
	w.memory.Use(func(db *memory.DB) error {
		return db.AddCheckpoint(memory.Checkpoint{
			Session: last.Session,
			Feature: it.feature.ID,
			Level:   int(level),
			Percent: fullness.Peak,
			Ref:     ref,
			Handoff: document,
			Files:   changed,
		})
	})
	issues := linear.Candidates(it.feature, w.branch.Name())
	w.checkpoints.posting.Go(func() { postToLinear(w.cmd, w.memory, it.feature, issues, document) })
	return document, nil
}

// postToLinear posts a handoff on the first of the issues that exists, if Linear is set up. A failure
// is a warning.
func postToLinear(cmd *command.Command, m *turn.Memory, f plan.Feature, issues []string, document string) {
	client := linear.New(cmd.Config.Linear)
	if client == nil || len(issues) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(cmd.LastingCtx)
	defer cancel()
	stopWatching := context.AfterFunc(cmd.Ctx, func() { time.AfterFunc(linearGrace, cancel) })
	defer stopWatching()

	issue, err := client.Handoff(ctx, issues, document)
	switch {
	case err != nil:
		cmd.Warnf("Linear: %v", err)
	case issue == "" && linear.NamedIssue(f) != "":
		cmd.Warnf("Linear has no issue %s for the handoff", linear.NamedIssue(f))
	}
	if issue == "" {
		return
	}
	cmd.Infof("The handoff is posted to %s in Linear", issue)
	m.Observe(memory.Observation{
		Type:    memory.LinearSync,
		Title:   "A handoff was posted to " + issue,
		Feature: f.ID,
		Source:  memory.Loop,
	})
}
