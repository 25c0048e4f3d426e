package repo

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// These trailers mark the commits that carry out the user's answer to a feature. Their value is the feature's id.
const (
	redoneTrailer  = "Ralph-Redone"
	droppedTrailer = "Ralph-Dropped"
)

const dropPrefix = "revert: "

// AsRedo returns a feature's commit message with what the user has asked to have changed.
func AsRedo(message, feature string, comments []string) string {
	subject, rest, _ := strings.Cut(message, "\n\n")
	asked := "Redone, as the user asked:\n" + text.Indent(defuse(strings.Join(comments, "\n")), "> ")
	return subject + "\n\n" + asked + "\n\n" + rest + redoneTrailer + ": " + feature + "\n"
}

// DropMessage returns the message of the commit that reverts a feature's commits.
func DropMessage(f plan.Feature, reverted []string, checks event.Checks) string {
	subject := dropSubject(f)
	paragraphs := []string{subject}
	if line := IdentifyingLine(subject, f.Description); line != subject {
		paragraphs = append(paragraphs, line)
	}
	paragraphs = append(paragraphs, "The user has dropped this feature. This reverts:\n"+strings.Join(reverted, "\n"))
	passed := "Gates passed: " + strings.Join(checks.Gates, ", ") + "."
	if checks.Unchecked {
		passed = "Unchecked: no gate ran."
	}
	lines := append([]string{passed}, reviewLines(checks.Reviewed)...)
	paragraphs = append(paragraphs, strings.Join(lines, "\n"))
	paragraphs = append(paragraphs, formatTrailers("", checks.Proof)+droppedTrailer+": "+f.ID+"\n")
	return strings.Join(paragraphs, "\n\n")
}

func dropSubject(f plan.Feature) string {
	_, headline, _ := strings.Cut(Subject(f), ": ")
	return dropPrefix + headline
}

// IsDropSubject reports whether a subject is that of a DropMessage.
func IsDropSubject(subject string) bool { return strings.HasPrefix(subject, dropPrefix) }

// CommitsOf returns the commits in a history that have built a feature since it was last dropped, the oldest first. It
// goes by their messages, and so finds them after a rebase but not after a squash.
func (r *Repo) CommitsOf(ctx context.Context, tip string, f plan.Feature) (found []CommitSummary, err error) {
	if tip == "" {
		return nil, nil
	}
	all, err := r.summaries(ctx, "--max-count="+strconv.Itoa(maxSearched), tip)
	subject, whenDropped := Subject(f), dropSubject(f)
	// The id of a feature that the plan gives none is its position, which may have shifted since. The id still tells
	// features with the same subject apart.
	hasShifted := f.Unnamed && !slices.ContainsFunc(all, func(c CommitSummary) bool {
		return c.Feature == f.ID && c.Subject == subject && !c.IsRedo
	})
	isOfFeature := func(id string) bool { return id == f.ID || hasShifted && id != "" }
	for _, c := range all {
		if isOfFeature(c.Dropped) && c.Subject == whenDropped {
			break
		}
		if isOfFeature(c.Feature) && c.Subject == subject {
			found = append(found, c)
		}
	}
	slices.Reverse(found)
	return found, err
}
