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
	paragraphs = append(paragraphs, checksParagraph(checks))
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
	if err != nil {
		return nil, err
	}
	named, err := r.namingFeature(ctx, all, f)
	if err != nil {
		return nil, err
	}
	// The id of a feature that the plan gives none is its position, which may have been another at each commit. It
	// counts only to tell apart features that have the same words.
	builtAs := map[string]bool{}
	for _, c := range named {
		if c.Feature != "" && !c.IsRedo {
			builtAs[c.Feature] = true
		}
	}
	goesByID := !f.Unnamed || builtAs[f.ID] && len(builtAs) > 1
	for _, c := range named {
		if goesByID && c.Feature != f.ID && c.Dropped != f.ID {
			continue
		}
		if c.Dropped != "" {
			break
		}
		found = append(found, c)
	}
	slices.Reverse(found)
	return found, nil
}

// namingFeature returns those commits that build or drop a feature with the words of f.
func (r *Repo) namingFeature(ctx context.Context, all []CommitSummary, f plan.Feature) ([]CommitSummary, error) {
	subject, whenDropped := Subject(f), dropSubject(f)
	var named []CommitSummary
	for _, c := range all {
		builds, drops := c.Feature != "" && c.Subject == subject, c.Dropped != "" && c.Subject == whenDropped
		if !builds && !drops {
			continue
		}
		// A subject that was cut short may be another feature's too, and a position cannot be trusted to say whose.
		if line := IdentifyingLine(c.Subject, f.Description); f.Unnamed && line != c.Subject {
			body, err := r.git.Output(ctx, "log", "-1", "--no-show-signature", "--format=%b", c.Commit, "--")
			if err != nil {
				return nil, err
			}
			if !slices.Contains(strings.Split(body, "\n"), line) {
				continue
			}
		}
		named = append(named, c)
	}
	return named, nil
}
