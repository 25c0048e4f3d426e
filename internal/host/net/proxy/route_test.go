package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCheckHost(t *testing.T) {
	for _, good := range []string{
		"a.test", "A.Test.", "db", "*.a.test", "*.a.test:8443", "10.0.0.1", "10.0.0.1:5432", "::1", "[::1]",
		"[::1]:80",
	} {
		Equal(t, good, CheckHost(good), nil)
	}
	for _, bad := range []string{
		"", "*", "*.", "a.*.test", "https://a.test", "a.test/path", "a.test:", "a.test:0", "a.test:70000", "a b",
		"*.10.0.0.1", "2130706433", "0x7f.1", "fe80::1%eth0",
	} {
		Equal(t, bad+" is refused", CheckHost(bad) != nil, true)
	}
	_, err := New(Options{Allow: []string{"*"}})
	Contains(t, err.Error(), `--allow-host is "*"; it must be a name`)
	_, err = New(Options{Mode: "some"})
	Contains(t, err.Error(), "registries, none or open")
}

func TestRefusal(t *testing.T) {
	w := newTestNetwork(t, Options{Allow: []string{"a.test", "*.b.test"}})
	Contains(t, w.get("http://other.test/"), "403", "--allow-host other.test\n")
	Contains(t, w.get("https://OTHER.test./"), "Forbidden")
	Contains(t, w.get("http://a.test:8080/"), "--allow-host a.test:8080\n")
	for _, host := range []string{"x.a.test", "b.test", "xb.test"} {
		Contains(t, w.get("http://"+host), "403")
	}
	Equal(t, "refused", w.takeRecords("refused"), "other.test\na.test:8080\nx.a.test\nb.test\nxb.test")
	Equal(t, "lookups and dials", w.takeRecords("resolved")+w.takeRecords("dialled"), "")

	for i := range 2 * maxRefusals {
		w.get(fmt.Sprintf("http://host%d.test/", i))
	}
	Equal(t, "further refusals", len(strings.Fields(w.takeRecords("refused"))), maxRefusals-5)
}

func TestNoneAllowsNothing(t *testing.T) {
	w := newTestNetwork(t, Options{Mode: None, Allow: []string{"a.test"}})
	w.addRegistry(registry.NPM, "http://npm.test", "")
	Contains(t, w.get("http://a.test/"), "403", "--network none")
	Contains(t, w.get("http://npm.test/ms"), "403")
	Equal(t, "lookups and dials", w.takeRecords("resolved")+w.takeRecords("dialled"), "")
}

func TestAllowedHostsAreNotRead(t *testing.T) {
	w := newTestNetwork(t, Options{Allow: []string{"*.a.test", "db.test:8080"}})
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, string(body), r.Header.Get("X-Own"), r.Header.Get("Proxy-Authorization"))
	}
	w.serve("https://api.a.test", "203.0.113.1", echo)
	w.serve("http://db.test:8080", "10.0.0.1", echo)
	Equal(t, "tunnel", w.do("PUT", "https://api.a.test/", "body", "X-Own: +own"), "200 OK: body+own")
	Equal(t, "plain", w.do("PUT", "http://db.test:8080/", "body", "X-Own: +own", "Proxy-Authorization: x"),
		"200 OK: body+own")
	Equal(t, "lookups", w.takeRecords("resolved"), "api.a.test\ndb.test")
	Equal(t, "certificates made", len(w.proxy.authority.issued), 0)
}

func TestOnlyNamedHostsMayBePrivate(t *testing.T) {
	for _, ip := range []string{
		"127.0.0.1", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1",
		"224.0.0.1", "255.255.255.255",
		"::", "::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fd00::1", "fe80::1",
		"fec0::1", "ff02::1",
	} {
		t.Run(ip, func(t *testing.T) {
			for _, options := range []Options{{Mode: Open}, {Allow: []string{"*.a.test"}}} {
				w := newTestNetwork(t, options)
				w.setAddresses("x.a.test", ip)
				Contains(t, w.get("http://x.a.test/"), "403", "not public")
				Contains(t, w.get("https://"+net.JoinHostPort(ip, "443")), "Forbidden")
				Equal(t, "dialled", w.takeRecords("dialled"), "")
			}
			w := newTestNetwork(t, Options{Allow: []string{"x.a.test"}})
			w.setAddresses("x.a.test", ip)
			Contains(t, w.get("http://x.a.test/"), "502", "nobody there")
		})
	}
}

