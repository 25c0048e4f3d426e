package gateway

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	realKey  = "the-real-secret"
	question = `{"model":"asked"}` // five tokens, by estimate

	messages  = "POST /v1/messages"
	responses = "POST /v1/responses"
	chat      = "POST /v1/chat/completions"
	generate  = "POST /v1beta/models/asked:streamGenerateContent"
)

// kindFor is the credential that each paid route takes.
var kindFor = map[string]credential.Kind{
	messages:  credential.APIKey,
	responses: credential.OpenAIKey,
	chat:      credential.OpenAIKey,
	generate:  credential.GeminiKey,
}

type fixture struct {
	testing.TB
	*Gateway
	url, placeholder string
	front, upstream  *httptest.Server
	replies          chan Reply
}

// accountAt returns an account with a key of some kind, at a server of the test's.
func accountAt(t testing.TB, kind credential.Kind, address string) *Account {
	t.Helper()
	endpoint, err := url.Parse(address)
	Must(t, err)
	key := credential.Credential{Vendor: kind.Vendor(), Kind: kind, Secret: realKey}
	return &Account{Credential: key, Endpoint: endpoint}
}

// start serves an account of some kind, with any changes, in front of an upstream.
func start(t testing.TB, kind credential.Kind, upstream http.HandlerFunc, changes ...func(*Account)) fixture {
	t.Helper()
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	account := accountAt(t, kind, server.URL+"/prefix"+kind.Vendor().Info().URLPath+"/")
	for _, change := range changes {
		change(account)
	}
	f := serve(t, account)
	f.upstream = server
	return f
}

func serve(t testing.TB, account *Account) fixture {
	t.Helper()
	g := New()
	front := httptest.NewServer(g)
	t.Cleanup(front.Close)
	key := g.Add(account)
	f := fixture{TB: t, Gateway: g, front: front, url: front.URL, placeholder: key.Value, replies: make(chan Reply, 10)}
	g.Replied = func(r Reply) { f.replies <- r }
	return f
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func forbid(t *testing.T) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was forwarded", r.URL) }
}

type received struct {
	status int
	header http.Header
	*bufio.Reader
	io.Closer
}

func (r received) all() string {
	body, _ := io.ReadAll(r)
	return string(body)
}

// send makes a request to the gateway. headers are pairs of name and value; the default is the placeholder.
func (f fixture) send(route, body string, headers ...string) received {
	f.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, f.url+path, strings.NewReader(body))
	Must(f, err)
	if headers == nil {
		headers = []string{"X-Api-Key", f.placeholder}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	Must(f, err)
	f.Cleanup(func() { response.Body.Close() })
	return received{response.StatusCode, response.Header, bufio.NewReader(response.Body), response.Body}
}

// reported returns the one reply that must have been reported by now.
func (f fixture) reported() Reply {
	f.Helper()
	if len(f.replies) != 1 {
		f.Fatalf("%d replies were reported, want 1", len(f.replies))
	}
	return <-f.replies
}

func TestCredentialTakesThePlaceholdersPlace(t *testing.T) {
	for kind, c := range map[credential.Kind]struct{ route, want string }{
		credential.APIKey: {messages, realKey + "||"}, credential.AuthToken: {messages, "|Bearer " + realKey + "|"},
		credential.OAuthToken: {messages, "|Bearer " + realKey + "|"},
		credential.OpenAIKey:  {responses, "|Bearer " + realKey + "|"},
		credential.GeminiKey:  {generate, "||" + realKey},
	} {
		f := start(t, kind, func(w http.ResponseWriter, r *http.Request) {
			h := r.Header.Get
			fmt.Fprintf(w, "%s %s %s|%s|%s", r.RequestURI, h("Anthropic-Beta"), h("X-Api-Key"), h("Authorization"),
				h("X-Goog-Api-Key"))
		})
		want := "/prefix" + strings.TrimPrefix(c.route, "POST ") + "?beta=true oauth " + c.want
		for name, prefix := range map[string]string{"X-Api-Key": "", "Authorization": "Bearer ", "X-Goog-Api-Key": ""} {
			got := f.send(c.route+"?beta=true", question, name, prefix+f.placeholder, "Anthropic-Beta", "oauth")
			Equal(t, name, got.all(), want)
		}
		got := f.send(c.route+"?fields=candidates&beta=true&key="+f.placeholder, question, "Anthropic-Beta", "oauth")
		Equal(t, "query", got.all(), want)
	}
}

