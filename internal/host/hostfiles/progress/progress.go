// Package progress writes the entries of progress.txt. That is the log in which people read what a run did, and in
// which each agent reads what the agents before it did.
package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// The most bytes that an agent's notes, the gates' errors and the part in a prompt may have. A whole entry fits into
// that part, so the prompt after a rollback always carries it.
const (
	notesBudget  = 3 << 10
	errorsBudget = 4 << 10
	recentBudget = 12 << 10
)

const blockedGuidance = "The feature is blocked until the user runs `ralph-box plan unblock`."

// An Entry describes one iteration. Its methods format it for each way in which the iteration can end.
type Entry struct {
	Time    time.Time
	Feature plan.Feature
	Notes   string           // what the agent appended
	Saved   *event.WorkSaved // nil if there was nothing to keep
}

// Accepted formats the entry for a feature that is committed.
func (e Entry) Accepted(checks event.Checks, attempts int) string {
	return e.format("ACCEPTED", describeChecks(checks, attempts)...)
}

// Dropped formats the entry for the commit that takes a feature off the branch.
func (e Entry) Dropped(f plan.Feature, checks event.Checks, attempts int) string {
	e.Feature = f
	return e.format("DROPPED", describeChecks(checks, attempts)...)
}

func describeChecks(checks event.Checks, attempts int) []string {
	passed := cmp.Or(text.List(checks.Gates), "none")
	if checks.Unchecked {
		passed = "none, so this work is unchecked"
	}
	details := []string{"Passed gates: " + passed, fmt.Sprint("Attempts: ", attempts)}
	add := func(label string, items []string) {
		if len(items) > 0 {
			details = append(details, label+": "+text.Line(strings.Join(items, "; "), 1000))
		}
	}
	if checks.Grade != "" {
		add("Proof", []string{checks.Describe()})
	}
	add("Failed, being optional or red before", checks.Tolerated)
	add("Changed checks", checks.Changes)
	add("Warnings", checks.Warnings)
	add("To review before running", checks.Review)
	add("To check by hand", checks.ManualChecks)
	return details
}

// Rollback formats the entry for a failed iteration. blocked is empty unless the feature has been given up.
func (e Entry) Rollback(cause string, failed event.Results, blocked string) string {
	gates := "none"
	details := text.Line(cause, 1000)
	guidance := "Find out why before you change anything; the same attempt would end the same way."
	if len(failed) > 0 {
		gates = text.List(failed.Names())
		details = failed.Describe(errorsBudget)
		guidance = "Find the cause of these errors first and take another approach. " +
			"Run the failed gates before you finish."
	}
	if blocked != "" {
		guidance = blockedGuidance
	}
	details = text.Indent(text.TrimMiddle(details, 3*errorsBudget/2), "  ")
	return e.format("ROLLBACK", "Failed gates: "+gates, "Error details:\n"+details, "Guidance: "+guidance)
}

// SetBack formats the entry for a feature whose commit fails in a clean box, and was taken off the branch with those
// of the later features. blocked is empty unless the feature has been given up.
func (e Entry) SetBack(failed event.Results, later []string, blocked string) string {
	guidance := "The work passed its gates in the agent's checkout, and fails them in a fresh one. It needed " +
		"something that was not committed, such as an ignored file or an edited dependency. " +
		"Build it again so that the committed files are enough."
	if blocked != "" {
		guidance = blockedGuidance
	}
	return e.format("SET BACK",
		"Taken off with it, and open again: "+cmp.Or(text.Line(text.List(later), 1000), "no other feature"),
		"Failed gates in a clean box: "+text.List(failed.Names()),
		"Error details:\n"+text.Indent(text.TrimMiddle(failed.Describe(errorsBudget), 3*errorsBudget/2), "  "),
		"Guidance: "+guidance)
}

// Stopped formats the entry for an iteration that the end of the run cut short.
func (e Entry) Stopped(why string) string { return e.format("STOPPED", "Why: "+text.Line(why, 500)) }

// format indents all that an agent or a gate wrote, so that none of it can
// pose as an entry.
func (e Entry) format(kind string, details ...string) string {
	lines := append([]string{
		fmt.Sprintf("--- %s: %s ---", kind, e.Time.Format(time.DateTime)),
		fmt.Sprintf("Feature: [%s] %s", e.Feature.ID, text.Line(e.Feature.Description, 300)),
	}, details...)
	if e.Saved != nil {
		lines = append(lines,
			fmt.Sprintf("Saved commit: %s (%s)", e.Saved.Commit, e.Saved.Ref),
			"To get it back, outside the box: "+e.Saved.RestoreCommand())
	}
	if notes := strings.TrimSpace(e.Notes); notes != "" {
		// The first indent counts towards the budget, and the second also covers the line that marks the cut.
		notes = text.TrimMiddle(text.Indent(notes, " "), notesBudget)
		lines = append(lines, "Notes from the agent:", text.Indent(notes, " "))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Append adds an entry to a file's content, in the file's own encoding.
func Append(file []byte, entry string) []byte {
	content, encoding := text.Decode(file)
	if content != "" && !strings.HasSuffix(content, "\n") {
		entry = "\n" + entry
	}
	if content != "" {
		entry = "\n" + entry
	}
	if first, _, _ := strings.Cut(content, "\n"); strings.HasSuffix(first, "\r") {
		entry = strings.ReplaceAll(entry, "\n", "\r\n")
	}
	return encoding.Encode(content + entry)
}

// EndsWith reports whether entry is the last one in a file.
func EndsWith(file []byte, entry string) bool {
	content, _ := text.Decode(file)
	return strings.HasSuffix(strings.ReplaceAll(content, "\r\n", "\n"), entry)
}

// Appended returns what edited adds to the end of original, and whether that
// is all that changed.
func Appended(original, edited []byte) (string, bool) {
	before, _ := text.Decode(original)
	after, _ := text.Decode(edited)
	notes, ok := strings.CutPrefix(after, strings.TrimRight(before, " \t\r\n"))
	if !ok {
		return "", false
	}
	return strings.TrimSpace(notes), true
}

// Recent returns the end of a file, from the start of an entry if possible.
func Recent(file []byte) string {
	content, _ := text.Decode(file)
	if len(content) > recentBudget {
		content = content[len(content)-recentBudget:]
		start := strings.Index(content, "\n--- ")
		if start < 0 {
			start = strings.Index(content, "\n")
		}
		content = content[start+1:]
	}
	return strings.TrimSpace(text.Clean(content))
}

// Reopened returns some entries in which those of an open feature no longer call it accepted, if it has been dropped
// since or if the user has sent it back.
func Reopened(entries string, f plan.Feature, isSentBack bool) string {
	now := ""
	if isSentBack {
		now = "SENT BACK BY THE USER"
	}
	lines := strings.Split(entries, "\n")
	for i, line := range slices.Backward(lines[1:]) {
		isOfFeature := strings.HasPrefix(line, "Feature: ["+f.ID+"] ")
		if f.Unnamed { // its id is its position, which shifts
			isOfFeature = strings.HasSuffix(strings.TrimSpace(line), "] "+text.Line(f.Description, 300))
		}
		if !isOfFeature {
			continue
		}
		heading := lines[i]
		if strings.HasPrefix(heading, "--- DROPPED:") {
			now = "DROPPED SINCE"
		}
		if when, isAccepted := strings.CutPrefix(heading, "--- ACCEPTED:"); isAccepted && now != "" {
			lines[i] = "--- " + now + ", built:" + when
		}
	}
	return strings.Join(lines, "\n")
}
