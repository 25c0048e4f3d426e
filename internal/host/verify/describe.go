package verify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// A VerdictRecord is a verdict together with its evidence.
type VerdictRecord struct {
	ledger.Verdict
	Evidence []evidence.Item `json:"evidence"`
}

// DescribeEvidence writes evidence out as text, with at most limit bytes of each output.
func DescribeEvidence(items []evidence.Item, limit int) string {
	var lines []string
	add := func(headline string, outputs ...string) {
		lines = append(lines, text.Line(headline, 400))
		for _, output := range outputs {
			output = strings.TrimSpace(text.TrimMiddle(output, limit))
			if output != "" {
				lines = append(lines, text.Indent(output, "  "))
			}
		}
	}
	for _, item := range items {
		switch {
		case item.Page != nil:
			page := item.Page
			action := cmp.Or(criterion.Action(page.Step), "look")
			add(fmt.Sprintf("%s: status %d at %s", action, page.Status, page.URL), page.Failure, page.Text)
		case item.Exchange != nil:
			x := item.Exchange
			body := text.Line(x.Request.Body, 200)
			add(fmt.Sprintf("%s %s %s: status %d", x.Request.Method, x.Request.Path, body, x.Status), x.Failure, x.Body)
		case item.Run != nil && item.Run.TimedOut:
			add("$ "+item.Run.Command+": timed out", item.Run.Stdout, item.Run.Stderr)
		case item.Run != nil:
			run := item.Run
			add(fmt.Sprintf("$ %s: exit code %d", run.Command, run.ExitCode), run.Stdout, run.Stderr)
		}
	}
	if lines == nil {
		return "none was recorded"
	}
	return strings.Join(lines, "\n")
}
