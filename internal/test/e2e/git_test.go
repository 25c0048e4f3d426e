package e2e

import (
	"strings"
	"testing"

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
			p := newProject(t, none, Files{".ralph/prd.json": `[{"id": "000a", "description": "Auto-create feature branches when on a protected one"}]`})
			p.sh("git init -q --bare " + p.home + "/remote; git remote add origin " + p.home + "/remote\n" + c.prepare)
			p.env = strings.Split(c.env+"\nALLOW_GIT_PUSH=false", "\n")
			p.run(0, writeOne, strings.Fields(c.flag)...)
			Equal(t, "branches with the commit", p.sh("git branch --contains HEAD"), "* "+c.want)
			Equal(t, "pushed", p.sh("git ls-remote origin"), "")
			p.assertClean()
		})
	}
}

func TestTrackedRalphFilesGoInWithTheFeature(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2), ".ralph/progress.txt": "", ".ralph/notes": "old", ".ralph/gone": ""})
		p.sh("git add .ralph; git commit -qm plan; echo new > .ralph/notes; rm .ralph/gone; echo > .ralph/untracked")
		p.run(0, writeOne+"; echo agent > .ralph/notes; git add -A; git commit -qm x; [ $RALPH_ITERATION != 2 ] || touch broken", noBroken)

		Equal(t, "first commit", p.changes("HEAD~"), "D .ralph/gone M .ralph/notes M .ralph/prd.json M .ralph/progress.txt A f001.txt")
		Equal(t, "notes", p.sh("git show HEAD:.ralph/notes"), "new")
		Equal(t, "done in the first commit", p.sh("git show HEAD~:.ralph/prd.json | grep -c true"), "1")
		Equal(t, "saved", p.changesIn("rejected"), "A broken A f002.txt")
		Equal(t, "git status", p.sh("git status --porcelain"), "?? .ralph/untracked")
	})
}

func TestFilesOutsideTheProject(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{"sub/dir": ""})
		Files{"plan.json": planOf(2)}.Write(t, p.home)
		p.env = []string{"PRD_FILE=" + p.home + "/plan.json", "PROGRESS_FILE=" + p.home + "/log.txt", "LOG_FILE=run.log"}
		cmd := p.command("run", "--engine", engine, "--agent-cmd", writeOne)
		cmd.Dir += "/sub"
		p.finish(0, cmd)
		Equal(t, "done and entries", Sh(t, p.home, "grep -c true plan.json; grep -c ACCEPTED log.txt"), "2\n2")
		Equal(t, "the project's own plan", p.read(".ralph/prd.json"), planOf(1))
		Equal(t, "files", p.sh("git ls-files | xargs"), "README f001.txt f002.txt sub/dir")
		Contains(t, p.read("sub/run.log"), "[SUCCESS] Finished: every feature is done")
	})
}

// waitsForUser lets a test act while the agent works on the first feature.
const waitsForUser = writeOne + "; echo working; until [ -e go.pid ]; do sleep 0.05; done"

func TestUserCommitsDuringTheRun(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := interruptible(t, engine)
		p.sh("git switch -qc night")
		s := p.start(waitsForUser).until("working")
		before := p.sh("echo mine > mine; git add mine; git commit -qm mine; " + checkoutState)
		p.inBox("touch go.pid")
		finished := s.wait(0).one("run.finished")
		Equal(t, "the checkout", p.sh(checkoutState), before)
		Equal(t, "the way home", finished.Merge, "git merge --no-overwrite-ignore ralph/night")
		p.sh(finished.Merge + " -q --no-edit")
		Equal(t, "files", p.filesOn("HEAD"), ".gitignore f001.txt f002.txt mine")
		Equal(t, "features built again", len(p.run(0, writeOne).all("iteration.started")), 0)
	})
}

func TestUserSwitchesBranchDuringTheRun(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := interruptible(t, engine)
		p.sh("git switch -qc other; echo theirs > README; git commit -qam other; git switch -q main")
		s := p.start(waitsForUser).until("working")
		p.sh("git switch -q other; echo more >> README")
		p.inBox("touch go.pid")
		Contains(t, s.wait(0).text("notice"), "stays as it is, since you have switched to other")
		Equal(t, "the user's edit", p.read("README"), "theirs\nmore\n")
		Equal(t, "the user's branch", p.subjects(), "start; other")
		Equal(t, "the run's", p.sh("git diff --name-only main "+firstBranch+" | xargs"), "f001.txt f002.txt")
	})
}

func TestUserEditsThePlanDuringTheRun(t *testing.T) {
	t.Parallel()
	p := interruptible(t, docker)
	s := p.start(waitsForUser).until("working")
	Files{".ralph/prd.json": planOf(3)}.Write(t, p.dir)
	p.inBox("touch go.pid")
	Equal(t, "accepted", len(s.wait(0).all("iteration.accepted")), 3)
}

func TestBoxGetsOnlyWhatTheBaseCommitReaches(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(2)})
	p.sh(`git config remote.origin.url https://token-123@example.com/x; echo stashed-secret > README; git stash -q
		git switch -qc other; echo branch-secret > secret; git add secret; git commit -qm other`)
	const dump = writeOne + "; git cat-file --batch-all-objects --batch | grep -a -e secret -e hello; cat .git/config"
	Contains(t, p.run(0, dump, "--once").text("agent.output"), "branch-secret")

	p.sh("git switch -q main")
	Files{".ralph/prd.json": planOf(1)}.Write(t, p.dir)
	seen := p.run(0, dump).text("agent.output")
	Contains(t, seen, "hello")
	Lacks(t, seen, "secret", "token-123")
}

