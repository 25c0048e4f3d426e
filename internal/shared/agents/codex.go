package agents

import (
	_ "embed" // for the install script
	"fmt"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed codex.sh
var codexInstall string

var codex = &Agent{
	Name:            "codex",
	Title:           "Codex",
	Program:         "codex",
	Install:         codexInstall,
	FromNPM:         true,
	Command:         codexCommand,
	InstructionFile: "AGENTS.md",
	Vendors:         []model.Vendor{model.OpenAI},
	UserFiles: []UserFiles{{
		Folder: ".codex", Variable: "CODEX_HOME",
		Instructions: []string{"AGENTS.md", "AGENTS.override.md"},
		Prompts:      []string{"agents"},
		Skills:       []string{"skills"},
	}, commonSkills},
}

// codexProvider stands in for the built-in provider, which would try a WebSocket and read another variable.
func codexProvider(t Turn) string {
	name := "OpenAI" // under no other name does Codex ask the service to compact its context
	if key, _ := t.key(model.OpenAI); key.IsCompatible {
		name = "ralph-box"
	}
	return fmt.Sprintf(`{name=%q,base_url=%q,env_key="OPENAI_API_KEY",wire_api="responses"}`, name, t.ModelURL+"/v1")
}

func codexCommand(t Turn) (args, env []string) {
	args = t.arguments(
		"exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check", "--ephemeral",
		// These settings outrank the user's config.toml and the project's.
		"-c", "model_provider=ralph-box",
		"-c", "model_providers.ralph-box="+codexProvider(t),
		"-c", "allow_login_shell=false", // /etc/profile would take the project's toolchains out of PATH
		"-c", "check_for_update_on_startup=false",
		"-c", "analytics.enabled=false",
		"-c", "features.plugins=false",
	)
	if t.IsReview {
		// Its read-only sandbox needs a user namespace, which a box cannot make, and without a shell it reads no file.
		args = append(args, "-c", "project_doc_max_bytes=0", "-c", "features.hooks=false")
	}
	return append(args, "-"), nil
}
