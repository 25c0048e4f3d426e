package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// hangsOnSecond finishes the first feature, and stops half-way through the next.
const hangsOnSecond = writeOne + `; [ $RALPH_FEATURE_ID = 001 ] && exit
	sleep 1000 & echo $! > child.pid; echo working; wait`

func interruptible(t *testing.T, engine string) *project {
	t.Helper()
	return newProject(t, engine, Files{".gitignore": "*.pid\n", ".ralph/prd.json": planOf(2)})
}

// awaitNothingLeft waits for the container to go, or without one the agent's child.
func (s *session) awaitNothingLeft() {
	s.Helper()
	eventually(s, "the box has ended", func() bool {
		if s.engine == docker {
			return !s.hasContainer()
		}
		return s.inBox("kill -0 $(cat child.pid) 2>/dev/null || echo gone") == "gone"
	})
}

func TestOneSignalStopsCleanly(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
			p := interruptible(t, engine)
			s := p.start("trap 'echo > tidied; echo half-way >> .ralph/progress.txt; exit' TERM; " + hangsOnSecond).until("working").signal(sig).wait(128 + int(sig))
			s.awaitNothingLeft()
			Equal(t, "reason", s.one("run.finished").Reason, "interrupted")
			Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
			Equal(t, "saved", p.changesIn("unfinished"), "A f002.txt A tidied")
			Contains(t, p.read(".ralph/progress.txt"), "--- STOPPED", "half-way")
			p.assertClean()
			Lacks(t, p.run(0, writeOne).text("notice"), "clearing up")
		}
	})
}

func TestAgentThatIgnoresSignals(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, signals := range [][]syscall.Signal{{syscall.SIGINT}, {syscall.SIGINT, syscall.SIGTERM}} {
			p := interruptible(t, engine)
			s := p.start(`trap 'echo ignoring' TERM; ` + writeOne + `; (trap '' TERM; sleep 1000) & echo $! > child.pid; echo working; while :; do wait; done`)
			s.until("working").signal(signals[0]).until("ignoring")
			for _, second := range signals[1:] {
				s.signal(second)
			}
			s.wait(130).awaitNothingLeft()
			Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
			p.assertClean()
		}
	})
}

func TestSignalDuringAGate(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := interruptible(t, engine)
		s := p.start(writeOne, "--gate", "test=[ -e f001.txt ] || exit 0; trap 'exit 0' TERM; sleep 1000 & echo $! > child.pid; wait")
		eventually(t, "the gate runs", func() bool { return p.boxHas("child.pid") })
		s.signal(syscall.SIGINT).wait(130).awaitNothingLeft()
		Equal(t, "commits", p.subjects(), "start")
		Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
	})
}

func TestSignalDuringABuild(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/Dockerfile": "RUN echo building; sleep 987"})
	p.start(writeOne, "--trust").until("building").signal(syscall.SIGINT).wait(130)
	Lacks(t, p.sh("docker ps --all --no-trunc --format '{{.Command}}'"), "sleep 987")
	Equal(t, "branches", p.sh("git branch"), "* main")
}

func TestKillNine(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "*.pid\n.env\n", "prd.json": planOf(2)})
		Files{".env": "SECRET=1"}.Write(t, p.dir)
		const wreck = `[ $RALPH_FEATURE_ID = 001 ] || { echo '*.pid' > .gitignore; echo '[]' > prd.json; }; `
		p.start(wreck+hangsOnSecond, "--plan", "prd.json").until("working").signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()
		Equal(t, "the checkout", p.sh("git status --short --branch -- . ':!.ralph'"), "## main")

		s := p.run(0, writeOne)
		Equal(t, "first event", s.events[0].Type, "run.started")
		Equal(t, "saved", p.changesIn("recovered"), "M .gitignore A f002.txt")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
		Equal(t, "the ignored file", p.read(".env"), "SECRET=1")
		p.assertClean()
	})
}

func TestRecoveryLeavesTheUsersWorkAlone(t *testing.T) {
	t.Parallel()
	for _, takeOver := range []string{"git commit -q --allow-empty -m mine", "git switch -qc mine"} {
		p := interruptible(t, none)
		p.start(`[ $RALPH_FEATURE_ID = 001 ] || sed -i.pid 's/false/true/' .ralph/prd.json; ` + hangsOnSecond).
			until("working").signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()
		before := p.sh(takeOver + "; echo more > mine; " + checkoutState)
		Contains(t, p.run(2, writeOne).stderr.String(), "uncommitted changes", "--workspace copy")
		Equal(t, "features done", strings.Count(p.read(".ralph/prd.json"), "true"), 1)

		p.run(0, writeOne, inCopy)
		Equal(t, "the checkout", p.sh(checkoutState), before)
		Equal(t, "saved", p.changesIn("recovered"), "A f002.txt")
		Equal(t, "the branch", p.filesOn(firstBranch), ".gitignore f001.txt f002.txt")
	}
}

