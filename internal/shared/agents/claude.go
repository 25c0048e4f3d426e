package agents

import (
	"cmp"
	_ "embed" // for the install script
	"fmt"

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
}

// claudeSettings repeats some variables, because a project's .claude/settings.json outranks the environment and
// --settings outranks both.
const claudeSettings = `{"env":{"ANTHROPIC_BASE_URL":%q,"RALPH_MEMORY_URL":%q,` +
	`"CLAUDE_CODE_SIMPLE":"","CLAUDE_CODE_SHELL_PREFIX":""},"disableAllHooks":%t,"hooks":%s}`

func claudeCommand(t Turn) (args, env []string) {
	settings := fmt.Sprintf(claudeSettings, t.ModelURL, t.MemoryURL, t.IsReview, cmp.Or(t.Hooks, "{}"))
	args = t.arguments("-p", "--output-format", "stream-json", "--verbose", "--include-hook-events",
		"--dangerously-skip-permissions", "--no-session-persistence", "--settings", settings)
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
