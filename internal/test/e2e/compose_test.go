package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	serviceImage = "ralph-box-service:test"
	// serviceOwner is a user and group that neither the machine nor the image has.
	serviceOwner = "4321:4322"
	// waitsAt has the agent of a feature wait for a note, with its work half done.
	waitsAt = WriteOne + `; [ $RALPH_FEATURE_ID != %s ] || { ` + AwaitNote + `}`
)

// A service is docker-compose.yml, for a project that belongs to someone else.
type service struct {
	*Project
	engineEnv []string
}

// newService moves a new project into the folder parent, which the engine must be able to see.
func newService(t *testing.T, parent string, features int, agent string) *service {
	t.Helper()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(features)})
	moved := filepath.Join(parent, "my shop")
	const move = `mv %q %q; cd %[2]q; git config --remove-section user || true; chown -R %s .`
	Sh(t, "/", fmt.Sprintf(move, p.Dir, moved, serviceOwner))
	Must(t, os.Mkdir(p.Dir, 0o700))
	p.Dir = moved
	s := &service{Project: p, engineEnv: BaseEnv}
	Files{
		// A test's engine may have no bridge, and the service needs no network here.
		"override.yml": "services:\n  ralph-box:\n    network_mode: none\n    build: {network: host}\n",
		"agent.env":    "AI_AGENT_CUSTOM_CMD='" + agent + "'\n",
	}.Write(t, p.Home)
	if plugin := os.Getenv("RALPH_TEST_COMPOSE"); plugin != "" {
		Sh(t, p.Home, fmt.Sprintf("mkdir cli-plugins; ln -s %q cli-plugins/docker-compose", plugin))
	}
	s.configure("RALPH_DOCKER_SOCKET=" + strings.TrimPrefix(engineAddress(t), "unix://"))
	s.build()
	return s
}

func engineAddress(t testing.TB) string {
	return Sh(t, "/", "docker context inspect --format '{{.Endpoints.docker.Host}}'")
}

// configure adds lines to the service's .env.
func (s *service) configure(lines ...string) {
	name := filepath.Join(s.Home, "service.env")
	before, err := os.ReadFile(name)
	if err != nil {
		before = []byte(strings.Join([]string{
			fmt.Sprint("COMPOSE_PROJECT_NAME=", strings.ToLower(s.Name()), os.Getpid()), "RALPH_ENV_FILE=" + name,
			"RALPH_SERVICE_IMAGE=" + serviceImage,
			"RALPH_PROJECT=" + s.Dir, "RALPH_IMAGE=" + image(s), Sh(s, s.Home, "cat agent.env"),
			"GIT_AUTHOR_NAME=Night Shift", "GIT_AUTHOR_EMAIL=night@example.test", "GIT_COMMITTER_NAME=Night Shift",
			"GIT_COMMITTER_EMAIL=night@example.test\n",
		}, "\n"))
	}
	Must(s, os.WriteFile(name, append(before, strings.Join(lines, "\n")+"\n"...), 0o600))
}

func (s *service) run(args ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...) // which looks in the PATH below
	cmd.Dir = "../../.."
	cmd.Env = slices.Concat(s.engineEnv, []string{"HOME=" + s.Home, "DOCKER_BUILDKIT=0"})
	if os.Getenv("RALPH_TEST_COMPOSE") != "" {
		cmd.Env = append(cmd.Env, "DOCKER_CONFIG="+s.Home)
	}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (s *service) mustRun(args ...string) string {
	s.Helper()
	out, err := s.run(args...)
	if err != nil {
		s.Fatalf("%q: %v\n%s", args, err, out)
	}
	return out
}

func (s *service) compose(args ...string) string {
	s.Helper()
	files := []string{"-f", "docker-compose.yml", "-f", s.Home + "/override.yml", "--env-file", s.Home + "/service.env"}
	return s.mustRun(slices.Concat([]string{"docker", "compose"}, files, args)...)
}

var buildService sync.Once

