package repo

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// redoneTrailer marks a commit that changes a feature which was accepted before. Its value is the feature's id.
const redoneTrailer = "Ralph-Redone"

// AsRedo returns a feature's commit message with what the user has asked to have changed.
func AsRedo(message, feature string, comments []string) string {
	subject, rest, _ := strings.Cut(message, "\n\n")
	asked := "Redone, as the user asked:\n" + text.Indent(defuse(strings.Join(comments, "\n")), "> ")
	return subject + "\n\n" + asked + "\n\n" + rest + redoneTrailer + ": " + feature + "\n"
}

// CommitsOf returns the commits in a history that have built a feature, the oldest first. It goes by their messages,
// and so finds them after a rebase but not after a squash.
func (r *Repo) CommitsOf(ctx context.Context, tip string, f plan.Feature) (found []CommitSummary, err error) {
	if tip == "" {
		return nil, nil
	}
	all, err := r.summaries(ctx, "--max-count="+strconv.Itoa(maxSearched), tip)
	subject := Subject(f)
	for _, c := range all {
		// The id of a feature that the plan gives none is its position, which shifts.
		isOfFeature := c.Feature == f.ID || f.Unnamed && c.Feature != ""
		if !isOfFeature || c.Subject != subject {
			continue
		}
		found = append(found, c)
		if !c.IsRedo {
			break
		}
	}
	slices.Reverse(found)
	return found, err
}
