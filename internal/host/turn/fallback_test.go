package turn

import (
	"fmt"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var now = time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC)

// fail has an agent meet trouble in a turn that began with all that was known then.
func fail(f *fallback, agent int, trouble model.Trouble) { f.failed(f.agents[agent], trouble, now) }

func TestPauses(t *testing.T) {
	for want, trouble := range map[string]model.Trouble{
		"[2s 4s 8s] 5m0s":               {Kind: model.Outage},
		"[10s 20s 40s] 15m0s":           {Kind: model.Limited, Reset: now.Add(-time.Hour)},
		"[3s 3s 4s] 5m0s":               {Kind: model.Limited, Reset: now.Add(2 * time.Second)},
		"[3h0m1s 3h0m1s 3h0m1s] 3h0m1s": {Kind: model.Limited, Reset: now.Add(3 * time.Hour)},
	} {
		f := newFallback(1)
		var pauses []time.Duration
		for range 100 {
			fail(f, 0, trouble)
			pauses = append(pauses, f.next([]int{0}, now).from.Sub(now))
		}
		Equal(t, "the first pauses, and the hundredth", fmt.Sprint(pauses[:3], pauses[99]), want)

		f.worked(0)
		fail(f, 0, trouble)
		Equal(t, "the pause once it has worked", f.next([]int{0}, now).from.Sub(now), pauses[0])
	}
}

func TestFallbackWorksOnlyWhileTheFirstCannot(t *testing.T) {
	limited := func(d time.Duration) model.Trouble { return model.Trouble{Kind: model.Limited, Reset: now.Add(d)} }
	f := newFallback(2)
	Equal(t, "at first", f.next([]int{0, 1}, now).agent, 0)
	fail(f, 0, limited(2*time.Hour))
	Equal(t, "while the first is limited", f.next([]int{0, 1}, now), availability{agent: 1})
	fail(f, 1, limited(time.Hour))
	Equal(t, "when both are", f.next([]int{0, 1}, now).from, now.Add(time.Hour+time.Second))
	Equal(t, "when neither is", f.next([]int{0, 1}, now.Add(3*time.Hour)).agent, 0)
}

func TestTroubleThatAnotherBoxHasMetCountsOnce(t *testing.T) {
	f, outage := newFallback(1), model.Trouble{Kind: model.Outage}
	began := f.next([]int{0}, now)
	f.failed(began, outage, now)
	Equal(t, "failures after the first box", f.of(0).failures, 1)
	f.failed(began, outage, now)
	Equal(t, "after the second", f.of(0).failures, 1)
	f.failed(began, model.Trouble{Kind: model.Limited, Reset: now.Add(time.Hour)}, now)
	Equal(t, "after one that has heard of a later reset", f.of(0).failures, 2)
	f.failed(f.next([]int{0}, now.Add(2*time.Hour)), outage, now)
	Equal(t, "after a turn that followed the wait", f.of(0).failures, 3)
}
