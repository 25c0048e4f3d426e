package scenario

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const hookPath = "/hook/s3cr3t"

// webhook returns the address of a server that takes only a POST to that address.
func webhook(t *testing.T, answer func(r *http.Request, body []byte) int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "request", r.Method+" "+r.URL.Path, "POST "+hookPath)
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(answer(r, body))
	}))
	t.Cleanup(server.Close)
	return server.URL + hookPath
}

// decodeStrictly reads JSON that has no field beyond those of T.
func decodeStrictly[T any](t *testing.T, r *http.Request, body []byte) (value T) {
	Equal(t, "type", r.Header.Get("Content-Type"), "application/json")
	decoder := json.NewDecoder(strings.NewReader(string(body)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		t.Error(err)
	}
	return value
}

func TestChatsAreNotifiedWithoutMentionsOrLinks(t *testing.T) {
	t.Parallel()
	for format, read := range map[string]func(*testing.T, *http.Request, []byte) string{
		"slack": func(t *testing.T, r *http.Request, body []byte) string {
			m := decodeStrictly[struct {
				Text   string
				Mrkdwn *bool
			}](t, r, body)
			Equal(t, "markup is off", m.Mrkdwn != nil && !*m.Mrkdwn && !strings.ContainsAny(m.Text, "<>"), true)
			return m.Text
		},
		"discord": func(t *testing.T, r *http.Request, body []byte) string {
			m := decodeStrictly[struct {
				Content  string
				Mentions json.RawMessage `json:"allowed_mentions"`
			}](t, r, body)
			Equal(t, "mentions", string(m.Mentions), `{"parse":[]}`)
			return m.Content
		},
		"ntfy": func(t *testing.T, r *http.Request, body []byte) string {
			title, _ := new(mime.WordDecoder).DecodeHeader(r.Header.Get("Title"))
			Equal(t, "priority", r.Header.Get("Priority"), "high")
			return title + "\n" + string(body)
		},
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			got := make(chan string, 9)
			url := webhook(t, func(r *http.Request, body []byte) int {
				got <- read(t, r, body)
				return http.StatusOK
			})
			NewProject(t, nil).Run(3,
				"echo '<fatal>é @everyone <!channel> [a](https://example.com) "+strings.Repeat("&", 3000)+"</fatal>'",
				"--notify-url", url, "--notify-format", format)
			if len(got) != 1 {
				t.Fatalf("%d messages", len(got))
			}
			message := <-got
			Contains(t, message, "finished with exit code 3", "everyone", "é")
			Lacks(t, message, "@everyone", "<!channel", "](", "://", "example.com")
			Equal(t, "fits", utf8.ValidString(message) && len(message) <= 2000, true)
		})
	}
}

func TestWebhookAndCommandHearOfABlockedFeatureAndTheEnd(t *testing.T) {
	t.Parallel()
	p := NewHeldProject(t, nil)
	var tries atomic.Int32
	got := make(chan string, 9)
	url := webhook(t, func(_ *http.Request, body []byte) int {
		if tries.Add(1) == 1 {
			return http.StatusServiceUnavailable
		}
		got <- string(body)
		return http.StatusNoContent
	})
	p.Env = append(p.Env, "ANTHROPIC_API_KEY=sk-ant-not-a-real-key", "RALPH_NOTIFY_URL="+url)
	s := p.Run(3, "touch broken", NoBroken, "--notify-cmd", `{ cat; pwd; env; } > "$SHARED/$RALPH_EVENT"`)
	Lacks(t, s.Stderr.String(), "notification")
	if len(got) != 2 {
		t.Fatalf("%d messages", len(got))
	}
	Contains(t, <-got+<-got, `"type":"feature.blocked"`, `"feature":"001"`, `"reason":"blocked","exit_code":3`)
	heard := Sh(t, p.Home, "cat feature.blocked run.finished")
	Contains(t, heard, `"needs_person":true`, "\n"+p.StateDir()+"\n", "RALPH_EXIT_CODE=3", "RALPH_PROJECT="+p.Dir)
	Lacks(t, heard, "sk-ant")
	Equal(t, "files with the address", Sh(t, p.StateDir(), "grep -rl s3cr3t . || true"), "")
}

func TestFailingNotifiersCostOneWarningEach(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(nil)
	closed.Close()
	refusing := webhook(t, func(*http.Request, []byte) int { return http.StatusNotFound })
	hanging := webhook(t, func(r *http.Request, _ []byte) int {
		<-r.Context().Done()
		return http.StatusOK
	})
	for name, c := range map[string]struct{ url, command, want string }{
		"refusing": {refusing, `echo "$RALPH_NOTIFY_URL" >&2; false`, "HTTP 404"},
		"absent":   {closed.URL + hookPath, "no-such-program", "connection refused"},
		"hanging":  {hanging, "sleep 999", "took too long"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, nil)
			p.Env = append(p.Env, "RALPH_NOTIFY_URL="+c.url)
			stdout, stderr := p.Exec(0, "run", "--engine=none", "--agent-cmd", WriteOne, "--notify-cmd", c.command)
			Equal(t, "warnings", strings.Count(stderr, "[WARN] A notification was not sent"), 2)
			Contains(t, stderr, c.want)
			Lacks(t, stdout+stderr, "s3cr3t", "127.0.0.1")
		})
	}
}
