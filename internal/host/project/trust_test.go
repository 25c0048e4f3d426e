package project

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestTrustLastsUntilARequestChanges(t *testing.T) {
	o := command.Options{State: state.ForProject(folder.Dir(t.TempDir()), "/project")}
	Equal(t, "trusted with no requests", IsTrusted(o), true)

	o.Config.Requests = []string{"env: TOKEN=hidden"}
	o.Dockerfile = map[string][]byte{"Dockerfile": []byte("COPY setup.sh /"), "setup.sh": []byte("true")}
	refusal := fmt.Sprint(RequireTrust(o, false))
	Contains(t, refusal, "is not trusted", "env", ".ralph/Dockerfile", ".ralph/setup.sh")
	Lacks(t, refusal, "hidden")

	Must(t, RequireTrust(o, true))
	Must(t, RequireTrust(o, false))
	o.Dockerfile["setup.sh"] = []byte("false")
	Equal(t, "trusted after a copied file changed", IsTrusted(o), false)
}
