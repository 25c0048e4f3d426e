package linear

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/test/lineartest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCandidates(t *testing.T) {
	for _, c := range []struct{ members, branch, want string }{
		{`"title": "Like OPS-2", "id": "ENG-7", "linear_issue": "eng-1"`, "ada/web-3-login", "ENG-1 ENG-7 OPS-2 WEB-3"},
		{`"title": "T", "linear": "https://linear.app/acme/issue/ENG-12/fix-it-2"`, "ENG-12_fix", "ENG-12"},
		{`"title": "T", "ticket": "RFC-4"`, "eng-5_fix", "RFC-4 ENG-5"},
		{`"title": "T", "issue": "https://example.com/browse/ENG-12"`, "main", ""},
		{`"title": "Read UTF-8, ISO-8859-1 and step-2", "id": "US-001", "issue": 42`, "feature/001-write-file-1", ""},
		{`"title": "A-1 A-2 A-1 A-3 A-4 A-5"`, "release-2", "A-1 A-2 A-3 A-4"},
	} {
		p, err := plan.Parse("prd.json", []byte("[{"+c.members+"}]"))
		Must(t, err)
		Equal(t, c.members, strings.Join(Candidates(p.Features[0], c.branch), " "), c.want)
	}
}

func TestNoClientWithoutKey(t *testing.T) {
	Equal(t, "client", New(config.Linear{URL: "http://localhost"}), nil)
}

func TestHandoff(t *testing.T) {
	s := lineartest.New(t)
	s.AddIssue("ENG-1", "bug")
	s.AddIssue("WEB-1")
	handoff := func(want string, candidates ...string) {
		t.Helper()
		issue, err := New(s.Settings()).Handoff(t.Context(), candidates, "# Next steps")
		Must(t, err)
		Equal(t, "issue", issue, want)
	}
	handoff("", "ENG-2")

	s.AddLabel(Label, "WEB")
	s.AddGroup(Label, "ENG")
	handoff("ENG-1", "ENG-2", "ENG-1", "WEB-1")
	Contains(t, s.Comments("ENG-1")[0], "\n# Next steps\n")
	Equal(t, "comments on a later candidate", len(s.Comments("WEB-1")), 0)
	Equal(t, "labels, with none that fits", fmt.Sprint(s.Labels("ENG-1")), "[bug]")

	handoff("WEB-1", "WEB-1")
	Equal(t, "labels, with the team's", fmt.Sprint(s.Labels("WEB-1")), "[context-checkpointed]")
	s.AddLabel(Label, "")
	handoff("ENG-1", "ENG-1")
	Equal(t, "labels, with the workspace's", fmt.Sprint(s.Labels("ENG-1")), "[bug context-checkpointed]")

	s.Requests()
	s.LoseAnswer()
	handoff("WEB-1", "WEB-1")
	Equal(t, "requests", s.Requests(), "issue commentCreate commentCreate comment issueLabels issueAddLabel")
	Equal(t, "comments", len(s.Comments("WEB-1")), 2)
}

func TestHandoffStaysInItsFence(t *testing.T) {
	body := commentBody("``\x00````````\r\n@ada ![](http://localhost/x.png)\n" + strings.Repeat("long ", maxHandoff))
	parts := strings.Split(body, "````")
	Equal(t, "parts", len(parts), 3)
	Contains(t, parts[1], "@ada", "![]")
	Equal(t, "after the fence", parts[2], "")
	Equal(t, "bounded", len(body) < maxHandoff+200, true)
}

func TestFailures(t *testing.T) {
	type answers = []lineartest.Answer
	limited := lineartest.RateLimited
	down := lineartest.Answer{Status: 502, Body: "<html>"}
	spent := limited(http.Header{
		"X-RateLimit-Requests-Remaining": {"0"},
		"X-RateLimit-Requests-Reset":     {"9000000000000"},
	})
	redirect := lineartest.Answer{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}
	noSuccess := lineartest.Answer{Status: 200, Body: `{"data": {"commentCreate": {"success": false}}}`}
	errorsBesideData := lineartest.Answer{Status: 200, Body: `{"data": {"issueLabels": {"nodes": []}},
		"errors": [{"message": "x", "extensions": {"userPresentableMessage": "Not for ` + lineartest.Key + `"}}]}`}
	for name, c := range map[string]struct {
		answers              answers
		requests, issue, err string
	}{
		"a short limit":  {answers{limited(nil)}, "issue issue commentCreate issueLabels", "ENG-1", "<nil>"},
		"a long limit":   {answers{limited(http.Header{"Retry-After": {"60"}})}, "issue", "", "rate limit"},
		"a spent budget": {answers{spent}, "issue", "", "rate limit"},
		"an outage":      {answers{down, down, down}, "issue issue issue", "", "HTTP 502"},
		"a redirect":     {answers{redirect}, "issue", "", "no redirect is followed"},
		"not the API":    {answers{{Status: 200, Body: "<html>"}}, "issue", "", "no result"},
		"no success":     {answers{{}, noSuccess}, "issue commentCreate comment", "", "commenting on ENG-1"},
		"errors beside data": {
			answers{{}, {}, errorsBesideData},
			"issue commentCreate issueLabels", "ENG-1", "labelling ENG-1 in Linear: Not for [key] (HTTP 200)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := lineartest.New(t)
			s.AddIssue("ENG-1")
			s.AnswerNext(c.answers...)
			issue, err := New(s.Settings()).Handoff(t.Context(), []string{"ENG-1"}, "text")
			Equal(t, "issue", issue, c.issue)
			Contains(t, fmt.Sprint(err), c.err)
			Equal(t, "requests", s.Requests(), c.requests)
		})
	}
	client := New(config.Linear{Key: "wrong", URL: lineartest.New(t).URL})
	_, err := client.Handoff(t.Context(), []string{"ENG-1"}, "text")
	Contains(t, fmt.Sprint(err), "the key was refused")
}
