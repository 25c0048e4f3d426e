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
		change, err := e.checkout.ChangeBetween(commit+"^", commit, toolchains.MayHoldTests)
		if err != nil {
			return err
		}
		before := suite.TextsIn(change.Before, change.Before.Names)
		after := suite.TextsIn(change.After, change.After.Names)
		c.excusedTests = append(c.excusedTests, without(after, before)...)
	}
	return nil
}

// without returns those of the tests that the others do not have with the same body.
func without(tests, others suite.Texts) suite.Texts {
	return slices.DeleteFunc(slices.Clone(tests), func(t suite.Text) bool {
		return slices.ContainsFunc(others, func(other suite.Text) bool {
			return isSameTest(other, t) && suite.SameButFor(other.Body, t.Body, nil)
		})
	})
}

// isExcused reports whether a test is among the excusedTests.
func (c *comparison) isExcused(t suite.Test) bool {
	return slices.ContainsFunc(c.oldTexts.Of(t), func(old suite.Text) bool {
		return slices.ContainsFunc(c.excusedTests, func(own suite.Text) bool { return isSameTest(old, own) })
	})
}

func isSameTest(a, b suite.Text) bool { return a.File == b.File && a.Title == b.Title }