func TestEachKeyStaysWithItsVendor(t *testing.T) {
	f := start(t, credential.APIKey, forbid(t))
	var keys []link.Key
	for _, kind := range []credential.Kind{credential.APIKey, credential.OpenAIKey, credential.GeminiKey} {
		own := "secret-of-" + string(kind.Vendor())
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Equal(t, "secrets sent", strings.Count(fmt.Sprint(r.Header), "secret-of-"), 1)
			Contains(t, fmt.Sprint(r.Header), own)
			fmt.Fprint(w, r.Method, " ", r.URL.Path)
		}))
		t.Cleanup(server.Close)
		account := accountAt(t, kind, server.URL+kind.Vendor().Info().URLPath)
		account.Secret = own
		keys = append(keys, f.Add(account))
	}
	for route, kind := range kindFor {
		for _, key := range keys {
			if got := f.send(route, question, "X-Api-Key", key.Value); key.Variable == string(kind) {
				Equal(t, "route", got.all(), route)
			} else {
				Equal(t, route+" with "+key.Variable, got.status, http.StatusForbidden)
			}
		}
	}
}

func TestOnlyModelCallsAreForwarded(t *testing.T) {
	for paid, kind := range kindFor {
		f := start(t, kind, forbid(t))
		for _, route := range []string{
			"GET /v1/files", "GET /v1/messages", "POST /v1/messages/batches", "POST /v1/messages/../files",
			"GET /v1/models/..", "GET /v1/models/x%2F..%2F..%2Ffiles", "POST //v1/messages", "GET /v1/responses/resp_1",
			"POST /v1/batches", "GET /v1beta/files", "POST /v1beta/models/m:batchGenerateContent",
			"POST /v1beta/cachedContents",
		} {
			Equal(t, route, f.send(route, question).status, http.StatusForbidden)
		}
		Equal(t, "with a guess", f.send(paid, question, "X-Api-Key", "a guess").status, http.StatusForbidden)
		Equal(t, "with no key", f.send(paid, question, "X-Api-Key", "").status, http.StatusForbidden)
	}
}

func TestGitHubTokenIsForModelsAlone(t *testing.T) {
	f := start(t, credential.CopilotToken, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	for _, route := range []string{"GET /models", "POST /v1/messages", "POST /responses", "POST /chat/completions"} {
		Equal(t, route, f.send(route, question).all(), "Bearer "+realKey)
	}
	for _, route := range []string{
		"GET /user", "GET /repos/a/b", "POST /graphql", "GET /copilot_internal/user", "GET /copilot_internal/v2/token",
		"POST /mcp", "POST /agents/swe/v1/jobs/a/b", "POST /models/m/policy", "GET /models/../user", "GET /responses",
	} {
		Equal(t, route, f.send(route, question).status, http.StatusForbidden)
	}
}

func TestRepliesAreNotBuffered(t *testing.T) {
	seen := make(chan struct{})
	f := start(t, credential.APIKey, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "16") // which by default would turn flushing off
		fmt.Fprintln(w, "data: {}")
		w.(http.Flusher).Flush()
		<-seen
		fmt.Fprintln(w, "second")
	})
	body := f.send(messages, question)
	first, _ := body.ReadString('\n')
	Equal(t, "quiet during a reply", f.IdleTime(), 0)
	close(seen)
	Equal(t, "reply", first+body.all(), "data: {}\nsecond\n")
	Equal(t, "quiet after it", f.IdleTime() > 0, true)
}

