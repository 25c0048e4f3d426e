package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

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
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, nil)
	stdout := p.OutputOf("image", "build", "--agent=custom")
	address, manifests := pushRegistry(t)
	ref := address + "/app:1"
	defer p.Sh("docker rmi " + ref + " " + strings.TrimSpace(stdout))
	Contains(t, p.Sh("docker run --rm --network none "+strings.TrimSpace(stdout)+" ralph-box --version"),
		"ralph-box version")

	stderr := p.RefusalOf("image", "build", "--push", "No Name")
	Contains(t, stderr, "no name for an image")
	_, stderr = p.Exec(1, "image", "build", "--agent=custom", "--push", ref)
	Contains(t, stderr, "could not be pushed", "docker login")

	p.WriteHomeFile("config.json", fmt.Sprintf(`{"auths": {%q: {"auth": "bWU6c2VjcmV0"}}}`, address))
	p.Env = []string{"DOCKER_CONFIG=" + filepath.Clean(p.Home)}
	stdout = p.OutputOf("image", "build", "--agent=custom", "--push", ref, "--json")
	Equal(t, "the result", stdout, `{"image":"`+ref+`"}`+"\n")
	manifest, _ := manifests.Load("1")
	Contains(t, fmt.Sprint(manifest), p.Sh("docker image inspect --format '{{.Id}}' "+ref))
}
