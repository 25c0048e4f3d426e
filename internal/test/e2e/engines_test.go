package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

// scripts/test --engines runs the tests named TestEngine... on Podman too.

// skipUnlessAll skips a test unless scripts/test was given --all or --engines. The test then runs in parallel.

func skipUnlessAll(t *testing.T) {
	t.Helper()
	if os.Getenv("RALPH_TEST_ALL") == "" {
		t.Skip("quicker tests cover this; scripts/test --all runs it on each engine")
	}
	t.Parallel()
}

func TestEngineRunsTheMainScenario(t *testing.T) {
	skipUnlessAll(t)
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(3)})
	// The second iteration fails its gate to the end, and is rolled back.
	s := p.Run(0, `set -e; touch /tmp/x ~/x; `+WriteOne+`; [ $RALPH_ITERATION != 2 ] || echo bad > broken`,
		NoBroken, "--clean-run=always")

	Equal(t, "accepted", len(s.All("iteration.accepted")), 3)
	Equal(t, "rejected", s.One("iteration.rejected").Feature, "002")
	Contains(t, s.Gates("clean"), "test")
	Equal(t, "files", p.Sh("echo $(git ls-files 'f*' broken)"), "f001.txt f002.txt f003.txt")
	Equal(t, "owners", p.Sh("find . -printf '%U:%G\n' | sort -u"), fmt.Sprint(os.Getuid(), ":", os.Getgid()))
	Equal(t, "volumes", lastingVolumes(p), 2)
	p.AssertClean()
}

func TestEngineKeepsLimitsOrWarns(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	s := p.Run(0, `cd /sys/fs/cgroup; echo limits $(cat memory.max pids.max cpu.max 2>/dev/null ||
		cat memory/memory.limit_in_bytes pids/pids.max cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us)
		cd /workspace; `+WriteOne,
		"--memory=512m", "--pids=300", "--cpus=0.5", "--clean-run=never")
	kept := strings.Contains(s.Text("agent.output"), "limits 536870912 300 50000 100000")
	Equal(t, "warned", strings.Contains(s.Stdout.String(), "are ignored"), !kept)
}

func TestEngineRefusesWhatItCannotGive(t *testing.T) {
	skipUnlessAll(t)
	p := newDockerProject(t, nil)
	for _, flag := range []string{"--cpus", "--runtime"} {
		stderr := p.RefusalOf("run", "--agent-cmd", WriteOne, flag, "999")
		Contains(t, stderr, "999", flag)
	}
}

func TestEngineRunsAServiceBesideTheBox(t *testing.T) {
	t.Parallel()
	ctx := context.Background()
	owner := fmt.Sprint("test-service-", os.Getpid())
	ref := "ralph-box-" + owner
	dir := t.TempDir()
	Files{"Dockerfile": "FROM " + image(t) + "\nEXPOSE 9418 53/udp\n" + `ENTRYPOINT ["sh", "-ec"]`}.Write(t, dir)
	Sh(t, dir, "docker build -q -t "+ref+" .")
	defer Sh(t, "/", "docker rmi "+ref)
	engine, err := sandbox.Connect(ctx)
	Must(t, err)
	defer engine.Close()
	defer func() { Must(t, engine.Sweep(ctx, owner)) }()
	box, err := engine.Start(ctx, sandbox.Spec{
		Project: owner,
		Owner:   owner,
		Image:   ref,
		Guest:   Binary,
		Args:    []string{"inside", "service", "sleep", "600"},
		UID:     os.Getuid(),
		GID:     os.Getgid(),
		Mounts:  []mounts.Mount{{Volume: "modules", Target: "/workspace/node_modules"}},
	})
	Must(t, err)
	start := func(script string) *sandbox.Sidecar {
		s, err := box.StartService(ctx,
			sandbox.Service{Name: "db", Image: ref, Command: []string{script}, Env: []string{"WORD=hello"}})
		Must(t, err)
		return s
	}

	// Like a database, the service makes a folder for a user of its own, and then becomes that user.
	server := start(`mkdir /data; chown 999 /data; chmod 700 /data; cd /data; git init -q --bare db; chown -R 999 db
		exec setpriv --reuid 999 --regid 999 --clear-groups env HOME=/data \
			git daemon --listen=127.0.0.1 --export-all --base-path=/data`)
	Equal(t, "ports", fmt.Sprint(server.Ports()), "[9418]")
	ask := []string{"git", "ls-remote", "git://127.0.0.1/db"}
	Eventually(t, "the service is ready", func() bool {
		code, err := server.Exec(ctx, ask)
		if err != nil {
			t.Fatal(err, server.Output())
		}
		return code == 0
	})
	var seen strings.Builder
	code, err := box.Exec(ctx, sandbox.Session{
		Command: []string{"sh", "-c", "touch node_modules/x && " + strings.Join(ask, " ")},
		Stdin:   strings.NewReader(""),
		Stdout:  &seen,
		Stderr:  &seen,
	})
	Must(t, err)
	Equal(t, "the box writes its volume and calls the service: "+seen.String(), code, 0)

	failing := start(`echo "$WORD [$https_proxy$HTTPS_PROXY]"; exit 7`)
	<-failing.Ended()
	Contains(t, failing.Output(), "hello []", "exited with 7")

	_, err = box.Remove()
	Must(t, err)
	<-server.Ended()
	Equal(t, "containers", Sh(t, "/", "docker ps --all --quiet --filter label=ralph-box.project="+owner), "")
}

// assertBoxHasUserAndTimeZone builds one feature. The image needs nothing but a shell.
func assertBoxHasUserAndTimeZone(p *Project, args ...string) {
	p.Helper()
	p.Env = append(p.Env, "TZ=Asia/Kolkata")
	s := p.Run(0, `set -e; [ "$(getent passwd "$(whoami)" | cut -d: -f6)" = "$HOME" ]; touch ~/file
		date +%z; `+WriteOne, append(args, "--once")...)
	Equal(p, "the time zone", s.Text("agent.output"), "+0530")
}

func TestEngineGivesABoxThatFeelsLikeAMachine(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2)})
	cache := t.TempDir()
	if os.Geteuid() == 0 {
		p.Sh("chown -R 12345:54321 . " + cache)
	}
	mount := "--mount=" + cache + ":/var/tmp/home/.cache/tool:rw"
	assertBoxHasUserAndTimeZone(p, mount)
	p.Run(0, `set -e; [ $HOME = /var/tmp/home ]; mkdir ~/.cache/other; echo kept > ~/.cache/tool/file; `+WriteOne,
		mount)
	Equal(t, "what the agent wrote to the mount", Sh(t, cache, "cat file"), "kept")
}
