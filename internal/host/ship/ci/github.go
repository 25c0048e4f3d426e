package ci

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxSummary is well below the 1 MiB at which GitHub drops a summary whole.
const maxSummary = 256 << 10

// WriteGitHubStep appends to the step's outputs and summary, if this is a step in GitHub Actions.
func (r *Record) WriteGitHubStep() error {
	if Detect() != GitHub {
		return nil
	}
	outputErr := appendTo("GITHUB_OUTPUT", r.stepOutputs())
	summaryErr := appendTo("GITHUB_STEP_SUMMARY", r.stepSummary())
	return errors.Join(outputErr, summaryErr)
}

// appendTo appends to the file that an environment variable names, if it is set.
func appendTo(variable, content string) error {
	name := os.Getenv(variable)
	if name == "" {
		return nil
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = f.WriteString(content)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	return nil
}

// stepOutputs returns the step's outputs. They hold no free text, since workflows put outputs into scripts.
func (r *Record) stepOutputs() string {
	f := r.finished
	var b strings.Builder
	fmt.Fprintf(&b, "result=%s\nexit-code=%d\n", f.Reason, f.ExitCode)
	fmt.Fprintf(&b, "branch=%s\npull-request=%s\n", f.Branch, strings.Join(r.requests, " "))
	fmt.Fprintf(&b, "total=%d\ndone=%d\nblocked=%d\n", f.Total, f.Done, f.Blocked)
	fmt.Fprintf(&b, "accepted=%d\nrejected=%d\n", f.Accepted, f.Rejected)
	fmt.Fprintf(&b, "unproven=%d\n", f.Grades.Unproven)
	fmt.Fprintf(&b, "tokens=%d\ncost=%.2f\n", f.Tokens, f.CostUSD)
	return b.String()
}

func (r *Record) stepSummary() string {
	var b strings.Builder
	f := r.finished
	fmt.Fprintf(&b, "## ralph-box: %d of %d done\n\n", f.Done, f.Total)
	fmt.Fprintf(&b, "- Exit code %d: %s\n", f.ExitCode, text.Code(f.Message))
	if f.Fix != "" {
		fmt.Fprintf(&b, "- Next: %s\n", text.Code(f.Fix))
	}
	if f.Branch != "" {
		fmt.Fprintf(&b, "- Branch: %s\n", text.Code(f.Branch))
	}
	for _, request := range r.requests {
		fmt.Fprintf(&b, "- Pull request: <%s>\n", request)
	}
	if grades := f.Grades.String(); grades != "" {
		fmt.Fprintf(&b, "- Proof: %s\n", grades)
	}
	fmt.Fprintf(&b, "- Cost: %s\n", cmp.Or(f.Words(), "none was counted"))
	if len(r.features) > 0 {
		b.WriteString("\n| Feature | Result | Gates | Cost |\n|---|---|---|---|\n")
	}
	for i, feature := range r.features {
		if b.Len() > maxSummary {
			fmt.Fprintf(&b, "| and %d more |\n", len(r.features)-i)
			break
		}
		b.WriteString(feature.row())
	}
	return b.String() + "\n"
}

func (f *feature) row() string {
	result := cmp.Or(text.Code(f.cause), "unfinished")
	if f.commit != "" {
		result = "accepted as " + git.Short(f.commit)
		if f.proof.Grade != "" {
			result += ", " + text.Code(f.proof.Describe())
		}
	}
	var gates []string
	for _, g := range f.gates {
		switch {
		case g.Skipped:
		case g.Passed:
			gates = append(gates, "✓ "+text.Code(g.Gate))
		default:
			gates = append(gates, "✗ "+text.Code(g.Gate))
		}
	}
	cells := []string{text.Code(f.id + " " + f.description), result, strings.Join(gates, " "), text.Dollars(f.costUSD)}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", "¦") // a bar would end the cell, even in a code span
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
