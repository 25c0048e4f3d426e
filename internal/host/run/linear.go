package run

import (
	"context"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/checkpoint/linear"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// linearGrace is the time that a handoff still has to get there once the run is ending.
const linearGrace = 3 * time.Second

// tellLinear posts a handoff in the background. A failure is a warning.
func (r *run) tellLinear(f plan.Feature, handoff string) {
	client, candidates := linear.New(r.Config.Linear), linear.Candidates(f, r.branchName())
	if client == nil || len(candidates) == 0 {
		return
	}
	r.telling.Go(func() {
		ctx, cancel := context.WithCancel(r.lasting)
		defer cancel()
		defer context.AfterFunc(r.stopping, func() { time.AfterFunc(linearGrace, cancel) })()
		issue, err := client.Handoff(ctx, candidates, handoff)
		switch {
		case err != nil:
			r.noticef(event.Warning, "Linear: %v", err)
		case issue == "" && linear.Named(f) != "":
			r.noticef(event.Warning, "Linear has no issue %s for the handoff", linear.Named(f))
		}
		if issue == "" {
			return
		}
		r.noticef(event.Info, "The handoff is posted to %s in Linear", issue)
		r.remember(func(m *memory.DB) error {
			_, err := m.Observe(memory.Observation{Type: memory.LinearSync, Title: "A handoff was posted to " + issue, Feature: f.ID, Source: memory.Loop})
			return err
		})
	})
}
