package scenario

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestBranches(t *testing.T) {
	t.Parallel()
	const created = "feature/000a-auto-create-feature-branches"
	for name, c := range map[string]struct {
		prepare, env, flag string
		want               string
	}{
		"protected":        {want: created},
		"unprotected":      {prepare: "git switch -qc mine", want: "mine"},
		"none protected":   {env: "PROTECTED_BRANCHES=", want: "main"},
		"others protected": {prepare: "git switch -qc dev", env: "PROTECTED_BRANCHES=main, dev", want: created},
		"named":            {flag: "--branch-name=night/work", env: "AUTO_CREATE_BRANCH=false", want: "night/work"},
		"named, current":   {prepare: "git switch -qc mine", flag: "--branch-name=mine", want: "mine"},
		"detached":         {prepare: "git switch -q --detach", want: created},
		"name taken":       {prepare: "git branch " + created, want: created + "-2"},
		"folder taken":     {prepare: "git branch feature", want: strings.Replace(created, "/", "-", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, Files{
				".ralph/prd.json": `[{"id": "000a", ` +
					`"description": "Auto-create feature branches when on a protected one"}]`,
			})
			p.Sh("git init -q --bare " + p.Home + "/remote; git remote add origin " + p.Home + "/remote\n" + c.prepare)
			p.Env = strings.Split(c.env+"\nALLOW_GIT_PUSH=false", "\n")
			p.Run(0, WriteOne, strings.Fields(c.flag)...)
			Equal(t, "branches with the commit", p.Sh("git branch --contains HEAD"), "* "+c.want)
			Equal(t, "pushed", p.Sh("git ls-remote origin"), "")
			p.AssertClean()
		})
	}
}

func TestTrackedRalphFilesGoInWithTheFeature(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{
		".ralph/prd.json":     PlanOf(2),
		".ralph/progress.txt": "",
		".ralph/notes":        "old",
		".ralph/gone":         "",
	})
	p.Sh("git add .ralph; git commit -qm plan; echo new > .ralph/notes; rm .ralph/gone; echo > .ralph/untracked")
	p.Run(0, WriteOne+`; echo agent > .ralph/notes; git add -A; git commit -qm x
		[ $RALPH_ITERATION != 2 ] || touch broken`, NoBroken)

	Equal(t, "first commit", p.Changes("HEAD~"),
		"D .ralph/gone M .ralph/notes M .ralph/prd.json M .ralph/progress.txt A f001.txt")
	Equal(t, "notes", p.Sh("git show HEAD:.ralph/notes"), "new")
	Equal(t, "done in the first commit", p.Sh("git show HEAD~:.ralph/prd.json | grep -c true"), "1")
	Equal(t, "saved", p.SavedChanges("rejected"), "A broken A f002.txt")
	Equal(t, "git status", p.Sh("git status --porcelain"), "?? .ralph/untracked")
}

func TestFilesOutsideTheProject(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"sub/dir": ""})
	p.WriteHomeFile("plan.json", PlanOf(2))
	p.Env = []string{"PRD_FILE=" + p.Home + "/plan.json", "PROGRESS_FILE=" + p.Home + "/log.txt", "LOG_FILE=run.log"}
	cmd := p.Command("run", "--engine=none", "--agent-cmd", WriteOne)
	cmd.Dir += "/sub"
	p.ExecCommand(0, cmd)
	Equal(t, "done and entries", Sh(t, p.Home, "grep -c true plan.json; grep -c ACCEPTED log.txt"), "2\n2")
	Equal(t, "the project's own plan", p.Read(".ralph/prd.json"), PlanOf(1))
	Equal(t, "files", p.Sh("git ls-files | xargs"), "README f001.txt f002.txt sub/dir")
	Contains(t, p.Read("sub/run.log"), "[SUCCESS] Finished: every feature is done")
}

func TestUserCommitsDuringTheRun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	p.Sh("git switch -qc night")
	s := p.Start(WaitsForUser).Until("working")
	before := p.Sh("echo mine > mine; git add mine; git commit -qm mine; " + CheckoutState)
	p.InBox("touch go.pid")
	finished := s.Wait(0).One("run.finished")
	Equal(t, "the checkout", p.Sh(CheckoutState), before)
	Equal(t, "the way home", finished.Merge, "git merge --no-overwrite-ignore ralph/night")
	p.Sh(finished.Merge + " -q --no-edit")
	Equal(t, "files", p.FilesOn("HEAD"), ".gitignore f001.txt f002.txt mine")
	Equal(t, "features built again", len(p.Run(0, WriteOne).All("iteration.started")), 0)
}

func TestUserSwitchesBranchDuringTheRun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	p.Sh("git switch -qc other; echo theirs > README; git commit -qam other; git switch -q main")
	s := p.Start(WaitsForUser).Until("working")
	p.Sh("git switch -q other; echo more >> README")
	p.InBox("touch go.pid")
	Contains(t, s.Wait(0).Text("notice"), "stays as it is, since you have switched to other")
	Equal(t, "the user's edit", p.Read("README"), "theirs\nmore\n")
	Equal(t, "the user's branch", p.Subjects(), "start; other")
	Equal(t, "the run's", p.Sh("git diff --name-only main "+FirstBranch+" | xargs"), "f001.txt f002.txt")
}

