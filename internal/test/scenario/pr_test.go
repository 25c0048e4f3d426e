package scenario

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func eachForge(t *testing.T, files Files, test func(*testing.T, *Project, *Forge)) {
	t.Helper()
	t.Parallel()
	for _, kind := range []string{GitHub, GitLab} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, files)
			test(t, p, NewForge(p, kind))
		})
	}
}

func TestPROpensOneRequestAndUpdatesIt(t *testing.T) {
	const noToken = "--gate=test=! env | grep " + ForgeToken
	files := Files{".ralph/prd.json": strings.Replace(PlanOf(2), "Write file 1", "Ask @all, closes #1", 1)}
	eachForge(t, files, func(t *testing.T, p *Project, f *Forge) {
		p.WriteHomeFile(".config/ralph-box/config.yaml", "prices:\n  test-model: {input: 250, output: 2500}\n")
		env := p.Env
		p.ServeModel(Answer{})
		p.Env = append(p.Env, env...)
		reviewed := inRoles(WriteOne+"; "+AskModel, adding("NOTE: tell @all"))
		p.Run(0, reviewed, "--review=on", "--once", noToken, "--branch-name", "work")
		p.Sh(`printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
		stdout := p.OutputOf("pr", "--engine=none", noToken)
		Contains(t, stdout, "\n"+RequestURL+"\n")
		got := f.State()
		Equal(t, "branches", got.Branch+" "+got.Base, "work main")
		Equal(t, "a draft", got.Draft, true)
		Contains(t, got.Body, "- `001` `feat: Ask", "1 feature left", "`chore: Update .ralph/prd.json`",
			"- `test` passed", "$0.50 for 1100 tokens", "### Reviewer's notes\n\n- `001: tell @")
		Lacks(t, got.Title+got.Body, "@all", "#1")

		p.Run(0, WriteOne+"; "+AskModel, noToken)
		f.Change(func(s *ForgeState) { s.Body, s.Unlisted = "Above\n"+s.Body+"\nBelow", 2 })
		Contains(t, p.ExecInBox(0, "pr", noToken, "--title", "Both", "--json"), `"url":"`+RequestURL,
			`"created":false,"draft":false`)
		got = f.State()
		Equal(t, "title", got.Title, "Both")
		Equal(t, "a draft", got.Draft, false)
		Contains(t, got.Body, "Above\n<!--", "- `002` `feat: Write file 2`", "$1.00 for", "-->\nBelow")
		Lacks(t, got.Body, "left")
		Equal(t, "pushed", Sh(t, f.Bare, "git rev-parse work"), p.Sh("git rev-parse HEAD"))
	})
}

func TestPRChecksTheForgeBeforeTheGates(t *testing.T) {
	eachForge(t, Files{}, func(t *testing.T, p *Project, f *Forge) {
		refused := func(exit int, want string, args ...string) {
			t.Helper()
			out := p.ExecInBox(exit, append([]string{"pr", NoBroken}, args...)...)
			Contains(t, out, want)
			Lacks(t, out, "Gate", ForgeToken)
		}
		env := p.Env
		variable, _, _ := strings.Cut(env[0], "=")
		refused(2, "nowhere cannot be fetched", "--base", "nowhere")
		refused(2, "the box would get the token", "--env", variable)
		p.Env = env[1:]
		refused(2, "there is no token")
		p.Env = []string{env[0] + "-expired", env[1]}
		refused(3, "answered 401")
		p.Env = env

		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			t.Error("a redirect was followed")
		}))
		defer elsewhere.Close()
		answer := func(status int, header, value string) {
			f.Change(func(s *ForgeState) {
				s.Override = func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set(header, value)
					http.Error(w, `{"message": "No"}`, status)
				}
			})
		}
		answer(http.StatusForbidden, "X-RateLimit-Remaining", "10")
		refused(3, "answered 403")
		answer(http.StatusTooManyRequests, "Retry-After", "60")
		refused(1, "rate limit")
		answer(http.StatusTemporaryRedirect, "Location", elsewhere.URL)
		refused(2, "answered 307")
		if variable == "GITHUB_TOKEN" {
			answer(http.StatusForbidden, "X-RateLimit-Remaining", "0")
			refused(1, "rate limit")
		}
		Equal(t, "history", p.Subjects(), "start")
	})
}

func TestPRPushesOnlyGreenWorkAndNeverByForce(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": ".ralph\n"})
	f := NewForge(p, GitHub)
	Contains(t, p.ExecInBox(0, "pr"), "Nothing to propose")
	p.Sh("touch broken; git add broken; git commit -qm broken")
	Contains(t, p.ExecInBox(2, "pr", NoBroken), "main is protected, so it is not pushed")
	Contains(t, p.ExecInBox(3, "pr", NoBroken, "--branch-name", "work"), "gate test failed")
	Equal(t, "pushed", Sh(t, f.Bare, "git log --all --format=%s%d"), "start (main)")

	p.Sh("rm broken")
	p.ExecInBox(0, "pr", NoBroken, "-m", "Mend it")
	Equal(t, "a draft", f.State().Draft, false)
	p.Sh("git commit -q --amend -m Other; git config remote.origin.push '+refs/heads/*:refs/heads/*'")
	Contains(t, p.ExecInBox(3, "pr", NoBroken), "commits there that are not here",
		"git pull --rebase origin feature/mend-it")
	f.RefusePushes("Sign your commits")
	Contains(t, p.ExecInBox(3, "pr", NoBroken, "--branch-name", "other"), "Sign your commits",
		"pre-receive hook declined")
	Equal(t, "pushed", Sh(t, f.Bare, "git log --all --topo-order --format=%s%d"),
		"Mend it (feature/mend-it)\nbroken\nstart (main)")
}
