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

// A Proof is a verdict with its evidence.
type Proof struct {
	ledger.Verdict
	Evidence []evidence.Item `json:"evidence"`
}

// Describe writes evidence out, with at most limit bytes of each output.
func Describe(items []evidence.Item, limit int) string {
	var lines []string
	say := func(headline string, outputs ...string) {
		lines = append(lines, text.Line(headline, 400))
		for _, output := range outputs {
			if output = strings.TrimSpace(text.Trim(output, limit)); output != "" {
				lines = append(lines, text.Indent(output, "  "))
			}
		}
	}
	for _, item := range items {
		switch p, x, r := item.Page, item.Exchange, item.Run; {
		case p != nil:
			say(fmt.Sprintf("%s: status %d at %s", cmp.Or(criterion.Action(p.Step), "look"), p.Status, p.URL), p.Failure, p.Text)
		case x != nil:
			say(fmt.Sprintf("%s %s %s: status %d", x.Request.Method, x.Request.Path, text.Line(x.Request.Body, 200), x.Status), x.Failure, x.Body)
		case r != nil && r.TimedOut:
			say("$ "+r.Command+": timed out", r.Stdout, r.Stderr)
		case r != nil:
			say(fmt.Sprintf("$ %s: exit code %d", r.Command, r.ExitCode), r.Stdout, r.Stderr)
		}
	}
	if lines == nil {
		return "none was recorded"
	}
	return strings.Join(lines, "\n")
}
