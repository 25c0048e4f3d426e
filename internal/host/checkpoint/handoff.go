// Package checkpoint writes the document from which a fresh agent takes over a
// feature whose last agent ran short of context.
package checkpoint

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

// Bounds that keep a document under about 8 KB.
const (
	maxFiles = 40
	maxWords = 2 << 10
)

// A Handoff is where the work stands.
type Handoff struct {
	Time              time.Time
	Run               string
	Iteration, Number int
	Feature           plan.Feature
	Level             gauge.Level
	Percent           int

	Branch, Base string
	Ref          string   // empty if nothing has changed
	Files        []string // that differ from Base

	// These are the agent's, and may say anything.
	LastWords, Notes string
	LastCalls        []string
	FailedGates      []string
}

var (
	//go:embed handoff.md
	layout   string
	document = template.Must(template.New("handoff").Funcs(template.FuncMap{
		"line":   func(s string) string { return text.Line(s, 200) },
		"quote":  func(s string) string { return text.Indent(text.Trim(s, maxWords), "    ") },
		"string": strconv.Quote,
		"list":   text.List,
		"first":  func(names []string) []string { return names[:min(len(names), maxFiles)] },
		"more":   func(names []string) int { return max(len(names)-maxFiles, 0) },
	}).Parse(layout))
)

// Markdown returns the document.
func (h Handoff) Markdown() string {
	var b strings.Builder
	_ = document.Execute(&b, h) // the test shows that it cannot fail
	return b.String()
}
