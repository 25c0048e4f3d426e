package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "served") }))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	p := newProject(t, docker, Files{".ralph/prd.json": planOf(4)})
	fetch := "curl -sf --noproxy '' " + server.URL + " || echo refused; " + writeOne

	stdout, stderr := p.exec(0, "run", "--once", "--agent-cmd", fetch)
	Contains(t, stderr, "agent | refused")
	Contains(t, stdout, "--allow-host "+host)
	Equal(t, "allowed", p.run(0, fetch, "--once", "--allow-host", host).text("agent.output"), "served")
	Equal(t, "open, which is to public hosts", p.run(0, fetch, "--once", "--network=open").text("agent.output"), "refused")
	Equal(t, "none", p.run(0, fetch, "--once", "--allow-host", host, "--network=none").text("agent.output"), "refused")
}
