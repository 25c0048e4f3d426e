package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

// The project lies where the engine sees it, as on a server. The service's image is
// that of `image build`, since the one in the Dockerfile takes minutes to make.
func TestRemoteServerThroughCompose(t *testing.T) {
	p := newRemoteProject(t, "RALPH_TEST_TLS_HOST", 3)
	dir, err := os.MkdirTemp("/var/tmp", "ralph-box-compose-")
	Must(t, err)
	defer os.RemoveAll(dir)
	p.sh("cp -a . " + dir + "; chown -R 1234:1234 " + dir)
	p.dir = dir
	Files{".ralph/agent": `set -e; test ! -e /var/run/docker.sock; ` + writeOne + `
		if [ $RALPH_FEATURE_ID = 002 ]; then ` + awaitNote + `fi; [ $RALPH_FEATURE_ID != 003 ] || echo bad > broken`}.Write(t, dir)
	compose := func(args string) string {
		return p.sh(fmt.Sprintf(`RALPH_PROJECT=$PWD RALPH_SERVER_IMAGE=$RALPH_TEST_IMAGE RALPH_ARGS="--image $RALPH_TEST_IMAGE --agent-cmd 'sh .ralph/agent' --gate 'test=! test -e broken'" \
			docker-compose --file %s %s 2>&1`, example(t, "../docker-compose.yml"), args))
	}
	awaitAgents := func(n int) {
		eventually(t, "the agent waits", func() bool { return strings.Count(compose("logs"), "agent | waiting") == n })
	}
	state := func() string {
		return p.sh("docker inspect --format '{{.State.Status}} {{.State.ExitCode}}' " + compose("ps --all --quiet"))
	}
	boxes := func() string { return p.sh("docker ps --all --quiet --filter label=ralph-box.project") }
	defer compose("down --volumes")

	compose("up --detach --no-build")
	awaitAgents(1)
	Lacks(t, p.sh("docker inspect --format '{{json .Mounts}}' "+boxes()), `"bind"`)
	compose("stop")
	Equal(t, "after a stop", state()+boxes(), "exited 143")
	Equal(t, "saved", p.changesIn("unfinished"), "A f002.txt")

	compose("start")
	awaitAgents(2)
	p.sh("restart-engine")
	awaitAgents(3)
	compose("exec -T ralph-box ralph-box memory observe discovery 'proceed onward'")
	eventually(t, "the run has ended", func() bool { return strings.HasPrefix(state(), "exited") })
	p.sh("restart-engine")
	Equal(t, "after its end and a restart", state()+boxes(), "exited 0")
	Equal(t, "ends", strings.Count(compose("logs"), "Finished with exit code 3"), 1)
	Equal(t, "files", p.filesOn(firstBranch), "f001.txt f002.txt")
	Equal(t, "files of root's", p.sh("find . ! -uid 1234"), "")
}

// exampleProject runs without a container, by its user's settings, and has ralph-box on its PATH.
func exampleProject(p *project) (env []string) {
	Files{".config/ralph-box/config.yaml": fmt.Sprintf("engine: none\nagent_cmd: %q\ngates: {test: 'true'}\n", writeOne)}.Write(p, p.home)
	Sh(p, p.home, fmt.Sprintf("mkdir -p go/bin; ln -s %s go/bin/; ln -s %s my-project", program, p.dir))
	return []string{"HOME=" + p.home, "PATH=" + p.home + "/go/bin:/usr/bin:/bin"}
}

func (p *project) runScript(wantExit int, env []string, script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, env
	stdout, _ := p.finish(wantExit, cmd)
	return stdout
}

func TestCronLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	env := []string{exampleProject(p)[0], "PATH=/usr/bin:/bin"}
	Contains(t, p.runScript(0, env, p.sh("grep -v '^#' "+example(t, "cron/crontab")+" | cut -d ' ' -f 6-")), "feat: Write file 1")
}

func TestSystemdUnits(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	units := example(t, "systemd")
	Contains(t, p.runScript(0, exampleProject(p), p.sh("sed -n 's/^ExecStart=//p' "+units+"/*.service")), "feat: Write file 1")
	if _, err := exec.LookPath("systemd-analyze"); err == nil {
		Equal(t, "systemd's findings", Sh(t, units, "SYSTEMD_UNIT_PATH=$PWD: systemd-analyze verify ralph-box@srv-app.service ralph-box@srv-app.timer 2>&1"), "")
	}
}

