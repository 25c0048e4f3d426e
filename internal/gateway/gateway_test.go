package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/credential"
	. "github.com/ralph-box/ralph-box/internal/testkit"
)

type fixture struct {
	*testing.T
	*Gateway
	url      string
	upstream *httptest.Server
}

func start(t *testing.T, kind credential.Kind, upstream http.HandlerFunc) fixture {
	t.Helper()
	f := fixture{T: t, upstream: httptest.NewServer(upstream)}
	t.Cleanup(f.upstream.Close)
	var err error
	f.Gateway, err = New(f.upstream.URL+"/prefix/", credential.Credential{Kind: kind, Secret: "real"})
	Must(t, err)
	f.Refused = func() { t.Error("the key was reported as refused") }
	f.Unreachable = func(err error) { t.Error(err) }
	front := httptest.NewServer(f.Gateway)
	t.Cleanup(front.Close)
	f.url = front.URL
	return f
}

func (f fixture) send(route, key string) (status int, body *bufio.Reader) {
	f.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, f.url+path, strings.NewReader("{}"))
	Must(f, err)
	request.Header.Set("X-Api-Key", key)
	request.Header.Set("Anthropic-Beta", "oauth-2025-04-20")
	response, err := http.DefaultTransport.RoundTrip(request)
	Must(f, err)
	f.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, bufio.NewReader(response.Body)
}

func TestCredentialTakesThePlaceholdersPlace(t *testing.T) {
	for kind, want := range map[credential.Kind]string{
		credential.APIKey: "real|", credential.AuthToken: "|Bearer real", credential.OAuthToken: "|Bearer real",
	} {
		f := start(t, kind, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "%s %s %s|%s", r.RequestURI, r.Header.Get("Anthropic-Beta"), r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"))
		})
		_, body := f.send("POST /v1/messages?beta=true", f.Placeholder)
		got, _ := io.ReadAll(body)
		Equal(t, string(kind), string(got), "/prefix/v1/messages?beta=true oauth-2025-04-20 "+want)
	}
}

func TestOnlyModelCallsAreForwarded(t *testing.T) {
	f := start(t, credential.APIKey, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was forwarded", r.URL) })
	for _, route := range []string{
		"GET /v1/files", "GET /v1/messages", "POST /v1/messages/batches", "POST /v1/messages/../files",
		"GET /v1/models/..", "GET /v1/models/x%2F..%2F..%2Ffiles", "POST //v1/messages",
	} {
		status, _ := f.send(route, f.Placeholder)
		Equal(t, route, status, http.StatusForbidden)
	}
	status, _ := f.send("POST /v1/messages", "a guess")
	Equal(t, "without the placeholder", status, http.StatusForbidden)
}

func TestRepliesAreNotBuffered(t *testing.T) {
	seen := make(chan struct{})
	f := start(t, credential.APIKey, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "13") // which by default would turn flushing off
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-seen
		fmt.Fprintln(w, "second")
	})
	_, body := f.send("POST /v1/messages", f.Placeholder)
	first, _ := body.ReadString('\n')
	close(seen)
	second, _ := body.ReadString('\n')
	Equal(t, "reply", first+second, "first\nsecond\n")
}

func TestKeyFollowsNoRedirect(t *testing.T) {
	f := start(t, credential.APIKey, func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "path", r.URL.Path, "/prefix/v1/messages")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	status, _ := f.send("POST /v1/messages", f.Placeholder)
	Equal(t, "status", status, http.StatusTemporaryRedirect)
}

func TestFailuresAreReported(t *testing.T) {
	f := start(t, credential.APIKey, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	reports := make(chan string, 2)
	f.Refused, f.Unreachable = func() { reports <- "refused" }, func(error) { reports <- "unreachable" }
	status, _ := f.send("POST /v1/messages", f.Placeholder)
	Equal(t, "with a bad key", fmt.Sprint(status, <-reports), "401refused")
	f.upstream.Close()
	status, _ = f.send("POST /v1/messages", f.Placeholder)
	Equal(t, "with no endpoint", fmt.Sprint(status, <-reports), "502unreachable")
}
