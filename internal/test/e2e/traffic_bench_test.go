package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// latencyAgent is an agent that prints how late each event of a streamed reply is, in
// microseconds. The service has written the time into it, by the same kernel's clock.
const latencyAgent = `curl -sN -H "x-api-key: $ANTHROPIC_API_KEY" \
	-d '{"model": "test-model", "stream": true}' "$ANTHROPIC_BASE_URL/v1/messages" |
	bash -c 'while read -r line; do
		[[ $line =~ ([0-9]{16}) ]] && late+=($((${EPOCHREALTIME/./} - BASH_REMATCH[1])))
	done; printf "%s\n" "${late[@]}" > late'`

// The delay is measured where the agent is, so the link's is part of it.
func BenchmarkSpeedOfTheGateway(b *testing.B) {
	const events = 1000
	const rounds = 7
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for range events {
			time.Sleep(2 * time.Millisecond)
			fmt.Fprintf(w, "event: content_block_delta\n"+
				"data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"%d\"}}\n\n", time.Now().UnixMicro())
			_ = http.NewResponseController(w).Flush()
		}
		fmt.Fprint(w, "event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n")
	}))
	defer service.Close()
	p := newWarmProject(b, Files{".ralph/prd.json": PlanOf(rounds)})
	p.Env = []string{"ANTHROPIC_BASE_URL=" + service.URL, "ANTHROPIC_API_KEY=sk-ant-api03-of-the-test"}
	percentile := func() time.Duration {
		var late []time.Duration
		for field := range strings.FieldsSeq(p.Read("late")) {
			micros, err := strconv.Atoi(field)
			Must(b, err)
			late = append(late, time.Duration(micros)*time.Microsecond)
		}
		Equal(b, "events", len(late), events)
		slices.Sort(late)
		return late[events*99/100]
	}
	through, direct := sideBySide(rounds,
		func() time.Duration { p.Run(0, latencyAgent, "--once"); return percentile() },
		func() time.Duration {
			p.Sh("export " + strings.Join(p.Env, " ") + "; " + latencyAgent)
			defer p.Sh("git checkout -q late")
			return percentile()
		})
	printRow("A streamed event's way into the box, 99th percentile", formatDuration(through),
		formatDuration(direct)+" direct", "5 ms more",
		through-direct < 5*time.Millisecond)
}

func BenchmarkSpeedOfASecondRun(b *testing.B) {
	dir := b.TempDir()
	Files{"package/package.json": `{"name": "dep", "version": "1.0.0"}`}.Write(b, dir)
	Sh(b, dir, "tar -czf dep.tgz package")
	var downloads atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/dep"):
			http.NotFound(w, r)
			return
		case r.URL.Path == "/dep":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "dep", "version": "1.0.0", "dist": {"tarball": "http://%s/dep/-/dep-1.0.0.tgz"}}}}`, r.Host)
		default:
			http.ServeFile(w, r, filepath.Join(dir, "dep.tgz"))
		}
		downloads.Add(1)
	}))
	defer registry.Close()
	p := newDockerProject(b, Files{
		".ralph/prd.json": PlanOf(2),
		"package.json":    `{"name": "app", "dependencies": {"dep": "1.0.0"}}`,
	})
	p.Exec(0, "shell", "--agent=custom", "true") // the image, from the real registry
	p.Sh(fmt.Sprintf(`HOME=%s npm install --package-lock-only --no-audit --registry %s/; git add package-lock.json
		git commit -qm lock`, dir, registry.URL))
	p.Env = []string{"NPM_CONFIG_REGISTRY=" + registry.URL + "/"}

	run := func() string {
		downloads.Store(0)
		began := time.Now()
		s := p.Run(0, "test -e node_modules/dep && "+WriteOne, "--once", "--clean-run=never")
		copies := p.Sh(fmt.Sprintf("docker events --since %.3f --until %.3f --filter event=extract-to-dir --format "+
			"'{{.Action}}' | wc -l",
			float64(began.UnixMilli())/1000, float64(time.Now().UnixMilli())/1000))
		return fmt.Sprintf("%d builds, %d downloads, %s copies",
			strings.Count(s.Text("image.progress"), "Building the image"), downloads.Load(), copies)
	}
	first := run()
	second := run()
	printRow("A second run with unchanged dependencies", second, "the first: "+first, "none",
		second == "0 builds, 0 downloads, 0 copies")
}
