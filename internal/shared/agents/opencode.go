package agents

import (
	_ "embed" // for the install script
	"encoding/json"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed opencode.sh
var opencodeInstall string

var opencode = &Agent{
	Name:            "opencode",
	Title:           "opencode",
	Program:         "opencode",
	Install:         opencodeInstall,
	FromNPM:         true,
	Command:         opencodeCommand,
	InstructionFile: "AGENTS.md",
	Vendors:         []model.Vendor{model.Anthropic, model.OpenAI, model.Google},
	vendorInModel:   true,
	UserFiles: []UserFiles{{
		Folder: ".config", Variable: "XDG_CONFIG_HOME",
		Instructions: []string{"opencode/AGENTS.md"},
		Prompts:      []string{"opencode/agents", "opencode/agent", "opencode/commands", "opencode/command"},
		Skills:       []string{"opencode/skills", "opencode/skill"},
	}, {
		// It reads Claude Code's skills too, and Claude Code's instructions if it has none of its own.
		Folder:       ".claude",
		Instructions: []string{"CLAUDE.md"},
		Skills:       []string{"skills"},
	}, commonSkills},
}

func opencodeCommand(t Turn) (args, env []string) {
	// Given a title, it asks no model for one.
	args = t.arguments("run", "--format", "json", "--title=ralph-box")
	env = []string{
		"OPENCODE_CONFIG_CONTENT=" + opencodeSettings(t), // outranks the project's opencode.json
		"PWD=" + t.Dir, // it trusts this over its working directory
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
	}
	if t.IsReview {
		env = append(env, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_CLAUDE_CODE=1")
	}
	return args, env
}

type opencodeConfig struct {
	Permission json.RawMessage                   `json:"permission"`
	Share      string                            `json:"share"`
	Snapshot   bool                              `json:"snapshot"` // a copy of the project at each step
	Enabled    []model.Vendor                    `json:"enabled_providers"`
	Providers  map[model.Vendor]opencodeProvider `json:"provider"`
}

type opencodeProvider struct {
	// Library and Models describe a provider that opencode does not know.
	Library string              `json:"npm,omitempty"`
	Models  map[string]struct{} `json:"models,omitempty"`
	Options struct {
		BaseURL string `json:"baseURL"`
		APIKey  string `json:"apiKey"`
	} `json:"options"`
	Blacklist []string `json:"blacklist,omitempty"`
}

// opencodeSettings enables only the providers that the turn has keys for, so none is reached past the gateway.
func opencodeSettings(t Turn) string {
	config := opencodeConfig{
		Permission: json.RawMessage(`"allow"`),
		Share:      "disabled",
		Enabled:    []model.Vendor{},
		Providers:  map[model.Vendor]opencodeProvider{},
	}
	if t.IsReview {
		config.Permission = json.RawMessage(`{"*":"deny","read":"allow","grep":"allow","glob":"allow","list":"allow"}`)
	}
	for _, key := range t.Keys {
		var provider opencodeProvider
		provider.Options.APIKey = key.Value
		provider.Options.BaseURL = t.ModelURL + "/v1"
		if key.Vendor == model.Google {
			provider.Options.BaseURL = t.ModelURL + "/v1beta"
			// Otherwise it takes one of these image models as its default.
			provider.Blacklist = []string{"gemini-3-pro-image-preview", "gemini-3-pro-image"}
		}
		name := key.Vendor
		if prefix, id, _ := strings.Cut(t.Model, "/"); key.IsCompatible {
			name = model.Vendor(prefix)
			provider.Models = map[string]struct{}{id: {}}
			if name != model.OpenRouter {
				provider.Library = "@ai-sdk/openai-compatible"
			}
		}
		config.Enabled = append(config.Enabled, name)
		config.Providers[name] = provider
	}
	content, _ := json.Marshal(config) // these values always encode
	return string(content)
}
