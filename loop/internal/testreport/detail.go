package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	detailHead   = 16  // lines kept from the start
	detailTail   = 6   // lines kept from the end
	detailWidth  = 200 // bytes kept of a line
	detailFrames = 3   // stack frames kept
)

// A detail keeps the first and last lines about a failure. A nil one keeps
// nothing.
type detail struct {
	lines  []string
	frames int
	cut    bool // lines were dropped between the head and the tail
}

var (
	stackFrame = lazy.Regexp(`(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+\)?(?: \{)?$|\(<anonymous>\)(?: \{)?$`)
	// excerpt matches the source that Jest and Vitest show around the failing line.
	excerpt = lazy.Regexp(`^ +\d* ?\|(?: |$)`)
)

// add takes a line, unless it is blank, quoted source, or a stack frame that is not one of the project's first few.
func (d *detail) add(line string) {
	if d == nil || strings.TrimSpace(line) == "" || strings.Contains(line, "|") && excerpt.MatchString(line) {
		return
	}
	if strings.ContainsAny(line, ":<") && stackFrame.MatchString(line[max(len(line)-detailWidth/2, 0):]) {
		if isLibraryFrame(line) || d.frames == detailFrames {
			return
		}
		d.frames++
	}
	if len(d.lines) == detailHead+detailTail {
		d.lines = slices.Delete(d.lines, detailHead, detailHead+1)
		d.cut = true
	}
	d.lines = append(d.lines, strings.Clone(text.Head(line, detailWidth)))
}

func isLibraryFrame(line string) bool {
	return strings.Contains(line, "node_modules/") ||
		strings.Contains(line, "node:") ||
		strings.Contains(line, "(<anonymous>)")
}

func (d *detail) empty() bool { return d == nil || len(d.lines) == 0 }

// addAll adds what another detail holds.
func (d *detail) addAll(other *detail) {
	if d == nil || other == nil {
		return
	}
	for _, line := range other.lines {
		d.add(line)
	}
	d.cut = d.cut || other.cut
}

func (d *detail) String() string {
	if d.empty() {
		return ""
	}
	margin := detailWidth
	for _, line := range d.lines {
		indent, _ := splitIndent(line)
		margin = min(margin, indent)
	}
	var lines []string
	for i, line := range d.lines {
		if d.cut && i == detailHead {
			lines = append(lines, "[...]")
		}
		lines = append(lines, line[margin:])
	}
	return text.Clean(strings.Join(lines, "\n"))
}

// recentLines keeps the last few lines, for tools that print a failure's reason before they name the failure.
type recentLines struct {
	lines [24]string
	count int
}

func (r *recentLines) add(line string) {
	r.lines[r.count%len(r.lines)] = line
	r.count++
}

func (r *recentLines) clear() { r.count = 0 }

func (r *recentLines) copyTo(d *detail) {
	for i := max(r.count-len(r.lines), 0); i < r.count; i++ {
		d.add(r.lines[i%len(r.lines)])
	}
}
