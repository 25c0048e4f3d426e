package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestPluginInstallAndRemove(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	const settings = `{"statusLine": {"type": "command", "command": "mine"}}`
	Files{"chosen/settings.json": settings}.Write(t, p.home)
	p.program = filepath.Join(t.TempDir(), "ralph-box")
	Must(t, os.Symlink(program, p.program))
	p.env = []string{"CLAUDE_CONFIG_DIR=" + p.home + "/chosen"}

	stdout, _ := p.exec(0, "plugin", "install")
	Contains(t, stdout, "Your status line stays", p.program+" statusline", "outside any box")
	Contains(t, Sh(t, p.home, "cat chosen/skills/ralph-box/hooks/hooks.json"), `"`+p.program+` hook stop"`, "PostToolUseFailure")

	p.exec(0, "plugin", "remove")
	Equal(t, "files", Sh(t, p.home, "find . -type f -exec cat {} +"), settings)
	stdout, _ = p.exec(0, "force-exit")
	Contains(t, stdout, "hooks are off")
	stdout, _ = p.exec(0, "plugin", "remove")
	Contains(t, stdout, "not installed")
	p.exec(2, "plugin", "instal")
}

func TestStatusLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{})
	Contains(t, p.statusLine(`"context_window": {"used_percentage": 96}`), "\x1b[31m█████████░ 96% L3\x1b[0m")
	p.env = []string{"NO_COLOR=1"}
	for _, c := range []struct{ config, window, want string }{
		{"", `{"used_percentage": null, "current_usage": null}`, "░░░░░░░░░░ --%"},
		{"", `{"used_percentage": -3}`, "░░░░░░░░░░ 0% L0 | no checkpoint needed"},
		{"[", `{"used_percentage": 72.5}`, "███████░░░ 72% L1 | checkpoint soon"},
		{"context_levels: [10, 20, 30]", `{"used_percentage": 25}`, "██░░░░░░░░ 25% L2 | checkpoint now"},
		{"context_window: 100000", `{"used_percentage": 30, "current_usage": {"input_tokens": 120000}}`, "██████████ 100% L3 | checkpoint overdue"},
	} {
		Files{".ralph/config.yaml": c.config}.Write(t, p.dir)
		Equal(t, c.window, p.statusLine(`"context_window": `+c.window), c.want+"\n")
	}
	stdout, _ := p.exec(0, "statusline")
	Equal(t, "with no input", stdout, "░░░░░░░░░░ --%\n")
}

// The box stands in for the user's machine, since its image has Claude Code.
func TestPluginInClaudeCode(t *testing.T) {
	t.Parallel()
	m := newModel(t, "X-Api-Key", apiKey, map[string][]turn{"none": {
		bash("/.ralph-box/bin/ralph-box memory observe discovery 'Zebras have stripes'"), // which only the command allows
		{tool: "Write", input: `{"file_path": "/tmp/mine/broken", "content": "cracked"}`},
		{say: "Done."},
		bash("mv broken mended"),
		{say: "Mended."},
	}})
	p := nodeProject(t, 1, m)
	Files{"mine/.ralph/config.yaml": countedGate + "  format: {fix: 'sed -i s/cracked/polished/ {files}'}\ncontext_window: 1400\n"}.Write(t, p.dir)
	stdout, _ := p.exec(0, "shell", "sh", "-ec", `
		cp -r mine /tmp; cd /tmp/mine; git init -q; mkdir /tmp/me
		me() { env -i PATH="$PATH:/.ralph-box/bin" HOME=/tmp/me ANTHROPIC_API_KEY="$ANTHROPIC_API_KEY" ANTHROPIC_BASE_URL="$ANTHROPIC_BASE_URL" \
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$@"; }
		me ralph-box plugin install --dir '/tmp/me/my plugin'
		me ralph-box memory observe decision 'Dates are UTC'
		me claude plugin validate --strict '/tmp/me/my plugin'
		echo '/ralph-box:memory zebras' | me claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools 'Bash(mv:*)'
		me ralph-box memory export`)
	for part := range strings.FieldsSeq("verify ralph memory test-and-commit commit-push-pr lint-fix force-exit verify-app") {
		Contains(t, stdout, `"ralph-box:`+part+`"`)
	}
	Contains(t, m.received(), "The request is: zebras", "Dates are UTC", "has rewritten broken", "Required gates fail: test", "it is polished", "Your context is 71% full")
	Contains(t, stdout, "Validation passed", `"permission_denials":[]`, `"title": "Zebras have stripes"`, "Ran mv broken", `"summary": "Mended."`)
}
