package e2e

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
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

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var (
	kills = flag.Int("kills", 25, "how often TestCrashesAtRandom kills the host or the box")
	seed  = flag.Uint64("seed", 1, "the seed of its moments")
)

// killBox reports whether the session's latest box was there to be killed.
func (s *session) killBox() bool {
	boxes := s.all("box.started")
	return len(boxes) > 0 && exec.Command("docker", "kill", boxes[len(boxes)-1].Container).Run() == nil
}

// assertBuiltOnce checks that plan, ledger and branch agree on a finished plan.
func (p *project) assertBuiltOnce(features int) {
	p.Helper()
	subjects := []string{"start"}
	for i := range features {
		subjects = append(subjects, fmt.Sprint("feat: Write file ", i+1))
	}
	Equal(p, "commits", p.subjects(), strings.Join(subjects, "; "))
	Equal(p, "files", p.sh("git log --format= --name-only | grep -c '^f'"), fmt.Sprint(features))
	Equal(p, "features done", strings.Count(p.read(".ralph/prd.json"), `"passes": true`), features)
	Equal(p, "entries", strings.Count(p.read(".ralph/progress.txt"), "--- ACCEPTED"), features)
	Equal(p, "commits in the ledger", p.acceptedInLedger(), p.sh("git rev-list --reverse --min-parents=1 HEAD | xargs"))
	p.assertClean()
}

func (p *project) acceptedInLedger() (commits string) {
	db, err := sql.Open("sqlite", Sh(p, p.home, "ls $PWD/.local/state/ralph-box/projects/*/ledger.db"))
	Must(p, err)
	defer db.Close()
	Must(p, db.QueryRow("SELECT group_concat(json ->> 'commit', ' ') FROM events WHERE type = 'iteration.accepted'").Scan(&commits))
	return commits
}

func (p *project) containers() string {
	return Sh(p, p.home, `docker ps --all --quiet --filter label=ralph-box.project="$(cat .local/state/ralph-box/projects/*/id)"`)
}

func TestCrashesAtRandom(t *testing.T) {
	t.Parallel()
	const features = 20
	random := rand.New(rand.NewPCG(*seed, 0))
	for left := *kills; left > 0; {
		p := newProject(t, docker, Files{".ralph/prd.json": planOf(features)})
		for finished := false; !finished; {
			s := p.start(writeOne+"; echo working", noBroken)
			// A moment is so many events on, and then a little time.
			for alive := true; alive && left > 0; {
				for n := random.IntN(12); n > 0 && alive; n-- {
					alive = s.next()
				}
				time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
				if random.IntN(2) == 0 && alive {
					s.signal(syscall.SIGKILL)
					alive, left = false, left-1
				} else if s.killBox() {
					left--
				}
			}
			for s.next() {
				continue
			}
			_ = s.cmd.Wait()
			// A run gives up on a box that is killed again and again.
			code := s.cmd.ProcessState.ExitCode()
			if finished = code == 0; code > 0 && (code != 1 || !strings.Contains(s.log.String(), "the box was killed")) {
				t.Fatalf("exit %d with %d kills left", code, left)
			}
			s.log.Reset()
		}
		p.assertBuiltOnce(features)
		Equal(t, "containers", p.containers(), "")
	}
}

// hungOnce is a file that outlasts a box, beside its caches.
const hungOnce = "$GOPATH.hung"

func TestLostBoxIsReplaced(t *testing.T) {
	t.Parallel()
	p := interruptible(t, docker)
	s := p.start(writeOne+`; [ $RALPH_FEATURE_ID = 001 ] || [ -e `+hungOnce+` ] || { touch half `+hungOnce+`; echo working; sleep 1000; }`,
		noBroken, "--max-iterations", "2", "--clean-run=always").until("working")
	Equal(t, "killed", s.killBox(), true)
	for !s.untilType("box.started").last().Clean {
		continue
	}
	s.killBox()
	Contains(t, s.wait(0).all("box.lost")[0].Cause, "the box was killed")
	Equal(t, "saved", p.changesIn("unfinished"), "A f002.txt A half")
	p.assertBuiltOnce(2)
}

func TestBoxThatIsLostAgainAndAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, nil)
	s := p.start(writeOne + "; echo working; sleep 1000")
	for range 6 {
		s.until("working").killBox()
	}
	Contains(t, s.wait(1).one("run.finished").Message, "the box was killed")
	Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
	p.assertClean()
}

// The relay goes away and comes back, since other tests need the real engine.
func TestRestartOfTheEngine(t *testing.T) {
	t.Parallel()
	p := interruptible(t, docker)
	engine, local := strings.CutPrefix(p.sh("docker context inspect --format '{{.Endpoints.docker.Host}}'"), "unix://")
	if !local {
		t.Skip("the engine has no socket on this machine")
	}
	socket := filepath.Join(t.TempDir(), "engine")
	stop := relay(t, socket, engine)
	p.env = []string{"DOCKER_HOST=unix://" + socket}
	s := p.start(writeOne + `; [ $RALPH_FEATURE_ID = 001 ] || [ -e ` + hungOnce + ` ] || { touch ` + hungOnce + `; echo working; sleep 1000; }`).until("working")
	stop()
	s.until("Waiting up to 2m for the engine to answer")
	defer relay(t, socket, engine)()
	s.wait(0)
	Equal(t, "saved", p.changesIn("unfinished"), "A f002.txt")
	p.assertBuiltOnce(2)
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
	pour := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { from.Close() })
		_, _ = io.Copy(to, from)
		_ = to.(interface{ CloseWrite() error }).CloseWrite()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("unix", to); err == nil {
				go pour(far, near)
				go pour(near, far)
			}
		}
	}()
	return func() { listener.Close(); cancel() }
}
