package testreport

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	detailHead   = 16
	detailTail   = 6
	detailWidth  = 200
	detailFrames = 3
)

// A detail keeps the first and last lines about a failure. A nil one keeps
// nothing.
type detail struct {
	lines  []string
	frames int
	cut    bool
}

var (
	stackFrame = lazy.Regexp(`(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+\)?(?: \{)?$|\(<anonymous>\)(?: \{)?$`)
	// excerpt matches the source that Jest and Vitest show around the failing line.
	excerpt = lazy.Regexp(`^ +\d* ?\|(?: |$)`)
)

func (d *detail) add(line string) {
	if d == nil || strings.TrimSpace(line) == "" || strings.Contains(line, "|") && excerpt.MatchString(line) {
		return
	}
	if strings.ContainsAny(line, ":<") && stackFrame.MatchString(line[max(len(line)-detailWidth/2, 0):]) {
		foreign := strings.Contains(line, "node_modules/") || strings.Contains(line, "node:") || strings.Contains(line, "(<anonymous>)")
		if foreign || d.frames == detailFrames {
			return
		}
		d.frames++
	}
	if len(d.lines) == detailHead+detailTail {
		d.lines, d.cut = slices.Delete(d.lines, detailHead, detailHead+1), true
	}
	d.lines = append(d.lines, strings.Clone(text.Head(line, detailWidth)))
}

func (d *detail) empty() bool { return d == nil || len(d.lines) == 0 }

// take adds what another detail holds.
func (d *detail) take(other *detail) {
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
		indent, _ := indented(line)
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

// recent remembers the last lines, for failures whose reason comes first.
type recent struct {
	lines [24]string
	count int
}

func (r *recent) add(line string) {
	r.lines[r.count%len(r.lines)] = line
	r.count++
}

func (r *recent) forget() { r.count = 0 }

func (r *recent) copyTo(d *detail) {
	for i := max(r.count-len(r.lines), 0); i < r.count; i++ {
		d.add(r.lines[i%len(r.lines)])
	}
}
