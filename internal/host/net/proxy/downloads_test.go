package proxy

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLearnsFromTheRegistrysOwnFields(t *testing.T) {
	expand := strings.NewReplacer("FILES", "https://files.test/a.tgz", "AUTHOR", "https://author.test/a.tgz").Replace
	for name, c := range map[string]struct {
		ecosystem  registry.Ecosystem
		path, page string
	}{
		"npm package": {registry.NPM, "/@s/a", `{"readme":"\"tarball\":\"AUTHOR\"","dist":{"tarball":"AUTHOR"},
			"versions":{"0.1.0":null,"1.0.0":{"homepage":"AUTHOR","dependencies":{"tarball":"AUTHOR"},
			"x":{"dist":{"tarball":"AUTHOR"}},"dist":{"size":1,"tarball":"FILES"}}}}`},
		"npm version": {registry.NPM, "/a/1.0.0", `{"versions":{"1":{"dist":{"tarball":"AUTHOR"}}},
			"dist":{"tarball":"FILES"}}`},
		"PEP 503": {registry.Python, "/a/", `<a rel="download" href="AUTHOR">x</a>
			<a href="https://author.test/">home</a><!-- <a href="AUTHOR"> -->
			<a data-yanked="&lt;a href='AUTHOR'&gt;" href="FILES#sha256=00">AUTHOR</a>`},
		"PEP 691": {registry.Python, "/a/", ` {"files":[{"yanked":"AUTHOR","url":"FILES"}],"url":"AUTHOR"}`},
		"cargo":   {registry.Cargo, "/config.json", `{"api":"AUTHOR","dl":"https://files.test/{crate}/{version}"}`},
		"NuGet": {registry.NuGet, "/index.json", `{"resources":[{"@id":"AUTHOR","@type":"PackagePublish/2.0.0"},
			{"@id":"FILES","@type":"PackageBaseAddress/3.0.0"}]}`},
		"redirect": {registry.Go, "/a.test/b/@v/v1.0.0.zip", "-> FILES"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTestNetwork(t, Options{})
			w.serve("https://r.test", "203.0.113.1", pages(map[string]string{
				c.path:            expand(c.page),
				"/a/-/a-1.tgz":    expand(`{"dist":{"tarball":"AUTHOR"}}`),
				"/away/from/here": expand("-> AUTHOR"),
			}))
			w.serve("https://files.test", "203.0.113.2", pages(map[string]string{
				"/a.tgz": "file",
				"/on":    expand("-> AUTHOR"),
			}))
			w.addRegistry(c.ecosystem, "https://r.test", "secret")
			for _, path := range []string{c.path, "/a/-/a-1.tgz", "/away/from/here"} {
				w.get("https://r.test" + path)
			}
			w.takeRecords("served")
			Equal(t, "download", w.get(expand("FILES"), "Authorization: "+registry.Placeholder), "200 OK: file")
			Contains(t, w.do("PUT", expand("FILES"), "x"), "403")
			Equal(t, "served", w.takeRecords("served"), "GET files.test/a.tgz")
			Contains(t, w.get("https://files.test/on"), "author.test", "Forbidden")
		})
	}
}

func TestLearnsFromALongCompressedPage(t *testing.T) {
	version := `"1":{"readme":"` + strings.Repeat("x", 1<<20) + `"},`
	page := `{"versions":{` + strings.Repeat(version, maxValue>>20+1) +
		`"2":{"dist":{"tarball":"https://files.test/a"}}}}`
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/a" && r.Header.Get("Accept-Encoding") == "gzip" {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			fmt.Fprint(zipped, page)
		}
	})
	w.serve("https://files.test", "203.0.113.2", respondWith("file"))
	w.addRegistry(registry.NPM, "https://r.test", "")
	Equal(t, "the page came whole", w.get("https://r.test/a") == "200 OK: "+page, true)
	Equal(t, "download", w.get("https://files.test/a"), "200 OK: file")
}

func TestAnEndlessValueIsNotHeld(t *testing.T) {
	page := strings.NewReader(`{"dl":"` + strings.Repeat("x", 2*maxValue))
	jsonField("dl")(page, func(string) { t.Error("found a link") })
	rest, _ := io.Copy(io.Discard, page)
	Equal(t, "stopped early", rest > maxValue/2, true)
}

func TestAsksOnceBeforeRefusing(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", pages(map[string]string{
		"/simple/pip/": `<a href="https://files.test/pip-1.whl">`,
	}))
	w.serve("https://files.test", "203.0.113.2", respondWith("file"))
	w.addRegistry(registry.Python, "https://r.test/simple", "secret")
	Equal(t, "download", w.get("https://files.test/a-1.whl"), "200 OK: file")
	Contains(t, w.get("http://other.test"), "403")
	Equal(t, "served", w.takeRecords("served"), "GET r.test/simple/pip/ Bearer secret\nGET files.test/a-1.whl")
}

func TestADownloadHostIsPublicOrBesideItsRegistry(t *testing.T) {
	for _, mode := range []Mode{Registries, Open} {
		w := newTestNetwork(t, Options{Mode: mode})
		w.serve("https://r.test", "10.0.0.1", respondWith(`{"versions":{
			"1":{"dist":{"tarball":"http://beside.test/a"}},
			"2":{"dist":{"tarball":"http://inner.test/a"}}}}`))
		w.serve("http://beside.test", "10.0.0.1", respondWith("file"))
		w.setAddresses("inner.test", "10.0.0.2")
		w.addRegistry(registry.NPM, "https://r.test", "")
		Equal(t, "download", w.get("http://beside.test/a"), "200 OK: file")
		Contains(t, w.get("http://inner.test/a"), "403", "not public")
		Lacks(t, w.takeRecords("dialled"), "10.0.0.2")
	}
}

func TestComposersDownloadHostsComeFromItsSampleAlone(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", pages(map[string]string{
		"/p2/psr/log.json": `{"packages":{"psr/log":[{"dist":{"url":"https://forge.test/log"}}]}}`,
		"/p2/a/b.json":     `{"packages":{"a/b":[{"dist":{"url":"https://author.test/b"}}]}}`,
	}))
	w.serve("https://forge.test", "203.0.113.2", pages(map[string]string{
		"/log": "-> https://files.test/log",
		"/c":   "-> https://files.test/c",
	}))
	w.serve("https://files.test", "203.0.113.3", respondWith("file"))
	w.addRegistry(registry.Composer, "https://r.test", "secret")
	w.get("https://r.test/p2/a/b.json")
	Equal(t, "download", w.get("https://forge.test/c"), "200 OK: file")
	Contains(t, w.get("https://author.test/b"), "Forbidden")
}
