package agents

import (
	"cmp"
	_ "embed" // for the install script
	"encoding/json"

	"github.com/ralph-box/ralph-box/internal/shared/model"
)

//go:embed claude.sh
var claudeInstall string

var claude = &Agent{
	Name:            "claude",
	Title:           "Claude Code",
	Program:         "claude",
	Install:         claudeInstall,
	FromNPM:         true,
	Command:         claudeCommand,
	UsesHooks:       true,
	InstructionFile: "CLAUDE.md",
	Vendors:         []model.Vendor{model.Anthropic},
	UserFiles: []UserFiles{{
		Folder: ".claude", Variable: "CLAUDE_CONFIG_DIR",
		Instructions: []string{"CLAUDE.md"},
		Prompts:      []string{"rules", "agents", "commands"},
		Skills:       []string{"skills"},
	}},

	MayUseClaudeSubscription: true,
}

// claudeConfig is what --settings holds. It outranks a project's .claude/settings.json, which outranks the environment.
type claudeConfig struct {
	Env             map[string]string `json:"env"`
	DisableAllHooks bool              `json:"disableAllHooks"`
	Hooks           json.RawMessage   `json:"hooks"`
	// SkipWebFetchPreflight stops WebFetch from asking Anthropic about each host, which a box cannot reach.
	SkipWebFetchPreflight bool `json:"skipWebFetchPreflight"`
}

// claudeClouds has the word for each cloud in Claude Code's variables.
var claudeClouds = map[model.Vendor]string{model.Bedrock: "BEDROCK", model.Vertex: "VERTEX"}

// claudeSettings leads Claude Code to the gateway, whatever the project's settings say.
func claudeSettings(t Turn) string {
	env := map[string]string{
		"ANTHROPIC_BASE_URL":       t.ModelURL,
		"RALPH_MEMORY_URL":         t.MemoryURL,
		"CLAUDE_CODE_SIMPLE":       "",
		"CLAUDE_CODE_SHELL_PREFIX": "",
	}
	for cloud, word := range claudeClouds {
		env["CLAUDE_CODE_USE_"+word] = ""
		if _, isUsed := t.key(cloud); isUsed {
			env["CLAUDE_CODE_USE_"+word] = "1"
			env["CLAUDE_CODE_SKIP_"+word+"_AUTH"] = "1" // the host signs
			env[cloud.Info().URLVariable] = t.ModelURL + cloud.Info().URLPath
		}
	}
	content, _ := json.Marshal(claudeConfig{ // these values always encode
		Env:                   env,
		DisableAllHooks:       t.IsReview,
		Hooks:                 json.RawMessage(cmp.Or(t.Hooks, "{}")),
		SkipWebFetchPreflight: true,
	})
	return string(content)
}

func claudeCommand(t Turn) (args, env []string) {
	args = t.arguments("-p", "--output-format", "stream-json", "--verbose", "--include-hook-events",
		"--dangerously-skip-permissions", "--no-session-persistence", "--settings", claudeSettings(t))
	env = []string{
		"IS_SANDBOX=1", // or it refuses to run as root
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // such a task would keep it alive after its result
		"DISABLE_AUTOUPDATER=1",
	}
	if t.IsReview {
		args = append(args, "--tools=Read,Grep,Glob", "--strict-mcp-config", "--disable-slash-commands")
		env = append(env, "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	}
	return args, env
}
