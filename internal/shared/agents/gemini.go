package agents

import (
	_ "embed" // for the install script

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed gemini.sh
var geminiInstall string

var gemini = &Agent{
	Name:    "gemini",
	Title:   "Gemini CLI",
	Program: "gemini",
	Install: geminiInstall,
	FromNPM: true,
	Command: geminiCommand,
	// A home of its own leaves the user's ~/.gemini alone. Its system settings would outrank the project's, but
	// it ignores any that a user could write.
	TempHome: &TempHome{
		Variable: "GEMINI_CLI_HOME",
		Files:    []folder.File{{Name: ".gemini/settings.json", Data: []byte(geminiSettings)}},
	},
	Vendors: []model.Vendor{model.Google},
	UserFiles: []UserFiles{{
		Variable:     "GEMINI_CLI_HOME",
		Instructions: []string{".gemini/GEMINI.md"},
		Prompts:      []string{".gemini/agents", ".gemini/commands"},
		Skills:       []string{".gemini/skills", ".agents/skills"},
	}},
}

// geminiSettings is needed because, with a base URL, Gemini CLI takes no key unless a file tells it to.
const geminiSettings = `{
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false}
}`

func geminiCommand(t Turn) (args, env []string) {
	approval := "--yolo"
	env = []string{
		"GEMINI_CLI_NO_RELAUNCH=true", // or it starts Node twice
		"GEMINI_SANDBOX=false",        // a project may ask for a container, and a box can start none
	}
	if t.IsReview {
		approval = "--approval-mode=default"        // with nobody to ask, it then has only the tools that read
		env = append(env, "GEMINI_SYSTEM_MD=false") // or the project's .env could name a system prompt
	}
	return t.arguments("--output-format", "stream-json", approval, "--skip-trust"), env
}
