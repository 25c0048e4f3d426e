package e2e

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEngineOverTCPLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	socket, local := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://")
	if !local {
		t.Skip("DOCKER_HOST names no socket")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer relayFrom(t, listener, socket)()
	p.Env = []string{"DOCKER_HOST=tcp://" + listener.Addr().String()}
	Equal(t, "the workspace", p.Run(0, WriteOne).One("run.started").Workspace, "copy")
	Equal(t, "the checkout", p.Subjects(), "start")
}

// newRemoteProject is for the engines that scripts/test --all starts elsewhere. They
// cannot build, so they are given the image.
func newRemoteProject(t *testing.T, variable string, features int) *Project {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip("scripts/test --all runs this")
	}
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(features)})
	p.Engine = Docker
	p.Env = []string{"RALPH_IMAGE=" + os.Getenv("RALPH_TEST_IMAGE")}
	return p
}

// assertBuildsInACopy builds three features, of which the second is rolled back once.
func assertBuildsInACopy(p *Project) {
	p.Helper()
	p.Sh("echo mine >> README")
	before := p.Sh(CheckoutState)
	s := p.Run(0, `set -e; test "$(cat README)" = hello; `+WriteOne+`; [ $RALPH_ITERATION != 2 ] || echo bad > broken`,
		NoBroken, "--clean-run=always")
	Equal(p, "the workspace", s.One("run.started").Workspace, "copy")
	Equal(p, "files", p.FilesOn(FirstBranch), "f001.txt f002.txt f003.txt")
	Equal(p, "the rejected attempt", p.SavedChanges("rejected"), "A broken A f002.txt")
	Equal(p, "the clean box", s.Gates("clean"), "test")
	Equal(p, "the checkout", p.Sh(CheckoutState), before)
	lastingVolumes(p)
}

// assertCommandsWork tries gates, gates --fix and commit. The README must have the uncommitted word "mine".
func assertCommandsWork(p *Project) {
	p.Helper()
	const mended = "--gate=test=grep mended README"
	Contains(p, p.ExecInBox(0, "gates", "--agent=custom", "--gate=test=grep mine README"), "✓ test")
	p.ExecInBox(0, "gates", "--fix", mended, "--agent-cmd=echo mended > README")
	p.ExecInBox(0, "commit", "-m", "Mend it", "--agent=custom", mended)
	Equal(p, "the commit", p.Sh("git show HEAD:README; git status --porcelain"), "mended")
}

func TestRemoteOverSSH(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 3)
	assertBuildsInACopy(p)
	Contains(t, p.ExecInBox(2, "run", "--agent-cmd=true", "--mount", t.TempDir()+":/data", "a task"), "--mount", "Fix:")
	assertCommandsWork(p)
	stdout := p.OutputOf("shell", "--agent=custom", "sh", "-c", "cat README; echo by hand > README")
	Equal(t, "a shell", stdout+p.Read("README"), "mended\nby hand\n")
}

func TestRemoteOverTLSByAContext(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 3)
	Sh(t, os.Getenv("RALPH_TEST_TLS_CERTS"), `DOCKER_CONFIG=`+p.Home+
		` docker context create far --docker "host=$RALPH_TEST_TLS_HOST,ca=ca.pem,cert=cert.pem,key=key.pem" 2>&1`)
	p.Env = append(p.Env, "DOCKER_HOST=", "DOCKER_CONTEXT=far", "DOCKER_CONFIG="+p.Home)
	assertBuildsInACopy(p)
}

func TestRemoteConnectionDrops(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 5)
	p.ShowGateOutput()
	p.WriteFile(".ralph/config.yaml", "snapshot_interval: 1s\n")
	s := p.Start(WriteOne+`; case $RALPH_FEATURE_ID in 004|005) `+AwaitNote+`;; esac`, ShowTree, "--parallel=2")
	s.UntilWaiting(2)
	Eventually(t, "both have sent a snapshot", func() bool { return len(p.SavedRefs("snapshot")) == 2 })
	p.Sh("drop-connections")
	s.UntilWaiting(2)
	p.LeaveNote()
	s.Wait(0).AssertGated(5)
	Equal(t, "lost boxes", len(s.All("box.lost")), 2)
	Equal(t, "accepted", len(s.All("iteration.accepted")), 5)
	Equal(t, "saved", len(p.SavedRefs("unfinished")), 2)
}

func TestRemoteStopsAtCtrlC(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 1)
	p.Start(WriteOne + `; echo waiting; sleep 600`).Until("waiting").Signal(syscall.SIGINT).Wait(130)
	Equal(t, "saved", p.SavedChanges("unfinished"), "A f001.txt")
}