func TestGitLabTemplate(t *testing.T) {
	t.Parallel()
	var pipeline map[string]struct {
		Variables   map[string]string
		Script      []string
		AfterScript []string `yaml:"after_script"`
	}
	template, err := os.ReadFile(example(t, "gitlab/ralph-box.gitlab-ci.yml"))
	Must(t, err, yaml.Unmarshal(template, &pipeline))
	job := pipeline["ralph-box"]
	p, f := newTrackedProject(t, none, gitLab, 2)
	dir := p.TempDir() // a runner has the same path each night
	for night, exit := range []int{4, 0} {
		fresh := f.checkout()
		p.sh(fmt.Sprintf("cp -R %[1]s/.ralph-box-job %[2]s || true; rm -r %[1]s; cp -R %[2]s %[1]s", dir, fresh.dir))
		fresh.dir = dir
		env := slices.Concat(exampleProject(fresh), p.env, []string{
			"GITLAB_CI=true", "CI_PROJECT_DIR=" + dir, "CI_PROJECT_PATH=acme/app", "MAX_ITERATIONS=1",
			"CI_SERVER_URL=" + strings.TrimSuffix(p.sh("git config remote.origin.url"), "/acme/app.git"),
		})
		for name, value := range job.Variables {
			env = append(env, name+"="+value)
		}
		fresh.runScript(exit, env, strings.Join(job.Script, "\n"))
		fresh.runScript(0, env, strings.Join(job.AfterScript, "\n"))
		Equal(t, "a draft", f.state().draft, night == 0)
		Contains(t, fresh.read(".ralph-box-job/junit.xml"), fmt.Sprint("Write file ", night+1))
		Equal(t, "runs in the cached ledger", fresh.runScript(0, env, "RALPH_STATE_DIR=$HOME/ralph-box ralph-box memory search Write | grep -c 'Write file'"), fmt.Sprintln(night+1))
	}
}

// pushRegistry takes an image from a client with the right login, and returns its manifests by tag.
func pushRegistry(t *testing.T) (address string, manifests *sync.Map) {
	manifests = new(sync.Map)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
		_, _ = io.Copy(io.Discard, r.Body)
		switch user, password, _ := r.BasicAuth(); {
		case user != "me" || password != "secret":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/"):
			manifests.Store(path.Base(r.URL.Path), string(body))
			w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(body)))
			w.WriteHeader(http.StatusCreated)
		case r.Method == http.MethodPut:
			w.WriteHeader(http.StatusCreated)
		case strings.Contains(r.URL.Path, "/blobs/uploads"):
			w.Header().Set("Location", "/v2/app/blobs/uploads/1")
			w.Header().Set("Range", "0-0")
			w.WriteHeader(http.StatusAccepted)
		case r.Method == http.MethodHead: // it has any layer that it is asked for
			w.Header().Set("Docker-Content-Digest", path.Base(r.URL.Path))
			w.Header().Set("Content-Length", "1")
		case r.URL.Path != "/v2/":
			t.Errorf("unexpected request %s %s", r.Method, r.URL)
		}
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://"), manifests
}

func TestSlowImageIsBuiltAndPushed(t *testing.T) {
	slow(t)
	t.Parallel()
	p := newProject(t, docker, Files{})
	stdout, _ := p.exec(0, "image", "build", "--agent=custom")
	address, manifests := pushRegistry(t)
	ref := address + "/app:1"
	defer p.sh("docker rmi " + ref + " " + strings.TrimSpace(stdout))
	Contains(t, p.sh("docker run --rm --network none "+strings.TrimSpace(stdout)+" ralph-box --version"), "ralph-box version")

	_, stderr := p.exec(2, "image", "build", "--push", "No Name")
	Contains(t, stderr, "no name for an image")
	_, stderr = p.exec(1, "image", "build", "--agent=custom", "--push", ref)
	Contains(t, stderr, "could not be pushed", "docker login")

	Files{"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": "bWU6c2VjcmV0"}}}`, address)}.Write(t, p.home)
	p.env = []string{"DOCKER_CONFIG=" + filepath.Clean(p.home)}
	stdout, _ = p.exec(0, "image", "build", "--agent=custom", "--push", ref, "--json")
	Equal(t, "the result", stdout, `{"image":"`+ref+`"}`+"\n")
	manifest, _ := manifests.Load("1")
	Contains(t, fmt.Sprint(manifest), p.sh("docker image inspect --format '{{.Id}}' "+ref))
}
