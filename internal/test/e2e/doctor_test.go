package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDoctorBesideARunAndAfterItsCrash(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	s := p.Start("touch half; echo working; sleep 600").Until("working")
	Contains(t, p.Doctor(2, "--agent-cmd=true"), "lock failed: another run", "engine ok: version", "box ok")
	Equal(t, "the run keeps its box", s.HasContainer(), true)

	s.Signal(syscall.SIGKILL).Wait(-1)
	Contains(t, p.Doctor(0, "--agent-cmd=true", "--quick"), "last run warning", "box skipped: --quick")
	p.Run(0, WriteOne)
	Equal(t, "what the crash left", p.SavedChanges("recovered"), "A half")
}

func TestDoctorTriesTheBox(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	install := "agent_cmd: exit\ninstall: curl -s --noproxy '' " + server.URL + " | grep 404\n"
	p := newDockerProject(t, Files{
		"compose.yaml":       "services: {cache: {image: 'redis:8'}}",
		".ralph/config.yaml": install,
	})

	stdout, _ := p.Exec(3, "doctor")
	offer := `allow_hosts: ["` + host + `"]`
	Contains(t, stdout, "✗ install", offer, "image: redis:8")
	p.WriteFile(".ralph/config.yaml", install+offer)
	Contains(t, p.Doctor(2), "trust failed", "box skipped: trust failed")
	Contains(t, p.Doctor(0, "--trust"), " is there", "every install step and setup command passes")
	p.AssertClean()
}
