package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func eachForge(t *testing.T, files Files, test func(*testing.T, *project, *forge)) {
	t.Helper()
	t.Parallel()
	for _, kind := range []string{gitHub, gitLab} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, files)
			test(t, p, newForge(p, kind))
		})
	}
}

func TestPROpensOneRequestAndUpdatesIt(t *testing.T) {
	const noToken = "--gate=test=! env | grep " + forgeToken
	files := Files{".ralph/prd.json": strings.Replace(planOf(2), "Write file 1", "Ask @all, closes #1", 1)}
	eachForge(t, files, func(t *testing.T, p *project, f *forge) {
		Files{".config/ralph-box/config.yaml": "prices:\n  test-model: {input: 250, output: 2500}\n"}.Write(t, p.home)
		env := p.env
		p.withService(answer{})
		p.env = append(p.env, env...)
		p.run(0, writeOne+"; "+ask, "--once", noToken, "--branch-name", "work")
		p.sh(`printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`)
		stdout, _ := p.exec(0, "pr", "--engine", none, noToken)
		Contains(t, stdout, "\n"+requestURL+"\n")
		got := f.state()
		Equal(t, "branches", got.branch+" "+got.base, "work main")
		Equal(t, "a draft", got.draft, true)
		Contains(t, got.body, "- `001` `feat: Ask", "1 feature left", "`chore: Update .ralph/prd.json`", "- `test` passed", "$0.50 for 1100 tokens")
		Lacks(t, got.title+got.body, "@all", "#1")

		p.run(0, writeOne+"; "+ask, noToken)
		f.with(func(s *forgeState) { s.body, s.unlisted = "Above\n"+s.body+"\nBelow", 2 })
		Contains(t, p.do(0, "pr", noToken, "--title", "Both", "--json"), `"url":"`+requestURL, `"created":false,"draft":false`)
		got = f.state()
		Equal(t, "title", got.title, "Both")
		Equal(t, "a draft", got.draft, false)
		Contains(t, got.body, "Above\n<!--", "- `002` `feat: Write file 2`", "$1.00 for", "-->\nBelow")
		Lacks(t, got.body, "left")
		Equal(t, "pushed", Sh(t, f.bare, "git rev-parse work"), p.sh("git rev-parse HEAD"))
	})
}

func TestPRChecksTheForgeBeforeTheGates(t *testing.T) {
	eachForge(t, Files{}, func(t *testing.T, p *project, f *forge) {
		refused := func(exit int, want string, args ...string) {
			t.Helper()
			out := p.do(exit, append([]string{"pr", noBroken}, args...)...)
			Contains(t, out, want)
			Lacks(t, out, "Gate", forgeToken)
		}
		env := p.env
		variable, _, _ := strings.Cut(env[0], "=")
		refused(2, "nowhere cannot be fetched", "--base", "nowhere")
		refused(2, "the box would get the token", "--env", variable)
		p.env = env[1:]
		refused(2, "there is no token")
		p.env = []string{env[0] + "-expired", env[1]}
		refused(3, "answered 401")
		p.env = env

		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
		defer elsewhere.Close()
		answer := func(status int, header, value string) {
			f.with(func(s *forgeState) {
				s.instead = func(w http.ResponseWriter, _ *http.Request) {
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
		Equal(t, "history", p.subjects(), "start")
	})
}

func TestPRPushesOnlyGreenWorkAndNeverByForce(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": ".ralph\n"})
	f := newForge(p, gitHub)
	Contains(t, p.do(0, "pr"), "Nothing to propose")
	p.sh("touch broken; git add broken; git commit -qm broken")
	Contains(t, p.do(2, "pr", noBroken), "main is protected, so it is not pushed")
	Contains(t, p.do(3, "pr", noBroken, "--branch-name", "work"), "gate test failed")
	Equal(t, "pushed", Sh(t, f.bare, "git log --all --format=%s%d"), "start (main)")

	p.sh("rm broken")
	p.do(0, "pr", noBroken, "-m", "Mend it")
	Equal(t, "a draft", f.state().draft, false)
	p.sh("git commit -q --amend -m Other; git config remote.origin.push '+refs/heads/*:refs/heads/*'")
	Contains(t, p.do(3, "pr", noBroken), "commits there that are not here", "git pull --rebase origin feature/mend-it")
	Sh(t, f.bare, `printf '#!/bin/sh\necho Sign your commits; exit 1\n' > hooks/pre-receive; chmod +x hooks/pre-receive`)
	Contains(t, p.do(3, "pr", noBroken, "--branch-name", "other"), "Sign your commits", "pre-receive hook declined")
	Equal(t, "pushed", Sh(t, f.bare, "git log --all --topo-order --format=%s%d"), "Mend it (feature/mend-it)\nbroken\nstart (main)")
}
