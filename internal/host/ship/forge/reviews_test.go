package forge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func (f *fixture) discussion(request Request) Discussion {
	f.Helper()
	discussion, err := f.client.Discussion(f.Context(), request)
	Must(f, err)
	return discussion
}

func describeThread(t Thread) string {
	return fmt.Sprintf("%s:%d resolved=%t (%s)", t.Path, t.Line, t.IsResolved, bodies(t.Comments))
}

func TestDiscussion(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		request, server := f.propose("work"), f.server
		server.Resolve(server.Review(request.Number, maintainer, "a.go", 1, "done"))
		server.HideLast(server.Review(request.Number, maintainer, "b.go", 2, "hidden"))
		server.Review(request.Number, stranger, "c.go", 0, "on the file")
		long := server.Review(request.Number, maintainer, "d.go", 4, "1")
		for i, by := range []string{forgetest.Namesake, forgetest.Ghost, self, triager} {
			server.ReplyInThread(long, by, fmt.Sprint(i+2))
			server.CommentOnRequest(request.Number, by, fmt.Sprint("c", i))
		}
		server.ReplyInThread(long, maintainer, "hidden")
		server.HideLast(long)

		got := f.discussion(request)
		Equal(f, "threads", join(got.Threads, describeThread),
			"a.go:1 resolved=true (done); c.go:0 resolved=false (on the file); d.go:4 resolved=false (1; 2; 3; 4; 5)")
		Equal(f, "comments", bodies(got.Comments), "c0; c1; c2; c3")
		thread := got.Threads[2]
		Equal(f, "authors", join(thread.Comments, func(c Comment) string { return describeAuthor(c.Author) }),
			"mona+write; "+f.choose("robot; ; robot[bot]+self+app", "namesake; ; robot+write+self")+"; tracy")

		Must(f, f.client.Reply(f.Context(), request, thread, "Mended"))
		Must(f, f.client.CommentOnRequest(f.Context(), request, "All mended"))
		Equal(f, "replies", fmt.Sprint(server.Replies(long)), "[4 Mended]")
		Equal(f, "own comments", fmt.Sprint(server.RequestComments(request.Number)), "[c2 All mended]")

		again := f.discussion(request)
		Equal(f, "the thread's id", again.Threads[2].ID, thread.ID)
		ids := map[string]bool{}
		for _, c := range slices.Concat(thread.Comments, got.Comments, again.Threads[2].Comments, again.Comments) {
			ids[c.ID] = true
		}
		Equal(f, "ids of comments, over both looks", len(ids), 11)
	})
}

func TestRequestedChangesAreAThread(t *testing.T) {
	on(t, onGitHub, func(f *fixture) {
		request := f.propose("work")
		review := func(by string, verdict forgetest.Verdict, body string) string {
			f.server.SubmitReview(request.Number, by, verdict, body)
			return join(f.discussion(request).Threads, describeThread)
		}
		Equal(f, "with no text", review(maintainer, forgetest.ChangesRequested, ""), "")
		review(maintainer, forgetest.ChangesRequested, "one")
		review(maintainer, forgetest.Commented, "by the way")
		f.server.CommentOnRequest(request.Number, stranger, "between")
		review(forgetest.Owner, forgetest.Approved, "fine by me")
		Equal(f, "asked twice", review(maintainer, forgetest.ChangesRequested, "two"), ":0 resolved=false (one; two)")

		first := f.discussion(request)
		Equal(f, "comments", bodies(first.Comments), "by the way; between")
		Must(f, f.client.Reply(f.Context(), request, first.Threads[0], "Mended"))
		Equal(f, "the reply", fmt.Sprint(f.server.RequestComments(request.Number)), "[Mended]")

		Equal(f, "approved", review(maintainer, forgetest.Approved, ""), ":0 resolved=true (one; two)")
		Equal(f, "asked again", review(maintainer, forgetest.ChangesRequested, "three"), ":0 resolved=false (three)")
		f.server.DismissReview(request.Number)
		last := f.discussion(request).Threads
		Equal(f, "dismissed", last[0].IsResolved, true)
		Equal(f, "the id", last[0].ID, first.Threads[0].ID)
	})
}

func TestACommentIsNeverAQuickAction(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		const body = "/merge\r\nin a/b\n\r/approve"
		issue := f.server.OpenIssue(maintainer, "One", "")
		Must(f, f.client.CommentOnIssue(f.Context(), issue, body))
		Equal(f, "posted", strings.Join(f.server.IssueComments(issue), ""),
			f.choose(body, "\\/merge\r\nin a/b\n\r\\/approve"))
	})
}
