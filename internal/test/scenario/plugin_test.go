package scenario

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestPluginInstallAndRemove(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	const settings = `{"statusLine": {"type": "command", "command": "mine"}}`
	p.WriteHomeFile("chosen/settings.json", settings)
	p.Program = filepath.Join(t.TempDir(), "ralph-box")
	Must(t, os.Symlink(Binary, p.Program))
	p.Env = []string{"CLAUDE_CONFIG_DIR=" + p.Home + "/chosen"}

	stdout := p.OutputOf("plugin", "install")
	Contains(t, stdout, "Your status line stays", p.Program+" statusline", "outside any box")
	Contains(t, Sh(t, p.Home, "cat chosen/skills/ralph-box/hooks/hooks.json"), `"`+p.Program+` hook stop"`,
		"PostToolUseFailure")

	p.Exec(0, "plugin", "remove")
	Equal(t, "files", Sh(t, p.Home, "find . -type f -exec cat {} +"), settings)
	stdout = p.OutputOf("force-exit")
	Contains(t, stdout, "hooks are off")
	stdout = p.OutputOf("plugin", "remove")
	Contains(t, stdout, "not installed")
	p.Exec(2, "plugin", "instal")
}

func TestStatusLine(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	Contains(t, statusLine(p, `"context_window": {"used_percentage": 96}`), "\x1b[31m█████████░ 96% L3\x1b[0m")
	p.Env = []string{"NO_COLOR=1"}
	for _, c := range []struct{ config, window, want string }{
		{"", `{"used_percentage": null, "current_usage": null}`, "░░░░░░░░░░ --%"},
		{"", `{"used_percentage": -3}`, "░░░░░░░░░░ 0% L0 | no checkpoint needed"},
		{"[", `{"used_percentage": 72.5}`, "███████░░░ 72% L1 | checkpoint soon"},
		{"context_levels: [10, 20, 30]", `{"used_percentage": 25}`, "██░░░░░░░░ 25% L2 | checkpoint now"},
		{
			"context_window: 100000", `{"used_percentage": 30, "current_usage": {"input_tokens": 120000}}`,
			"██████████ 100% L3 | checkpoint overdue",
		},
	} {
		p.WriteFile(".ralph/config.yaml", c.config)
		Equal(t, c.window, statusLine(p, `"context_window": `+c.window), c.want+"\n")
	}
	stdout := p.OutputOf("statusline")
	Equal(t, "with no input", stdout, "░░░░░░░░░░ --%\n")
}