func TestUserEditsThePlanDuringTheRun(t *testing.T) {
	t.Parallel()
	p := NewPausableProject(t)
	s := p.Start(WaitsForUser).Until("working")
	p.WriteFile(".ralph/prd.json", PlanOf(3))
	p.InBox("touch go.pid")
	Equal(t, "accepted", len(s.Wait(0).All("iteration.accepted")), 3)
}

func TestKindsOfRepository(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"linked worktree": "git worktree add -q -b linked ../copy",
		"shallow clone":   "git commit -q --allow-empty -m second; git clone -q --depth 1 file://$PWD ../copy",
		"autocrlf":        "git clone -q -c core.autocrlf=true . ../copy",
		"sha256": `git init -q --object-format=sha256 ../copy; cd ../copy; echo > README; git add .
			git -c user.name=a -c user.email=a@b commit -qm start`,
		"submodule": `git clone -q . ../copy; git -C ../copy -c protocol.file.allow=always submodule -q add $PWD sub
			git -C ../copy -c user.name=a -c user.email=a@b commit -qm sub`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, nil)
			const copied = `a b, "é"`
			p.Dir = p.Sh(strings.ReplaceAll(prepare+"\ncd ../copy; pwd -P", "../copy", "'"+p.Home+"/"+copied+"'"))
			Files{".ralph/prd.json": PlanOf(2), ".ralph/config.yaml": NoFixes}.Write(t, p.Dir)
			const listing = "cat README; cat sub/README 2>/dev/null || true"
			before := p.Sh(listing)

			p.Run(0, WriteOne+"; [ $RALPH_ITERATION != 1 ] || { touch broken; rm README; }",
				NoBroken, "--clean-run=always",
				"--gate", "git=git status --short && git log --oneline && git diff HEAD")
			Equal(t, "last commit", p.Changes("HEAD"), "A f002.txt")
			Equal(t, "files after a rollback", p.Sh(listing), before)
			p.AssertClean()
		})
	}
}

func TestFilteredFiles(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitattributes": "*.enc filter=rot13\n"})
	p.Sh(`git config filter.rot13.clean 'tr a-z n-za-m'; git config filter.rot13.smudge 'tr a-z n-za-m'
		echo plain > a.enc; git add a.enc; git commit -qm secret`)
	for _, change := range []string{
		"echo edited > a.enc", "echo new > b.enc", "rm .gitattributes; echo edited > a.enc",
	} {
		Contains(t, p.Run(3, change, "--once").One("iteration.rejected").Cause, "git filter", ".enc")
		Equal(t, "the file after a rollback", p.Read("a.enc"), "plain\n")
		p.AssertClean()
		p.WriteFile(".ralph/prd.json", strings.ReplaceAll(PlanOf(1), "Write", change))
	}
	p.Run(0, "git reset -q --hard; "+WriteOne, "--gate", "test=grep plain a.enc")
	Equal(t, "the blob", p.Sh("git show HEAD:a.enc"), "cynva")
}

func TestCommitsAreSignedAsTheUserSigns(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("git config commit.gpgsign true; git config gpg.format ssh; git config user.signingkey " + p.Home + "/key")
	Contains(t, p.Run(2, WriteOne).Stderr.String(), "could not be signed")

	p.Sh(`ssh-keygen -q -t ed25519 -N '' -f ` + p.Home + `/key; echo "* $(cat ` + p.Home + `/key.pub)" > .git/signers`)
	p.Run(0, WriteOne)
	p.Sh("git -c gpg.ssh.allowedSignersFile=.git/signers verify-commit HEAD")
}

func TestChangesThatGitStatusHidesAreNotTaken(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("git update-index --skip-worktree README; echo my password > README")
	Equal(t, "what the agent read", p.Run(0, "cat README; "+WriteOne).Text("agent.output"), "hello")
	Equal(t, "the commit", p.Changes("HEAD"), "A f001.txt")
	Equal(t, "the file", p.Read("README"), "my password\n")
}

func TestUnsealedGitIsPrivateOnlyInTheProject(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"sub/file": ""})
	s := p.Run(0, WriteOne+`; project=$PWD; cd "$HOME"; git init -q other; touch other/x; git -C other add x
		git -C other ls-files
		git -c a.b=c -C "$project" -C sub commit -q --allow-empty -m mine; cd "$project/sub"; git log -1 --format=%s`)
	Equal(t, "agent's output", s.Text("agent.output"), "x\nmine")
	Equal(t, "commits on any branch", p.Sh("git rev-list --count --branches"), "2")
}

func TestRunLeavesNoTraceInGitStatus(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Sh("git add .ralph; git commit -qm plan")
	p.Run(0, WriteOne)
	Equal(t, "changes", p.Sh("git diff-index HEAD; git status --porcelain"), "")
	Contains(t, p.Read(".ralph/progress.txt"), "--- ACCEPTED")
}

func TestUnsealedRunAsTheGateOfAnother(t *testing.T) {
	t.Parallel()
	outer := NewProject(t, nil)
	inner := NewProject(t, nil)
	outer.Run(0, WriteOne, "--once", "--gate",
		"test=cd "+inner.Dir+" && "+Binary+" run --engine none --agent-cmd 'echo > x; git add x; git commit -m x'")
	Equal(t, "inner commits", inner.Subjects(), "start; feat: Write file 1")
}
