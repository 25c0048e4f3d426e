package e2e

import (
	"os"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCheckoutIsExactlyTheTree(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".ralph/prd.json": planOf(2), ".ralph/config.yaml": noFixes})
		s := p.run(0, `case $RALPH_ITERATION in
			1) mkdir -p f001.txt/empty sub; mkfifo pipe sub/.gitignore; chmod 0 README; touch broken ;;
			2) ls -A | xargs; cat README; mkdir needed; `+writeOne+` ;;
			*) `+writeOne+` ;;
			esac`, noBroken, "--gate=lint=! test -e needed -o -e pipe")
		Equal(t, "after the rollback", s.text("agent.output"), ".git .ralph README\nhello")
		Lacks(t, s.gates("attempt"), "lint!")
		p.assertBuiltOnce(2)
	})
}

func TestFilterAttributesComeFromTheSubmittedTree(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": noFixes})
	p.sh(`git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'`)
	s := p.run(3, `echo '*.key filter=crypt' > .gitattributes; echo plain > a.key`, inCopy, "--once")
	Contains(t, s.one("iteration.rejected").Cause, "a.key", "filter")
	Equal(t, "files on the branch", p.filesOn(firstBranch), "")
}

func TestLargeFileIsSentBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".ralph/config.yaml": noFixes})
	const agent = "head -c 104857601 /dev/zero > large"
	Contains(t, p.run(3, agent, "--once").one("iteration.rejected").Cause, "large is over 100 MB", "--allow-path")
	p.run(0, agent, "--allow-path=large")
	Equal(t, "commit when allowed", p.changes("HEAD"), "A large")
}

func TestWorkThatTheRepositoryCannotTakeIsKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	home := p.home
	disk := p.onSmallDisk()
	p.home = home
	Files{".ralph/prd.json": planOf(1)}.Write(t, p.dir)
	s := p.run(1, "head -c 9000000 /dev/urandom > noise")
	Contains(t, s.text("notice"), "it is kept in "+p.stateDir())

	Sh(t, "/", "mount -o remount,size=64m "+disk)
	p.run(0, writeOne)
	Equal(t, "saved", p.changesIn("unfinished"), "A noise")
}

func TestFreshCloneAtThePathOfACrashedRun(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	p.sh("git clone -q --no-local . " + p.home + "/clone; cp -r .ralph " + p.home + "/clone")
	p.start(hangsOnSecond).until("working").signal(syscall.SIGKILL).wait(-1)
	Must(t, os.RemoveAll(p.dir))
	Sh(t, p.home, "mv clone "+p.dir)
	p.run(0, writeOne)
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
}

func TestMovedProjectKeepsItsState(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	p.start(hangsOnSecond).until("working").signal(syscall.SIGKILL).wait(-1)
	Must(t, os.Rename(p.dir, p.home+"/moved"))
	p.dir = p.home + "/moved"
	p.run(0, writeOne)
	p.assertBuiltOnce(2)
}

func TestProjectThatIsMovedDuringARun(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	s := p.start(waitsForUser).until("working")
	Must(t, os.Rename(p.dir, p.home+"/moved"))
	p.inBox("touch go.pid")
	Contains(t, s.wait(1).log.String(), "has been moved or removed")

	p.dir = p.home + "/moved"
	p.run(0, writeOne)
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
}

// machineScenario needs an image with a shell alone.
func machineScenario(p *project, args ...string) {
	p.Helper()
	p.env = append(p.env, "TZ=Asia/Kolkata")
	s := p.run(0, `set -e; [ "$(getent passwd "$(whoami)" | cut -d: -f6)" = "$HOME" ]; touch ~/file; date +%z; `+writeOne, append(args, "--once")...)
	Equal(p, "the time zone", s.text("agent.output"), "+0530")
}

func TestEngineGivesABoxThatFeelsLikeAMachine(t *testing.T) {
	t.Parallel()
	p, cache := newProject(t, docker, Files{".ralph/prd.json": planOf(2)}), t.TempDir()
	if os.Geteuid() == 0 {
		p.sh("chown -R 12345:54321 . " + cache)
	}
	mount := "--mount=" + cache + ":/var/tmp/home/.cache/tool:rw"
	machineScenario(p, mount)
	p.run(0, `set -e; [ $HOME = /var/tmp/home ]; mkdir ~/.cache/other; echo kept > ~/.cache/tool/file; `+writeOne, mount)
	Equal(t, "what the agent wrote to the mount", Sh(t, cache, "cat file"), "kept")
}
