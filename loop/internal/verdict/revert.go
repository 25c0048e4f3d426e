package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// A Revert is what git has done to take a feature out of the files.
type Revert struct {
	Commits []string
	// Result is the files as git has left them, and Conflicts names those that it could not settle.
	Result    *worktree.Snapshot
	Conflicts []string
}

// limitToRevert keeps a drop from weakening the checks of other features, which may share files with the dropped one.
// Only what git has settled stays allowed. In any other file, just the dropped feature's own tests may change or go.
func (e *evaluation) limitToRevert(c *comparison, r Revert) error {
	byAgent, err := e.checkout.Diff(r.Result, c.work)
	if err != nil {
		return err
	}
	c.feature.AllowChanges = filter(c.feature.AllowChanges, func(name string) bool {
		return !slices.Contains(byAgent, name) && !slices.Contains(r.Conflicts, name)
	})
	for _, commit := range r.Commits {
		change, err := e.checkout.ChangeOf(commit, toolchains.MayHoldTests)
		if err != nil {
			return err
		}
		before := suite.TextsIn(change.Before, change.Before.Names)
		for _, written := range suite.TextsIn(change.After, change.After.Names) {
			wasThere := slices.ContainsFunc(before, func(old suite.Text) bool {
				return isSameTest(old, written) && suite.SameButFor(old.Body, written.Body, nil)
			})
			if !wasThere {
				c.droppedTests = append(c.droppedTests, written)
			}
		}
	}
	return nil
}

// isOfDroppedFeature reports whether the feature that the work takes out has added or changed a test.
func (c *comparison) isOfDroppedFeature(t suite.Test) bool {
	return slices.ContainsFunc(c.oldTexts.Of(t), func(old suite.Text) bool {
		return slices.ContainsFunc(c.droppedTests, func(own suite.Text) bool { return isSameTest(old, own) })
	})
}

func isSameTest(a, b suite.Text) bool { return a.File == b.File && a.Title == b.Title }