func TestOpenDialsThePublicAddresses(t *testing.T) {
	w := newTestNetwork(t, Options{Mode: Open})
	w.serve("https://a.test:8443", "203.0.113.1", respondWith("hello"))
	w.setAddresses("a.test", "10.0.0.1 2001:db8::1 ::ffff:203.0.113.1")
	Equal(t, "reply", w.get("https://a.test:8443"), "200 OK: hello")
	Equal(t, "dialled", w.takeRecords("dialled"), "[2001:db8::1]:8443\n203.0.113.1:8443")
	Equal(t, "lookups", w.takeRecords("resolved"), "a.test")
}

func TestAnImagesRegistries(t *testing.T) {
	w := newTestNetwork(t, Options{})
	w.serve("https://npm.test", "10.0.0.1", respondWith("{}"))
	w.proxy.AddRegistries([]registry.Registry{
		{Ecosystem: registry.NPM, URL: "https://npm.test"},
		{Ecosystem: registry.NPM, URL: "http://localhost:4873"},
		{Ecosystem: "other", URL: "http://other.test"},
	}, false)
	Contains(t, w.get("https://npm.test/a"), "200")
	for _, address := range []string{"http://npm.test:8080", "http://localhost:4873", "http://other.test"} {
		Contains(t, w.get(address), "403")
	}
}

func TestUpstreamProxy(t *testing.T) {
	upstream := func(*url.URL) (*url.URL, error) { return url.Parse("http://me:pw@10.0.0.9:3128") }
	w := newTestNetwork(t, Options{Mode: Open, upstream: upstream})
	w.serve("https://a.test", "203.0.113.1", respondWith("hello"))
	w.serve("https://npm.test", "203.0.113.2", respondWith("{}"))
	w.addRegistry(registry.NPM, "https://npm.test", "secret")

	// Only the company's proxy can resolve the names.
	companyDNS := &testNetwork{
		names:   map[string]string{"a.test": "203.0.113.1", "npm.test": "203.0.113.2"},
		records: map[string][]string{},
	}
	company, err := New(Options{Mode: Open, dial: w.dial, upstream: noUpstream, resolve: companyDNS.resolve})
	Must(t, err)
	defer company.Close()
	w.serve("http://proxy.test:3128", "10.0.0.9", func(rw http.ResponseWriter, r *http.Request) {
		Equal(t, "login", r.Header.Get("Proxy-Authorization"), "Basic bWU6cHc=")
		company.ServeHTTP(rw, r)
	})
	w.setAddresses("a.test", "")
	w.setAddresses("npm.test", "")
	w.setAddresses("inner.test", "203.0.113.3 10.0.0.1")

	Equal(t, "tunnel", w.get("https://a.test"), "200 OK: hello")
	Equal(t, "registry", w.get("https://npm.test/a"), "200 OK: {}")
	Equal(t, "served", w.takeRecords("served"),
		"CONNECT a.test:443\nGET a.test/\nCONNECT npm.test:443\nGET npm.test/a Bearer secret")
	for _, host := range []string{"inner.test", "intranet", "db.internal", "10.0.0.1"} {
		Contains(t, w.get("http://"+host), "403")
	}
	Contains(t, w.get("http://167772161"), "400")
}

// A stream of the link stays readable when it is closed, unlike a socket.
func TestCloseEndsAllOverTheLink(t *testing.T) {
	w := newTestNetwork(t, Options{Allow: []string{"a.test"}})
	w.serve("http://a.test", "203.0.113.1", func(w http.ResponseWriter, _ *http.Request) {
		block := make([]byte, 1<<16)
		for {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	w.serve("https://npm.test", "203.0.113.2", respondWith("{}"))
	w.addRegistry(registry.NPM, "https://npm.test", "")
	near, far := net.Pipe()
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	host, hostErr := yamux.Server(near, config)
	box, boxErr := yamux.Client(far, config)
	Must(t, hostErr, boxErr)
	defer host.Close()
	go func() { _ = http.Serve(host, w.proxy) }()

	for _, request := range []string{"CONNECT a.test:80", "CONNECT npm.test:443", "GET http://a.test/"} {
		stream, err := box.Open()
		Must(t, err)
		fmt.Fprintf(stream, "%s HTTP/1.1\r\nHost: a.test\r\n\r\n", request)
		status, _ := bufio.NewReader(stream).ReadString('\n')
		Contains(t, status, "200")
	}
	closed := make(chan struct{})
	go func() {
		w.proxy.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(10 * time.Second):
		t.Fatal("Close waits for a box that does not hang up")
	}
	Contains(t, w.get("http://a.test/"), "503")
}
