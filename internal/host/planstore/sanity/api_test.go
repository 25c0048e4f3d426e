package sanity

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestOpenChecksTheSettings(t *testing.T) {
	for variable, settings := range map[string][]config.Sanity{
		"SANITY_PROJECT_ID": {{Dataset: "d", Token: "t"}, {Project: "a.example/", Dataset: "d", Token: "t"}},
		"SANITY_TOKEN": {
			{Project: "p", Dataset: "d"},
			{Project: "p", Dataset: "d", Token: sanitytest.Token + "\n"},
		},
		"SANITY_DATASET": {{Project: "p", Token: "t"}, {Project: "p", Dataset: "../d", Token: "t"}},
		"SANITY_DOCUMENT_ID": {
			{Project: "p", Dataset: "d", Token: "t", Document: "a,b"},
			{Project: "p", Dataset: "d", Token: "t", Document: "drafts.a"},
		},
	} {
		for _, s := range settings {
			_, err := Open(s, folder.Dir(t.TempDir()))
			isProblem(t, err, problem.KindUsage, variable)
		}
	}
}

func TestEachPlanHasItsOwnMirror(t *testing.T) {
	dir := folder.Dir(filepath.Join(t.TempDir(), "new"))
	mirrors := map[string]bool{}
	for _, names := range [][3]string{{"p", "d", ""}, {"q", "d", ""}, {"p", "e", ""}, {"p", "d", "x"}} {
		s, err := Open(config.Sanity{Project: names[0], Dataset: names[1], Document: names[2], Token: "t"}, dir)
		Must(t, err)
		_, err = os.Stat(filepath.Dir(s.Mirror()))
		Must(t, err)
		Equal(t, "base name", filepath.Base(s.Mirror()), "prd.json")
		mirrors[s.Mirror()] = true
	}
	Equal(t, "mirrors", len(mirrors), 4)
}

func TestWrongSettingsAreNoOutage(t *testing.T) {
	server := sanitytest.New(t)
	token, dataset := server.Settings(), server.Settings()
	token.Token = "sk-wrong"
	dataset.Dataset = "other"
	for want, settings := range map[string]config.Sanity{"Session not found": token, "Dataset not found": dataset} {
		s, err := Open(settings, folder.Dir(t.TempDir()))
		Must(t, err)
		_, err = s.Pull(t.Context())
		isProblem(t, err, problem.KindUsage, want)
		Equal(t, "unavailable", errors.Is(err, ErrUnavailable), false)
	}
}

func storeAt(t *testing.T, handler http.HandlerFunc) *Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	settings := config.Sanity{Project: "p", Dataset: "d", Document: "x", Token: sanitytest.Token, URL: server.URL + "/"}
	s, err := Open(settings, folder.Dir(t.TempDir()))
	Must(t, err)
	return s
}

func TestOddReplies(t *testing.T) {
	const hostile = `{"error": {"description": "Not for ` + sanitytest.Token + `\u001b[2J"}}`
	for _, c := range []struct {
		status      int
		body, want  string
		kind        problem.Kind
		unavailable bool
	}{
		{403, hostile, "Not for [token]", problem.KindUsage, false},
		{402, `{"error": "Quota exceeded"}`, "Quota exceeded", problem.KindFailure, false},
		{307, "", "no redirect", problem.KindUsage, false},
		{200, `{"documents": [], "omitted": [{"reason": "permission"}]}`, "may not read", problem.KindUsage, false},
		{200, strings.Repeat(" ", folder.MaxFileSize+1), "16 MB", problem.KindUsage, false},
		{200, "<html>Sign in</html>", "not from its API", problem.KindFailure, true},
		{200, `{"documents": [{"_id": "x"`, "not from its API", problem.KindFailure, true},
		{504, "<html>", "Gateway Timeout", problem.KindFailure, true},
	} {
		s := storeAt(t, func(w http.ResponseWriter, r *http.Request) {
			Equal(t, "path", r.URL.Path, "/v2025-02-19/data/doc/d/x")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, _, err := s.Sync(t.Context(), nil)
		isProblem(t, err, c.kind, c.want)
		Lacks(t, err.Error(), "\x1b")
		Equal(t, c.want+" is an outage", errors.Is(err, ErrUnavailable), c.unavailable)
	}
}

func TestASilentServerIsAnOutage(t *testing.T) {
	t.Parallel()
	s := storeAt(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, _, err := s.Sync(t.Context(), nil)
	Equal(t, "unavailable", errors.Is(err, ErrUnavailable), true)
}

func TestACancelledSyncIsNoOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := storeAt(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, _, err := s.Sync(ctx, nil)
	Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}
