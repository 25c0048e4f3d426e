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

// A header is the lines at the top of a terminal that show where a run stands. It follows the run's
// events.
type header struct {
	palette

	mu       sync.Mutex // the screen reads the header from another goroutine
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
	until                      time.Time // the end of a wait
	context                    string
	gates                      []gateMark
}

type gateMark struct{ name, mark string }

// These are the marks of a gate that has no result yet.
const pending, underWay = "○", "●"

var markColours = map[string]colour{pending: faint, underWay: yellow, "✓": green, "✗": red}

// pendingGates returns the gates seen so far, marked as not yet run on the current files.
func (a *activity) pendingGates() []gateMark {
	var gates []gateMark
	for _, g := range a.gates {
		gates = append(gates, gateMark{g.name, pending})
	}
	return gates
}

var stagePhases = map[event.Stage]string{
	event.StageBaseline: "baseline",
	event.StageClean:    "clean box",
	event.StageRestore:  "installing",
	event.StagePinned:   "earlier tests",
	event.StageOldCode:  "proving",
	event.StageBroken:   "proving",
}

func (h *header) add(e event.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p := e.Payload.(type) {
	case event.RunStarted:
		h.began = e.Time
		h.counts = p.Counts
		h.parallel = p.Parallel > 1
		h.boxes = map[int]*activity{}
	case event.IterationStarted:
		h.counts = p.Counts
	case event.IterationAccepted:
		if e.Feature != plan.RepairFeature().ID {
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
		a.phase = "starting"
		if p.Role != "" && !p.Clean {
			a.phase = "verifying"
		}
	case event.IterationStarted:
		*a = activity{
			feature:     e.Feature,
			kind:        p.FeatureType,
			description: p.Description,
			phase:       "starting",
			gates:       a.pendingGates(),
		}
	case event.AttemptStarted:
		a.phase = "agent"
		a.gates = a.pendingGates()
		a.context = ""
		if p.Attempt > 1 {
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
	case event.ReviewStarted:
		a.phase = "review"
		a.context = ""
	case event.GatesFinished:
		for _, g := range p.Results.Blocking().Filter(event.GateFinished.IsExperiment) {
			a.setGate(p.Stage, gateMark{g.Gate, g.Mark()})
		}
	case event.IterationQueued:
		a.phase = "waiting to land"
	case event.IterationMerged:
		a.phase = "merging"
		a.gates = a.pendingGates()
	case event.IterationAccepted, event.IterationRejected:
		*a = activity{phase: "idle", gates: a.gates}
	case event.BoxLost:
		*a = activity{phase: "being replaced"}
	case event.VerifyStarted:
		*a = activity{phase: "verifying"}
	}
}

func (a *activity) setGate(stage event.Stage, g gateMark) {
	if stage.IsExperiment() {
		return // gates may rightly fail there, so their marks would mislead
	}
	i := slices.IndexFunc(a.gates, func(known gateMark) bool { return known.name == g.name })
	if i < 0 {
		a.gates = append(a.gates, g)
		return
	}
	a.gates[i] = g
}

// lines returns the header for a screen of this size. No line is wider than the screen.
func (h *header) lines(columns, rows int) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	lines := []string{h.progress(columns), h.totals()}
	boxes := slices.Sorted(maps.Keys(h.boxes))
	if h.parallel && len(boxes) > 1 {
		// The first entry has the run's own events, from before there were boxes.
		lines = append(lines, h.parallelLines(boxes[1:], rows)...)
	} else {
		lines = append(lines, h.singleLines(h.boxes[0], columns)...)
	}
	for i, line := range lines {
		lines[i] = truncate(line, columns)
	}
	// The rule is one column short, so that a terminal which is made wider does not join it to the next line.
	return append(lines, h.paint(faint, strings.Repeat("─", columns-1)))
}

// parallelLines returns a line for each box, as far as they fit in half of the screen.
func (h *header) parallelLines(boxes []int, rows int) []string {
	var lines []string
	shown := boxes[:min(len(boxes), rows/2-4)]
	for _, box := range shown {
		a := h.boxes[box]
		number := h.paint(faint, fmt.Sprint("#", box))
		feature := h.paint(bold, text.Line(a.feature, 20))
		description := h.paint(faint, text.Line(a.description, 200))
		line := fmt.Sprintf("%s %s %s  %s", number, feature, join(h.state(a), h.gates(a)), description)
		lines = append(lines, strings.TrimSpace(line))
	}
	if hidden := len(boxes) - len(shown); hidden > 0 {
		lines = append(lines, h.paint(faint, fmt.Sprintf("and %d more", hidden)))
	}
	return lines
}

// singleLines describes the box of a run that has only one.
func (h *header) singleLines(a *activity, columns int) []string {
	feature := h.paint(faint, "No feature at the moment")
	if a.feature != "" {
		id := h.paint(bold, text.Line(a.feature, 20))
		feature = fmt.Sprintf("%s (%s) %s", id, text.Line(a.kind, 20), text.Line(a.description, 300))
	}
	if columns < 80 {
		return []string{feature, h.state(a), h.gates(a)}
	}
	return []string{feature, join(h.state(a), h.gates(a))}
}

func (h *header) progress(columns int) string {
	c := h.counts
	total := max(c.Total-c.Skipped, 1)
	words := fmt.Sprintf("%d/%d (%d%%) complete | %d blocked | %d remaining",
		c.Done, total, 100*c.Done/total, c.Blocked, c.Remaining())
	width := min(columns-len(words)-3, 30)
	if width < 5 {
		return h.paint(bold, words)
	}
	done := min(width*c.Done/total, width)
	bar := h.paint(green, strings.Repeat("━", done)) + h.paint(faint, strings.Repeat("┄", width-done))
	return h.paint(bold, words) + "  " + bar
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
