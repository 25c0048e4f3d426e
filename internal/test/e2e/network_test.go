package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "served")
	}))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	p := newDockerProject(t, Files{".ralph/prd.json": PlanOf(4)})
	fetch := "curl -sf --noproxy '' " + server.URL + " || echo refused; " + WriteOne

	stdout, stderr := p.Exec(0, "run", "--once", "--agent-cmd", fetch)
	Contains(t, stderr, "agent | refused")
	Contains(t, stdout, "--allow-host "+host)
	Equal(t, "allowed", p.Run(0, fetch, "--once", "--allow-host", host).Text("agent.output"), "served")
	Equal(t, "open, which is to public hosts",
		p.Run(0, fetch, "--once", "--network=open").Text("agent.output"), "refused")
	Equal(t, "none", p.Run(0, fetch, "--once", "--allow-host", host, "--network=none").Text("agent.output"), "refused")
}

func TestPrivateRegistryGetsItsTokenFromTheHost(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+SecretToken || r.Method != http.MethodGet ||
			r.URL.Path != "/private" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"name": "private", "dist-tags": {"latest": "4.2.0"}, `+
			`"versions": {"4.2.0": {"name": "private", "version": "4.2.0"}}}`)
	}))
	defer registry.Close()
	p := newFixture(t, "node", Files{".ralph/config.yaml": "gates: {test: off, lint: off}\nrequire_tests: false"})
	tokenLine := strings.TrimPrefix(registry.URL, "http:") + "/:_authToken=" + SecretToken
	p.WriteHomeFile(".npmrc", "registry="+registry.URL+"/\n"+tokenLine+"\n")
	p.Env = []string{"NPM_CONFIG_REGISTRY=" + registry.URL + "/"}

	// The token would be masked in the output, so the agent counts it.
	s := p.Run(0,
		"npm view private version; { env; cat ~/.npmrc; } 2>/dev/null | grep -c "+SecretToken[4:]+"; "+WriteOne)
	Equal(t, "agent's output", s.Text("agent.output"), "4.2.0\n0")
}
