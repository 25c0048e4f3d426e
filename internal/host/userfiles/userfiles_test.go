package userfiles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newHome gives the test a home folder with these files, and runs a script in it. The project is its folder "project".
func newHome(t *testing.T, files Files, script string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	for _, agent := range agents.All {
		for _, own := range agent.UserFiles {
			if own.Variable != "" {
				t.Setenv(own.Variable, "")
			}
		}
	}
	files.Write(t, home())
	Sh(t, home(), "mkdir -p project\n"+script)
}

func findFor(agent string, secrets ...string) Found {
	return find(agents.Named(agent), folder.Dir(home()+"/project"), secret.Set(secrets))
}

func namesOf(found Found) string {
	var names []string
	for _, c := range found.Copies {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

func TestOnlyInstructionsAndSkillsGo(t *testing.T) {
	files := Files{".claude/skills/pdf/fill": "#!/bin/sh\n"}
	for name := range strings.FieldsSeq(`CLAUDE.md skills/pdf/keybindings.txt
		rules/go/style.md agents/tester.md commands/ship.md
		skills/pdf/SKILL.md skills/pdf/scripts/read.py
		settings.json .credentials.json history.jsonl projects/p/memory/MEMORY.md commands/notes.json
		skills/no-skill/notes.md skills/.system/theirs/SKILL.md skills/pdf/.env skills/pdf/.mcp.json
		skills/pdf/mcp.json skills/pdf/auth.json skills/pdf/config.yaml skills/pdf/prod.env skills/pdf/id_rsa
		skills/pdf/token.txt skills/pdf/env.sh skills/pdf/.git/notes.md skills/pdf/node_modules/a/index.js`) {
		files[".claude/"+name] = "text\n"
	}
	newHome(t, files, "chmod +x .claude/skills/pdf/fill; mkfifo .claude/rules/pipe.md")

	found := findFor("claude")
	Equal(t, "copies", strings.ReplaceAll(namesOf(found), ".claude/", ""),
		"CLAUDE.md rules/go/style.md agents/tester.md commands/ship.md "+
			"skills/pdf/SKILL.md skills/pdf/fill skills/pdf/keybindings.txt skills/pdf/scripts/read.py")
	Equal(t, "the script can be run", found.Copies[5].Executable, true)
	Equal(t, "the list", found.Describe()[0], "Claude Code gets copies of your ~/.claude/CLAUDE.md, "+
		"~/.claude/rules (go), ~/.claude/agents (tester.md), ~/.claude/commands (ship.md) and ~/.claude/skills (pdf)")
	Contains(t, fmt.Sprint(found.LeftOut), "~/.claude/skills/pdf/auth.json (not a kind", "pipe.md (not a regular")
}

func TestVariablesMoveTheSourceAndNotTheCopy(t *testing.T) {
	for _, c := range []struct{ agent, variable, source, copy string }{
		{"claude", "CLAUDE_CONFIG_DIR", "CLAUDE.md", ".claude/CLAUDE.md"},
		{"codex", "CODEX_HOME", "AGENTS.md", ".codex/AGENTS.md"},
		{"gemini", "GEMINI_CLI_HOME", ".gemini/GEMINI.md", ".gemini/GEMINI.md"},
		{"opencode", "XDG_CONFIG_HOME", "opencode/AGENTS.md", ".config/opencode/AGENTS.md"},
	} {
		t.Run(c.agent, func(t *testing.T) {
			newHome(t, Files{c.copy: "usual", "moved/" + c.source: "moved"}, "")
			t.Setenv(c.variable, home()+"/moved")
			found := findFor(c.agent)
			Equal(t, "copies", namesOf(found), c.copy)
			Equal(t, "content", string(found.Copies[0].Data), "moved")
		})
	}
}

func TestLinksToDotfilesAreFollowed(t *testing.T) {
	newHome(t, Files{
		".dotfiles/claude/agents/a.md": "a", ".dotfiles/AGENTS.md": "mine", "src/pdf/SKILL.md": "pdf",
		".dotfiles/claude/skills/common/help.md": "help", ".dotfiles/claude/skills/doc/SKILL.md": "doc",
	}, `ln -s .dotfiles/claude .claude; cd .claude; ln -s ../AGENTS.md CLAUDE.md
		ln -s "$(cd ..; pwd)/src/pdf" skills/pdf; ln -s ../common skills/doc/common`)
	found := findFor("claude")
	Equal(t, "copies", strings.ReplaceAll(namesOf(found), ".claude/", ""),
		"CLAUDE.md agents/a.md skills/doc/SKILL.md skills/doc/common/help.md skills/pdf/SKILL.md")
	Equal(t, "content", string(found.Copies[0].Data), "mine")
	Equal(t, "left out", len(found.LeftOut), 0)
}

func TestLinksThatAreNotFollowed(t *testing.T) {
	for script, why := range map[string]error{
		"ln -s .credentials.json CLAUDE.md":            errKind,
		"ln -s ../../config.toml agents/a.toml":        errKind,
		"ln -s ../../../.env skills/s/notes.md":        errKind,
		"ln -s ../../.ssh/notes.md agents/a.md":        errSecretPlace,
		"ln -s ../../.ssh agents/more":                 errSecretPlace,
		"ln -s ../.. agents/all":                       errHasHome,
		"ln -s ../../../diary skills/s/data":           errOutOfSkill,
		"ln -s . agents/again":                         errCircle,
		"ln -s CLAUDE.md CLAUDE.md":                    errCircle,
		"ln -s ../project/committed-link.md CLAUDE.md": errProjectLink,
	} {
		t.Run(script, func(t *testing.T) {
			newHome(t, Files{
				".claude/skills/s/SKILL.md": "s", ".claude/.credentials.json": "{}", ".env": "A=b",
				"config.toml": "a = 1", ".ssh/notes.md": "private", "diary/today.md": "private",
			}, "ln -s ../diary/today.md project/committed-link.md; cd .claude; mkdir agents; "+script)
			found := findFor("claude")
			Equal(t, "copies", namesOf(found), ".claude/skills/s/SKILL.md")
			Contains(t, fmt.Sprint(found.LeftOut), why.Error())
		})
	}
}

func TestFilesWithCredentialsOrSettingsStay(t *testing.T) {
	const random = "a1B2c3D4e5F6g7H8i9J0"
	for _, c := range []struct {
		name, content string
		want          error
	}{
		{"a.md", "Use the key sk-ant-" + random + " here.", errSecret},
		{"a.md", "export SERVICE_TOKEN=" + random, errSecret},
		{"a.md", `curl -H "Authorization: Bearer ` + random + `"`, errSecret},
		{"a.md", "postgres://me:" + random + "@db/main", errSecret},
		{"a.md", "-----BEGIN PRIVATE KEY-----\n" + random, errSecret},
		{"a.md", "Say known-to-the-run.", errSecret},
		{"a.md", "Say in-a-variable-of-the-host.", errSecret},
		{"a.md", "---\nname: a\nmcpServers:\n  - db: {command: db}\n---\n", errSettings},
		{"a.md", "\n--- \nmcpServers:\n  - db: {command: db}\n---\n", errSettings},
		{"a.toml", "developer_instructions = 'a'\n[mcp_servers.db]\ncommand = 'db'\n", errSettings},
		{"a.toml", "developer_instructions = 'Test it.'\n", nil},
		{"a.md", "---\nname: a\n---\nExplain this:\nenv: production\n", nil},
		{"a.md", "api_key = os.environ.get('SERVICE_KEY_2')\nexport TOKEN=put-your-own-token-here", nil},
	} {
		t.Run(c.content, func(t *testing.T) {
			newHome(t, Files{".codex/agents/" + c.name: c.content}, "")
			t.Setenv("SOME_PASSWORD", "in-a-variable-of-the-host")
			found := findFor("codex", "known-to-the-run")
			if c.want == nil {
				Equal(t, "copies", namesOf(found), ".codex/agents/"+c.name)
				return
			}
			Equal(t, "copies", namesOf(found), "")
			Contains(t, fmt.Sprint(found.LeftOut), c.want.Error())
		})
	}
}

func TestBounds(t *testing.T) {
	for _, c := range []struct {
		name        string
		count, size int
		extension   string
		wantCopies  int
		want        error
	}{
		{"one large file", 1, maxFileSize + 1, "md", 0, errTooLarge},
		{"many files", maxFiles + 5, 1, "md", maxFiles, errFull},
		{"many bytes", 10, maxFileSize, "md", maxTotalSize / maxFileSize, errFull},
		{"a large tree", maxVisits + 5, 1, "json", 0, errTooMany},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := Files{}
			for i := range c.count {
				files[fmt.Sprintf(".claude/rules/%d.%s", i, c.extension)] = strings.Repeat("\n", c.size)
			}
			newHome(t, files, "")
			found := findFor("claude")
			Equal(t, "copies", len(found.Copies), c.wantCopies)
			Equal(t, "mentions of the bound", strings.Count(fmt.Sprint(found.LeftOut), c.want.Error()), 1)
		})
	}
}
