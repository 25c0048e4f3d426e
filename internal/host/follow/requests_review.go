package follow

import (
	"fmt"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// reviewComments returns a concern for each unresolved thread in which a maintainer has written.
func (r *followedRequest) reviewComments() (concerns []concern, err error) {
	threads := slices.DeleteFunc(slices.Clone(r.threads), func(t forge.Thread) bool {
		return t.IsResolved || lastWish(t.Comments) == ""
	})
	if len(threads) == 0 {
		return nil, nil
	}
	ownTests, err := r.addedTests()
	for _, thread := range threads {
		description, place := "fix: Answer the review", ""
		if thread.Path != "" {
			description += " of " + repo.Defuse(path.Base(thread.Path))
			place = "About " + text.Line(thread.Path, 500)
		}
		if thread.Path != "" && thread.Line > 0 {
			place += fmt.Sprint(", line ", thread.Line)
		}
		concerns = append(concerns, concern{
			id:      r.idOf(thread),
			what:    "this review comment",
			feature: plan.Feature{Description: description, Details: paragraphs(place, quoteComments(thread.Comments))},
			work:    link.ForgeWork{Origin: link.Review, OwnTests: ownTests},
		})
	}
	return concerns, err
}

// idOf changes with each comment that a maintainer adds to a thread.
func (r *followedRequest) idOf(thread forge.Thread) workID {
	return newWorkID(link.Review, r.Number, thread.ID, lastWish(thread.Comments))
}

// addedTests returns the test files that the request has and its base has not.
func (r *followedRequest) addedTests() ([]string, error) {
	fork := r.cmd.Repo.MergeBase(r.ctx, r.tip, r.baseTip)
	if fork == "" {
		return nil, nil
	}
	changed, err := r.cmd.Repo.Changed(r.ctx, fork, r.tip)
	return slices.DeleteFunc(changed, func(name string) bool {
		return !toolchains.IsTestFile(name) || r.cmd.Repo.HasFile(r.ctx, fork, name)
	}), err
}
