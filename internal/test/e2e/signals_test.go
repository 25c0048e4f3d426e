package e2e

import (
	"fmt"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// hangsOnSecond finishes the first feature, and stops half-way through the next.
const hangsOnSecond = WriteOne + `; [ $RALPH_FEATURE_ID = 001 ] && exit
	sleep 1000 & echo $! > child.pid; echo working; wait`

func TestOneSignalStopsCleanly(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
			p := withEngine(engine, NewPausableProject(t))
			s := p.Start("trap 'echo > tidied; echo half-way >> .ralph/progress.txt; exit' TERM; " + hangsOnSecond)
			s.Until("working").Signal(sig).Wait(128 + int(sig))
			s.AwaitNothingLeft()
			Equal(t, "reason", s.One("run.finished").Reason, "interrupted")
			Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
			Equal(t, "saved", p.SavedChanges("unfinished"), "A f002.txt A tidied")
			Contains(t, p.Read(".ralph/progress.txt"), "--- STOPPED", "half-way")
			p.AssertClean()
			Lacks(t, p.Run(0, WriteOne).Text("notice"), "clearing up")
		}
	})
}

func TestAgentThatIgnoresSignals(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, signals := range [][]syscall.Signal{{syscall.SIGINT}, {syscall.SIGINT, syscall.SIGTERM}} {
			p := withEngine(engine, NewPausableProject(t))
			s := p.Start(`trap 'echo ignoring' TERM; ` + WriteOne + `; (trap '' TERM; sleep 1000) & echo $! > child.pid
				echo working; while :; do wait; done`)
			s.Until("working").Signal(signals[0]).Until("ignoring")
			for _, second := range signals[1:] {
				s.Signal(second)
			}
			s.Wait(130).AwaitNothingLeft()
			Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
			p.AssertClean()
		}
	})
}

func TestSignalDuringABuild(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/Dockerfile": "RUN echo building; sleep 987"})
	p.Start(WriteOne, "--trust").Until("building").Signal(syscall.SIGINT).Wait(130)
	Lacks(t, p.Sh("docker ps --all --no-trunc --format '{{.Command}}'"), "sleep 987")
	Equal(t, "branches", p.Sh("git branch"), "* main")
}

func TestSuspensionCountsAgainstNoTimeout(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".gitignore": "*.pid\n"})
	s := p.Start(`echo $PPID > loop.pid; echo working; until [ -e go.pid ]; do sleep 0.05; done; `+WriteOne,
		"--idle-timeout", "5s", "--iteration-timeout", "5s", "--max-time", "6s").Until("working")
	p.InBox(fmt.Sprintf(`both="%d $(cat loop.pid)"
		kill -STOP $both; sleep 6.5; kill -CONT $both; sleep 0.3; touch go.pid`, s.Cmd.Process.Pid))
	Equal(t, "iterations", len(s.Wait(0).All("iteration.started")), 1)
}

func TestInitScriptOutlivesIterations(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := withEngine(engine, NewProject(t, Files{
			".gitignore":         "*.pid\n",
			".ralph/prd.json":    PlanOf(2),
			".ralph/config.yaml": "init_wait: 10m\nclean_run: never",
			".ralph/init.sh": `echo starting; setsid sh -c 'sleep 1000 & echo $! > server.pid'
				echo by init > stray`,
		}))
		// The agent leaves a process behind, which must be gone when the gates run.
		s := p.Run(3, `[ $RALPH_ITERATION != 1 ] || exit 0; [ $RALPH_FEATURE_ID != 002 ] || exit 0; `+WriteOne+`
			setsid sh -c 'sleep 1000 & echo $! > left.pid'`,
			"--gate", `test=kill -0 $(cat server.pid) && { ! test -e f001.txt || { test -s left.pid && `+
				`! kill -0 $(cat left.pid); }; }`)

		Equal(t, "init.sh's output", s.Text("init.output"), "starting")
		Equal(t, "what init.sh wrote is no work", s.All("iteration.rejected")[0].Cause, "the agent changed nothing")
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
		if engine == None {
			p.InBox("test -s server.pid; ! kill -0 $(cat server.pid) 2>/dev/null")
		}
		p.AssertClean()
	})
}
