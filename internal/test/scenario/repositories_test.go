package scenario

import (
	"os/exec"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestRepositoryWithoutACommit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	p.Sh("rm -rf .git; git init -q -b main; git config user.useConfigOnly true")

	p.Exec(0, "gates", "--engine=none", "--agent", "custom", "--gate", "test=grep hello README && echo gate > README")
	Contains(t, p.Run(2, WriteOne).Stderr.String(), "no commit yet", "README")
	Equal(t, "the file and the branches", p.Sh("cat README; git branch"), "hello")

	p.Sh("rm README")
	Contains(t, p.Run(0, FailsOnce("true"), NoBroken, "--clean-run=always").Text("notice"), "main had no commit",
		"no user.name")
	Equal(t, "commits", p.Subjects(), "chore: Start the history; feat: Write file 1")
	Equal(t, "files on main", p.Sh("git ls-tree main"), "")
	Equal(t, "author", p.Sh("git log -1 --format=%an"), "ralph-box")
	p.AssertClean()
}

func TestGitLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	p.Sh(`git lfs install --local; git lfs track '*.bin'; echo large | tee a.bin > b.bin; git add .gitattributes *.bin
		git commit -qm lfs`)
	s := p.Run(0, WriteOne+"; [ $RALPH_ITERATION != 1 ] || { echo larger > a.bin; rm -f b.bin; echo new > c.bin; }",
		"--clean-run=always", "--gate", "test=grep ^large a.bin")
	Contains(t, s.One("iteration.rejected").Cause, "LFS", "a.bin")
	Equal(t, "files", p.Sh("cat *.bin"), "large\nlarge")
	Equal(t, "last commit", p.Changes("HEAD"), "A f001.txt")
	p.Sh("git lfs fsck")
	p.AssertClean()
}

func TestUsersOwnIgnoreRulesHold(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/config.yaml": NoFixes})
	p.WriteHomeFile(".config/git/ignore", "*.global\n")
	p.Sh("mkdir sub; echo '*.local' >> .git/info/exclude; echo mine | tee a.global > a.local")
	cmd := p.Command("run", "--engine=none",
		"--agent-cmd", "touch b.global b.local; "+FailsOnce("git clean -fd -e broken"), NoBroken, "--clean-run=always")
	cmd.Dir += "/sub"
	p.ExecCommand(0, cmd)
	Equal(t, "saved", p.SavedChanges("rejected"), "A broken")
	Equal(t, "last commit", p.Changes("HEAD"), "A f001.txt")
	Equal(t, "ignored files", p.Sh("cat a.global a.local"), "mine\nmine")
}

func TestSparseCheckoutsAndPartialClones(t *testing.T) {
	t.Parallel()
	for options, files := range map[string]string{
		"--sparse":                    "README f001.txt",
		"--filter=blob:none":          "README f001.txt sub",
		"--sparse --filter=blob:none": "README f001.txt",
		"--filter=tree:0":             "README f001.txt sub",
	} {
		p := NewProject(t, Files{"sub/file": "old\n"})
		p.Sh(`echo new > sub/file; git commit -qam new; git config uploadpack.allowFilter true
			git config uploadpack.allowAnySHA1InWant true
			GIT_NO_LAZY_FETCH=0 git clone -q ` + options + " file://$PWD " + p.Home + `/copy
			mv .ralph ` + p.Home + "/copy")
		p.Dir = p.Home + "/copy"
		const whole = "--gate=test=grep new sub/file && git log -p | grep -e -old"
		p.ExecInBox(0, "gates", whole)
		p.Run(0, "echo more >> sub/file; "+WriteOne, whole)
		Equal(t, options+": commit", p.Changes("HEAD"), "A f001.txt M sub/file")
		Equal(t, options+": the checkout", p.Sh("ls | xargs; git status --porcelain -- . ':!.ralph'"), files)
	}
}

func TestScriptWithCRLFIsNamed(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"job.sh": "#!/bin/sh\nset -e\necho done > result\n"})
	p.Sh("git config core.autocrlf true; rm job.sh; git checkout -q job.sh")
	const cause = "job.sh has Windows (CRLF) line endings"

	_, stderr := p.Exec(3, "gates", "--engine=none", "--agent", "custom", "--gate", "test=./job.sh")
	Contains(t, stderr, cause, "eol=lf")
	Contains(t, p.Run(2, "sh job.sh", NoBroken).One("run.finished").Message, cause)
	p.WriteFile(".ralph/config.yaml", "install: sh job.sh\n")
	_, stderr = p.Exec(3, "gates", "--engine=none", "--agent", "custom", "--gate", "test=true")
	Contains(t, stderr, cause)
}
