package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/text"
)

// A header is where a run stands, by its events so far.
type header struct {
	palette

	mu       sync.Mutex // the screen reads in its own time
	began    time.Time
	counts   plan.Counts
	parallel bool
	spent    event.Spent
	branch   string
	boxes    map[int]*activity
}

// An activity is what one box is doing.
type activity struct {
	feature, kind, description string
	phase, attempt             string
	until                      time.Time // of a wait
	context                    int       // in percent
	gates                      []event.GateFinished
	running                    map[string]bool
}

var stagePhases = map[event.Stage]string{
	event.StageBaseline: "baseline", event.StageClean: "clean box", event.StageRestore: "installing", event.StageOldCode: "proving the bug",
}

func (h *header) add(e event.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p := e.Payload.(type) {
	case event.RunStarted:
		h.began, h.counts, h.parallel, h.boxes = e.Time, p.Counts, p.Parallel > 1, map[int]*activity{}
	case event.IterationStarted:
		h.counts = p.Counts
	case event.IterationAccepted:
		if e.Feature != plan.Repair().ID {
			h.counts.Done++
		}
	case event.FeatureBlocked:
		h.counts.Blocked++
	case event.FeatureAdded, event.VerifyFiled:
		h.counts.Total++
	case event.BranchCreated:
		h.branch = p.Branch
	case event.ModelReplied:
		h.spent.Add(p.Spent())
	}
	if h.boxes == nil {
		return
	}
	if h.boxes[e.Box] == nil {
		h.boxes[e.Box] = &activity{phase: "starting"}
	}
	h.boxes[e.Box].add(e)
}

func (a *activity) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.ImageProgress:
		a.phase = "building the image"
	case event.BoxStarted:
		a.phase = cmp.Or(map[bool]string{true: "verifying"}[p.Role != "" && !p.Clean], "starting")
	case event.IterationStarted:
		*a = activity{feature: e.Feature, kind: p.FeatureType, description: p.Description, phase: "starting"}
	case event.AttemptStarted:
		if a.phase, a.gates, a.context = "agent", nil, 0; p.Attempt > 1 {
			a.attempt = fmt.Sprintf("fix %d of %d", p.Attempt-1, p.Of-1)
		}
	case event.ContextUsed:
		a.context = p.Percent
	case event.WaitStarted:
		a.until = p.Until
	case event.WaitFinished:
		a.until = time.Time{}
	case event.GateStarted:
		a.phase = cmp.Or(stagePhases[p.Stage], "gates")
		a.setGate(event.GateFinished{Gate: p.Gate}, true)
	case event.GateFinished:
		if p.Stage != event.StageOldCode { // where failing is right
			a.setGate(p, false)
		}
	case event.IterationQueued:
		a.phase = "waiting to land"
	case event.IterationMerged:
		a.phase, a.gates = "merging", nil
	case event.IterationAccepted, event.IterationRejected:
		*a = activity{phase: "idle"}
	case event.BoxLost:
		*a = activity{phase: "being replaced"}
	case event.VerifyStarted:
		*a = activity{phase: "verifying"}
	}
}

func (a *activity) setGate(g event.GateFinished, running bool) {
	if i := slices.IndexFunc(a.gates, func(known event.GateFinished) bool { return known.Gate == g.Gate }); i >= 0 {
		a.gates[i] = g
	} else {
		a.gates = append(a.gates, g)
	}
	if a.running == nil {
		a.running = map[string]bool{}
	}
	a.running[g.Gate] = running
}

// lines returns the header for a screen of this size. None is wider than that.
func (h *header) lines(columns, rows int) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	lines := []string{h.progress(columns), h.totals()}
	boxes := slices.Sorted(maps.Keys(h.boxes))
	if h.parallel && len(boxes) > 1 { // the first is the run's own, from before there were boxes
		boxes = boxes[1:]
		shown := boxes[:min(len(boxes), rows/2-4)]
		for _, box := range shown {
			a := h.boxes[box]
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s  %s",
				h.paint(faint, fmt.Sprint("#", box)), h.paint(bold, text.Line(a.feature, 20)), h.state(a), h.paint(faint, text.Line(a.description, 200)))))
		}
		if hidden := len(boxes) - len(shown); hidden > 0 {
			lines = append(lines, h.paint(faint, fmt.Sprintf("and %d more", hidden)))
		}
	} else {
		a, feature := h.boxes[0], h.paint(faint, "No feature at the moment")
		if a.feature != "" {
			feature = fmt.Sprintf("%s (%s) %s", h.paint(bold, text.Line(a.feature, 20)), text.Line(a.kind, 20), text.Line(a.description, 300))
		}
		lines = append(lines, feature, h.state(a))
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, columns, "…")
	}
	// One column short, so that a terminal which is made wider has nothing to join.
	return append(lines, h.paint(faint, strings.Repeat("─", columns-1)))
}

func (h *header) progress(columns int) string {
	c := h.counts
	total := max(c.Total-c.Skipped, 1)
	words := fmt.Sprintf("%d/%d (%d%%) complete | %d blocked | %d remaining", c.Done, total, 100*c.Done/total, c.Blocked, c.Remaining())
	width := min(columns-len(words)-3, 30)
	if width < 5 {
		return h.paint(bold, words)
	}
	done := min(width*c.Done/total, width)
	return h.paint(bold, words) + "  " + h.paint(green, strings.Repeat("━", done)) + h.paint(faint, strings.Repeat("┄", width-done))
}

func (h *header) totals() string {
	cost := text.Dollars(h.spent.CostUSD)
	if h.spent.Incomplete {
		cost = "at least " + cost
	}
	return strings.TrimSuffix(fmt.Sprintf("%s elapsed | %s | %s", time.Since(h.began).Round(time.Second), cost, text.Line(h.branch, 200)), " | ")
}

func (h *header) state(a *activity) string {
	phase := h.paint(blue, a.phase)
	if left := time.Until(a.until); left > 0 {
		phase = h.paint(yellow, "waiting "+left.Round(time.Second).String())
	}
	parts := []string{phase, a.attempt}
	if a.context > 0 {
		parts = append(parts, fmt.Sprintf("context %d%%", a.context))
	}
	var gates []string
	for _, g := range a.gates {
		mark := h.paint(map[string]colour{"✓": green, "✗": red}[g.Mark()], g.Mark())
		if a.running[g.Gate] {
			mark = h.paint(yellow, "●")
		}
		gates = append(gates, mark+" "+text.Line(g.Gate, 30))
	}
	return strings.Join(slices.DeleteFunc(append(parts, strings.Join(gates, "  ")), func(part string) bool { return part == "" }), " | ")
}
