package proxy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// These tests install packages with the real tools that are on PATH. Starting those takes most of this package's
// test time, so the tests run in parallel.

func TestNPMInstalls(t *testing.T) {
	t.Parallel()
	a := tgz(t, Files{"package/package.json": `{"name":"a","version":"1.0.0"}`})
	b := tgz(t, Files{"package/package.json": `{"name":"@s/b","version":"1.0.0"}`})
	for _, command := range []string{"npm install", "pnpm install", "yarn install", "bun install"} {
		for _, site := range []string{"https://r.test", "http://r.test", "http://localhost:" + freePort(t)} {
			t.Run(command+" "+site, func(t *testing.T) {
				w := newTestNetwork(t, Options{})
				packument := func(name, link, tarball string) string {
					return fmt.Sprintf(`{"name":%q,"dist-tags":{"latest":"1.0.0"},
						"time":{"1.0.0":"2020-01-01T00:00:00Z"},
						"versions":{"1.0.0":{"name":%[1]q,"version":"1.0.0","dist":{"tarball":%q,"shasum":"%x"}}}}`,
						name, link, sha1.Sum([]byte(tarball)))
				}
				w.serve(site, "127.0.0.1", private("Bearer secret", map[string]string{
					"/main/a":               packument("a", site+"/main/a/-/a-1.0.0.tgz", a),
					"/main/a/-/a-1.0.0.tgz": a,
					"/team/@s/b":            packument("@s/b", "https://files.test/b.tgz", b),
				}))
				w.serve("https://files.test", "203.0.113.2", private("", map[string]string{"/b.tgz": b}))
				_, host, _ := strings.Cut(site, "//")
				npmrc := fmt.Sprintf("registry=%s/main/\n@s:registry=%[1]s/team/\n//%s/:_authToken=secret\n",
					site, host)
				locks := w.install(registry.NPM, Files{".npmrc": npmrc},
					Files{"package.json": `{"dependencies":{"a":"1","@s/b":"1"}}`}, command+" >&2 && cat *lock*")
				Contains(t, locks, "files.test")
			})
		}
	}
}

func TestGoInstalls(t *testing.T) {
	t.Parallel()
	w := newTestNetwork(t, Options{})
	module := Files{"m.test/a@v1.0.0/go.mod": "module m.test/a\n", "m.test/a@v1.0.0/a.go": "package a\n"}
	dir := t.TempDir()
	module.Write(t, dir)
	all, allErr := dirhash.HashDir(dir+"/m.test/a@v1.0.0", "m.test/a@v1.0.0", dirhash.Hash1)
	Must(t, os.Remove(dir+"/m.test/a@v1.0.0/a.go"))
	mod, modErr := dirhash.HashDir(dir+"/m.test/a@v1.0.0", "", dirhash.Hash1)
	signer, verifier, err := note.GenerateKey(rand.Reader, "sum.test")
	Must(t, allErr, modErr, err)
	sums := fmt.Sprintf("m.test/a v1.0.0 %s\nm.test/a v1.0.0/go.mod %s\n", all, mod)

	lookup := func(_, _ string) ([]byte, error) { return []byte(sums), nil }
	w.serve("https://sum.test", "203.0.113.3", sumdb.NewServer(sumdb.NewTestServer(signer, lookup)).ServeHTTP)
	w.serve("https://files.test", "203.0.113.2", private("", map[string]string{"/a.zip": zipped(t, module)}))
	w.serve("https://r.test", "10.0.0.1", private("Basic bWU6c2VjcmV0", map[string]string{
		"/m.test/a/@v/list":        "v1.0.0\n",
		"/m.test/a/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/m.test/a/@v/v1.0.0.mod":  "module m.test/a\n",
		"/m.test/a/@v/v1.0.0.zip":  "-> https://files.test/a.zip",
	}))
	settings := Files{
		"go.env": "GOPROXY=https://r.test\nGOSUMDB=" + verifier + "\n",
		".netrc": "machine r.test login me password secret\n",
	}
	project := Files{"go.mod": "module project\n"}
	got := w.install(registry.Go, settings, project, "go get -modcacherw m.test/a@latest && cat go.sum")
	Equal(t, "go.sum", got, sums)
	Contains(t, w.takeRecords("served"), "GET sum.test/lookup/m.test/a@v1.0.0")
}