// build builds the service's image once. A real compile would take minutes with no cache, so the
// Dockerfile gets a fake go command that copies the program under test. The real go command then
// checks that the build stage was given all of the source.
func (s *service) build() {
	buildService.Do(func() {
		base := cmp.Or(os.Getenv("RALPH_IMAGE_BASE"), "debian:trixie")
		dir := s.TempDir()
		Files{
			"go": "#!/bin/sh\ncase \"$CGO_ENABLED $1 $2\" in '0 mod download') ;; " +
				"'0 build -o') cp /built \"$3\" ;; *) exit 1 ;; esac\n",
			"Dockerfile": "FROM " + base + "\nCOPY go /usr/local/bin/\nCOPY built /\n",
		}.Write(s, dir)
		Sh(s, dir, fmt.Sprintf("chmod +x go; cp %q built; docker build -q -t ralph-box-service:go . 2>&1", Binary))
		arguments := "--build-arg GO_IMAGE=ralph-box-service:go --build-arg BASE_IMAGE=" + base
		s.configure("GO_IMAGE=ralph-box-service:go", "BASE_IMAGE="+base)
		s.compose("build")
		Sh(s, "../../..", `export DOCKER_BUILDKIT=0
			id=$(docker build -q --target build `+arguments+` -f images/service/Dockerfile . 2>/dev/null)
			cd `+dir+`; docker run --rm --network none $id tar -c /src 2>/dev/null | tar -x
			test ! -e src/README.md`)
		list := exec.Command("go", "list", "-deps", "./cmd/ralph-box")
		list.Dir = filepath.Join(dir, "src")
		if out, err := list.CombinedOutput(); err != nil {
			s.Fatalf(".dockerignore leaves out some of the source:\n%s", out)
		}
	})
}

// removeAtEnd takes the service down when the test ends. Call it after moveToOwnEngine, so that the
// engine is still there then.
func (s *service) removeAtEnd() {
	s.Cleanup(func() {
		if s.Failed() {
			s.Log(s.compose("logs"))
		}
		s.compose("down", "--volumes")
	})
}

func (s *service) inspect(format string) string {
	s.Helper()
	return s.mustRun("docker", "inspect", "--format", format, s.compose("ps", "--all", "--quiet"))
}

// awaitExit waits until the service has stopped with an exit code, and checks that it never restarted.
func (s *service) awaitExit(code int) {
	s.Helper()
	s.mustRun("timeout", fmt.Sprint(Patience.Seconds()), "docker", "wait", s.compose("ps", "--all", "--quiet"))
	s.assertStopped(code)
}

func (s *service) assertStopped(code int) {
	s.Helper()
	Equal(s, "state, exit code and restarts", s.inspect("{{.State.Status}} {{.State.ExitCode}} {{.RestartCount}}"),
		fmt.Sprint("exited ", code, " 0"))
}

func (s *service) logged(words string) int { return strings.Count(s.compose("logs"), words) }

func (s *service) awaitAgent(times int) {
	s.Helper()
	Eventually(s, "the agent waits", func() bool { return s.logged("agent | waiting") >= times })
}

func (s *service) leaveNote() {
	s.compose("exec", "-T", "ralph-box", "ralph-box", "memory", "observe", "discovery", "proceed onward")
}

func (s *service) git(script string) string {
	s.Helper()
	return s.Sh(`git() { command git -c safe.directory='*' --no-optional-locks "$@"; }; ` + script)
}

// savedFiles lists the files of the work that was saved for a reason.
func (s *service) savedFiles(why string) string {
	s.Helper()
	return s.git(`ref=$(git for-each-ref --format='%(refname)' 'refs/ralph/*/*` + why + `')
		git diff-tree -r --no-commit-id --name-only $ref`)
}

func (s *service) assertBuilt(files string) {
	s.Helper()
	Equal(s, "files", s.git("echo $(git ls-tree --name-only "+FirstBranch+")"), "README "+files)
	Equal(s, "commits", s.git("git rev-list --count main.."+FirstBranch), fmt.Sprint(len(strings.Fields(files))))
	Equal(s, "the author", s.git("git log -1 --format=%an "+FirstBranch), "Night Shift")
	Equal(s, "the checkout", s.git("git branch --show-current; git status --porcelain -- . ':!.ralph'"), "main")
	Equal(s, "owners", s.Sh("find . -printf '%U:%G\n' | sort -u"), serviceOwner)
}

