package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSlowNodeComesInTheVersionAskedFor(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(2), "package.json": "{}"})
	// A release in the layout of Node's download site, whose program only says its version.
	release := gzipped(t, archive(t, Files{"node/bin/node": "#!/bin/sh\necho 98.1.0\n"}))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch version, name := path.Split(r.URL.Path); {
		case name == "index.json":
			fmt.Fprint(w, `[{"version": "v99.0.0"}, {"version": "v98.1.0"}, {"version": "v98.0.0"}]`)
		case name == "SHASUMS256.txt":
			for _, arch := range []string{"x64", "arm64"} {
				fmt.Fprintf(w, "%x  node-%s-linux-%s.tar.gz\n", sha256.Sum256(release),
					strings.Trim(version, "/"), arch)
			}
		case version == "/v98.1.0/":
			_, _ = w.Write(release)
		default:
			fmt.Fprint(w, "not what the checksum promises")
		}
	}))
	defer mirror.Close()
	p.Env = []string{"NODEJS_ORG_MIRROR=" + mirror.URL, "RALPH_BUILD_NETWORK=host"}
	p.Exec(0, "shell", "--agent", "custom", "true") // this image stays, and with it the slow layers
	p.Sh("echo v98 > .nvmrc; git add .nvmrc; git commit -qm version")
	useTemporaryImages(p)

	s := p.Run(0, "node --version; echo 99 > .nvmrc", "--once")
	Equal(t, "version", s.Text("agent.output"), "98.1.0")
	Contains(t, s.Text("notice"), "The box has Node 98.1.0")
	Contains(t, p.Run(0, WriteOne).Text("notice"), "asks for Node 99, which could not be had; the box has Node 2")
}

// rustMirror serves Rust 1.71.0 as rustup expects it, with programs that only
// say their version.
func rustMirror(t *testing.T) (url string) {
	t.Helper()
	served := map[string][]byte{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, ok := served[path.Base(r.URL.Path)]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	url = "http://" + server.Listener.Addr().String()
	target := Sh(t, "/", "uname -m") + "-unknown-linux-gnu"
	var manifest strings.Builder
	manifest.WriteString("manifest-version = '2'\ndate = '2023-07-13'\n[profiles]\n" +
		"minimal = ['rustc', 'cargo', 'rust-std']\n")
	for _, name := range []string{"rust", "rustc", "cargo", "rust-std", "rustfmt", "clippy", "miri"} {
		data := gzipped(t, archive(t, Files{
			"p/rust-installer-version":   "3\n",
			"p/components":               name + "\n",
			"p/" + name + "/manifest.in": "file:bin/" + name + "\n",
			"p/" + name + "/bin/" + name: "#!/bin/sh\n[ \"$1\" != --print ] || exec dirname \"${0%/*}\"\necho " + name +
				" 1.71.0\n",
		}))
		served[name+".tar.gz"] = data
		fmt.Fprintf(&manifest, "[pkg.%s]\nversion = '1.71.0'\n[pkg.%[1]s.target.%s]\navailable = true\n"+
			"url = '%s/%[1]s.tar.gz'\nhash = '%[4]x'\n",
			name, target, url, sha256.Sum256(data))
		if name != "rust" {
			fmt.Fprintf(&manifest, "[[pkg.rust.target.%s.extensions]]\npkg = %q\ntarget = %[1]q\n", target, name)
		}
	}
	served["channel-rust-1.71.0.toml"] = []byte(manifest.String())
	served["channel-rust-1.71.0.toml.sha256"] = fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte(manifest.String())))
	server.Start()
	t.Cleanup(server.Close)
	return url
}

func TestSlowRustComesInTheVersionAskedFor(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, Files{"rust-toolchain.toml": "[toolchain]\nchannel = '1.71.0'\ncomponents = ['miri']\n"})
	p.Env = []string{"RUSTUP_DIST_SERVER=" + rustMirror(t), "RALPH_BUILD_NETWORK=host"}
	useTemporaryImages(p)
	Equal(t, "versions", p.Run(0, "cargo; rustfmt; miri; "+WriteOne).Text("agent.output"),
		"cargo 1.71.0\nrustfmt 1.71.0\nmiri 1.71.0")
}

func TestSlowToolchains(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	const nowhere = "http://127.0.0.1:9"
	p := newDockerProject(t, Files{
		"package.json": `{"packageManager": "pnpm@9.15.9", "engines": {"node": ">=18"}, ` +
			`"devDependencies": {"@playwright/test": "1"}, "scripts": {"test": "node -e 0"}}`,
		".gitignore":          "node_modules\n",
		"api/.python-version": "3.9\n",
		"api/pyproject.toml":  "",
		"go.mod":              "module example.com/m\n\ngo 1.27.3\n",
		"Cargo.toml":          "",
		"rust-toolchain.toml": "[toolchain]\nchannel = \"1.70.0\"\n",
	})
	p.Env = []string{"PIP_INDEX_URL=" + nowhere, "RUSTUP_DIST_SERVER=" + nowhere}
	s := p.Run(0, `pnpm --version; go env GOVERSION; cd /tmp
		echo 'int main() { return 0; }' > a.c && cc a.c && ./a.out && echo c works
		python -m venv env && env/bin/python -c 'print("python works")'
		cargo new -q hello && (cd hello && cargo run -q --offline)
		echo '<script>document.write("page " + 6 * 7)</script>' > a.html
		$CHROME_BIN --headless --disable-gpu --disable-background-networking --dump-dom file:///tmp/a.html 2>/dev/null
		cd /workspace; `+WriteOne)

	Contains(t, s.Text("agent.output"), "9.15.9\ngo1.27.3\n", "c works", "python works", "Hello, world!", "page 42")
	Contains(t, s.Text("notice"), "Gates: test (pnpm run test)",
		"asks for Python 3.9, which could not be had; the box has Python 3.13",
		"asks for Rust 1.70.0, which could not be had; the box has Rust 1.")
	Lacks(t, s.Text("notice"), "asks for Node", "asks for Go")
}
