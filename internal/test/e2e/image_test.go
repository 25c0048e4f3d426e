package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// useTemporaryImages gives a project's images a name of their own, and removes them.
func useTemporaryImages(p *Project) {
	name := "ralph-box-test-" + strings.ToLower(rand.Text())
	p.Env = append(p.Env, "DOCKER_IMAGE_NAME="+name)
	p.Cleanup(func() {
		remove := "docker images --format '{{.Repository}}:{{.Tag}}' " + name + " | xargs docker rmi"
		_ = exec.Command("sh", "-c", remove).Run()
	})
}

func TestImageIsBuiltOnlyWhenItsInputsChange(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(4), ".ralph/word": "one",
		".ralph/Dockerfile": "FROM " + image(t) + "\nCOPY word /\nRUN cat /proc/sys/kernel/random/uuid > /built"})
	useTemporaryImages(p)
	run := func(args ...string) (built bool, tag, seen string) {
		s := p.Run(0, "cat /word /built; "+WriteOne, append(args, "--once", "--trust")...)
		return len(s.All("image.progress")) > 0, s.One("box.started").Image, s.Text("agent.output")
	}

	built, first, seen := run()
	Equal(t, "the first run builds", built, true)
	built, tag, again := run()
	Equal(t, "a second run", fmt.Sprint(built, tag, again), fmt.Sprint(false, first, seen))
	built, tag, again = run("--rebuild")
	if !built || tag != first || again == seen {
		t.Errorf("--rebuild: built %v, tag %s, saw %s", built, tag, again)
	}
	p.WriteFile(".ralph/word", "two")
	built, tag, again = run()
	if !built || tag == first || !strings.HasPrefix(again, "two") {
		t.Errorf("after a change: built %v, tag %s, saw %s", built, tag, again)
	}
}

func TestFailedStepIsShownWithItsOutput(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/Dockerfile": "RUN echo the $((6 * 7))nd thing broke; false"})
	_, stderr := p.Exec(1, "run", "--trust", "--quiet", "--agent-cmd", WriteOne)
	Contains(t, stderr, "the image did not build", "RUN echo the", "the 42nd thing broke", "Fix: ")
	Equal(t, "branches", p.Sh("git branch"), "* main")
}

// serveImage serves one image on loopback, where an engine allows plain HTTP.
func serveImage(t *testing.T, layer []byte) (ref string) {
	t.Helper()
	blobs := map[string][]byte{}
	add := func(kind string, data []byte) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		blobs[digest] = data
		return fmt.Sprintf(`{"mediaType": "application/vnd.docker.%s", "size": %d, "digest": %q}`, kind,
			len(data), digest)
	}
	const manifestType = "application/vnd.docker.distribution.manifest.v2+json"
	config := fmt.Sprintf(`{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", `+
		`"diff_ids": ["sha256:%x"]}}`,
		Sh(t, "/", "docker version --format '{{.Server.Arch}}'"), sha256.Sum256(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		manifestType,
		add("container.image.v1+json", []byte(config)),
		add("image.rootfs.diff.tar.gzip", gzipped(t, layer)))
	add("", manifest)
	blobs["1"], blobs["v2"] = manifest, nil

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, ok := blobs[path.Base(r.URL.Path)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", manifestType)
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data)
	}))
	ref = strings.TrimPrefix(server.URL, "http://") + "/base:1"
	t.Cleanup(func() {
		server.Close()
		_ = exec.Command("docker", "rmi", ref).Run()
	})
	return ref
}

func archive(t *testing.T, files Files) []byte {
	t.Helper()
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for name, content := range files {
		Must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := w.Write([]byte(content))
		Must(t, err)
	}
	Must(t, w.Close())
	return b.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	Must(t, err, w.Close())
	return b.Bytes()
}

func TestMissingBaseIsPulled(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	base := serveImage(t, archive(t, Files{"marker": rand.Text()}))

	p.Env = []string{"RALPH_IMAGE_BASE=" + base + "0"}
	Contains(t, p.Run(1, WriteOne).One("run.finished").Message, "could not pull")

	// This base has no shell, so the build ends at its first command.
	p.Env = []string{"RALPH_IMAGE_BASE=" + base}
	Contains(t, p.Run(1, WriteOne).Text("image.progress"), "Pulling "+base, "Pull complete", "FROM "+base)
}

func TestProxyAndCertificatesReachTheBuild(t *testing.T) {
	t.Parallel()
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "served %s\n", r.RequestURI)
	})
	secure := httptest.NewTLSServer(answer)
	proxy := httptest.NewServer(answer)
	defer secure.Close()
	defer proxy.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})

	p := newDockerProject(t, Files{
		".ralph/prd.json":    PlanOf(2),
		".ralph/config.yaml": "image: {ca_certs: [ca.pem], network: host, packages: [jq]}",
		"ca.pem":             string(certificate),
	})
	p.Exec(0, "shell", "--agent=custom", "--trust", "true") // this image stays, and with it the slow layers
	useTemporaryImages(p)
	p.WriteFile(".ralph/Dockerfile", "RUN curl -fsS --noproxy '*' "+secure.URL+"/tls > /fetched")
	s := p.Run(0, "cat /fetched; echo '[1]' | jq '.[0]'; "+WriteOne, "--once", "--trust")
	Equal(t, "in the box", s.Text("agent.output"), "served /tls\n1")

	p.Env = append(p.Env, "HTTP_PROXY="+proxy.URL, "NO_PROXY=example.invalid")
	p.WriteFile(".ralph/Dockerfile", "FROM "+image(t)+"\nRUN curl -fsS http://127.0.0.1:9/proxied > /fetched")
	s = p.Run(0, "cat /fetched; env | grep -F "+proxy.URL+"; "+WriteOne, "--trust")
	Equal(t, "in the box", s.Text("agent.output"), "served http://127.0.0.1:9/proxied")
}
