package scenario

import (
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestNightAfterNight(t *testing.T) {
	t.Parallel()
	for kind, workspace := range map[string]string{GitHub: "mount", GitLab: "copy"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p, f := NewForgeProject(t, kind, 3)
			p.Env = append(p.Env, "RALPH_WORKSPACE="+workspace)
			night := func(exit int, args ...string) *Session {
				t.Helper()
				return f.Checkout().Run(exit, WriteOne, append(args, "--pr", NoBroken)...)
			}
			night(4, "--max-iterations", "1")
			first := f.State()
			Equal(t, "a draft", first.Draft, true)

			p.Sh("echo >> .ralph/prd.json; git commit -qam other; git push -q origin main")
			second := night(4, "--max-iterations", "1")
			Equal(t, "the second night's", second.One("iteration.started").Feature, "002")
			Contains(t, second.Text("notice"), ".ralph/prd.json has changed on main")
			Equal(t, "the branch", f.History(first.Branch), "start; plan; feat: Write file 1; feat: Write file 2")
			Contains(t, f.State().Body, "- `001` ", "- `002` ", "1 feature left", "- `test` passed")
			Lacks(t, f.State().Body, "`start`", "`plan`")

			f.Squash()
			night(0)
			third := f.State()
			Equal(t, "after the merge", f.History(third.Branch), "start; plan; other; Squashed; feat: Write file 3")
			Equal(t, "a draft", third.Draft, false)

			Contains(t, night(0).Stdout.String(), `"url":"`+third.URL)
			Equal(t, "the request, with nothing to do", f.State().Body, third.Body)
			f.Squash()
			Equal(t, "pushes, with all merged", len(night(0).All("branch.pushed")), 0)
			Equal(t, "a request", f.State().Branch, "")
		})
	}
}

func TestCheckoutThatStaysMovesOnAfterAMerge(t *testing.T) {
	t.Parallel()
	movesOnAfterAMerge(t, "mount")
	movesOnAfterAMerge(t, "copy")
}

func movesOnAfterAMerge(t *testing.T, workspace string) {
	p, f := NewForgeProject(t, GitHub, 4)
	p.Env = append(p.Env, "RALPH_WORKSPACE="+workspace)
	night := func() string {
		t.Helper()
		p.Run(0, WriteOne, "--pr", "--once", "--branch-name", "nightly")
		return f.State().Branch
	}
	Equal(t, "the branch", night(), "nightly")
	const review = `commit=$(git -c user.name=R -c user.email=r@example.test \
		commit-tree -p nightly -m reviewed nightly^{tree})
		git update-ref refs/heads/nightly $commit`
	Sh(t, f.Bare, review)
	night()
	Equal(t, "with the reviewer's commit", f.History("nightly"),
		"start; plan; feat: Write file 1; reviewed; feat: Write file 2")
	Sh(t, f.Bare, review)
	f.Squash()
	Sh(t, f.Bare, "git update-ref refs/pull/1/head nightly; git branch -D nightly")
	Equal(t, "the next branch", night(), "nightly-2")
	Equal(t, "the same again", night(), "nightly-2")
	Equal(t, "its history", f.History("nightly-2"), "start; plan; Squashed; feat: Write file 3; feat: Write file 4")
	Equal(t, "main here", p.Sh("git log -1 --format=%s main"), "plan")
}

func TestDeliveryIsCheckedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 1)
	refused := func(exit int, want string, args ...string) {
		t.Helper()
		Contains(t, p.ExecInBox(exit, append([]string{"run", "--agent-cmd", "touch ../worked"}, args...)...), want)
	}
	refused(2, "--base is for --pr", "--base", "main")
	refused(2, "is protected", "--push", "--branch-name", "main")
	f.Change(func(s *ForgeState) { s.ReadOnly = true })
	refused(3, "write access to pull requests", "--pr")

	p.Sh(`git commit -q --allow-empty -m theirs; git push -q origin HEAD:work; git switch -qc work HEAD^
		git commit -q --allow-empty -m mine`)
	refused(2, "git pull --rebase origin work", "--push")
	p.Sh("git switch -q main; git branch -qD work; echo mine > README")
	refused(2, "uncommitted changes", "--push", "--branch-name", "work")
	p.Sh("git commit -qam unpushed")
	refused(2, "which is not pushed", "--push", "--branch-name", "work")
	p.Sh("git config remote.origin.receivepack false")
	refused(3, "origin cannot be pushed to", "--push")
	p.Sh("test ! -e ../worked; grep -q mine README")
}

func TestPush(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 2)
	p.Env = []string{"ALLOW_GIT_PUSH=true"}
	Equal(t, "pushes with nothing accepted",
		len(f.Checkout().Run(3, "touch broken", NoBroken, "--once").All("branch.pushed")), 0)

	s := f.Checkout().Start(`[ $RALPH_FEATURE_ID = 001 ] || { echo waiting; sleep 600; }; ` + WriteOne)
	s.Until("waiting").Signal(syscall.SIGINT).Wait(130)
	Equal(t, "after a cancellation", f.History("feature/001-write-file-1"), "start; plan; feat: Write file 1")
	f.Checkout().Run(0, WriteOne)
	Equal(t, "beside that", f.History("feature/001-write-file-1-2"),
		"start; plan; feat: Write file 1; feat: Write file 2")

	f.RefusePushes("Sign your commits")
	refused := p.Run(3, WriteOne, "--max-iterations", "1").One("run.finished")
	Equal(t, "the reason", refused.Reason, "not_delivered")
	Contains(t, refused.Message, "Sign your commits")
	f.AcceptPushes()
	p.Run(0, WriteOne).One("branch.pushed")
	Equal(t, "main", f.History("main"), "start; plan")
}

func TestOnlyGatedCommitsArePushed(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 1)
	p.Sh("git switch -qc work; touch broken; git add broken; git commit -qm broken")
	Contains(t, p.Run(3, WriteOne, NoBroken, "--pr").Text("notice"), "work is not pushed")
	p.Sh(`sed -i 's/"passes": false/"passes": true/' .ralph/prd.json; git commit -qam done`)
	Contains(t, p.Run(0, WriteOne, NoBroken, "--pr").Text("notice"), "work is not pushed")
	Equal(t, "the remote's branches", Sh(t, f.Bare, "git for-each-ref --format='%(refname:short)'"), "main")
}

func TestRemotesDefaultBranchIsNotPushed(t *testing.T) {
	t.Parallel()
	p, f := NewForgeProject(t, GitHub, 1)
	p.Sh("git switch -qc trunk; git push -q origin trunk")
	Sh(t, f.Bare, "git symbolic-ref HEAD refs/heads/trunk")
	p.Run(0, WriteOne, "--push")
	Equal(t, "trunk", f.History("trunk"), "start; plan")
	Equal(t, "the run's branch", f.History("feature/001-write-file-1"), "start; plan; feat: Write file 1")
}
