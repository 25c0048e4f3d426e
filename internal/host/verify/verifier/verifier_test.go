package verifier

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestVersionComesFromAHeaderOrAPage(t *testing.T) {
	pages := http.NewServeMux()
	pages.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Build", "41") })
	pages.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "42") })
	server := httptest.NewServer(pages)
	defer server.Close()
	for where, want := range map[string]string{
		"X-Build": "41", "header: X-Build": "41", "/version": "42", "X-Other": "", "/missing": "",
	} {
		Equal(t, where, fetchVersion(t.Context(), server.URL, where), want)
	}
}

func TestJudgeIsOfAnotherVendorIfThatHasAKey(t *testing.T) {
	for _, test := range []struct{ builder, keys, want string }{
		{"claude", "ANTHROPIC_API_KEY OPENAI_API_KEY", "codex claude"},
		{"codex", "ANTHROPIC_API_KEY OPENAI_API_KEY", "claude codex"},
		{"claude", "ANTHROPIC_API_KEY", "claude"},
		{"gemini", "GEMINI_API_KEY", "gemini"},
		{"claude", "", ""},
	} {
		t.Run(test.builder+" with "+test.keys, func(t *testing.T) {
			cmd := commandtest.New(t, nil, "--agent", test.builder).Start()
			for name := range strings.FieldsSeq(test.keys) {
				t.Setenv(name, "made-up-key-0123456789")
			}
			judges, err := chooseJudges(cmd)
			var names []string
			for _, judge := range judges {
				names = append(names, judge.Name)
			}
			Equal(t, "judges", strings.Join(names, " "), test.want)
			Equal(t, "refused", err != nil, test.want == "")
		})
	}
}
