package terminal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestHeaderShowsTheOneBox(t *testing.T) {
	var h header
	counts := plan.Counts{Total: 4, Done: 1}
	for _, payload := range []event.Payload{
		event.RunStarted{},
		event.IterationStarted{FeatureType: "bug", Description: "Sums", Counts: counts},
		event.AttemptStarted{Attempt: 2, Of: 3},
		event.GateFinished{Gate: "lint", Passed: true},
		event.GateFinished{Gate: "lint", Stage: event.StageOldCode},
		event.GateStarted{Gate: "test"},
	} {
		h.add(event.Event{Time: time.Now(), Feature: "001", Payload: payload})
	}
	wide := h.lines(100, 24)
	Contains(t, wide[0], "1/4 (25%) complete | 0 blocked | 3 remaining")
	Equal(t, "wide", strings.Join(wide[2:4], "\n"), "001 (bug) Sums\ngates | fix 1 of 2 | ✓ lint  ● test")
	narrow := h.lines(20, 24)
	Equal(t, "the progress is cut", narrow[0], "1/4 (25%) complete …")
	Equal(t, "narrow", strings.Join(narrow[3:5], "\n"), "gates | fix 1 of 2\n✓ lint  ● test")
}

func TestHeaderCountsTheBoxesThatDoNotFit(t *testing.T) {
	var h header
	h.add(event.Event{Time: time.Now(), Payload: event.RunStarted{Parallel: 3}})
	for box := 1; box <= 3; box++ {
		started := event.IterationStarted{Description: "Sums"}
		h.add(event.Event{Box: box, Feature: fmt.Sprint("f", box), Payload: started})
	}
	boxes := h.lines(80, 12)[2:5]
	Equal(t, "the boxes", strings.Join(boxes, "\n"), "#1 f1 starting  Sums\n#2 f2 starting  Sums\nand 1 more")
}
