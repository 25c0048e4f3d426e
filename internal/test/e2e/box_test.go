package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/docker/docker/api/types/container"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestBoxIsSealed(t *testing.T) {
	t.Parallel()
	p := withEngine(Docker, NewPausableProject(t))
	p.Env = []string{"HOST_SECRET=swordfish"}
	s := p.Start(`env; ls /sys/class/net | grep -c eth; grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status
		touch /etc/x /usr/x 2>&1 | grep -c 'Read-only'; test -e ` + p.Home + ` || echo no home
		for dir in /tmp "$HOME"; do printf '#!/bin/sh\necho runs in $0\n' > $dir/x; chmod +x $dir/x; $dir/x; done
		getent hosts "$(hostname)"; ` + WaitsForUser).Until("working")

	seen := s.Text("agent.output")
	Contains(t, seen, "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1")
	Contains(t, seen, "\n0\n", "\n2\nno home\n", "runs in /tmp/x", "runs in /var/tmp/home/x", "127.0.0.1 ")
	Lacks(t, seen, "swordfish")

	var inspected []container.InspectResponse
	Must(t, json.Unmarshal([]byte(p.Sh("docker inspect "+s.One("box.started").Container)), &inspected))
	c := inspected[0].HostConfig
	total, err := strconv.ParseInt(p.Sh("docker info --format '{{.MemTotal}}'"), 10, 64)
	Must(t, err)
	Equal(t, "network", c.NetworkMode, "none")
	Equal(t, "log driver", c.LogConfig.Type, "none")
	Equal(t, "removed at its end", c.AutoRemove, true)
	Equal(t, "processes", *c.PidsLimit, 4096)
	Equal(t, "shared memory", c.ShmSize, 1<<30)
	Equal(t, "memory", c.Memory, total/4*3)
	Equal(t, "a terminal", inspected[0].Config.Tty, false)

	Equal(t, "binds", len(c.Binds), 0)
	var scratchVolumes []string
	for _, m := range inspected[0].Mounts {
		Equal(t, "the kind of "+m.Destination, m.Type, "volume")
		if strings.HasSuffix(m.Destination, "/tmp") {
			scratchVolumes = append(scratchVolumes, m.Name)
		}
	}

	p.InBox("touch go.pid")
	s.Wait(0)
	Equal(t, "scratch volumes", len(scratchVolumes), 2)
	Lacks(t, p.Sh("docker volume ls --quiet"), scratchVolumes...)
}

func TestFilesBelongToTheProjectsOwner(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		if os.Geteuid() != 0 {
			t.Skip("only root can give a project to another user")
		}
		for _, owner := range []string{"0:0", "12345:54321", "65534:65534"} {
			if engine == None && owner != "0:0" {
				continue // without a box, the agent is whoever runs ralph-box
			}
			p := withEngine(engine, NewProject(t, Files{".ralph/prd.json": PlanOf(2), ".gitignore": "*.pid\n"}))
			p.Sh("chown -R " + owner + " .")
			s := p.Start(`echo $(id -u):$(id -g); mkdir -p dir; echo > dir/file; git add -A; git commit -qm x; ` +
				`[ $RALPH_FEATURE_ID = 001 ] || rm -r dir README; ` + hangsOnSecond)
			Contains(t, s.Until("working").Text("agent.output"), owner)
			s.Signal(syscall.SIGKILL).Wait(-1).AwaitNothingLeft()
			p.Run(0, WriteOne)
			Equal(t, "owners", p.Sh("find . -printf '%U:%G\n' | sort -u"), owner)
		}
	})
}

func TestImageWithoutWhatABoxNeeds(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	p.Env = []string{"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=http://127.0.0.1:9"}
	s := p.Run(2, "", "--image", image(t))
	Contains(t, s.One("run.finished").Message, `"claude" is not installed`)
	Equal(t, "image", s.One("box.started").Image, image(t))

	p.WriteFile(".ralph/Dockerfile", "RUN rm /usr/bin/git")
	Contains(t, p.Run(2, WriteOne, "--trust").One("run.finished").Message, "the image has no git")
	Equal(t, "branches", p.Sh("git branch"), "* main")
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
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Program = buildWithLoader(t)
	arch := p.Sh("docker version --format '{{.Server.Arch}}'")
	withoutGo := "PATH=" + p.Sh("mkdir "+p.Home+"/bin; ln -s $(command -v git) "+p.Home+"/bin; echo "+p.Home+"/bin")

	p.Env = []string{withoutGo}
	finished := p.Run(1, WriteOne, "--once").One("run.finished")
	Contains(t, finished.Message+finished.Fix, "static linux/"+arch, "ralph-box-linux-"+arch)

	p.Env = strings.Fields(p.Sh(`for name in GOCACHE GOMODCACHE GOPATH; do echo $name=$(go env $name); done`))
	Contains(t, p.Run(0, WriteOne, "--once").Text("image.progress"), "Building ralph-box-linux-")
	p.Env = []string{withoutGo}
	p.Run(0, WriteOne, "--once")

	p.Sh("mv " + p.Home + "/.local/state/ralph-box/guests/* " + p.Program + "-linux-" + arch)
	p.Run(0, WriteOne, "--once")
}

func TestShellRunsACommand(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	p.Sh("echo dirty > README")
	cmd := p.Command("shell", "--agent", "custom", "sh", "-c",
		"cat README - > new; git commit -qam x; pwd; echo oops >&2; exit 7")
	cmd.Stdin = strings.NewReader("typed\n")
	stdout, stderr := p.ExecCommand(7, cmd)
	Equal(t, "stdout", stdout, "/workspace\n")
	Contains(t, stderr, "oops")
	Equal(t, "the new file", p.Read("new"), "dirty\ntyped\n")
	Equal(t, "commits", p.Subjects(), "start")
}

func TestShellInATerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(s *Screen, pid int)
		exit int
	}{
		"exit":    {func(s *Screen, _ int) { s.Press("exit 5\n") }, 5},
		"SIGTERM": {func(s *Screen, pid int) { Must(s, syscall.Kill(pid, syscall.SIGTERM)) }, 143},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, nil)
			s := NewScreen(t)
			before := s.Modes()
			pid, wait := s.Start(p, "shell", "--agent", "custom")
			s.Await("/workspace")
			if s.Modes() == before {
				t.Error("the terminal is not in raw mode")
			}
			// As one job: in a loop of its own, bash misses a Ctrl-C that comes as a command ends.
			s.Press("sh -c 'while sleep 0.05; do stty size; done'\n")
			s.Await("30 100")
			Must(t, pty.Setsize(s.Master, &pty.Winsize{Rows: 40, Cols: 120}))
			s.Await("40 120")
			s.Press("\x03") // for the shell, and not for ralph-box
			s.Await("^C")
			s.Press("echo $((6 * 7))!\n")
			s.Await("42!")

			c.end(s, pid)
			Equal(t, "exit code", wait(), c.exit)
			Equal(t, "terminal modes", s.Modes(), before)
			_, box, _ := strings.Cut(s.Text(), " Box ")
			Equal(t, "container left", ContainerExists(t, box[:12]), false)
		})
	}
}

func TestShellInARepositoryWithoutACommit(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	p.Sh("rm -rf .git; git init -q -b main; git config user.useConfigOnly true")
	status := p.OutputOf("shell", "--agent", "custom", "git", "status", "--short")
	Equal(t, "git status in the box", status, "?? README\n")
}
