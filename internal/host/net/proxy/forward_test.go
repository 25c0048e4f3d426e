package proxy

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestTokenGoesToPackagesOnly(t *testing.T) {
	for _, c := range []struct {
		ecosystem           registry.Ecosystem
		base, with, without string
	}{
		{
			ecosystem: registry.NPM,
			base:      "/",
			with:      "/a /@s%2fa /@s/a/1.0.0 /a/-/a-1.0.0.tgz /download/@s/a/1.0.0/abc /-/npm/v1/keys",
			without: "/ /-/whoami /-/npm/v1/tokens /-/npm/v1/user /-/user/me /%2d/whoami /api/v4/user " +
				"/a/../-/whoami /a/-/..%2f..%2fx.tgz /-/whoami;/-/a.tgz /a/-/%252e.tgz",
		},
		{
			ecosystem: registry.NPM,
			base:      "/npm/team",
			with:      "/npm/team/a",
			without:   "/npm/team2/a /npm/other/a/-/a-1.tgz /npm/team/../other",
		},
		{
			ecosystem: registry.Python,
			base:      "/team/simple",
			with:      "/team/simple/a/ /team/packages/a-1.whl /team/packages/a-1.whl.metadata",
			without:   "/team/tokens /other/a-1.whl",
		},
		{
			ecosystem: registry.Go,
			base:      "/go",
			with: "/go/a.test/!b/@v/list /go/a.test/b/@v/v1.0.0+incompatible.zip " +
				"/go/sumdb/sum.test/tile/8/0/000.p/1",
			without: "/go/api/keys /a.test/b/@v/list",
		},
		{
			ecosystem: registry.Cargo,
			base:      "/team/index/",
			with: "/team/index/config.json /team/index/3/a/abc /team/index/ab/cd/abcd " +
				"/team/v1/crates/a/1.0.0/download",
			without: "/team/v1/me/tokens",
		},
		{
			ecosystem: registry.Maven,
			base:      "/repo",
			with:      "/repo/a/b/maven-metadata.xml /repo/a/b/1.0/b-1.0.pom /repo/a/b/1.0/b-1.0-tests.jar.sha1",
			without:   "/repo/api/security/token /repo/api/system/export/all.zip /other/a/b/1.0/b-1.0.jar",
		},
		{
			ecosystem: registry.NuGet,
			base:      "/team/v3/index.json",
			with:      "/team/v3/index.json /1234/flat/a/index.json /1234/flat/a/1.0.0/a.1.0.0.nupkg",
			without:   "/team/_apis/tokens",
		},
		{
			ecosystem: registry.Gems,
			base:      "/",
			with:      "/versions /team/info/a /gems/a-1.0.gem /quick/Marshal.4.8/a-1.0.gemspec.rz /specs.4.8.gz",
			without:   "/api/v1/api_key /api/v1/profile/me.json",
		},
		{
			ecosystem: registry.Composer,
			base:      "/",
			with:      "/team/packages.json /team/p2/a/b~dev.json /team/dists/a/b/1.0/r123.zip",
			without:   "/api/tokens/",
		},
	} {
		w := newTestNetwork(t, Options{})
		w.serve("https://r.test", "203.0.113.1", respondWith("{}"))
		r := w.addRegistry(c.ecosystem, "https://r.test"+c.base, "secret")
		for path := range strings.FieldsSeq(c.with) {
			w.get("https://r.test" + path)
			Equal(t, "served", w.takeRecords("served"), "GET r.test"+path+" "+r.Authorization())
		}
		for path := range strings.FieldsSeq(c.without) {
			w.get("https://r.test" + path)
			Equal(t, "served", w.takeRecords("served"), "GET r.test"+path)
		}
		Equal(t, "secrets", fmt.Sprint(w.proxy.Secrets()), "[secret]")
	}
}

func TestRegistriesThatShareAHost(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", respondWith("{}"))
	w.addRegistry(registry.NPM, "https://r.test/", "")
	w.addRegistry(registry.NPM, "https://r.test/", "wide")
	w.addRegistry(registry.NPM, "https://r.test/team/", "narrow")
	w.get("https://r.test/a")
	w.get("https://r.test/team/a/-/a-1.tgz")
	w.get("http://r.test:443/b") // goes on with TLS all the same
	Equal(t, "served", w.takeRecords("served"),
		"GET r.test/a Bearer wide\nGET r.test/team/a/-/a-1.tgz Bearer narrow\nGET r.test/b Bearer wide")
}

func TestRegistriesAreOnlyRead(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		fmt.Fprint(w, r.Header)
	})
	w.addRegistry(registry.NPM, "https://r.test", "secret")
	for _, method := range []string{"PUT", "POST", "DELETE", "GET"} {
		Contains(t, w.do(method, "https://r.test/a", "{}"), "403", "only be read")
	}
	Contains(t, w.get("https://r.test/a", "Host: other.test"), "421")
	Equal(t, "served", w.takeRecords("served"), "")

	Contains(t, w.do("POST", "https://r.test/-/npm/v1/security/advisories/bulk", "{}"), "200", "Bearer secret")
	got := w.get("https://r.test/a",
		"X-Forwarded-Host: other.test", "X-HTTP-Method-Override: DELETE", "Accept-Encoding: br")
	Lacks(t, got, "other.test", "DELETE", "br")
	reply, err := w.client.Head("https://r.test/a")
	Must(t, err, reply.Body.Close())
	Equal(t, "cookies", len(reply.Cookies()), 0)
}

func TestAnAllowedRegistryIsWrittenWithoutTheToken(t *testing.T) {
	w := newTestNetwork(t, Options{Allow: []string{"r.test"}})
	w.serve("https://r.test", "203.0.113.1", respondWith("{}"))
	w.addRegistry(registry.NPM, "https://r.test", "secret")
	w.do("PUT", "https://r.test/a", "{}")
	w.get("https://r.test/a")
	Equal(t, "served", w.takeRecords("served"), "PUT r.test/a\nGET r.test/a Bearer secret")
}

func TestARegistryMustProveItsName(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://other.test", "203.0.113.1", respondWith("{}"))
	w.setAddresses("r.test", "203.0.113.1")
	w.addRegistry(registry.NPM, "https://r.test", "secret")
	Contains(t, w.get("https://r.test/a"), "502", "certificate")
	Equal(t, "served", w.takeRecords("served"), "")
}

func TestAReplyThatIsCutShortFails(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://r.test", "203.0.113.1", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100000")
		fmt.Fprint(w, `{"readme":"`, strings.Repeat("x", 50000))
	})
	w.addRegistry(registry.NPM, "https://r.test", "")
	Equal(t, "reply", w.get("https://r.test/a"), "unexpected EOF")
}

func TestHostCertificates(t *testing.T) {
	company := newTestNetwork(t, Options{}).siteAuthority.pem()
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")})
	dir := t.TempDir()
	Files{"ca.pem": string(key) + string(company)}.Write(t, dir)
	t.Setenv("NODE_EXTRA_CA_CERTS", filepath.Join(dir, "ca.pem"))
	t.Setenv("PIP_CERT", filepath.Join(dir, "ca.pem"))
	Equal(t, "copies", strings.Count(string(HostCertificates()), string(company)), 1)
	Lacks(t, string(HostCertificates()), "PRIVATE KEY")
}
