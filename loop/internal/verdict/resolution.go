package verdict

import (
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// compareResolution looks after the request's side of the files that conflict. The work is measured against the base's
// version of those, which has none of what the request did to their tests.
func (e *evaluation) compareResolution(c *comparison, merge link.Merge) error {
	c.isResolution = true
	change, err := e.checkout.ChangeBetween(merge.Fork, merge.Request, func(name string) bool {
		return slices.Contains(merge.Conflicts.Files, name)
	})
	if err != nil {
		return err
	}
	c.keepToRequestsRemovals(change)
	atFork := suite.TextsIn(change.Before, change.Before.Names)
	inRequest := suite.TextsIn(change.After, change.After.Names)
	c.excusedTests = without(atFork, inRequest)

	resolved := suite.TextsIn(c.diff.After, slices.Concat(merge.Conflicts.Files, c.diff.Changed))
	for _, written := range inRequest {
		if slices.ContainsFunc(atFork, func(old suite.Text) bool { return isSameTest(old, written) }) {
			continue
		}
		i := slices.IndexFunc(resolved, func(kept suite.Text) bool { return kept.Title == written.Title })
		how := "lost"
		if i >= 0 {
			how = suite.Disarmed(written, resolved[i])
		}
		if how != "" {
			problem := fmt.Sprintf("the branch's test %s in %s was %s in the merge", written.Title, written.File, how)
			c.lostInMerge = append(c.lostInMerge, problem)
		}
	}
	return nil
}

// keepToRequestsRemovals lets a test go only with code that the request itself has removed. Any other code that is gone
// is the base's, and has been lost in the merge.
func (c *comparison) keepToRequestsRemovals(byRequest worktree.CommitChange) {
	var files []code.File
	for _, name := range filter(byRequest.Before.Names, c.isSource) {
		file := code.File{Name: name, Before: byRequest.Before.Read(name), After: byRequest.After.Read(name)}
		files = append(files, file)
	}
	removed := code.GoneNames(files)
	isRemoved := func(name string) bool {
		return slices.Contains(slices.Concat(removed.Declared, removed.Namesakes, removed.Words), name)
	}
	c.gone = code.Gone{
		Declared:  filter(c.gone.Declared, isRemoved),
		Namesakes: filter(c.gone.Namesakes, isRemoved),
		Words:     filter(c.gone.Words, isRemoved),
	}
}
