package forge

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	maintainer = forgetest.Maintainer
	stranger   = forgetest.Stranger
	triager    = forgetest.Triager
	self       = forgetest.Self
)

var (
	onGitHub = []string{forgetest.GitHub}
	onGitLab = []string{forgetest.GitLab}
	onBoth   = []string{forgetest.GitHub, forgetest.GitLab}
)

// A fixture is a stand-in that has the branch main, and a client of it.
type fixture struct {
	*testing.T
	kind   string
	server *forgetest.Server
	client Forge
}

// on runs a test against each of some kinds of forge.
func on(t *testing.T, kinds []string, test func(*fixture)) {
	t.Helper()
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := &fixture{T: t, kind: kind, server: forgetest.New(t, kind)}
			f.server.Push("main", "start", Files{"README": "start"})
			f.connect(nil)
			test(f)
		})
	}
}

// connect makes a new client. It does not go through the environment, which parallel tests share.
func (f *fixture) connect(wait Wait) {
	_, api, _ := strings.Cut(f.server.Env[1], "=")
	for _, s := range services {
		if s.name == f.kind {
			a := access{service: s, api: api, project: "acme/app", token: forgetest.Token}
			a.limiter = &limiter{wait: wait}
			client, err := s.open(a)
			Must(f, err)
			f.client = client
		}
	}
}

// choose returns what differs between the forges.
func (f *fixture) choose(onGitHub, onGitLab string) string {
	if f.kind == forgetest.GitHub {
		return onGitHub
	}
	return onGitLab
}

// propose pushes a commit to a branch, and opens the token's request for it.
func (f *fixture) propose(branch string) Request {
	f.Helper()
	f.server.Push(branch, "work", Files{branch: f.server.Tip(branch)})
	request, err := f.client.Create(f.Context(), branch, Request{Title: "Of " + branch, Base: "main"})
	Must(f, err)
	return request
}

// override has every call answered by a handler, or as usual again for nil.
func (f *fixture) override(handler http.HandlerFunc) {
	f.server.Behave(func(b *forgetest.Behaviour) { b.Override = handler })
}

// countCalls returns how many calls so far have had a piece in their method and path.
func (f *fixture) countCalls(piece string) int {
	return strings.Count(strings.Join(f.server.Calls(), "\n"), piece)
}

func join[T any](items []T, describe func(T) string) string {
	var words []string
	for _, item := range items {
		words = append(words, describe(item))
	}
	return strings.Join(words, "; ")
}

func describeAuthor(a Author) string {
	words := a.Name
	if a.MayWrite {
		words += "+write"
	}
	if a.IsSelf {
		words += "+self"
	}
	if a.IsApp {
		words += "+app"
	}
	return words
}

func bodies(comments []Comment) string {
	return join(comments, func(c Comment) string { return c.Body })
}

func fixOf(err error) string {
	if ending, ok := errors.AsType[*event.Ending](err); ok {
		return ending.Fix
	}
	if err == nil {
		return "there is no error"
	}
	return problem.From(err).Fix
}

func TestRequestsOfABranch(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		closed := f.propose("work")
		f.server.CloseRequest(closed.Number)
		merged := f.propose("work")
		f.server.Merge(merged.Number)
		f.propose("other")
		open := f.propose("work")
		Equal(f, "a new request's tip", open.Tip, f.server.Tip("work"))

		all, err := f.client.RequestsOf(f.Context(), "work")
		Must(f, err)
		got := join(all, func(r Request) string {
			return fmt.Sprint(r.Number, !r.Closed.IsZero(), r.IsMerged, " "+r.Tip)
		})
		Equal(f, "requests", got,
			fmt.Sprintf("4 false false %s; 2 true true %s; 1 true false %s", open.Tip, merged.Tip, closed.Tip))
	})
}

func TestListOpenKnowsItsOwn(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		f.server.CloseRequest(f.propose("closed").Number)
		f.propose("own")
		for _, by := range []string{maintainer, forgetest.Namesake, forgetest.Ghost} {
			f.server.Push(by, "theirs", nil)
			f.server.OpenRequest(by, by, "Theirs", "")
		}
		for _, isPersonal := range []bool{false, true} {
			f.server.Behave(func(b *forgetest.Behaviour) { b.PersonalToken = isPersonal })
			f.connect(nil)
			open, err := f.client.ListOpen(f.Context())
			Must(f, err)
			Equal(f, "open", join(open, func(r Request) string { return fmt.Sprint(r.Branch, " ", r.IsOwn) }),
				"ghost false; namesake false; mona false; own true")
		}
	})
}

func TestUpdateTurnsADraftOnAndOff(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		request := f.propose("work")
		for _, isDraft := range []bool{true, false} {
			f.server.Push("work", "more", nil)
			want := request
			want.Draft = isDraft
			var err error
			request, err = f.client.Update(f.Context(), request, want)
			Must(f, err)
			Equal(f, "a draft", f.server.Requests()[0].Draft, isDraft)
			Equal(f, "the tip", request.Tip, f.server.Tip("work"))
		}
	})
}

func TestARefusalNamesWhatTheCallNeeds(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		ctx, request, issue := f.Context(), f.propose("work"), f.server.OpenIssue(maintainer, "One", "")
		f.server.SetCheck("work", "test", forgetest.CheckFailed, "")

		err := f.client.CommentOnIssue(ctx, 99, "Hello")
		Contains(f, fixOf(err), "may see the repository")
		f.override(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"message": "No, `+forgetest.Token+`"}`, http.StatusUnprocessableEntity)
		})
		err = f.client.CommentOnRequest(ctx, request, "Hello")
		Contains(f, fmt.Sprint(err, fixOf(err)), "answered 422", "No, [secret]", "not locked")
		f.override(nil)

		f.server.Deny("issues")
		_, listErr := f.client.Labelled(ctx, "ralph")
		_, historyErr := f.client.History(ctx, issue, "ralph")
		_, openErr := f.client.IsOpen(ctx, issue)
		for _, err := range []error{listErr, historyErr, openErr, f.client.CommentOnIssue(ctx, issue, "Hello")} {
			Contains(f, fixOf(err), f.choose("issues: write", "comment on issues"))
		}
		if f.kind == forgetest.GitHub {
			f.server.Deny("statuses")
			_, err = f.client.RequestChecks(ctx, request)
			Contains(f, fixOf(err), "statuses: read")
		}
		f.server.Deny("checks")
		_, err = f.client.RequestChecks(ctx, request)
		Contains(f, fixOf(err), f.choose("checks: read", "pipelines"))
	})
}