func TestKindsOfRepository(t *testing.T) {
	for name, prepare := range map[string]string{
		"linked worktree": "git worktree add -q -b linked ../copy",
		"shallow clone":   "git commit -q --allow-empty -m second; git clone -q --depth 1 file://$PWD ../copy",
		"autocrlf":        "git clone -q -c core.autocrlf=true . ../copy",
		"sha256":          "git init -q --object-format=sha256 ../copy; cd ../copy; echo > README; git add .; git -c user.name=a -c user.email=a@b commit -qm start",
		"submodule":       "git clone -q . ../copy; git -C ../copy -c protocol.file.allow=always submodule -q add $PWD sub; git -C ../copy -c user.name=a -c user.email=a@b commit -qm sub",
	} {
		t.Run(name, func(t *testing.T) {
			eachEngine(t, func(t *testing.T, engine string) {
				p := newProject(t, engine, Files{})
				const copied = `a b, "é"`
				p.dir = p.sh(strings.ReplaceAll(prepare+"\ncd ../copy; pwd -P", "../copy", "'"+p.home+"/"+copied+"'"))
				Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": noFixes}.Write(t, p.dir)
				const listing = "cat README; cat sub/README 2>/dev/null || true"
				before := p.sh(listing)

				p.run(0, writeOne+"; [ $RALPH_ITERATION != 1 ] || { touch broken; rm README; }",
					noBroken, "--clean-run=always", "--gate", "git=git status --short && git log --oneline && git diff HEAD")
				Equal(t, "last commit", p.changes("HEAD"), "A f002.txt")
				Equal(t, "files after a rollback", p.sh(listing), before)
				p.assertClean()
			})
		})
	}
}

func TestFilteredFiles(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitattributes": "*.enc filter=rot13\n"})
		p.sh(`git config filter.rot13.clean 'tr a-z n-za-m'; git config filter.rot13.smudge 'tr a-z n-za-m'
			echo plain > a.enc; git add a.enc; git commit -qm secret`)
		for _, change := range []string{"echo edited > a.enc", "echo new > b.enc", "rm .gitattributes; echo edited > a.enc"} {
			Contains(t, p.run(3, change, "--once").one("iteration.rejected").Cause, "git filter", ".enc")
			Equal(t, "the file after a rollback", p.read("a.enc"), "plain\n")
			p.assertClean()
			Files{".ralph/prd.json": strings.ReplaceAll(planOf(1), "Write", change)}.Write(t, p.dir)
		}
		p.run(0, "git reset -q --hard; "+writeOne, "--gate", "test=grep plain a.enc")
		Equal(t, "the blob", p.sh("git show HEAD:a.enc"), "cynva")
	})
}

func TestCommitsAreSignedAsTheUserSigns(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.sh("git config commit.gpgsign true; git config gpg.format ssh; git config user.signingkey " + p.home + "/key")
	Contains(t, p.run(2, writeOne).stderr.String(), "could not be signed")

	p.sh(`ssh-keygen -q -t ed25519 -N '' -f ` + p.home + `/key; echo "* $(cat ` + p.home + `/key.pub)" > .git/signers`)
	p.run(0, writeOne)
	p.sh("git -c gpg.ssh.allowedSignersFile=.git/signers verify-commit HEAD")
}

func TestChangesThatGitStatusHidesAreNotTaken(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{})
		p.sh("git update-index --skip-worktree README; echo my password > README")
		Equal(t, "what the agent read", p.run(0, "cat README; "+writeOne).text("agent.output"), "hello")
		Equal(t, "the commit", p.changes("HEAD"), "A f001.txt")
		Equal(t, "the file", p.read("README"), "my password\n")
	})
}

func TestUnsealedGitIsPrivateOnlyInTheProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"sub/file": ""})
	s := p.run(0, writeOne+`; project=$PWD; cd "$HOME"; git init -q other; touch other/x; git -C other add x; git -C other ls-files
		git -c a.b=c -C "$project" -C sub commit -q --allow-empty -m mine; cd "$project/sub"; git log -1 --format=%s`)
	Equal(t, "agent's output", s.text("agent.output"), "x\nmine")
	Equal(t, "commits on any branch", p.sh("git rev-list --count --branches"), "2")
}

func TestRunLeavesNoTraceInGitStatus(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	p.sh("git add .ralph; git commit -qm plan")
	p.run(0, writeOne)
	Equal(t, "changes", p.sh("git diff-index HEAD; git status --porcelain"), "")
	Contains(t, p.read(".ralph/progress.txt"), "--- ACCEPTED")
}

func TestUnsealedRunAsTheGateOfAnother(t *testing.T) {
	t.Parallel()
	outer, inner := newProject(t, none, Files{}), newProject(t, none, Files{})
	outer.run(0, writeOne, "--once", "--gate", "test=cd "+inner.dir+" && "+program+" run --engine none --agent-cmd 'echo > x; git add x; git commit -m x'")
	Equal(t, "inner commits", inner.subjects(), "start; feat: Write file 1")
}
