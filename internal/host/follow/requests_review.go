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
	threads := slices.DeleteFunc(slices.Clone(r.Threads), func(t forge.Thread) bool {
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
		// Some threads take no replies, so that the talk about them goes on outside.
		outside := exchange(r.Comments, r.subjectOf(thread).hasSubjectOf)
		said := quoteComments(slices.Concat(thread.Comments, outside))
		concerns = append(concerns, concern{
			id:      newWorkID(link.Review, r.Number, thread.ID, lastWish(thread.Comments)+" "+lastWish(outside)),
			what:    "this review comment",
			feature: plan.Feature{Description: description, Details: paragraphs(place, said)},
			work:    link.ForgeWork{Origin: link.Review, OwnTests: ownTests},
		})
	}
	return concerns, err
}

// subjectOf returns an id that has a thread as its subject.
func (r *followedRequest) subjectOf(thread forge.Thread) workID {
	return newWorkID(link.Review, r.Number, thread.ID, "")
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
