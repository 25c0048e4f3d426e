package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// checkout returns the project as a CI job gets it: shallow, detached and with no state.
func (f *forge) checkout() *project {
	job := *f.p
	job.dir, job.home = f.p.TempDir(), f.p.TempDir()
	job.sh(fmt.Sprintf(`git init -q; git config user.name Job; git config user.email job@example.test
		git remote add origin %[2]s; git config url.file://%[1]s.insteadOf %[2]s
		git fetch -q --depth 1 origin main; git checkout -q --detach FETCH_HEAD`, f.bare, f.p.sh("git config remote.origin.url")))
	return &job
}

func (f *forge) history(branch string) string {
	return strings.ReplaceAll(Sh(f.p, f.bare, "git log --reverse --format=%s "+branch), "\n", "; ")
}

// newTrackedProject has its plan in git, and a forge.
func newTrackedProject(t *testing.T, engine, kind string, features int) (*project, *forge) {
	p := newProject(t, engine, Files{})
	Files{".ralph/prd.json": planOf(features)}.Write(t, p.dir)
	p.sh("git add .ralph; git commit -qm plan")
	return p, newForge(p, kind)
}

func TestNightAfterNight(t *testing.T) {
	t.Parallel()
	for kind, workspace := range map[string]string{gitHub: "mount", gitLab: "copy"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p, f := newTrackedProject(t, none, kind, 3)
			p.env = append(p.env, "RALPH_WORKSPACE="+workspace)
			night := func(exit int, args ...string) *session {
				t.Helper()
				return f.checkout().run(exit, writeOne, append(args, "--pr", noBroken)...)
			}
			night(4, "--max-iterations", "1")
			first := f.state()
			Equal(t, "a draft", first.draft, true)

			p.sh("echo >> .ralph/prd.json; git commit -qam other; git push -q origin main")
			second := night(4, "--max-iterations", "1")
			Equal(t, "the second night's", second.one("iteration.started").Feature, "002")
			Contains(t, second.text("notice"), ".ralph/prd.json has changed on main")
			Equal(t, "the branch", f.history(first.branch), "start; plan; feat: Write file 1; feat: Write file 2")
			Contains(t, f.state().body, "- `001` ", "- `002` ", "1 feature left", "- `test` passed")
			Lacks(t, f.state().body, "`start`", "`plan`")

			f.squash()
			night(0)
			third := f.state()
			Equal(t, "after the merge", f.history(third.branch), "start; plan; other; Squashed; feat: Write file 3")
			Equal(t, "a draft", third.draft, false)

			Contains(t, night(0).log.String(), `"url":"`+requestURL)
			Equal(t, "the request, with nothing to do", f.state().body, third.body)
			f.squash()
			Equal(t, "pushes, with all merged", len(night(0).all("branch.pushed")), 0)
			Equal(t, "a request", f.state().branch, "")
		})
	}
}

func TestCheckoutThatStaysMovesOnAfterAMerge(t *testing.T) {
	t.Parallel()
	movesOnAfterAMerge(t, "mount")
	movesOnAfterAMerge(t, "copy")
}

func movesOnAfterAMerge(t *testing.T, workspace string) {
	p, f := newTrackedProject(t, none, gitHub, 4)
	p.env = append(p.env, "RALPH_WORKSPACE="+workspace)
	night := func() string {
		t.Helper()
		p.run(0, writeOne, "--pr", "--once", "--branch-name", "nightly")
		return f.state().branch
	}
	Equal(t, "the branch", night(), "nightly")
	const review = "git update-ref refs/heads/nightly $(git -c user.name=R -c user.email=r@example.test commit-tree -p nightly -m reviewed nightly^{tree})"
	Sh(t, f.bare, review)
	night()
	Equal(t, "with the reviewer's commit", f.history("nightly"), "start; plan; feat: Write file 1; reviewed; feat: Write file 2")
	Sh(t, f.bare, review)
	f.squash()
	Sh(t, f.bare, "git update-ref refs/pull/7/head nightly; git branch -D nightly")
	Equal(t, "the next branch", night(), "nightly-2")
	Equal(t, "the same again", night(), "nightly-2")
	Equal(t, "its history", f.history("nightly-2"), "start; plan; Squashed; feat: Write file 3; feat: Write file 4")
	Equal(t, "main here", p.sh("git log -1 --format=%s main"), "plan")
}

func TestDeliveryIsCheckedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	p, f := newTrackedProject(t, none, gitHub, 1)
	refused := func(exit int, want string, args ...string) {
		t.Helper()
		Contains(t, p.do(exit, append([]string{"run", "--agent-cmd", "touch ../worked"}, args...)...), want)
	}
	refused(2, "--base is for --pr", "--base", "main")
	refused(2, "is protected", "--push", "--branch-name", "main")
	f.with(func(s *forgeState) { s.readOnly = true })
	refused(3, "write access to pull requests", "--pr")

	p.sh("git commit -q --allow-empty -m theirs; git push -q origin HEAD:work; git switch -qc work HEAD^; git commit -q --allow-empty -m mine")
	refused(2, "git pull --rebase origin work", "--push")
	p.sh("git switch -q main; git branch -qD work; echo mine > README")
	refused(2, "uncommitted changes", "--push", "--branch-name", "work")
	p.sh("git commit -qam unpushed")
	refused(2, "which is not pushed", "--push", "--branch-name", "work")
	p.sh("git config remote.origin.receivepack false")
	refused(3, "origin cannot be pushed to", "--push")
	p.sh("test ! -e ../worked; grep -q mine README")
}

func TestPush(t *testing.T) {
	t.Parallel()
	p, f := newTrackedProject(t, none, gitHub, 2)
	p.env = []string{"ALLOW_GIT_PUSH=true"}
	Equal(t, "pushes with nothing accepted", len(f.checkout().run(3, "touch broken", noBroken, "--once").all("branch.pushed")), 0)

	f.checkout().start(`[ $RALPH_FEATURE_ID = 001 ] || { echo waiting; sleep 600; }; ` + writeOne).until("waiting").signal(syscall.SIGINT).wait(130)
	Equal(t, "after a cancellation", f.history("feature/001-write-file-1"), "start; plan; feat: Write file 1")
	f.checkout().run(0, writeOne)
	Equal(t, "beside that", f.history("feature/001-write-file-1-2"), "start; plan; feat: Write file 1; feat: Write file 2")

	Sh(t, f.bare, `printf '#!/bin/sh\necho Sign your commits; exit 1\n' > hooks/pre-receive; chmod +x hooks/pre-receive`)
	refused := p.run(3, writeOne, "--max-iterations", "1").one("run.finished")
	Equal(t, "the reason", refused.Reason, "not_delivered")
	Contains(t, refused.Message, "Sign your commits")
	Sh(t, f.bare, "rm hooks/pre-receive")
	p.run(0, writeOne).one("branch.pushed")
	Equal(t, "main", f.history("main"), "start; plan")
}

func TestOnlyGatedCommitsArePushed(t *testing.T) {
	t.Parallel()
	p, f := newTrackedProject(t, none, gitHub, 1)
	p.sh("git switch -qc work; touch broken; git add broken; git commit -qm broken")
	Contains(t, p.run(3, writeOne, noBroken, "--pr").text("notice"), "work is not pushed")
	p.sh(`sed -i 's/"passes": false/"passes": true/' .ralph/prd.json; git commit -qam done`)
	Contains(t, p.run(0, writeOne, noBroken, "--pr").text("notice"), "work is not pushed")
	Equal(t, "the remote's branches", Sh(t, f.bare, "git for-each-ref --format='%(refname:short)'"), "main")
}

func TestRemotesDefaultBranchIsNotPushed(t *testing.T) {
	t.Parallel()
	p, f := newTrackedProject(t, none, gitHub, 1)
	p.sh("git switch -qc trunk; git push -q origin trunk")
	Sh(t, f.bare, "git symbolic-ref HEAD refs/heads/trunk")
	p.run(0, writeOne, "--push")
	Equal(t, "trunk", f.history("trunk"), "start; plan")
	Equal(t, "the run's branch", f.history("feature/001-write-file-1"), "start; plan; feat: Write file 1")
}
