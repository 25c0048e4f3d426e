package plugin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
)

const barCells = 10

// A colour is an ANSI code.
type colour int

const (
	plain  colour = 0
	red    colour = 31
	green  colour = 32
	yellow colour = 33
)

// A part is one item of the status line.
type part struct {
	words string
	colour
}

var readiness = map[gauge.Level]part{
	gauge.Normal:  {"no checkpoint needed", green},
	gauge.WrapUp:  {"checkpoint soon", yellow},
	gauge.EndTurn: {"checkpoint now", red},
	gauge.Full:    {"checkpoint overdue", red},
}

// StatusLine returns the line that Claude Code shows below its prompt, given its JSON input. What
// cannot be found out is left out.
func StatusLine(ctx context.Context, input []byte, coloured bool) string {
	settings := config.Config{ContextLevels: gauge.DefaultLevels}
	var ofProject []part
	if p, err := Find(ctx, gjson.GetBytes(input, "[workspace.current_dir,cwd].0").Str); err == nil {
		settings, _ = config.Load(p.Dir, string(p.Dir), &pflag.FlagSet{}) // a setting at fault keeps its default
		ofProject = projectParts(p)
	}
	var shown []string
	for _, p := range append(contextParts(gjson.GetBytes(input, "context_window"), settings), ofProject...) {
		p.words = text.Line(p.words, 80)
		if coloured && p.colour != plain {
			p.words = fmt.Sprintf("\x1b[%dm%s\x1b[0m", p.colour, p.words)
		}
		shown = append(shown, p.words)
	}
	return strings.Join(shown, " | ")
}

// contextParts are a bar that shows how full the context is, and whether a checkpoint is due.
func contextParts(window gjson.Result, settings config.Config) []part {
	used := window.Get("used_percentage")
	if used.Type != gjson.Number { // until the first reply
		return []part{{strings.Repeat("░", barCells) + " --%", plain}}
	}
	percent := used.Int()
	if tokens := requestTokens(window.Get("current_usage")); tokens > 0 && settings.ContextWindow > 0 {
		percent = tokens * 100 / settings.ContextWindow
	}
	percent = min(max(percent, 0), 100)
	level := settings.ContextLevels.Of(int(percent))
	filled := int(percent) * barCells / 100
	bar := strings.Repeat("█", filled) + strings.Repeat("░", barCells-filled)
	return []part{{fmt.Sprintf("%s %d%% L%d", bar, percent, level), readiness[level].colour}, readiness[level]}
}

// projectParts are a live run's iteration, and the later of the loop's and the hook's results.
func projectParts(p Project) (parts []part) {
	last := p.lastGates()
	if l, err := ledger.OpenExisting(p.State.Ledger()); err == nil {
		defer l.Close()
		if run := status.LiveRun(p.State, l); run != "" {
			at, _ := l.Latest(run, event.IterationStarted{})
			words := fmt.Sprintf("iteration %d (%s)", at.Iteration, cmp.Or(at.Feature, "starting"))
			parts = append(parts, part{words, plain})
		}
		if gates, _ := ledger.Last[event.GatesFinished](l); gates != nil && gates.Time.After(last.Time) {
			last = lastGates{Time: gates.Time, Failed: gates.Payload.Results.Blocking().Names()}
		}
	}
	switch {
	case len(last.Failed) > 0:
		parts = append(parts, part{"gates failed: " + text.List(last.Failed), red})
	case !last.Time.IsZero():
		parts = append(parts, part{"gates passed", green})
	}
	return parts
}