// The host is killed by its own git, at each step of accepting a feature.
func TestKillWhileAccepting(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	Must(t, err)
	for step, script := range map[string]string{
		"before the branch moves": `*"ralph-box: accept"*) kill -9 $PPID; exit 1 ;;`,
		"after the branch moves":  `*"ralph-box: accept"*) ` + git + ` "$@"; kill -9 $PPID; exit ;;`,
		"after the plan":          `*--delta-base-offset*) ! grep -q true .ralph/prd.json || { kill -9 $PPID; exit 1; } ;;`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := interruptible(t, none)
			Files{"bin/git": "#!/bin/sh\ncase $* in " + script + " esac\nexec " + git + ` "$@"`}.Write(t, p.home)
			p.env = []string{"PATH=" + p.home + "/bin:" + p.sh("echo $PATH")}
			p.start(writeOne).wait(-1)

			p.env = nil
			s := p.run(0, writeOne)
			Equal(t, "features built again", len(s.all("iteration.started")), 1)
			Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
			Equal(t, "entries", strings.Count(p.read(".ralph/progress.txt"), "--- ACCEPTED"), 2)
			Equal(t, "saved refs", len(p.saved("")), 0)
			p.assertClean()
		})
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := interruptible(t, engine)
		first := p.start(writeOne + "; echo working; until [ -e go.pid ]; do sleep 0.05; done").until("working")
		for _, env := range [][]string{nil, {"RALPH_STATE_DIR=" + t.TempDir()}} {
			second := *p
			second.env = slices.Clone(env)
			Contains(t, second.run(2, "touch intruder").stderr.String(), "holds this project")
		}
		p.inBox("touch go.pid")
		first.wait(0)
		Equal(t, "files", p.sh("git ls-files | xargs"), ".gitignore README f001.txt f002.txt")
	})
}

func TestStashedWorkIsSaved(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := interruptible(t, engine)
		p.start("echo precious >> README; git stash -q; echo working; sleep 1000").until("working").signal(syscall.SIGINT).wait(130)
		Equal(t, "saved", p.changesIn("shelved"), "M README")

		p = interruptible(t, engine)
		p.start("echo > new; git stash -qu; sleep 1000 & echo $! > child.pid; echo working; wait").
			until("working").signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()
		p.run(0, writeOne)
		Equal(t, "saved after a crash", p.changesIn("shelved"), "A new")
		Equal(t, "the user's stashes", p.sh("git stash list"), "")
	})
}

func TestSignalWhileNobodyReadsTheOutput(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	s := p.start(writeOne + "; echo working; seq 20000 & touch flooding.pid; wait; sleep 1000").until("working")
	eventually(t, "the agent floods", func() bool { return p.boxHas("flooding.pid") })
	_ = s.signal(syscall.SIGTERM).cmd.Wait()
	Equal(t, "exit code", s.cmd.ProcessState.ExitCode(), 143)
	Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
}

func TestKillWhileComingHome(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	Must(t, err)
	for step, script := range map[string]string{
		"before the checkout moves": `*" switch "*) kill -9 $PPID; exit 1 ;;`,
		"after the checkout moves":  `*" switch "*) ` + git + ` "$@"; kill -9 $PPID; exit ;;`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, none, Files{"prd.json": planOf(2)})
			Files{"bin/git": "#!/bin/sh\ncase $* in " + script + " esac\nexec " + git + ` "$@"`}.Write(t, p.home)
			p.env = []string{"PATH=" + p.home + "/bin:" + p.sh("echo $PATH")}
			p.start(writeOne, "--plan=prd.json").wait(-1)

			p.env = nil
			Equal(t, "features built again", len(p.run(0, writeOne).all("iteration.started")), 0)
			Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
			p.assertClean()
		})
	}
}

func TestWorkThatGitCannotStoreAsItIsSurvivesACrash(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": "*.pid\n", "prd.json": planOf(1)})
	p.start(`echo precious > new; git stash -qu; sed -i.pid 's/false/true/' prd.json
		echo '*.txt working-tree-encoding=UTF-16' > .gitattributes; echo plain > z.txt
		sleep 1000 & echo $! > child.pid; echo working; wait`, "--plan", "prd.json").
		until("working").signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()

	Equal(t, "accepted", p.run(0, writeOne).one("iteration.accepted").Feature, "001")
	Equal(t, "the stash", p.changesIn("shelved"), "A new")
	Equal(t, "the files", p.changesIn("recovered"), "A .gitattributes A z.txt")
}
