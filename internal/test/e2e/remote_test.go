package e2e

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEngineOverTCPLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	socket, local := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://")
	if !local {
		t.Skip("DOCKER_HOST names no socket")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer relayFrom(t, listener, socket)()
	p.env = []string{"DOCKER_HOST=tcp://" + listener.Addr().String()}
	Equal(t, "the workspace", p.run(0, writeOne).one("run.started").Workspace, "copy")
	Equal(t, "the checkout", p.subjects(), "start")
}

// newRemoteProject is for the engines that scripts/test --all starts elsewhere. They
// cannot build, so they are given the image.
func newRemoteProject(t *testing.T, variable string, features int) *project {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip("scripts/test --all runs this")
	}
	p := newProject(t, none, Files{".ralph/prd.json": planOf(features)})
	p.engine, p.env = docker, []string{"RALPH_IMAGE=" + os.Getenv("RALPH_TEST_IMAGE")}
	return p
}

// mainScenario has a second iteration that fails its gate to the end.
func mainScenario(p *project) {
	p.Helper()
	p.sh("echo mine >> README")
	before := p.sh(checkoutState)
	s := p.run(0, `set -e; test "$(cat README)" = hello; `+writeOne+`; [ $RALPH_ITERATION != 2 ] || echo bad > broken`, noBroken, "--clean-run=always")
	Equal(p, "the workspace", s.one("run.started").Workspace, "copy")
	Equal(p, "files", p.filesOn(firstBranch), "f001.txt f002.txt f003.txt")
	Equal(p, "the rejected attempt", p.changesIn("rejected"), "A broken A f002.txt")
	Equal(p, "the clean box", s.gates("clean"), "test")
	Equal(p, "the checkout", p.sh(checkoutState), before)
	p.lastingVolumes()
}

// commandsScenario needs the word "mine" in an uncommitted README.
func commandsScenario(p *project) {
	p.Helper()
	const mended = "--gate=test=grep mended README"
	Contains(p, p.do(0, "gates", "--agent=custom", "--gate=test=grep mine README"), "✓ test")
	p.do(0, "gates", "--fix", mended, "--agent-cmd=echo mended > README")
	p.do(0, "commit", "-m", "Mend it", "--agent=custom", mended)
	Equal(p, "the commit", p.sh("git show HEAD:README; git status --porcelain"), "mended")
}

func TestRemoteOverSSH(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 3)
	mainScenario(p)
	Contains(t, p.do(2, "run", "--agent-cmd=true", "--mount", t.TempDir()+":/data", "a task"), "--mount", "Fix:")
	commandsScenario(p)
	stdout, _ := p.exec(0, "shell", "--agent=custom", "sh", "-c", "cat README; echo by hand > README")
	Equal(t, "a shell", stdout+p.read("README"), "mended\nby hand\n")
}

func TestRemoteOverTLSByAContext(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 3)
	Sh(t, os.Getenv("RALPH_TEST_TLS_CERTS"), `DOCKER_CONFIG=`+p.home+` docker context create far --docker "host=$RALPH_TEST_TLS_HOST,ca=ca.pem,cert=cert.pem,key=key.pem" 2>&1`)
	p.env = append(p.env, "DOCKER_HOST=", "DOCKER_CONTEXT=far", "DOCKER_CONFIG="+p.home)
	mainScenario(p)
}

func TestRemoteConnectionDrops(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 5)
	p.showGateOutput()
	Files{".ralph/config.yaml": "snapshot_interval: 1s\n"}.Write(t, p.dir)
	s := p.start(writeOne+`; case $RALPH_FEATURE_ID in 004|005) `+awaitNote+`;; esac`, showTree, "--parallel=2").untilAll(2)
	eventually(t, "both have sent a snapshot", func() bool { return len(p.saved("snapshot")) == 2 })
	p.sh("drop-connections")
	s.untilAll(2)
	p.letProceed()
	s.wait(0).assertGated(5)
	Equal(t, "lost boxes", len(s.all("box.lost")), 2)
	Equal(t, "accepted", len(s.all("iteration.accepted")), 5)
	Equal(t, "saved", len(p.saved("unfinished")), 2)
}

func TestRemoteStopsAtCtrlC(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 1)
	p.start(writeOne + `; echo waiting; sleep 600`).until("waiting").signal(syscall.SIGINT).wait(130)
	Equal(t, "saved", p.changesIn("unfinished"), "A f001.txt")
}
