package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/docker/docker/api/types/container"
	"github.com/moby/term"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestBoxIsSealed(t *testing.T) {
	t.Parallel()
	p := interruptible(t, docker)
	p.env = []string{"HOST_SECRET=swordfish"}
	s := p.start(`env; ls /sys/class/net | grep -c eth; grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status
		touch /etc/x /usr/x 2>&1 | grep -c 'Read-only'; test -e ` + p.home + ` || echo no home
		for dir in /tmp "$HOME"; do printf '#!/bin/sh\necho runs in $0\n' > $dir/x; chmod +x $dir/x; $dir/x; done
		getent hosts "$(hostname)"; ` + waitsForUser).until("working")

	seen := s.text("agent.output")
	Contains(t, seen, "\n0\n", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "\n2\nno home\n",
		"runs in /tmp/x", "runs in /var/tmp/home/x", "127.0.0.1 ")
	Lacks(t, seen, "swordfish")

	var inspected []container.InspectResponse
	Must(t, json.Unmarshal([]byte(p.sh("docker inspect "+s.one("box.started").Container)), &inspected))
	c := inspected[0].HostConfig
	total, err := strconv.ParseInt(p.sh("docker info --format '{{.MemTotal}}'"), 10, 64)
	Must(t, err)
	Equal(t, "settings", fmt.Sprint(c.NetworkMode, " ", c.LogConfig.Type, " ", c.AutoRemove, *c.PidsLimit, c.ShmSize, c.Memory, inspected[0].Config.Tty),
		fmt.Sprint("none none true 4096 1073741824 ", total/4*3, false))

	Equal(t, "binds", len(c.Binds), 0)
	var volumes []string
	for _, m := range inspected[0].Mounts {
		Equal(t, "the kind of "+m.Destination, m.Type, "volume")
		if strings.HasSuffix(m.Destination, "/tmp") {
			volumes = append(volumes, m.Name)
		}
	}

	p.inBox("touch go.pid")
	s.wait(0)
	Equal(t, "scratch volumes", len(volumes), 2)
	Lacks(t, p.sh("docker volume ls --quiet"), volumes...)
}

func TestFilesBelongToTheProjectsOwner(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		if os.Geteuid() != 0 {
			t.Skip("only root can give a project to another user")
		}
		for _, owner := range []string{"0:0", "12345:54321", "65534:65534"} {
			if engine == none && owner != "0:0" {
				continue // without a box, the agent is whoever runs ralph-box
			}
			p := newProject(t, engine, Files{".ralph/prd.json": planOf(2), ".gitignore": "*.pid\n"})
			p.sh("chown -R " + owner + " .")
			s := p.start(`echo $(id -u):$(id -g); mkdir -p dir; echo > dir/file; git add -A; git commit -qm x; ` +
				`[ $RALPH_FEATURE_ID = 001 ] || rm -r dir README; ` + hangsOnSecond)
			Contains(t, s.until("working").text("agent.output"), owner)
			s.signal(syscall.SIGKILL).wait(-1).awaitNothingLeft()
			p.run(0, writeOne)
			Equal(t, "owners", p.sh("find . -printf '%U:%G\n' | sort -u"), owner)
		}
	})
}

func TestImageWithoutWhatABoxNeeds(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	p.env = []string{"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=http://127.0.0.1:9"}
	s := p.run(2, "", "--image", image(t))
	Contains(t, s.one("run.finished").Message, `"claude" is not installed`)
	Equal(t, "image", s.one("box.started").Image, image(t))

	Files{".ralph/Dockerfile": "RUN rm /usr/bin/git"}.Write(t, p.dir)
	Contains(t, p.run(2, writeOne, "--trust").one("run.finished").Message, "the image has no git")
	Equal(t, "branches", p.sh("git branch"), "* main")
}

// buildWithLoader builds a program that needs a loader, which an image may lack. So does one
// that is linked with cgo, but for that every package would be compiled again.
func buildWithLoader(t *testing.T) string {
	dir := t.TempDir()
	added, err := filepath.Abs("../../../cmd/ralph-box/libc_linux.go")
	Must(t, err)
	Files{
		"libc.go":      "package main\n\n//go:cgo_import_dynamic _ _ \"libc.so.6\"\n",
		"overlay.json": fmt.Sprintf(`{"Replace": {%q: %q}}`, added, filepath.Join(dir, "libc.go")),
	}.Write(t, dir)
	target := filepath.Join(dir, "ralph-box")
	Must(t, goBuild(target, "-overlay", filepath.Join(dir, "overlay.json")))
	return target
}

