package forge

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestATokenGoesOnlyToItsForge(t *testing.T) {
	for _, c := range []struct{ remote, env, want string }{
		{"git@github.com:acme/app.git", "", "https://api.github.com acme/app hub"},
		{"ssh://git@ssh.github.com:443/acme/app", "GITHUB_TOKEN= GH_TOKEN=gh", "https://api.github.com acme/app gh"},
		{
			"https://me:pw@gitlab.com/a/b/app.git/",
			"GITHUB_API_URL=https://hub.test/api/v3",
			"https://gitlab.com/api/v4 a/b/app lab",
		},
		{
			"https://hub.test/acme/app",
			"GITHUB_API_URL=https://hub.test/api/v3/",
			"https://hub.test/api/v3 acme/app hub",
		},
		{"work:acme/app", "CI_API_V4_URL=https://lab.test/api/v4", "https://lab.test/api/v4 acme/app lab"},
		{"git@hub.test:acme/app", "GH_HOST=hub.test GH_ENTERPRISE_TOKEN=own", "https://hub.test/api/v3 acme/app own"},
		{"git@hub.test:acme/app", "GH_HOST=hub.test", "there is no token for GitHub Enterprise"},
		{"git@github.com:acme/app", "GH_HOST=hub.test", "https://api.github.com acme/app hub"},
		{"git@lab.test:acme/app", "GITLAB_HOST=lab.test", "https://lab.test/api/v4 acme/app lab"},
		{
			"https://github.com.other.test/acme/app",
			"",
			"the remote's host github.com.other.test is not known as GitHub or GitLab",
		},
		{
			"https://github.com/acme/app",
			"GITHUB_API_URL=http://hub.test",
			"the address of GitHub's API is not safe for a token",
		},
		{"/srv/acme/app.git", "", "the remote is not on a forge"},
	} {
		t.Run(c.want, func(t *testing.T) {
			const usual = "GITHUB_TOKEN=hub GITLAB_TOKEN=lab GH_TOKEN= GH_ENTERPRISE_TOKEN= " +
				"GITHUB_API_URL= CI_API_V4_URL= GH_HOST= GITLAB_HOST= "
			for entry := range strings.FieldsSeq(usual + c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			a, err := locate([]string{c.remote})
			got := a.api + " " + a.project + " " + a.token
			if err != nil {
				got = err.Error()
			}
			Equal(t, c.remote, got, c.want)
		})
	}
}

func TestAgentTextStaysText(t *testing.T) {
	words := "`<img src=x>` @all closes #1 GH-2 JIRA-3 !4 [a](https://x.test) www.x.test\n/merge " + endMark
	commit := Commit{Subject: words, Feature: words, Proof: "proven by " + words}
	part := Proposal{Summary: Summary{Commits: []Commit{commit}}}.bodySection()
	Contains(t, part, ": `proven by ")
	Lacks(t, part, "@all", "#1", "GH-2", "JIRA-3", "!4", "://", "www.", "\n/")
	Contains(t, part, "`'<img src=x>' ")
	Equal(t, "end marks", strings.Count(part, endMark), 1)
}

func TestALongBranchFitsInABody(t *testing.T) {
	var s Summary
	for range 5000 {
		s.Commits = append(s.Commits, Commit{Subject: strings.Repeat("@", 300), Feature: "1"})
	}
	part := Proposal{Summary: s}.bodySection()
	Equal(t, "it fits", len(part) < 65536, true)
	Contains(t, part, " more\n", "### Cost")
}

func TestSpliceLosesNothingThatAPersonWrote(t *testing.T) {
	part := beginReady + "new" + endMark
	for body, want := range map[string]string{
		"":     part,
		"mine": "mine\n\n" + part,
		"a\r\n" + beginDraft + "old" + endMark + "\r\nb": "a\r\n" + part + "\r\nb",
		beginReady + "mine": beginReady + "mine\n\n" + part,
	} {
		got, _ := splice(body, part)
		Equal(t, "once", got, want)
		got, _ = splice(got, part)
		Equal(t, "twice", got, want)
	}
}
