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
		{registry.NPM, "/", "/a /@s%2fa /@s/a/1.0.0 /a/-/a-1.0.0.tgz /download/@s/a/1.0.0/abc /-/npm/v1/keys",
			"/ /-/whoami /-/npm/v1/tokens /-/npm/v1/user /-/user/me /%2d/whoami /api/v4/user /a/../-/whoami /a/-/..%2f..%2fx.tgz /-/whoami;/-/a.tgz /a/-/%252e.tgz"},
		{registry.NPM, "/npm/team", "/npm/team/a", "/npm/team2/a /npm/other/a/-/a-1.tgz /npm/team/../other"},
		{registry.Python, "/team/simple", "/team/simple/a/ /team/packages/a-1.whl /team/packages/a-1.whl.metadata", "/team/tokens /other/a-1.whl"},
		{registry.Go, "/go", "/go/a.test/!b/@v/list /go/a.test/b/@v/v1.0.0+incompatible.zip /go/sumdb/sum.test/tile/8/0/000.p/1", "/go/api/keys /a.test/b/@v/list"},
		{registry.Cargo, "/team/index/", "/team/index/config.json /team/index/3/a/abc /team/index/ab/cd/abcd /team/v1/crates/a/1.0.0/download", "/team/v1/me/tokens"},
	} {
		w := newWorld(t, Options{})
		w.serve("https://r.test", "203.0.113.1", says("{}"))
		r := w.add(c.ecosystem, "https://r.test"+c.base, "secret")
		for path := range strings.FieldsSeq(c.with) {
			w.get("https://r.test" + path)
			Equal(t, "served", w.saw("served"), "GET r.test"+path+" "+r.Authorization())
		}
		for path := range strings.FieldsSeq(c.without) {
			w.get("https://r.test" + path)
			Equal(t, "served", w.saw("served"), "GET r.test"+path)
		}
		Equal(t, "secrets", fmt.Sprint(w.proxy.Secrets()), "[secret]")
	}
}

func TestRegistriesThatShareAHost(t *testing.T) {
	w := newWorld(t, Options{})
	w.serve("https://r.test", "203.0.113.1", says("{}"))
	w.add(registry.NPM, "https://r.test/", "")
	w.add(registry.NPM, "https://r.test/", "wide")
	w.add(registry.NPM, "https://r.test/team/", "narrow")
	w.get("https://r.test/a")
	w.get("https://r.test/team/a/-/a-1.tgz")
	w.get("http://r.test:443/b") // goes on with TLS all the same
	Equal(t, "served", w.saw("served"), "GET r.test/a Bearer wide\nGET r.test/team/a/-/a-1.tgz Bearer narrow\nGET r.test/b Bearer wide")
}

func TestRegistriesAreOnlyRead(t *testing.T) {
	w := newWorld(t, Options{})
	w.serve("https://r.test", "203.0.113.1", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		fmt.Fprint(w, r.Header)
	})
	w.add(registry.NPM, "https://r.test", "secret")
	for _, method := range []string{"PUT", "POST", "DELETE", "GET"} {
		Contains(t, w.do(method, "https://r.test/a", "{}"), "403", "only be read")
	}
	Contains(t, w.get("https://r.test/a", "Host: other.test"), "421")
	Equal(t, "served", w.saw("served"), "")

	Contains(t, w.do("POST", "https://r.test/-/npm/v1/security/advisories/bulk", "{}"), "200", "Bearer secret")
	Lacks(t, w.get("https://r.test/a", "X-Forwarded-Host: other.test", "X-HTTP-Method-Override: DELETE", "Accept-Encoding: br"), "other.test", "DELETE", "br")
	reply, err := w.client.Head("https://r.test/a")
	Must(t, err, reply.Body.Close())
	Equal(t, "cookies", len(reply.Cookies()), 0)
}

func TestAnAllowedRegistryIsWrittenWithoutTheToken(t *testing.T) {
	w := newWorld(t, Options{Allow: []string{"r.test"}})
	w.serve("https://r.test", "203.0.113.1", says("{}"))
	w.add(registry.NPM, "https://r.test", "secret")
	w.do("PUT", "https://r.test/a", "{}")
	w.get("https://r.test/a")
	Equal(t, "served", w.saw("served"), "PUT r.test/a\nGET r.test/a Bearer secret")
}

func TestARegistryMustProveItsName(t *testing.T) {
	w := newWorld(t, Options{})
	w.serve("https://other.test", "203.0.113.1", says("{}"))
	w.name("r.test", "203.0.113.1")
	w.add(registry.NPM, "https://r.test", "secret")
	Contains(t, w.get("https://r.test/a"), "502", "certificate")
	Equal(t, "served", w.saw("served"), "")
}

func TestAReplyThatIsCutShortFails(t *testing.T) {
	w := newWorld(t, Options{})
	w.serve("https://r.test", "203.0.113.1", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100000")
		fmt.Fprint(w, `{"readme":"`, strings.Repeat("x", 50000))
	})
	w.add(registry.NPM, "https://r.test", "")
	Equal(t, "reply", w.get("https://r.test/a"), "unexpected EOF")
}

func TestHostCertificates(t *testing.T) {
	company, dir := newWorld(t, Options{}).public.pem(), t.TempDir()
	Files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")})) + string(company)}.Write(t, dir)
	t.Setenv("NODE_EXTRA_CA_CERTS", filepath.Join(dir, "ca.pem"))
	t.Setenv("PIP_CERT", filepath.Join(dir, "ca.pem"))
	Equal(t, "copies", strings.Count(string(HostCertificates()), string(company)), 1)
	Lacks(t, string(HostCertificates()), "PRIVATE KEY")
}
