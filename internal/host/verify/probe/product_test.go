package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newProduct gives handler the address base. Whatever it is asked to dial, it reaches handler.
func newProduct(t *testing.T, base string, handler http.Handler) *Product {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := url.Parse(base)
	Must(t, err)
	return NewProduct(address, func(_ context.Context, to string) (net.Conn, error) {
		Equal(t, "dialled", to, net.JoinHostPort(address.Hostname(), portOf(address)))
		return net.Dial("tcp", server.Listener.Addr().String())
	})
}

func answer(mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = io.WriteString(w, body)
	}
}

func TestOnlyTheProductsAddressesResolve(t *testing.T) {
	const local, deployed = "http://localhost:3000", "https://shop.test/app/"
	for _, c := range []struct{ base, reference, want string }{
		{local, "/a%2Fb?c=1#d", local + "/a%2Fb?c=1#d"},
		{local, "cart", local + "/cart"},
		{local, "http://127.0.0.1:3000/a", local + "/a"},
		{local, "http://[::1]:3000/a", local + "/a"},
		{local, "http://localhost:3001/", ""},
		{local, "https://localhost:3000/", ""},
		{local, "//other.test/", ""},
		{local, "http://localhost:3000@other.test/", ""},
		{local, "file:///notes.txt", ""},
		{local, "chrome://version", ""},
		{local, "javascript:1", ""},
		{local, "view-source:" + local, ""},
		{deployed, "/cart", deployed + "cart"},
		{deployed, "/app/cart", deployed + "cart"},
		{deployed, "/apple", deployed + "apple"},
		{deployed, "https://SHOP.test:443/login", "https://shop.test/login"},
		{deployed, "https://localhost/", ""},
	} {
		base, err := url.Parse(c.base)
		Must(t, err)
		got := ""
		if address, err := NewProduct(base, nil).resolve(c.reference); err == nil {
			got = address.String()
		}
		Equal(t, c.reference, got, c.want)
	}
}

func TestProxyRefusesOtherOrigins(t *testing.T) {
	product := newProduct(t, "http://localhost:3000", answer("text/plain", "hello"))
	for request, want := range map[string]int{
		"GET http://localhost:3000/": http.StatusOK,
		"GET http://[::1]:3000/":     http.StatusOK,
		"GET http://localhost:3001/": http.StatusForbidden,
		"GET http://other.test/":     http.StatusForbidden,
		"GET /":                      http.StatusForbidden,
		"CONNECT other.test:3000":    http.StatusForbidden,
		"CONNECT localhost:3001":     http.StatusForbidden,
	} {
		method, target, _ := strings.Cut(request, " ")
		recorder := httptest.NewRecorder()
		product.ServeHTTP(recorder, httptest.NewRequest(method, target, nil))
		Equal(t, request, recorder.Code, want)
	}
}

func TestRequestKeepsCookiesOutOfEvidence(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "login", r.Header.Get("Authorization"), "Bearer s3cret")
		http.SetCookie(w, &http.Cookie{Name: "id", Value: "s3cret"})
		http.Redirect(w, r, "/me", http.StatusSeeOther)
	})
	mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "id", Value: "s3cret"})
		w.Header().Set("X-Version", "7")
		fmt.Fprint(w, len(r.Cookies()))
	})
	mux.Handle("/away", http.RedirectHandler("http://other.test/", http.StatusFound))
	product := newProduct(t, "http://localhost:3000", mux)

	headers := map[string]string{"authorization": "Bearer s3cret"}
	got := product.Request(t.Context(), evidence.Request{Method: "post", Path: "/login", Headers: headers})
	Equal(t, "the redirect", fmt.Sprint(got.Status, " ", got.Headers["Location"]), "303 /me")
	Lacks(t, fmt.Sprint(got), "s3cret")
	got = product.Request(t.Context(), evidence.Request{Path: "/me"})
	Equal(t, "cookies after the redirect", got.Body, "1")
	Equal(t, "a harmless header", got.Headers["X-Version"], "7")
	Lacks(t, fmt.Sprint(got), "s3cret")

	Must(t, product.NewVisit(nil))
	Equal(t, "cookies of a new visit", product.Request(t.Context(), evidence.Request{Path: "/me"}).Body, "0")
	Equal(t, "a redirect away", product.Request(t.Context(), evidence.Request{Path: "/away"}).Status, http.StatusFound)
	got = product.Request(t.Context(), evidence.Request{Path: "http://other.test/"})
	Contains(t, got.Failure, "not an address of the product's")
	Contains(t, fmt.Sprint(product.NewVisit([]byte("{"))), "damaged")

	product.dial = func(context.Context, string) (net.Conn, error) { return nil, errors.New("nothing listens") }
	Equal(t, "failure", product.Request(t.Context(), evidence.Request{Path: "/"}).Failure, "nothing listens")
}

func TestRequestRecordsNoSource(t *testing.T) {
	for _, c := range []struct{ path, mediaType, body, want string }{
		{"/bundle", "text/javascript", "MARK()", sourceNote},
		{"/app.ts", "text/plain", "MARK()", sourceNote},
		{"/m", "application/json", `{"sourcesContent":["MARK"]}`, sourceNote},
		{"/packages/chart.js", "application/json", `{"a":1}`, `{"a":1}`},
		{"/total", "text/html", `{"a":"<b>"}`, `{"a":"<b>"}`},
		{"/logo", "image/png", "\x00MARK", "(5 bytes of image/png, which are not shown)"},
		{"/latin", "text/plain", "caf\xe9", "caf\uFFFD"},
		{"/long", "text/plain", strings.Repeat("a", maxBody) + "MARK", "aaa..."},
		{"/", "text/html", `<!-- MARK --><script>MARK</script><p hidden>MARK</p>` +
			`<input type=password value=MARK><p onclick="MARK()">Hi`, "<p>Hi</p>"},
	} {
		product := newProduct(t, "http://localhost:3000", answer(c.mediaType, c.body))
		got := product.Request(t.Context(), evidence.Request{Path: c.path})
		Contains(t, got.Body, c.want)
		Lacks(t, got.Body, "MARK")
	}
}
