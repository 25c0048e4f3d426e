package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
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
	context                    string
	gates                      []gateMark
}

type gateMark struct{ name, mark string }

// The marks of a gate that has no result yet.
const pending, underWay = "○", "●"

var markColours = map[string]colour{pending: faint, underWay: yellow, "✓": green, "✗": red}

// pendingGates are those that it has seen, none of which has run on the files as they are now.
func (a *activity) pendingGates() (gates []gateMark) {
	for _, g := range a.gates {
		gates = append(gates, gateMark{g.name, pending})
	}
	return gates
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
		*a = activity{feature: e.Feature, kind: p.FeatureType, description: p.Description, phase: "starting", gates: a.pendingGates()}
	case event.AttemptStarted:
		if a.phase, a.gates, a.context = "agent", a.pendingGates(), ""; p.Attempt > 1 {
			a.attempt = fmt.Sprintf("fix %d of %d", p.Attempt-1, p.Of-1)
		}
	case event.ContextUsed:
		a.context = fmt.Sprintf("context %d%%", p.Percent)
	case event.WaitStarted:
		a.until = p.Until
	case event.WaitFinished:
		a.until = time.Time{}
	case event.GateStarted:
		a.phase = cmp.Or(stagePhases[p.Stage], "gates")
		a.setGate(p.Stage, gateMark{p.Gate, underWay})
	case event.GateFinished:
		a.setGate(p.Stage, gateMark{p.Gate, p.Mark()})
	case event.IterationQueued:
		a.phase = "waiting to land"
	case event.IterationMerged:
		a.phase, a.gates = "merging", a.pendingGates()
	case event.IterationAccepted, event.IterationRejected:
		*a = activity{phase: "idle", gates: a.gates}
	case event.BoxLost:
		*a = activity{phase: "being replaced"}
	case event.VerifyStarted:
		*a = activity{phase: "verifying"}
	}
}

func (a *activity) setGate(stage event.Stage, g gateMark) {
	switch i := slices.IndexFunc(a.gates, func(known gateMark) bool { return known.name == g.name }); {
	case stage == event.StageOldCode: // where failing is right
	case i >= 0:
		a.gates[i] = g
	default:
		a.gates = append(a.gates, g)
	}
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
				h.paint(faint, fmt.Sprint("#", box)), h.paint(bold, text.Line(a.feature, 20)), join(h.state(a), h.gates(a)), h.paint(faint, text.Line(a.description, 200)))))
		}
		if hidden := len(boxes) - len(shown); hidden > 0 {
			lines = append(lines, h.paint(faint, fmt.Sprintf("and %d more", hidden)))
		}
	} else {
		a, feature := h.boxes[0], h.paint(faint, "No feature at the moment")
		if a.feature != "" {
			feature = fmt.Sprintf("%s (%s) %s", h.paint(bold, text.Line(a.feature, 20)), text.Line(a.kind, 20), text.Line(a.description, 300))
		}
		if lines = append(lines, feature, h.state(a)); columns < 80 {
			lines = append(lines, h.gates(a))
		} else {
			lines[len(lines)-1] = join(h.state(a), h.gates(a))
		}
	}
	for i, line := range lines {
		lines[i] = truncate(line, columns)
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
	return join(time.Since(h.began).Round(time.Second).String()+" elapsed", cost, text.Line(h.branch, 200))
}

func (h *header) state(a *activity) string {
	phase := h.paint(blue, a.phase)
	if left := time.Until(a.until); left > 0 {
		phase = h.paint(yellow, "waiting "+left.Round(time.Second).String())
	}
	return join(phase, a.attempt, a.context)
}

func (h *header) gates(a *activity) string {
	var gates []string
	for _, g := range a.gates {
		gates = append(gates, h.paint(markColours[g.mark], g.mark)+" "+text.Line(g.name, 30))
	}
	return strings.Join(gates, "  ")
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " | ")
}