func TestPythonInstalls(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"pip install", "uv pip install"} {
		t.Run(command, func(t *testing.T) {
			w := newTestNetwork(t, Options{})
			const wheelName = "a-1-py3-none-any.whl"
			wheel := zipped(t, Files{
				"a.py":                   "installed",
				"a-1.dist-info/RECORD":   "",
				"a-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: a\nVersion: 1\n",
				"a-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			})
			index := fmt.Sprintf(`<!DOCTYPE html><a href="https://files.test/%s">%[1]s</a>`, wheelName)
			w.serve("https://r.test", "10.0.0.1", private("Basic bWU6c2VjcmV0", map[string]string{"/simple/a/": index}))
			w.serve("https://files.test", "203.0.113.2", private("", map[string]string{"/" + wheelName: wheel}))
			got := w.install(registry.Python, Files{
				".config/pip/pip.conf": "[global]\nindex-url = https://me:secret@r.test/simple\n",
				".config/uv/uv.toml":   "[[index]]\nurl = 'https://me:secret@r.test/simple'\ndefault = true\n",
			}, nil, command+" --target . a >&2 && cat a.py")
			Equal(t, "a.py", got, "installed")
		})
	}
}

func TestCargoInstalls(t *testing.T) {
	t.Parallel()
	w := newTestNetwork(t, Options{})
	crate := tgz(t, Files{"a-1.0.0/Cargo.toml": "[package]\nname = 'a'\nversion = '1.0.0'\n", "a-1.0.0/src/lib.rs": ""})
	checksum := sha256.Sum256([]byte(crate))
	entry := fmt.Sprintf(`{"name":"a","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, checksum)
	w.serve("https://r.test", "10.0.0.1", private("secret", map[string]string{
		"/index/config.json":       `{"dl":"https://r.test/crates","auth-required":true}`,
		"/index/1/a":               entry,
		"/crates/a/1.0.0/download": "-> https://files.test/a.crate",
	}))
	w.serve("https://files.test", "203.0.113.2", private("", map[string]string{"/a.crate": crate}))
	settings := Files{
		".cargo/config.toml": "source.crates-io.replace-with = 'team'\n" +
			"registries.team.index = 'sparse+https://r.test/index/'\n",
		".cargo/credentials.toml": "registries.team.token = 'secret'\n",
	}
	project := Files{"Cargo.toml": "[package]\nname = 'project'\n[dependencies]\na = '1'\n", "src/lib.rs": ""}
	lock := w.install(registry.Cargo, settings, project, "cargo fetch && cat Cargo.lock")
	Contains(t, lock, `name = "a"`)
}

// install runs a script as a box would for a user with these files in HOME.
func (w *testNetwork) install(ecosystem registry.Ecosystem, settings, project Files, script string) string {
	if _, err := exec.LookPath(strings.Fields(script)[0]); err != nil || testing.Short() {
		w.Skip("needs the real tool")
	}
	user, home, dir := w.TempDir(), w.TempDir(), w.TempDir()
	settings.Write(w, user)
	project.Write(w, dir)
	userEnv := []string{"HOME=" + user, "GOENV=" + user + "/go.env"}
	found := registry.OnHost(w.Context(), userEnv, []registry.Ecosystem{ecosystem})
	w.proxy.AddRegistries(found, true)

	stop, err := registry.RelayLoopback(found, w.front.Listener.Addr().String())
	Must(w, err)
	defer stop()
	way := registry.Way{Proxy: w.front.URL, Cache: home, Certificates: w.proxy.Certificate()}
	files := Files{}
	for _, file := range way.Files([]registry.Ecosystem{ecosystem}, found) {
		files[file.Name] = string(file.Data)
	}
	files.Write(w, home)
	Lacks(w, fmt.Sprint(files, registry.Variables(found)), "secret")

	cmd := exec.CommandContext(w.Context(), "sh", "-c", script)
	cmd.Dir = dir
	cmd.Env = slices.Concat(registry.Variables(found), way.Variables(), []string{
		"HOME=" + home,
		"PATH=" + os.Getenv("PATH"),
		"COREPACK_ENABLE_NETWORK=0",
		"RUSTUP_AUTO_INSTALL=0",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"),
		"PIP_CONFIG_FILE=" + os.DevNull,
		"PYENV_ROOT=" + os.Getenv("PYENV_ROOT"),
	})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if strings.Contains(stderr.String(), "Network access disabled") {
		w.Skip("corepack has yet to download the tool")
	}
	if err != nil {
		w.Fatalf("%s: %v\n%s\nserved:\n%s\nrefused:\n%s", script, err, &stderr, w.takeRecords("served"),
			w.takeRecords("refused"))
	}
	return string(output)
}

// private serves pages to requests with exactly this authorization.
func private(authorization string, bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != authorization {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		pages(bodies)(w, r)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func tgz(t *testing.T, files Files) string {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		Must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		fmt.Fprint(archive, content)
	}
	Must(t, archive.Close(), compressed.Close())
	return data.String()
}

func zipped(t *testing.T, files Files) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range files {
		file, err := archive.Create(name)
		Must(t, err)
		fmt.Fprint(file, content)
	}
	Must(t, archive.Close())
	return data.String()
}