func TestServerComposeRunsTheMainScenario(t *testing.T) {
	skipUnlessAll(t)
	s := newService(t, t.TempDir(), 3, `set -e; `+WriteOne+`; [ $RALPH_ITERATION != 2 ] || echo bad > broken`)
	s.removeAtEnd()
	s.configure(`RALPH_ARGS=--gate "test=! test -e broken" --clean-run=always`)
	s.WriteFile(".ralph/config.yaml", "allow_hosts: [example.test]\n")
	s.Sh("chown " + serviceOwner + " .ralph/config.yaml")

	s.compose("up", "--detach")
	s.awaitExit(2)
	Equal(t, "refusals", s.logged("is not trusted"), 1)

	Contains(t, s.compose("run", "--rm", "-T", "ralph-box", "trust"), "example.test")
	s.compose("down") // which keeps the state
	s.compose("up", "--detach")
	s.awaitExit(0)
	s.assertBuilt("f001.txt f002.txt f003.txt")
	Equal(t, "rejected", s.savedFiles("rejected"), "broken\nf002.txt")
}

func TestServerComposeStopsInMidFeature(t *testing.T) {
	skipUnlessAll(t)
	s := newService(t, t.TempDir(), 2,
		`echo "sockets=$(find / -type s -name "docker*" 2>/dev/null)."; `+fmt.Sprintf(waitsAt, "002"))
	s.removeAtEnd()
	s.compose("up", "--detach")
	s.awaitAgent(1)
	_, started, _ := strings.Cut(s.compose("exec", "-T", "ralph-box", "ralph-box", "logs", "--json"), `"container":"`)
	box, _, _ := strings.Cut(started, `"`)
	Lacks(t, s.mustRun("docker", "inspect", "--format", "{{range .Mounts}}{{.Type}} {{end}}", box), "bind")
	Equal(t, "agents that found no socket", s.logged("sockets=."), 2)

	s.compose("stop")
	s.assertStopped(143)
	Equal(t, "the box is there", ContainerExists(t, box), false)
	Equal(t, "saved", s.savedFiles("unfinished"), "f002.txt")

	s.compose("up", "--detach")
	s.awaitAgent(2)
	s.leaveNote()
	s.awaitExit(0)
	s.assertBuilt("f001.txt f002.txt")
}

// moveToOwnEngine starts a private engine, which the test may restart, and moves the service there.
func (s *service) moveToOwnEngine() {
	cmd := exec.Command("../../../scripts/with-ssh-engine", "sh", "-c",
		`echo "PATH=$PATH"; echo "DOCKER_HOST=$DOCKER_HOST"; cat`)
	cmd.Stderr = os.Stderr
	hold, err := cmd.StdinPipe()
	Must(s, err)
	out, err := cmd.StdoutPipe()
	Must(s, err, cmd.Start())
	s.Cleanup(func() { Must(s, hold.Close(), cmd.Wait()) })
	s.engineEnv = nil
	lines := bufio.NewScanner(out)
	for range 2 {
		if !lines.Scan() {
			s.Fatal("the engine did not start")
		}
		s.engineEnv = append(s.engineEnv, lines.Text())
	}
	s.configure("RALPH_DOCKER_SOCKET=/var/run/docker.sock")
	s.mustRun("load-image", serviceImage)
	s.mustRun("load-image", image(s))
}

func TestServerComposeResumesOnlyAnUnfinishedRun(t *testing.T) {
	skipUnlessAll(t)
	parent, err := os.MkdirTemp("/var/tmp", "ralph-box-e2e-") // that engine cannot see /tmp
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(parent)) })
	s := newService(t, parent, 4, fmt.Sprintf(waitsAt, "002"))
	s.moveToOwnEngine()
	s.removeAtEnd()
	s.configure("RALPH_ARGS=--max-iterations 2")
	s.compose("up", "--detach")
	s.awaitAgent(1)
	for i, signal := range []string{"TERM", "KILL"} { // a reboot, and a power cut
		s.mustRun("restart-engine", signal)
		s.awaitAgent(i + 2)
	}
	s.leaveNote()
	s.awaitExit(4)
	s.assertBuilt("f001.txt f002.txt f003.txt")

	// The engine has started all that it is going to before it answers.
	started := s.inspect("{{.State.StartedAt}}")
	for _, signal := range []string{"KILL", "TERM"} {
		s.mustRun("restart-engine", signal)
		s.assertStopped(4)
		Equal(t, "the last start", s.inspect("{{.State.StartedAt}}"), started)
	}

	s.compose("up", "--detach")
	s.awaitExit(0)
	s.assertBuilt("f001.txt f002.txt f003.txt f004.txt")
}