func TestSlowGuestForABinaryThatCannotRunInTheBox(t *testing.T) {
	slow(t)
	t.Parallel()
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(3)})
	p.program = buildWithLoader(t)
	arch := p.sh("docker version --format '{{.Server.Arch}}'")
	withoutGo := "PATH=" + p.sh("mkdir "+p.home+"/bin; ln -s $(command -v git) "+p.home+"/bin; echo "+p.home+"/bin")

	p.env = []string{withoutGo}
	finished := p.run(1, writeOne, "--once").one("run.finished")
	Contains(t, finished.Message+finished.Fix, "static linux/"+arch, "ralph-box-linux-"+arch)

	p.env = strings.Fields(p.sh(`for name in GOCACHE GOMODCACHE GOPATH; do echo $name=$(go env $name); done`))
	Contains(t, p.run(0, writeOne, "--once").text("image.progress"), "Building ralph-box-linux-")
	p.env = []string{withoutGo}
	p.run(0, writeOne, "--once")

	p.sh("mv " + p.home + "/.local/state/ralph-box/guests/* " + p.program + "-linux-" + arch)
	p.run(0, writeOne, "--once")
}

func TestShellRunsACommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{})
	p.sh("echo dirty > README")
	cmd := p.command("shell", "--agent", "custom", "sh", "-c", "cat README - > new; git commit -qam x; pwd; echo oops >&2; exit 7")
	cmd.Stdin = strings.NewReader("typed\n")
	stdout, stderr := p.finish(7, cmd)
	Equal(t, "stdout", stdout, "/workspace\n")
	Contains(t, stderr, "oops")
	Equal(t, "the new file", p.read("new"), "dirty\ntyped\n")
	Equal(t, "commits", p.subjects(), "start")
}

// A screen is the far end of a pseudo-terminal.
type screen struct {
	*testing.T
	master, tty *os.File
	mu          sync.Mutex
	shown       strings.Builder
}

func newScreen(t *testing.T) *screen {
	t.Helper()
	master, tty, err := pty.Open()
	Must(t, err, pty.Setsize(master, &pty.Winsize{Rows: 30, Cols: 100}))
	s := &screen{T: t, master: master, tty: tty}
	t.Cleanup(func() {
		master.Close()
		tty.Close()
		if t.Failed() {
			t.Logf("the screen showed:\n%s", s.text())
		}
	})
	go func() { _, _ = io.Copy(s, master) }()
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(p)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

func (s *screen) await(want string) {
	s.Helper()
	eventually(s, "the screen shows "+want, func() bool { return strings.Contains(s.text(), want) })
}

func (s *screen) press(keys string) {
	_, err := s.master.WriteString(keys)
	Must(s, err)
}

func (s *screen) modes() term.State {
	state, err := term.SaveState(s.tty.Fd())
	Must(s, err)
	return *state
}

// start runs ralph-box with the screen as its controlling terminal.
func (s *screen) start(p *project, args ...string) (pid int, wait func() int) {
	cmd := p.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	Must(s, cmd.Start())
	s.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process.Pid, func() int {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode()
	}
}

func TestShellInATerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(s *screen, pid int)
		exit int
	}{
		"exit":    {func(s *screen, _ int) { s.press("exit 5\n") }, 5},
		"SIGTERM": {func(s *screen, pid int) { Must(s, syscall.Kill(pid, syscall.SIGTERM)) }, 143},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, s := newProject(t, docker, Files{}), newScreen(t)
			before := s.modes()
			pid, wait := s.start(p, "shell", "--agent", "custom")
			s.await("/workspace")
			if s.modes() == before {
				t.Error("the terminal is not in raw mode")
			}
			// As one job: in a loop of its own, bash misses a Ctrl-C that comes as a command ends.
			s.press("sh -c 'while sleep 0.05; do stty size; done'\n")
			s.await("30 100")
			Must(t, pty.Setsize(s.master, &pty.Winsize{Rows: 40, Cols: 120}))
			s.await("40 120")
			s.press("\x03") // for the shell, and not for ralph-box
			s.await("^C")
			s.press("echo $((6 * 7))!\n")
			s.await("42!")

			c.end(s, pid)
			Equal(t, "exit code", wait(), c.exit)
			Equal(t, "terminal modes", s.modes(), before)
			_, box, _ := strings.Cut(s.text(), " Box ")
			Equal(t, "container left", containerExists(t, box[:12]), false)
		})
	}
}
