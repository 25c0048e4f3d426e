package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newForm has two requirements and one question.
func newForm() Form {
	feature := plan.Feature{
		Description:  "Add numbers",
		Criteria:     []string{"Sums are right", "It looks good"},
		ManualChecks: []string{"It looks good"},
	}
	return NewForm(feature, []string{"A test went"}, []string{"src/sum.py"})
}

func TestAnswerInTheForm(t *testing.T) {
	const pass = "R1: met\nR2: met\nQ1: accepted\n"
	const unclear = `unreadable the line for R1 does not plainly say "met" or "not met"`
	for body, want := range map[string]string{
		pass: "passed",
		"```\n- **R1**: Met.\n* r2: **met** - see sum.py\n`Q1: ACCEPTED`\n```": "passed",
		pass + "OBJECTION: none\nNOTES: N/A":                                   "passed",
		pass + "NOTE: src/sum.py:3: a long\nname":                              "passed note src/sum.py:3: a long name",

		pass + "OBJECTION: I would use a class":       "passed note I would use a class",
		pass + "OBJECTION: src/sum.py is ugly":        "passed note src/sum.py is ugly",
		pass + "OBJECTION: src/checksum.py:3: not it": "passed note src/checksum.py:3: not it",
		pass + "OBJECTION: R3 is a person's":          "passed note R3 is a person's",

		pass + "OBJECTION: `src/sum.py:3`: fixed":  "objected objection `src/sum.py:3`: fixed",
		pass + "Objection 1: sum.py, line 3":       "objected objection sum.py, line 3",
		pass + "OBJECTION: line 3 of src/sum.py":   "objected objection line 3 of src/sum.py",
		pass + "OBJECTION: R2 is faked":            `objected objection R2 ("Sums are right") is faked`,
		"R1: met\nR2: NOT MET - 2+2\nQ1: accepted": `objected objection "Sums are right" is not met: 2+2`,
		"R1: met\nR2: met\nQ1: rejected":           `objected objection "A test went" is rejected`,

		"LGTM":               `unreadable no line starts with "R1:"`,
		"R1: met\nR2: met":   `unreadable no line starts with "Q1:"`,
		pass + "R2: not met": "unreadable R2 is ruled on both ways",
		"R1: met | not met\nR2: met\nQ1: accepted": unclear,
		"R1: met, partly\nR2: met\nQ1: accepted":   unclear,
		"R1: method\nR2: met\nQ1: accepted":        unclear,
	} {
		form := newForm()
		answer := form.Read("I have read it.\n" + form.opening() + "\n" + body + "\n" + form.closing() + "\nBye.")
		parts := []string{strings.TrimSpace(fmt.Sprint(answer.Outcome, " ", answer.Cause))}
		for _, objection := range answer.Objections {
			parts = append(parts, "objection "+objection)
		}
		for _, note := range answer.Notes {
			parts = append(parts, "note "+note)
		}
		Equal(t, body, strings.Join(parts, " "), want)
	}
}

func TestOnlyTheFilledInFormWithItsOwnTokenCounts(t *testing.T) {
	form := newForm()
	fill := strings.NewReplacer("<met | not met: why>", "met", "<accepted | rejected: why>", "accepted").Replace
	pass := fill(form.Blank())
	objection := strings.Replace(pass, "met", "not met", 1)
	for name, c := range map[string]struct {
		message string
		want    event.ReviewOutcome
	}{
		"nothing":             {"", event.ReviewUnreadable},
		"an echo":             {form.Blank(), event.ReviewUnreadable},
		"another form's":      {fill(newForm().Blank()), event.ReviewUnreadable},
		"one that breaks off": {strings.TrimSuffix(pass, form.closing()), event.ReviewUnreadable},
		"between two echoes":  {form.Blank() + pass + form.Blank(), event.ReviewPassed},
		"second thoughts":     {pass + objection, event.ReviewObjected},
		"a planted one after": {objection + fill(newForm().Blank()), event.ReviewObjected},
	} {
		Equal(t, name, form.Read(c.message).Outcome, c.want)
	}
}

func TestLongDiffIsCutAndSaysWhere(t *testing.T) {
	part := func(name string, lines int) string {
		return fmt.Sprintf("diff --git a/%s b/%[1]s\n", name) + strings.Repeat("+of "+name+"\n", lines)
	}
	oneLongLine := part("b.py", 0) + "+" + strings.Repeat(fileHeading, 10_000) + "\n"
	patch := part("Cargo.lock", 5000) + part("a.py", 2) + oneLongLine
	patch += part("c.py", 4000) + part("d.py", 4000) + part("e.py", 4000)
	diff, err := ReadDiff(strings.NewReader(patch + part("z.py", 1)))
	Must(t, err)
	Equal(t, "cut", strings.Join(diff.Cut, " "), "b.py e.py Cargo.lock")
	Equal(t, "it fits", len(diff.Text) < maxDiff+1000, true)
	Contains(t, diff.Text, part("a.py", 2), part("z.py", 1)+part("Cargo.lock", 1))
}
