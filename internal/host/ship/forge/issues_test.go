package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func (f *fixture) labelled(label string) string {
	f.Helper()
	issues, err := f.client.Labelled(f.Context(), label)
	Must(f, err)
	return join(issues, func(i Issue) string { return i.Title })
}

func (f *fixture) history(issue int) History {
	f.Helper()
	history, err := f.client.History(f.Context(), issue, "ralph")
	Must(f, err)
	return history
}

// openLabelled opens a stranger's issue, which a maintainer labels.
func (f *fixture) openLabelled(title, label string) int {
	issue := f.server.OpenIssue(stranger, title, "About "+title)
	f.server.Label(issue, maintainer, label)
	return issue
}

func TestLabelled(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		f.server.Label(f.openLabelled("a", "ralph"), triager, "bug")
		f.propose("work")
		f.server.OpenIssue(stranger, "no label", "")
		f.server.CloseIssue(f.openLabelled("closed", "ralph"))
		f.server.Unlabel(f.openLabelled("taken off", "ralph"), maintainer, "ralph")
		for _, title := range []string{"b", "c", "d", "e"} {
			f.openLabelled(title, "ralph")
		}
		Equal(f, "labelled", f.labelled("ralph"), "a; b; c; d; e")
		Equal(f, "in another case", f.labelled("Bug"), f.choose("a", ""))
		issues, err := f.client.Labelled(f.Context(), "bug")
		Must(f, err)
		Equal(f, "whole", fmt.Sprint(issues), "[{1 https://forge.test/acme/app/issues/1 a About a [ralph bug]}]")

		for _, label := range []string{"None", "any", "ralph,bug"} {
			f.openLabelled("of "+label, label)
			Equal(f, label, f.labelled(label), "of "+label)
		}
	})
}

func TestWhatOnlyMembersSeeIsLeftOut(t *testing.T) {
	on(t, onGitLab, func(f *fixture) {
		f.server.MakeConfidential(f.openLabelled("secret", "ralph"))
		issue := f.openLabelled("public", "ralph")
		f.server.CommentInternally(issue, maintainer, "secret")
		f.server.CommentOnIssue(issue, maintainer, "public")
		Equal(f, "issues", f.labelled("ralph"), "public")
		Equal(f, "comments", bodies(f.history(issue).Comments), "public")
	})
}

func TestEachRole(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		issue := f.server.OpenIssue(stranger, "One", "")
		for _, by := range []string{
			forgetest.Owner, maintainer, triager, stranger, forgetest.Blocked, forgetest.Ghost, forgetest.App,
			self, forgetest.Namesake, maintainer,
		} {
			f.server.CommentOnIssue(issue, by, "Hello")
		}
		authors := func() string {
			return join(f.history(issue).Comments, func(c Comment) string { return describeAuthor(c.Author) })
		}
		const format = "olga+write; mona+write; tracy; sam; bert; ; %s+app; %s; mona+write"
		app := f.choose("linter[bot]", "project_1_bot_linter")
		const asPerson = "robot+write+self; namesake"
		Equal(f, "authors", authors(), fmt.Sprintf(format, app, f.choose("robot[bot]+self+app; robot", asPerson)))
		authors()
		Equal(f, "questions about one person", f.countCalls(f.choose("/mona/permission", "/members/all/1")), 1)

		f.server.Behave(func(b *forgetest.Behaviour) { b.PersonalToken = true })
		f.connect(nil)
		Equal(f, "with a person's token", authors(), fmt.Sprintf(format, app, asPerson))

		f.server.Deny("members")
		f.connect(nil)
		_, err := f.client.History(f.Context(), issue, "ralph")
		Contains(f, fixOf(err), f.choose("metadata: read", "a role in the project"))
	})
}

func TestARoleIsSoonAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := role{mayWrite: true}
		people := authors{self: self, askRole: func(context.Context, account) (role, error) { return now, nil }}
		mayWrite := func() bool {
			author, err := people.author(t.Context(), account{name: maintainer})
			Must(t, err)
			return author.MayWrite
		}
		Equal(t, "at first", mayWrite(), true)
		now = role{}
		time.Sleep(2 * time.Minute)
		Equal(t, "after the access has ended", mayWrite(), false)
	})
}

func TestHistoryHasTheLatestLabellingAndEachEdit(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		issue := f.server.OpenIssue(stranger, "One", "First")
		Equal(f, "with no label", f.history(issue).Labelled, Change{})
		f.server.Label(issue, maintainer, "ralph")
		f.server.CommentOnIssue(issue, stranger, "changed the description")
		first := f.history(issue)
		Equal(f, "the labeller", describeAuthor(first.Labelled.By), "mona+write")
		Equal(f, "edits", len(first.Edits), 0)

		f.server.EditIssue(issue, stranger, "Two", "")
		f.server.EditIssue(issue, forgetest.Ghost, "", "- [ ] a")
		f.server.Label(issue, triager, f.choose("RALPH", "ralph"))
		f.server.Label(issue, maintainer, f.choose("other", "RALPH"))
		f.server.EditIssue(issue, stranger, "", "- [x] a\nand more")
		f.server.EditIssue(issue, maintainer, "Three", "Last")
		history := f.history(issue)
		Equal(f, "the latest labeller", describeAuthor(history.Labelled.By), "tracy")
		slices.SortFunc(history.Edits, func(a, b Change) int { return a.At.Compare(b.At) })
		describe := func(c Change) string {
			return fmt.Sprint(describeAuthor(c.By), " ", c.At.After(history.Labelled.At))
		}
		Equal(f, "editors, and whether after the label", join(history.Edits, describe),
			"sam false;  false; sam true; mona+write true; mona+write true")
	})
}

func TestBlockers(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		issue := f.server.OpenIssue(maintainer, "Blocked", "")
		for range 4 {
			f.server.BlockIssue(issue, f.server.OpenIssue(maintainer, "Blocker", ""))
		}
		f.server.Push("work", "mend", nil)
		f.server.Merge(f.server.OpenRequest(maintainer, "work", "Mend", "Closes #3"))
		Equal(f, "blockers", fmt.Sprint(f.history(issue).BlockedBy), "[2 4 5]")
		Equal(f, "a blocker's", len(f.history(2).BlockedBy), 0)
		f.server.Behave(func(b *forgetest.Behaviour) { b.NoLinks = true })
		Equal(f, "without the feature", len(f.history(issue).BlockedBy), 0)

		for number, want := range map[int]bool{2: true, 3: false, 99: false} {
			isOpen, err := f.client.IsOpen(f.Context(), number)
			Must(f, err)
			Equal(f, fmt.Sprint(number, " is open"), isOpen, want)
		}
	})
}

func TestAListThatCannotBeReadWholeIsAnError(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		issue := f.openLabelled("One", "ralph")
		for range 2*maxPages + 1 {
			f.server.CommentOnIssue(issue, stranger, "More")
		}
		_, err := f.client.History(f.Context(), issue, "ralph")
		Equal(f, "too long", errors.Is(err, errTooLong), true)
	})
}
