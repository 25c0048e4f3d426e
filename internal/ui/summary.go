package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/text"
)

// maxRows keeps each list of the summary short enough for one screen.
const maxRows = 6

// A summary gathers what the end of a run tells.
type summary struct {
	accepted, blocked, added, saved rows
}

// rows is the last few lines of a list.
type rows struct {
	last  []string
	total int
}

func (r *rows) addf(format string, args ...any) {
	r.last = append(r.last[max(len(r.last)-maxRows+1, 0):], text.Line(fmt.Sprintf(format, args...), 160))
	r.total++
}

func (r *rows) lines() []string {
	if earlier := r.total - len(r.last); earlier > 0 {
		return append([]string{fmt.Sprintf("%d earlier, and then", earlier)}, r.last...)
	}
	return r.last
}

func (s *summary) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.IterationAccepted:
		s.accepted.addf("%s %s%s", git.Short(p.Commit), p.Subject, uncheckedMark(p))
	case event.FeatureBlocked:
		s.blocked.addf("%s: %s", e.Feature, p.Reason)
	case event.FeatureAdded:
		s.added.addf("%s: %s", p.ID, p.Description)
	case event.WorkSaved:
		if p.Why != event.WhyGateWrites {
			s.saved.addf("%s", p.Ref)
		}
	}
}

func (s *summary) format(f event.RunFinished) string {
	var b strings.Builder
	headline, _, _ := strings.Cut(f.Message, "\n")
	fmt.Fprintf(&b, "\nFinished with exit code %d: %s\n", f.ExitCode, headline)
	section := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&b, "  %-9s %s\n", label, line)
				label = ""
			}
		}
	}
	took := fmt.Sprintf("%s, %d rejected, in %s", text.Count(f.Iterations, "iteration"), f.Rejected, short(f.Duration))
	if f.CostUSD > 0 {
		took += fmt.Sprintf("; $%.2f by the agent's estimate", f.CostUSD)
	}
	section("Plan", counts(f.Counts))
	section("Branch", f.Branch)
	section("Accepted", s.accepted.lines()...)
	section("Blocked", s.blocked.lines()...)
	section("Added", s.added.lines()...)
	section("Saved", s.saved.lines()...)
	section("Took", took)
	section("Next", f.Fix)
	return b.String()
}

func uncheckedMark(accepted event.IterationAccepted) string {
	if len(accepted.Gates) == 0 {
		return " (unchecked: no gate ran)"
	}
	return ""
}

func counts(c plan.Counts) string {
	words := fmt.Sprintf("%d of %d done", c.Done, c.Total)
	if c.Blocked > 0 {
		words += fmt.Sprintf(", %d blocked", c.Blocked)
	}
	return words
}

// short writes a time as 0.3s, 1m30s or 2h.
func short(s event.Seconds) string {
	d := s.Duration()
	if d < time.Minute {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + "s"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}
