package e2e

import (
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var (
	kills = flag.Int("kills", 25, "how often TestCrashesAtRandom kills the host or the box")
	seed  = flag.Uint64("seed", 1, "the seed that chooses the moments of those kills")
)

// killBox reports whether the session's latest box was there to be killed.
func killBox(s *Session) bool {
	boxes := s.All("box.started")
	return len(boxes) > 0 && exec.Command("docker", "kill", boxes[len(boxes)-1].Container).Run() == nil
}

func TestCrashesAtRandom(t *testing.T) {
	t.Parallel()
	const features = 20
	random := rand.New(rand.NewPCG(*seed, 0))
	for left := *kills; left > 0; {
		p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(features)})
		for finished := false; !finished; {
			s := p.Start(WriteOne+"; echo working", NoBroken)
			// Each kill comes after a random number of events and a random pause.
			for alive := true; alive && left > 0; {
				for n := random.IntN(12); n > 0 && alive; n-- {
					alive = s.Next()
				}
				time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
				if random.IntN(2) == 0 && alive {
					s.Signal(syscall.SIGKILL)
					alive = false
					left--
				} else if killBox(s) {
					left--
				}
			}
			s.Drain()
			_ = s.Cmd.Wait()
			// A run gives up on a box that is killed again and again.
			code := s.Cmd.ProcessState.ExitCode()
			finished = code == 0
			if code > 0 && (code != 1 || !strings.Contains(s.Stdout.String(), "the box was killed")) {
				t.Fatalf("exit %d with %d kills left", code, left)
			}
			s.Stdout.Reset()
		}
		p.AssertBuiltOnce(features)
		Equal(t, "containers", p.Containers(), "")
	}
}

// hangsOnce returns an agent that runs a command and hangs at the second feature, but only the first
// time. It leaves itself a mark beside the caches, which outlast a box.
func hangsOnce(command string) string {
	return WriteOne + `; [ $RALPH_FEATURE_ID = 001 ] || [ -e $GOPATH.hung ] ||
		{ ` + command + `; touch $GOPATH.hung; echo working; sleep 1000; }`
}

func TestLostBoxIsReplaced(t *testing.T) {
	t.Parallel()
	p := withEngine(Docker, NewPausableProject(t))
	s := p.Start(hangsOnce("touch half"), NoBroken, "--max-iterations", "2", "--clean-run=always").Until("working")
	Equal(t, "killed", killBox(s), true)
	for !s.UntilType("box.started").Last().Clean {
		continue
	}
	killBox(s)
	Contains(t, s.Wait(0).All("box.lost")[0].Cause, "the box was killed")
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f002.txt A half")
	p.AssertBuiltOnce(2)
}

func TestCleanBoxThatFailsToStartIsReplaced(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	agent := WriteOne + "; echo working; until [ -e /tmp/go ]; do sleep 0.05; done"
	s := p.Start(agent, NoBroken, "--clean-run=always").Until("working")
	// Another container has the clean box's name, until the run removes what it takes for its lost box.
	started := s.One("box.started")
	name := "ralph-box-" + started.Run + "-clean-1"
	p.Sh("docker create --name " + name + " --label ralph-box.box=" + name + " " + started.Image + " true")
	t.Cleanup(func() { p.Sh("docker rm " + name + " 2>/dev/null || true") })
	p.Sh("docker exec " + started.Container + " touch /tmp/go")
	Contains(t, s.Wait(0).One("box.lost").Cause, name)
	Equal(t, "gates in the clean box", s.Gates("clean"), "test")
}

func TestBoxThatIsLostAgainAndAgain(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	s := p.Start(WriteOne + "; echo working; sleep 1000")
	for range 6 {
		killBox(s.Until("working"))
	}
	Contains(t, s.Wait(1).One("run.finished").Message, "the box was killed")
	Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
	p.AssertClean()
}

// Other tests need the real engine, so this one restarts only a relay in front of it.
func TestRestartOfTheEngine(t *testing.T) {
	t.Parallel()
	p := withEngine(Docker, NewPausableProject(t))
	engine, local := strings.CutPrefix(p.Sh("docker context inspect --format '{{.Endpoints.docker.Host}}'"), "unix://")
	if !local {
		t.Skip("the engine has no socket on this machine")
	}
	socket := filepath.Join(t.TempDir(), "engine")
	stop := relay(t, socket, engine)
	p.Env = []string{"DOCKER_HOST=unix://" + socket}
	s := p.Start(hangsOnce("true")).Until("working")
	stop()
	s.Until("Waiting up to 2m for the engine to answer")
	defer relay(t, socket, engine)()
	s.Wait(0)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f002.txt")
	p.AssertBuiltOnce(2)
}

// relay carries connections from one socket to another, until stop breaks them all.
func relay(t *testing.T, from, to string) (stop func()) {
	t.Helper()
	listener, err := net.Listen("unix", from)
	Must(t, err)
	return relayFrom(t, listener, to)
}

func relayFrom(t testing.TB, listener net.Listener, to string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	forward := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { from.Close() })
		_, _ = io.Copy(to, from)
		_ = to.(interface{ CloseWrite() error }).CloseWrite()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("unix", to); err == nil {
				go forward(far, near)
				go forward(near, far)
			}
		}
	}()
	return func() {
		listener.Close()
		cancel()
	}
}

func TestCopyLosesNoWorkWithItsBoxOrItsHost(t *testing.T) {
	t.Parallel()
	const agent = `echo half > half; ` + AwaitNote + `rm half; ` + WriteOne
	p := newDockerProject(t, Files{".ralph/config.yaml": "snapshot_interval: 1s\n"})
	snapshotted := func() bool { return len(p.SavedRefs("snapshot")) == 1 }
	s := p.Start(agent, InCopy).Until("waiting")
	Eventually(t, "there is a snapshot", snapshotted)
	p.Sh("docker kill " + s.One("box.started").Container)
	s.UntilType("box.lost").Until("waiting")
	Equal(t, "after the box", p.SavedChanges("unfinished"), "A half")

	Eventually(t, "there is another", snapshotted)
	s.Signal(syscall.SIGKILL).Wait(-1)
	p.LeaveNote()
	Equal(t, "after the host", p.Changes(p.Run(0, agent, InCopy).One("work.saved").Ref), "A half")
	Equal(t, "files", p.FilesOn(FirstBranch), "f001.txt")
	p.AssertClean()
}

func TestLostBoxOrAPauseDuringAWait(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	p.ServeModel(Answer{Status: 429, RetryAfter: "3000"})
	s := p.Start(AskModel, "--max-wait", "1h").UntilType("wait.started")
	killBox(s)
	s.UntilType("wait.started")
	p.Exec(0, "stop", "--after-iteration")
	Equal(t, "reason", s.Wait(4).Reason(), "paused")
}