func TestKeyFollowsNoRedirect(t *testing.T) {
	f := start(t, credential.APIKey, func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "path", r.URL.Path, "/prefix/v1/messages")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	Equal(t, "status", f.send(messages, question).status, http.StatusTemporaryRedirect)
	equalReply(t, "reply", f.reported(), Reply{
		Asked:  "asked",
		Model:  "asked",
		Status: http.StatusTemporaryRedirect,
	})
}

func TestRequestThatIsNotAdmittedGoesNowhere(t *testing.T) {
	for route, form := range map[string]string{
		messages:  "type",
		responses: "error.type",
		chat:      "error.type",
		generate:  "error.status",
	} {
		f := start(t, kindFor[route], forbid(t))
		f.Admit = func(r Request) error { return errors.New(string(kindFor[route].Vendor()) + " \x01" + r.Model) }
		got := f.send(route, question)
		body := gjson.Parse(got.all())
		wantStatus := http.StatusBadRequest
		if route == messages {
			wantStatus = http.StatusPreconditionFailed
		}
		Equal(t, route, got.status, wantStatus)
		Equal(t, "should retry", got.header.Get("X-Should-Retry"), "false")
		Equal(t, "has "+form, body.Get(form).Exists(), true)
		Equal(t, "message", body.Get("error.message").Str, string(kindFor[route].Vendor())+" \x01asked")
		Equal(t, "replies", len(f.replies), 0)
	}
}

func TestFreeRoutesAreReportedOnlyForABadKey(t *testing.T) {
	for route, kind := range map[string]credential.Kind{
		"POST /v1/messages/count_tokens": credential.APIKey, "GET /v1/models": credential.OpenAIKey,
		"POST /v1beta/models/m:countTokens": credential.GeminiKey, "GET /v1beta/models/m": credential.GeminiKey,
	} {
		for status, want := range map[int]int{200: 0, 403: 0, 429: 0, 500: 0, 401: 1} {
			f := start(t, kind, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
			f.Admit = func(Request) error { return errors.New("spent") }
			got := f.send(route, "")
			Equal(t, route, fmt.Sprint(got.status, got.all()), fmt.Sprint(status))
			Equal(t, fmt.Sprint("replies after ", status), len(f.replies), want)
		}
	}
}

func TestRequestsThatCannotBeCountedAreRefused(t *testing.T) {
	f := start(t, credential.OpenAIKey, forbid(t))
	for body, want := range map[string]string{
		`{"background":true}`: "background", `{"backgroun\u0064":"yes"}`: "background",
		`{"model":"cheap","model":"dear"}`: "twice", `{"stream":false,"stream":true}`: "twice",
		"\x1f\x8b": "uncompressed", `[]`: "JSON object", strings.Repeat("[", 1<<20): "JSON object",
		strings.Repeat(" ", maxRequest+1): "up to 64 MB",
	} {
		Contains(t, f.send(responses, body).all(), want)
	}
}

func TestStreamedChatIsAskedForItsUsage(t *testing.T) {
	f := start(t, credential.OpenAIKey, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s", body)
	})
	const asked = `{"include_usage":true}`
	for _, c := range []struct{ sent, want string }{
		{`{"stream":false,"background":false}`, `{"stream":false,"background":false}`},
		{`{"stream":true} `, `{"stream":true,"stream_options":` + asked + `} `},
		{` {"stream_options": null,"stream":true}`, ` {"stream_options": ` + asked + `,"stream":true}`},
		{`{"stream":true,"stream_options":{"include_usage":false}}`, `{"stream":true,"stream_options":` + asked + `}`},
	} {
		Equal(t, c.sent, f.send(chat, c.sent).all(), c.want)
	}
}

func TestCompressionHidesNoUsage(t *testing.T) {
	sample := samples["messages"]
	f := start(t, credential.APIKey, func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "encodings", r.Header.Get("Accept-Encoding"), "gzip")
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, sample.body)
		packed.Close()
	})
	got := f.send(messages, question, "X-Api-Key", f.placeholder, "Accept-Encoding", "br, zstd")
	Equal(t, "body", got.all(), sample.body)
	Equal(t, "usage", f.reported().Usage, sample.usage)
}
