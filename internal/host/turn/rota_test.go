package turn

import (
	"fmt"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var now = time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC)

func TestPauses(t *testing.T) {
	for want, trouble := range map[string]model.Trouble{
		"[2s 4s 8s] 5m0s":               {Kind: model.Outage},
		"[10s 20s 40s] 15m0s":           {Kind: model.Limited, Reset: now.Add(-time.Hour)},
		"[3s 3s 4s] 5m0s":               {Kind: model.Limited, Reset: now.Add(2 * time.Second)},
		"[3h0m1s 3h0m1s 3h0m1s] 3h0m1s": {Kind: model.Limited, Reset: now.Add(3 * time.Hour)},
	} {
		r := New(1)
		var pauses []time.Duration
		for range 100 {
			r.Bench(0, trouble, now)
			pauses = append(pauses, r.Next(now).From.Sub(now))
		}
		Equal(t, "the first pauses, and the hundredth", fmt.Sprint(pauses[:3], pauses[99]), want)

		r.Worked(0)
		r.Bench(0, trouble, now)
		Equal(t, "the pause once it has worked", r.Next(now).From.Sub(now), pauses[0])
	}
}

func TestFallbackWorksOnlyWhileTheFirstCannot(t *testing.T) {
	limited := func(d time.Duration) model.Trouble { return model.Trouble{Kind: model.Limited, Reset: now.Add(d)} }
	r := New(2)
	Equal(t, "at first", r.Next(now).Agent, 0)
	r.Bench(0, limited(2*time.Hour), now)
	Equal(t, "while the first is limited", r.Next(now), Slot{Agent: 1})
	r.Bench(1, limited(time.Hour), now)
	Equal(t, "when both are", r.Next(now).From, now.Add(time.Hour+time.Second))
	Equal(t, "when neither is", r.Next(now.Add(3*time.Hour)).Agent, 0)
}

func TestTroubleThatAnotherBoxHasMetIsNoNews(t *testing.T) {
	r, outage := New(1), model.Trouble{Kind: model.Outage}
	turn := r.Next(now)
	Equal(t, "for the first box", r.IsNews(turn, outage), true)
	r.Bench(0, outage, now)
	Equal(t, "for the second", r.IsNews(turn, outage), false)
	Equal(t, "with a later reset", r.IsNews(turn, model.Trouble{Kind: model.Limited, Reset: now.Add(time.Hour)}), true)
	Equal(t, "after the wait", r.IsNews(r.Next(now.Add(time.Minute)), outage), true)
}
