package agents

import (
	_ "embed" // for the install script
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed copilot.sh
var copilotInstall string

var copilot = &Agent{
	Name:            "copilot",
	Title:           "Copilot CLI",
	Program:         "copilot",
	Install:         copilotInstall,
	FromNPM:         true,
	Command:         copilotCommand,
	InstructionFile: "AGENTS.md",
	Vendors:         []model.Vendor{model.Copilot, model.Anthropic, model.OpenAI},
	vendorInModel:   true,
	hasOwnVendor:    true,
	UserFiles: []UserFiles{{
		Folder: ".copilot", Variable: "COPILOT_HOME",
		Instructions: []string{"copilot-instructions.md"},
		Prompts:      []string{"instructions", "agents"},
		Skills:       []string{"skills"},
	}, commonSkills},
}

func copilotCommand(t Turn) (args, env []string) {
	env = []string{
		// It asks GitHub's own API about the account and its policies. The gateway refuses that, and it goes on.
		"COPILOT_DEBUG_GITHUB_API_URL=" + t.ModelURL,
		"COPILOT_CLI_DISABLE_WEBSOCKET_RESPONSES=true", // the gateway forwards none
	}
	for _, key := range t.Keys {
		if key.Vendor != model.Copilot {
			env = append(env, copilotProvider(key, t.ModelURL)...)
		}
		if !key.IsCompatible { // another service's own names may have such a prefix
			t.Model = strings.TrimPrefix(t.Model, string(key.Vendor)+"/")
		}
	}

	args = []string{
		"--output-format=json", "--no-ask-user", "--no-auto-update", "--no-remote-export",
		"--disable-builtin-mcps", "--disable-client-telemetry",
	}
	if t.IsReview { // its search tool is grep for some models, and rg for others
		args = append(args, "--available-tools=view,glob,grep,rg", "--no-custom-instructions")
	} else {
		args = append(args, "--allow-all", "--trust-folder")
	}
	return t.arguments(args...), env
}

// copilotProvider returns the variables with which Copilot CLI uses another vendor's key, and nothing of GitHub's.
func copilotProvider(key link.Key, gateway string) []string {
	env := []string{
		"COPILOT_OFFLINE=true",
		"COPILOT_PROVIDER_TYPE=" + string(key.Vendor),
		"COPILOT_PROVIDER_BASE_URL=" + gateway + key.Vendor.Info().URLPath,
		"COPILOT_PROVIDER_API_KEY=" + key.Value,
	}
	if key.Vendor == model.OpenAI && !key.IsCompatible {
		env = append(env, "COPILOT_PROVIDER_WIRE_API=responses")
	}
	return env
}
