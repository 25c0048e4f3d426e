package e2e

import (
	"os/exec"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// failsOnce is an agent whose first iteration does damage and is rolled back.
func failsOnce(damage string) string {
	return writeOne + "; [ $RALPH_ITERATION != 1 ] || { touch broken; " + damage + "; }"
}

func TestRepositoryWithoutACommit(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/config.yaml": noFixes})
		p.sh("rm -rf .git; git init -q -b main; git config user.useConfigOnly true")

		p.exec(0, "gates", "--engine", engine, "--agent", "custom", "--gate", "test=grep hello README && echo gate > README")
		if engine == docker {
			stdout, _ := p.exec(0, "shell", "--agent", "custom", "git", "status", "--short")
			Equal(t, "git status in the box", stdout, "?? README\n")
		}
		Contains(t, p.run(2, writeOne).stderr.String(), "no commit yet", "README")
		Equal(t, "the file and the branches", p.sh("cat README; git branch"), "hello")

		p.sh("rm README")
		Contains(t, p.run(0, failsOnce("true"), noBroken, "--clean-run=always").text("notice"), "main had no commit", "no user.name")
		Equal(t, "commits", p.subjects(), "chore: Start the history; feat: Write file 1")
		Equal(t, "files on main", p.sh("git ls-tree main"), "")
		Equal(t, "author", p.sh("git log -1 --format=%an"), "ralph-box")
		p.assertClean()
	})
}

func TestGitWorksInSubmodules(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/config.yaml": noFixes})
	const add = "git -c protocol.file.allow=always submodule -q add "
	inner, outer := NewRepo(t, Files{"inner": ""}), NewRepo(t, Files{"outer": ""})
	Sh(t, outer, add+inner+" nested; git commit -qm nested")
	p.sh(add + outer + " 'libs/a, é'; git clone -q " + inner + " embedded; " + add + inner + ` embedded; git commit -qm submodules
		git -c protocol.file.allow=always submodule -q update --init --recursive
		git submodule -q foreach --recursive 'echo secret | git hash-object -w --stdin; git config my.token secret'`)

	stdout, _ := p.exec(0, "shell", "--agent", "custom", "sh", "-ec", `git submodule -q foreach --recursive '
		git status --short; git ls-files; git config --list; git cat-file --batch-all-objects --batch'`)
	Contains(t, stdout, "nested\nouter\n", "\ninner\n")
	Lacks(t, stdout, "secret", " M ", "?? ")

	p.sh("echo patched > embedded/inner")
	Contains(t, p.run(2, writeOne).log.String(), "the submodule embedded has uncommitted changes")
	p.sh("git submodule foreach git stash -u")

	seen := p.run(0, "git submodule status --recursive | grep -c '^ '; git submodule -q update --init --recursive && "+failsOnce("rm README"),
		noBroken, "--clean-run=always", "--gate", "git=git status && git submodule status && cd libs/*/nested && git status && cat inner")
	Equal(t, "submodules in order", seen.all("agent.output")[0].Text, "3")
	p.assertClean()
}

func TestGitLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/config.yaml": noFixes})
		p.sh("git lfs install --local; git lfs track '*.bin'; echo large | tee a.bin > b.bin; git add .gitattributes *.bin; git commit -qm lfs")
		s := p.run(0, writeOne+"; [ $RALPH_ITERATION != 1 ] || { echo larger > a.bin; rm -f b.bin; echo new > c.bin; }",
			"--clean-run=always", "--gate", "test=grep ^large a.bin")
		Contains(t, s.one("iteration.rejected").Cause, "LFS", "a.bin")
		Equal(t, "files", p.sh("cat *.bin"), "large\nlarge")
		Equal(t, "last commit", p.changes("HEAD"), "A f001.txt")
		p.sh("git lfs fsck")
		p.assertClean()
	})
}

func TestUsersOwnIgnoreRulesHold(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/config.yaml": noFixes})
	Files{".config/git/ignore": "*.global\n"}.Write(t, p.home)
	p.sh("mkdir sub; echo '*.local' >> .git/info/exclude; echo mine | tee a.global > a.local")
	cmd := p.command("run", "--agent-cmd", "touch b.global b.local; "+failsOnce("git clean -fd -e broken"), noBroken, "--clean-run=always")
	cmd.Dir += "/sub"
	p.finish(0, cmd)
	Equal(t, "saved", p.changesIn("rejected"), "A broken")
	Equal(t, "last commit", p.changes("HEAD"), "A f001.txt")
	Equal(t, "ignored files", p.sh("cat a.global a.local"), "mine\nmine")
}

func TestSparseCheckoutsAndPartialClones(t *testing.T) {
	t.Parallel()
	for options, files := range map[string]string{
		"--sparse":                    "README f001.txt",
		"--filter=blob:none":          "README f001.txt sub",
		"--sparse --filter=blob:none": "README f001.txt",
		"--filter=tree:0":             "README f001.txt sub",
	} {
		p := newProject(t, none, Files{"sub/file": "old\n"})
		p.sh(`echo new > sub/file; git commit -qam new; git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
			GIT_NO_LAZY_FETCH=0 git clone -q ` + options + " file://$PWD " + p.home + "/copy; mv .ralph " + p.home + "/copy")
		p.dir = p.home + "/copy"
		const whole = "--gate=test=grep new sub/file && git log -p | grep -e -old"
		p.do(0, "gates", whole)
		p.run(0, "echo more >> sub/file; "+writeOne, whole)
		Equal(t, options+": commit", p.changes("HEAD"), "A f001.txt M sub/file")
		Equal(t, options+": the checkout", p.sh("ls | xargs; git status --porcelain -- . ':!.ralph'"), files)
	}
}

func TestScriptWithCRLFIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{"job.sh": "#!/bin/sh\nset -e\necho done > result\n"})
	p.sh("git config core.autocrlf true; rm job.sh; git checkout -q job.sh")
	const cause = "job.sh has Windows (CRLF) line endings"

	_, stderr := p.exec(3, "gates", "--agent", "custom", "--gate", "test=./job.sh")
	Contains(t, stderr, cause, "eol=lf")
	Contains(t, p.run(2, "sh job.sh").one("run.finished").Message, cause)
	Files{".ralph/config.yaml": "install: sh job.sh\n"}.Write(t, p.dir)
	_, stderr = p.exec(3, "gates", "--agent", "custom", "--gate", "test=true")
	Contains(t, stderr, cause)
}
