package run

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// Bounds that keep a handoff under about 8 KB.
const (
	maxHandoffFiles = 40
	maxHandoffWords = 2 << 10
)

// A handoff is the document from which a fresh agent takes over a feature whose last agent ran short
// of context. Its fields are exported for the template.
type handoff struct {
	Time              time.Time
	Run               string
	Iteration, Number int
	Feature           plan.Feature
	Level             gauge.Level
	Percent           int

	Branch, Base string
	Ref          string   // empty if nothing has changed
	Files        []string // that differ from Base

	// These come from the agent, and may say anything.
	FinalMessage, Notes string
	LastCalls           []string
	FailedGates         []string
}

var (
	//go:embed handoff.md
	handoffLayout   string
	handoffTemplate = template.Must(template.New("handoff").Funcs(template.FuncMap{
		"line":   func(s string) string { return text.Line(s, 200) },
		"quote":  func(s string) string { return text.Indent(text.TrimMiddle(s, maxHandoffWords), "    ") },
		"string": strconv.Quote,
		"list":   text.List,
		"first":  func(names []string) []string { return names[:min(len(names), maxHandoffFiles)] },
		"more":   func(names []string) int { return max(len(names)-maxHandoffFiles, 0) },
	}).Parse(handoffLayout))
)

func (h handoff) markdown() string {
	var b strings.Builder
	_ = handoffTemplate.Execute(&b, h) // the test shows that it cannot fail
	return b.String()
}
